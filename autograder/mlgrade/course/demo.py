"""`mlgrade demo`: a small synthetic course, halfway through its term."""

from collections.abc import Sequence
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path

from mlgrade.course import publishing
from mlgrade.course.given import Given, Machines
from mlgrade.course.grading import grade_course
from mlgrade.course.refreshing import refresh
from mlgrade.course.scaffold import STUDENTS, scaffold
from mlgrade.course.term import Term, open_term
from mlgrade.file_io import write_tree
from mlgrade.rendering import environment
from mlgrade.store.folder import OutputFolder
from mlgrade.submissions.sheets import to_csv
from mlgrade.workflows import amending

KEY = "hw1"
DUE_DAYS_AGO = 8
# For all but the last student, who hands in nothing.
DAYS_LATE = (0, 1, 0, 4, 0)


def write_sample_course(
    folder: Path, source: str, uploads: Sequence[Path], machines: Machines
) -> None:
    """Its first assignment is marked and published, but for one student's written answers."""
    today = date.today()
    file = scaffold(folder, today)
    template = environment().get_template("demo_course.yaml.j2")
    file.write_text(template.render(source=source, day=lambda n: today + timedelta(n)) + "\n")
    ids = [f"s{number:03}" for number in range(1, STUDENTS)]
    days = (today + timedelta(late - DUE_DAYS_AGO) for late in DAYS_LATE)
    times = [(id, f"{day} 18:00") for id, day in zip(ids, days, strict=True)]
    files = {f"{KEY}/{id}.ipynb": one.read_bytes() for id, one in zip(ids, uploads, strict=False)}
    files["times.csv"] = to_csv([("student", "submitted_at"), *times]).encode()
    write_tree(downloads := folder / "downloads", files)
    with open_term(folder) as term:
        grade_course(term, {KEY: Given(downloads / KEY, downloads / "times.csv")}, machines)
        _mark_the_written_answers(term, ids[:-1])
        publishing.publish(term, KEY)
        refresh(term, [])


def _mark_the_written_answers(term: Term, ids: Sequence[str]) -> None:
    with closing(OutputFolder(term.course.marks(KEY))) as folder:
        for part in folder.outline.written:
            for id in ids:
                amending.override(folder, id, part.id, part.points / 2, "A sample mark.", "Demo")

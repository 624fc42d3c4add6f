"""Recompute the gradebook of a large course, after an edit of its file."""

import csv
import random
import shutil
import sys
import time
from datetime import date, timedelta
from pathlib import Path

from measure import measure
from mlgrade.file_io import write_tree

MLGRADE = Path(sys.executable).with_name("mlgrade")
STUDENTS, ASSIGNMENTS = 3000, 12
SOURCE = '''from mlgrade import Assignment, Example, Question

def twice(x):
    """Return 2x."""
    return 2 * x

checks = [Example("one", 1), Example("five", 5)]
question = Question(twice, points=10, prompt="Double it.", checks=checks)
assignment = Assignment("twice", title="Twice", parts=[question])
'''
HEAD = """title: Large
timezone: America/New_York
roster: roster.csv
slip_days: 3
late: {percent_per_day: 10, days_at_most: 5}
categories: {hw: {weight: 100, drop_lowest: 1}}
assignments:
"""


def write_roster(course: Path, count: int) -> list[str]:
    ids = [f"s{n}" for n in range(count)]
    rows = "".join(f"{id},Sample {id},{id}@example.edu\n" for id in ids)
    write_tree(course, {"roster.csv": f"id,name,email\n{rows}".encode()})
    return ids


def graded_course(work: Path) -> Path:
    """The uploads are graded once, and that folder joins each assignment with times of its own."""
    course, draws = work / "term", random.Random(0)
    ids = write_roster(course, STUDENTS)
    dues = {f"hw{n}": date(2026, 1, 5) + timedelta(7 * n) for n in range(1, ASSIGNMENTS + 1)}
    slots = "".join(
        f"  {key}: {{source: twice.py, category: hw, due: {due} 23:59}}\n"
        for key, due in dues.items()
    )
    write_tree(course, {"course.yaml": (HEAD + slots).encode(), "twice.py": SOURCE.encode()})
    answers = {f"{id}.py": f"def twice(x):\n    return x + x  # {id}\n".encode() for id in ids}
    write_tree(work / "doubled", answers)
    graded = work / "doubled-marks"
    measure(MLGRADE, "grade", course / "twice.py", work / "doubled", "--out", graded, cores=2)
    for key, due in dues.items():
        days = (draws.choice([0] * 17 + [1, 2, 4]) for _ in ids)
        rows = (f"{id},{due + timedelta(n)} 18:00\n" for id, n in zip(ids, days, strict=True))
        (times := work / "times.csv").write_text("student,submitted_at\n" + "".join(rows))
        measure(MLGRADE, "course", "grade", course, key, graded, "--times", times, cores=2)
    shutil.rmtree(graded)
    return course


def recomputed(course: Path) -> list[tuple[str, str, str]]:
    def after(old: str, new: str) -> tuple[float, float, int]:
        """Seconds until the gradebook is written, and until the end; and the rows that changed."""
        file, before = course / "course.yaml", book()
        file.write_text(file.read_text().replace(old, new))
        start = time.time()
        seconds = measure(MLGRADE, "course", "grade", course, cores=2).seconds
        written = (course / "gradebook.csv").stat().st_mtime - start
        return (
            written,
            seconds,
            sum(one != other for one, other in zip(before, book(), strict=True)),
        )

    def book() -> list[list[str]]:
        with open(course / "gradebook.csv", encoding="utf-8-sig") as file:
            return list(csv.reader(file))

    extensions = {f"s{n}": "4 days" for n in range(100)}
    edits = {
        "another drop_lowest": ("drop_lowest: 1", "drop_lowest: 2"),
        "100 extensions on the first": ("hw1: {", f"hw1: {{extensions: {extensions}, "),
        "a slip day more for everyone": ("slip_days: 3", "slip_days: 4"),
    }
    found = [("The gradebook of 3,000 students and 12 assignments", "", "")]
    for name, edit in edits.items():
        written, seconds, changed = after(*edit)
        assert changed
        found.append((f"  {name}: {changed} rows", f"{written:.1f} s", "under 5 s"))
        found.append(("    and every page that it outdates", f"{seconds:.1f} s", ""))
    return found


def rows(work: Path) -> list[tuple[str, str, str]]:
    return recomputed(graded_course(work))

"""Running `mlgrade grade`, as it is now or as an earlier release had it."""

import csv
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from measure import Measured, measure

ASSIGNMENT = "polynomial_regression"
CHECKOUT = Path(__file__).parent.parent
EARLIER_RELEASE = "3df07c0"
SOURCE = ("reference", "assignments", "student_template", "autograder")


def interleaved(rounds=3, **measures) -> dict[str, float]:
    """Medians of rounds, so that a change in the machine's load touches every measure alike."""
    taken = [{name: take() for name, take in measures.items()} for _ in range(rounds)]
    return {name: median(one[name] for one in taken) for name in measures}


def earlier_release(folder: Path) -> dict[str, str]:
    """The environment in which the command runs that release's code."""
    folder.mkdir(exist_ok=True)
    archive = subprocess.check_output(["git", "archive", EARLIER_RELEASE, *SOURCE], cwd=CHECKOUT)
    subprocess.run(["tar", "x"], input=archive, cwd=folder, check=True)
    measure(sys.executable, "-m", "compileall", "-q", folder)
    return os.environ | {"PYTHONPATH": ":".join(str(folder / name) for name in SOURCE)}


def grade(
    uploads: Path, is_right=lambda student: True, cores=1, assignment=ASSIGNMENT, **options
) -> Measured:
    """Into a new folder. Just those students for whom `is_right` holds must earn full marks."""
    with tempfile.TemporaryDirectory(dir=uploads.parent) as out:
        command = (sys.executable, "-c", "from mlgrade.cli import main; main()", "grade")
        arguments = (assignment, uploads, "--out", out, "--jobs", cores)
        measured = measure(*command, *arguments, cores=cores, **options)
        with open(Path(out, "gradebook.csv"), encoding="utf-8-sig") as gradebook:
            rows = list(csv.DictReader(gradebook))
        assert len(rows) == len(list(uploads.iterdir()))
        for row in rows:
            assert (row["auto"] == row["auto_max"]) == is_right(int(row["student"][1:])), row
        assert "not fully confined" not in Path(out, "report.html").read_text()
    return measured


def one_more(small: Path, large: Path, *arguments, **options) -> float:
    """The seconds that each further submission adds."""
    less, more = (grade(uploads, *arguments, **options).seconds for uploads in (small, large))
    return (more - less) / (len(list(large.iterdir())) - len(list(small.iterdir())))

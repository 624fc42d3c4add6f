"""Answers that hold 6,000 and 60,000 images: a table of them, and a function's array of floats."""

import csv
import json
import os
import resource
import shutil
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from measure import measure
from mlgrade.file_io import write_tree

MLGRADE = Path(sys.executable).with_name("mlgrade")
SOURCE = Path(__file__).with_name("large_answers_assignment.py")
SIZES = (6_000, 60_000)
MISTAKES = {"list(images)": "list(images // 2)", "pixels / 255": "pixels / 256"}
CHECK = """
import json
cells = json.load(open("large_answers.ipynb"))["cells"]
for cell in [cell for cell in cells if cell["cell_type"] == "code"][:3]:
    exec("".join(cell["source"]))
from mlgrade_checks.public import feedback
assert feedback("table", globals()) == [""]
"""


def cpu_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def stages(work: Path, size: int):
    def watched(*command, **options):
        before = cpu_seconds()
        measured = measure(*command, watch_memory=True, **options)
        return replace(measured, seconds=cpu_seconds() - before)

    write_tree(work / "source", {"assignment.py": SOURCE})
    pixels = np.random.default_rng(0).integers(0, 256, (size, 28, 28), np.uint8)
    np.save(work / "source/images.npy", pixels)
    yield "build", watched(MLGRADE, "build", work / "source", "--out", work / "built")
    right = wrong = (work / "built/solution/large_answers.ipynb").read_text()
    for old, new in MISTAKES.items():
        assert old in wrong
        wrong = wrong.replace(old, new)
    for name, text, total in (("right", right, 9), ("wrong", wrong, 3)):
        write_tree(work, {f"{name}.ipynb": text.encode()})
        upload, out = work / f"{name}.ipynb", work / name
        measured = watched(MLGRADE, "grade", work / "source", upload, "--out", out)
        with open(out / "gradebook.csv", encoding="utf-8-sig") as file:
            assert [float(row["total"]) for row in csv.DictReader(file)] == [total]
        yield f"grade, {name}", measured
    root = work / "autograder"
    with zipfile.ZipFile(work / "built/autograder.zip") as archive:
        archive.extractall(root / "source")
    shutil.copy(root / "source/run_autograder", root)
    write_tree(root / "submission", {"hw.ipynb": right.encode()})
    (work / "prefix").symlink_to(sys.prefix)
    env = os.environ | {"MLGRADE_PREFIX": str(work / "prefix")}
    measured = watched("bash", root / "run_autograder", env=env)
    assert json.loads((root / "results/results.json").read_text())["score"] == 9
    yield "the zip, right", measured
    yield "grader.check", watched(sys.executable, "-c", CHECK, cwd=work / "built/solution")


def rows(work: Path):
    for size in SIZES:
        for name, measured in stages(work / f"images-{size}", size):
            seconds, memory = f"{measured.seconds:.1f} s", f"{measured.all_memory:,.0f} MB"
            yield f"{size:,} images: {name}", seconds, memory

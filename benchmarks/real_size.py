"""An assignment of real size: clusters, 30 s of training, a 1 GB array and a pretrained model.

It needs PyTorch and sentence-transformers, and downloads all-MiniLM-L6-v2.
"""

import csv
import json
import os
import shutil
import sys
import zipfile
from pathlib import Path

import numpy as np

from measure import measure
from mlgrade.file_io import write_tree

MLGRADE = Path(sys.executable).with_name("mlgrade")
SOURCE = Path(__file__).with_name("real_size_assignment.py")
FULL = {"clusters": 2, "column_means": 2, "nearest": 2, "predictions": 4}
# Each costs its own question, and no other.
MISTAKES = {
    "clusters": ("KMeans(k,", "KMeans(k + 1,"),
    "column_means": ("rows.mean(axis=0", "rows[::2].mean(axis=0"),
    "nearest": ("np.argmax(", "np.argmin("),
    "predictions": ("lr=0.003", "lr=0.0"),
}


def write_assignment(folder: Path) -> None:
    from sentence_transformers import SentenceTransformer

    folder.mkdir()
    shutil.copy(SOURCE, folder / "assignment.py")
    SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2").save(str(folder / "minilm"))
    np.save(folder / "readings.npy", np.random.default_rng(0).random((2**25, 8), np.float32))


def write_class(solution: Path, folder: Path, size: int) -> dict[str, dict[str, int]]:
    """One in five has one of the mistakes. Returns the marks that each should get."""
    text, expected = solution.read_text(), {}
    for number in range(size):
        wrong = list(MISTAKES)[number // 5 % 4] if number % 5 == 4 else None
        own = text.replace(*MISTAKES[wrong]) if wrong else text
        assert (own != text) == bool(wrong)
        write_tree(folder, {f"s{number}.ipynb": own.encode()})
        expected[f"s{number}"] = FULL | ({wrong: 0} if wrong else {})
    return expected


def graded(work: Path, size: int):
    uploads, out = work / f"class-{size}", work / f"marks-{size}"
    expected = write_class(work / "built/solution/real_size.ipynb", uploads, size)
    command = (MLGRADE, "grade", work / "source", uploads, "--out", out)
    measured = measure(*command, cores=2, watch_memory=True)
    with open(out / "gradebook.csv", encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert {r["student"]: {id: float(r[id]) for id in FULL} for r in rows} == expected, rows
    return measured


def through_the_zip(work: Path):
    """On this environment, which has the pinned versions, in place of the one from setup.sh."""
    root = work / "autograder"
    with zipfile.ZipFile(work / "built/autograder.zip") as archive:
        archive.extractall(root / "source")
    shutil.copy(root / "source/run_autograder", root)
    (work / "prefix").symlink_to(sys.prefix)
    env = os.environ | {"MLGRADE_PREFIX": str(work / "prefix")}
    right = (work / "built/solution/real_size.ipynb").read_text()
    wrong = right
    for mistake in MISTAKES.values():
        wrong = wrong.replace(*mistake)
    for text, score in ((right, sum(FULL.values())), (wrong, 0)):
        write_tree(root / "submission", {"hw.ipynb": text.encode()})
        measured = measure("bash", root / "run_autograder", env=env, watch_memory=True)
        results = json.loads((root / "results/results.json").read_text())
        assert results["score"] == score, results
        yield measured


def rows(work: Path):
    write_assignment(work / "source")
    built = measure(MLGRADE, "build", work / "source", "--out", work / "built", cores=2)
    size = (work / "built/autograder.zip").stat().st_size
    yield "Real size: build", f"{built.seconds:.0f} s", f"a zip of {size / 1e6:,.0f} MB"
    runs = (graded(work, size) for size in (1, 20))
    for name, measured in zip(("one student", "twenty students"), runs, strict=True):
        yield f"  grade {name}", f"{measured.seconds:.0f} s", f"{measured.all_memory:,.0f} MB"
    for name, measured in zip(("right", "all wrong"), through_the_zip(work), strict=True):
        yield f"  the zip, {name}", f"{measured.seconds:.0f} s", f"{measured.all_memory:,.0f} MB"

"""Time `mlgrade similar` on large synthetic classes, in which one student in fifty has copied."""

import ast
import base64
import csv
import json
import random
import resource
import sys
from pathlib import Path

from classes import EXPERIMENTS
from commands import ASSIGNMENT
from disguises import WORDS, add_dead_code, disguised, rename
from measure import measure
from mlgrade.api import open_assignment
from mlgrade.grading.results import GRADED, Result
from mlgrade.handout.choosing import handout_of
from mlgrade.store.folder import OutputFolder
from mlgrade.store.people import Student
from mlgrade.store.records import Record
from mlgrade.submissions.upload import Upload
from mlgrade.workflows.class_run import outline_of
from mlgrade.workflows.demo import filled_notebook
from mlgrade_assignments.sample_class import DEGREE_NINE, LOOPS, TEXTBOOK, THREE_SETS, VECTORISED

MLGRADE = Path(sys.executable).with_name("mlgrade")
SIZES, COPIERS, PICTURE_BYTES = (1000, 3000), 50, 75_000
VOCABULARY = " ".join([*DEGREE_NINE, *THREE_SETS]).split()


def _work(student: int, headings: dict[str, str], written: list[str]):
    """No two students have a cell in common, so that each one's must be read."""
    draws, cells = random.Random(student), []
    for id, heading in headings.items():
        code = f"{heading}\n{draws.choice([LOOPS, TEXTBOOK, VECTORISED])[id]}"
        code = disguised(code, (rename, add_dead_code), draws, {id})
        cells.append(f"# {' '.join(draws.choices(WORDS, k=8))}\n{code}")
    cells += [f"{code}\nprint({student})" for code in EXPERIMENTS.values()]
    return cells, {id: " ".join(draws.choices(VOCABULARY, k=80)) for id in written}


def stored_class(out: Path, size: int) -> Path:
    """As `grade` would leave its uploads, without the time that grading them takes."""
    compiled = open_assignment(ASSIGNMENT)
    outline, blank = outline_of(compiled), json.loads(filled_notebook(compiled.loaded, {}))
    headings = {
        id: f"def {id}({ast.unparse(ast.parse(code).body[-1].args)}):"
        for id, code in outline.solutions.items()
    }
    picture = {"image/png": base64.b64encode(random.Random(0).randbytes(PICTURE_BYTES)).decode()}
    drawn = {"cell_type": "code", "source": "", "outputs": [{"data": picture}]}
    with OutputFolder.for_grading(out, outline) as folder, folder.database.writing():
        handout = [(cell.text, cell.is_code) for cell in handout_of(compiled).cells()]
        folder.database.set(handout=handout, finished=True)
        for n in range(size):
            cells, written = _work(
                n - (n % COPIERS == 1), headings, [w.id for w in outline.written]
            )
            own = [{"cell_type": "code", "source": text} for text in cells]
            book = json.dumps({"cells": [*blank["cells"], *own, drawn], "metadata": {"n": n}})
            result = Result(GRADED, [], file="hw.ipynb", written=written)
            record = Record(Student(f"s{n}", f"s{n}"), str(n), "", result)
            folder.records.save(record, outline)
            folder.uploads.keep(record, Upload({"hw.ipynb": book.encode()}))
    return out


def rows(work: Path) -> list[tuple[str, str, str]]:
    seconds = []
    for size in SIZES:
        out = stored_class(work / f"similar-{size}", size)
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        measure(MLGRADE, "similar", out)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        seconds.append(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)
        with open(out / "similar.csv", newline="") as sheet:
            found = {frozenset(row[:2]) for row in list(csv.reader(sheet))[1:]}
        assert found == {frozenset((f"s{n}", f"s{n + 1}")) for n in range(0, size, COPIERS)}
    return [
        ("`similar` on 1,000 students, CPU time", f"{seconds[0]:.1f} s", "under 30 s"),
        ("  3,000 against 1,000", f"{seconds[1] / seconds[0]:.1f}x", "under 9x"),
        ("  peak memory", f"{after.ru_maxrss / 1000:.0f} MB", ""),
    ]

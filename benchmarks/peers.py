"""The same eight questions as ordinary Otter and nbgrader assignments, each in its own environment.

Their tests make our calls, and compare with `np.allclose` as such tests usually do.
"""

import functools
import json
import os
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_notebook

from answers import functions
from measure import measure
from mlgrade_checks.values.plain import decode
from mlgrade_checks.values.show import literal

KERNEL = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}


def _environment(folder: Path, *requirements: str) -> dict[str, str]:
    uv = Path(sys.executable).with_name("uv")
    measure(uv, "venv", "--python", sys.executable, folder, cores=2)
    measure(uv, "pip", "install", "--compile", "--python", folder, "numpy", *requirements, cores=2)
    return os.environ | {"PATH": f"{folder / 'bin'}:{os.defpath}", "OPENBLAS_NUM_THREADS": "1"}


def _assertions(question, check) -> list[str]:
    lines = []
    for case in check.cases:
        call = f"{question.id}(*{literal(decode(case.arguments))})"
        if check.accept or check.holds:
            lines.append(f"assert list(map(len, {call})) == {list(map(len, case.expected))}")
        else:
            expected = literal(case.expected)
            lines.append(f"assert np.allclose({call}, {expected}, {case.rtol}, {case.atol})")
    return lines


@functools.cache
def otter_environment(work: Path) -> dict[str, str]:
    return _environment(work / "otter-env", "otter-grader[grading]>=7,<8", "matplotlib", "pandas")


def otter_zip(exam, folder: Path, env: dict[str, str]) -> Path:
    (folder / "tests").mkdir(parents=True)
    for question in exam.questions:
        lines = ["import numpy as np", "from otter.test_files import test_case"]
        lines += ["OK_FORMAT = False", f"name = {question.id!r}"]
        for number, check in enumerate(question.checks):
            lines.append(f"@test_case(points={check.points}, hidden={check.hidden})")
            lines.append(f"def test_{number}({question.id}):")
            lines += [f"    {line}" for line in _assertions(question, check)]
        (folder / "tests" / f"{question.id}.py").write_text("\n".join(lines))
    measure("otter", "generate", cwd=folder, env=env)
    return folder / "autograder.zip"


def otter_run(archive: Path, notebook: Path, env: dict[str, str]) -> tuple[float, float]:
    """The seconds, and the marks."""
    seconds = measure("otter", "run", "-a", archive, notebook, cwd=archive.parent, env=env).seconds
    tests = json.loads(archive.with_name("results.json").read_text())["tests"]
    return seconds, round(sum(test.get("score", 0) for test in tests), 2)


def nbgrader_seconds_each(exam, folder: Path, students: int) -> float:
    env = _environment(folder / "env", "nbgrader", "ipykernel")

    def write(path: Path, student: int) -> None:
        cells = [new_code_cell("import numpy as np")]
        for question in exam.questions:
            cells.append(new_code_cell(functions(exam, student)[question.id]))
            for number, check in enumerate(question.checks):
                marks = {"grade": True, "solution": False, "locked": True, "schema_version": 3}
                marks |= {"grade_id": f"{question.id}_{number}", "points": check.points}
                test = "\n".join(_assertions(question, check))
                cells.append(new_code_cell(test, metadata={"nbgrader": marks}))
        path.mkdir(parents=True)
        nbformat.write(new_notebook(cells=cells, metadata=KERNEL), path / "answers.ipynb")

    write(folder / "source" / "hw", 0)
    measure("nbgrader", "generate_assignment", "hw", cwd=folder, env=env)
    for student in range(students):
        write(folder / "submitted" / f"s{student}" / "hw", student)
    seconds = measure("nbgrader", "autograde", "hw", cwd=folder, env=env).seconds
    with closing(sqlite3.connect(folder / "gradebook.db")) as gradebook:
        [(earned,)] = gradebook.execute("select sum(auto_score) from grade")
    assert round(earned, 2) == students * sum(q.points for q in exam.assignment.questions)
    return seconds / students

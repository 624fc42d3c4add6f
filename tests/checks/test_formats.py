"""Each format, as a student meets it: in an environment without our package."""

import html
import json
import shutil
from pathlib import Path

import pytest

from support import FULL, RIGHT, SMALL, cells, execute, gradebook, mlgrade, run, script, typed_into

WRONG = {
    "centre": "def centre(x):\n    return x - np.median(x)",
    "energy": RIGHT["energy"],
    "twice": "def twice(function, x):\n    while True:\n        pass",
    "grow": "from numpy import polyfit as p\ndef grow(x, rate):\n    return p([0], [x * rate**2], 0)[0]",
}


@pytest.fixture
def copy_of(built, tmp_path):
    def copy(folder, format="notebook"):
        return Path(shutil.copytree(built(SMALL, format) / folder, tmp_path / folder))

    return copy


def shown(outputs, start):
    return html.unescape(next(text for source, text in outputs if source.startswith(start)))


def test_failing_checks_explain_themselves_as_the_grader_does(copy_of, student_python, grade):
    answers = WRONG | {"grow": f"{WRONG['grow']}\nprint(grader.check('centre'))"}
    outputs = execute(student_python, typed_into(copy_of("student") / "small.ipynb", **answers))
    printed = shown(outputs, "from numpy import polyfit")
    said = {id: shown(outputs, f'grader.check("{id}")') for id in WRONG}
    graded = {question.id: question for question in grade(**WRONG).questions}
    assert graded["centre"].checks[0].detail in said["centre"]
    assert (
        "centre(np.array([1.0, 2.5, 7.0]))\nExpected: [-2.5, -1.0, 3.5]\nReturned: "
        in said["centre"]
    )
    advice = (
        "Hint: That is the median.\n\nLook at the choice of function on line 2.\n    return x - "
    )
    assert f">{advice}" in said["centre"]
    assert printed.count(advice[:25]) == 1 and "Error at line" not in printed
    assert "uses `centre`, whose own checks fail" in said["energy"]
    assert "limit of 1 s" in said["twice"]
    assert graded["grow"].checks[0].detail in said["grow"]
    assert "numpy.polyfit, which this question bans" in said["grow"]
    assert not any("AssertionError" in text or "checks.require" in text for _, text in outputs)


def test_a_result_is_shown_as_text(copy_of, student_python):
    book = typed_into(copy_of("student") / "small.ipynb", centre="def centre(x): return '<b>x'")
    raw = next(t for source, t in execute(student_python, book) if 'check("centre")' in source)
    assert "&lt;b&gt;x" in raw


def test_the_last_cell_makes_an_upload_that_earns_full_marks(copy_of, student_python, tmp_path):
    folder = copy_of("solution")
    execute(student_python, (folder / "small.ipynb").rename(folder / "renamed (1).ipynb"))
    [upload] = folder.glob("*.zip")
    mlgrade("grade", SMALL, upload, "--out", tmp_path / "out")
    [row] = gradebook(tmp_path / "out").values()
    assert row["auto"] == "12"


@pytest.mark.slow
def test_the_colab_notebook_stands_alone(copy_of, environment, grade_files):
    python = environment("colab", "pip", "ipykernel", "nbclient", "numpy", "matplotlib", "pandas")
    run(python, "-c", "import otter", expect=1)
    folder = copy_of("solution", "colab")
    assert [path.name for path in folder.iterdir()] == ["small.ipynb"]
    book = json.loads((folder / "small.ipynb").read_bytes())
    # Otter knows Colab by the name of the shell's class, and then refuses what Colab cannot do.
    pretend = "type(get_ipython()).__repr__ = lambda self: '<google.colab._shell.Shell>'"
    book["cells"].insert(1, {**book["cells"][0], "id": "pretend", "source": pretend})
    book["cells"].append({**book["cells"][0], "id": "ask", "source": "print(grader.interpreter)"})
    (folder / "small.ipynb").write_text(json.dumps(book))
    outputs = execute(python, folder / "small.ipynb")
    assert "COLAB" in outputs[-1][1]
    assert sum("passes its public checks" in text for _, text in outputs) == 5  # and check_all
    assert (folder / "table.csv").exists()
    assert grade_files({"small.ipynb": (folder / "small.ipynb").read_bytes()}).scores == FULL


def test_the_script_is_checked_by_plain_pytest(copy_of, environment, grade_files):
    python = environment("script", "pytest", "numpy", "matplotlib")
    run(python, "-c", "import mlgrade", expect=1)
    solution, student = copy_of("solution", "script"), copy_of("student", "script")
    assert "4 passed" in run(python.with_name("pytest"), cwd=solution).stdout
    assert "4 failed" in run(python.with_name("pytest"), cwd=student, expect=1).stdout
    assert grade_files({"small.py": (solution / "small.py").read_bytes()}).scores == FULL
    assert grade_files({"small.py": (student / "small.py").read_bytes()}).score == 0
    as_list = {
        "centre": "def centre(x): return list(x - x.mean())",
        "energy": "def energy(x): return sum(centre(x) ** 2)",
    }
    (student / "small.py").write_bytes(script(cells(**as_list)))
    assert (
        "Your `centre` returns a list"
        in run(python.with_name("pytest"), cwd=student, expect=1).stdout
    )
    (student / "small.py").write_bytes(script(cells(centre=WRONG["centre"])))
    assert (
        "Hint: That is the median." in run(python.with_name("pytest"), cwd=student, expect=1).stdout
    )

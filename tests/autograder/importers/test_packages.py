import shutil
import sys
from contextlib import closing

import pytest

from mlgrade import MlgradeError, audit_assignment, build_assignment
from mlgrade.api import open_assignment
from mlgrade.file_io import write_tree
from mlgrade.submissions.upload import Upload
from mlgrade.workflows.grade_one import Grader
from support import (
    FULL,
    RIGHT,
    SMALL,
    execute,
    feedback,
    gradescope_root,
    notebook,
    question_scores,
    run,
    script,
    zip_of,
)

PACKAGED = SMALL / "packaged"
ALL = dict.fromkeys(["distance", "max", "Nearest.distances", "Nearest.predict", "perimeter"], 3)
UNWRITTEN = "raise NotImplementedError"
MATHS = "import math\n\ndef distance(a, b):\n    return math.dist(a, b)\n\ndef max(v):\n    return sorted(v).pop()\n"


@pytest.fixture(scope="module")
def grade(built):
    """Grades the solution's files, with some changed, moved, or (as None) left out."""
    solution = built(PACKAGED) / "solution"
    names = ["packaged.ipynb", "tiny/__init__.py", "tiny/maths.py", "tiny/models.py"]
    right = {name: (solution / name).read_text() for name in names}

    def grade(changes, renamed=lambda name: name):
        files = {renamed(n): text.encode() for n, text in (right | changes).items() if text}
        return grader.grade(Upload(files))

    grade.right = right
    with closing(Grader(open_assignment(PACKAGED))) as grader:
        yield grade


def test_the_same_tree_is_handed_out_with_the_answers_left_to_write(built):
    tree = built(PACKAGED) / "student/tiny"
    assert (tree / "__init__.py").read_bytes() == (PACKAGED / "tiny/__init__.py").read_bytes()
    maths, models = (tree / "maths.py").read_text(), (tree / "models.py").read_text()
    assert (
        "POWER = 2" in maths
        and "ordered = sorted(values)" in maths
        and "self.X, self.y =" in models
    )
    assert (maths + models).count("raise NotImplementedError") == 4
    assert "_gaps" not in maths and "[-1]" not in maths and "min(" not in models


@pytest.mark.parametrize(("folder", "outcome"), [("student", "4 failed"), ("solution", "4 passed")])
def test_the_public_checks_run_under_pytest(folder, outcome, built, tmp_path):
    copy = shutil.copytree(built(PACKAGED) / folder, tmp_path / folder)
    done = run(sys.executable, "-m", "pytest", "-q", cwd=copy, expect=int(folder == "student"))
    assert outcome in done.stdout


def test_the_notebook_checks_it_and_makes_an_upload_that_the_zip_grades(
    built, student_python, gradescope_env, open_folder
):
    folder = shutil.copytree(built(PACKAGED) / "solution", open_folder() / "solution")
    shown = "\n".join(text for _, text in execute(student_python, folder / "packaged.ipynb"))
    assert shown.count("passes its public checks") == 11
    upload = {"hw.zip": next(folder.glob("*.zip")).read_bytes()}
    root = gradescope_root(open_folder(), built(PACKAGED) / "autograder.zip", upload)
    run(root / "run_autograder", env=gradescope_env)
    assert question_scores(root / "results/results.json") == ALL


def test_the_last_cell_tells_a_wrong_answer_from_an_unfinished_one(built, student_python, tmp_path):
    folder = shutil.copytree(built(PACKAGED) / "solution", tmp_path / "work")
    maths = folder / "tiny" / "maths.py"
    maths.write_text(MATHS.replace("pop()", "pop(0)").replace("return math.dist(a, b)", UNWRITTEN))
    _, said = execute(student_python, folder / "packaged.ipynb")[-1]
    assert "✗ `max` fails its public checks." in said
    assert "✗ `perimeter` is not finished. `distance` still raises NotImplementedError." in said


@pytest.mark.parametrize(
    "renamed",
    [
        lambda name: name,
        lambda name: f"work.zip/week 3/{name}",
        lambda name: name.rpartition("/")[2].replace("maths", "maths-1"),
        lambda name: name.replace("tiny", "tiny copy"),
    ],
    ids=["as it is", "zipped", "file by file", "renamed"],
)
def test_the_folder_may_come_in_any_form(renamed, grade):
    result = grade({"tiny/maths.py": MATHS}, renamed)
    assert (result.scores, result.written) == (ALL, {"why": "So."})


def test_a_module_of_the_students_own_comes_too(grade):
    assert grade({"tiny/mine.py": MATHS, "tiny/maths.py": "from .mine import *"}).scores == ALL


def test_a_wrong_function_is_charged_once_across_modules_and_the_notebook(grade):
    result = grade({"tiny/maths.py": MATHS.replace("math.dist(a, b)", "0.0")})
    assert result.scores == ALL | {"distance": 0}


def test_a_wrong_method_is_charged_once_and_a_listed_one_is_named(grade):
    models = grade.right["tiny/models.py"]
    wrong = grade({"tiny/models.py": models.replace("[maths.distance", "[-maths.distance")})
    assert wrong.scores == ALL | {"Nearest.distances": 0}
    named = grade({"tiny/models.py": models.replace("min(", "max(")})
    assert named.scores == ALL | {"Nearest.predict": 0}
    assert named.questions[3].hint == "That is the farthest."


def test_a_syntax_error_costs_only_its_own_function(grade):
    result = grade({"tiny/maths.py": MATHS.replace("sorted(v)", "sorted(v")})
    assert result.scores == ALL | {"max": 0}
    assert "syntax error" in feedback(result, "max")


def test_what_is_missing_is_named(grade):
    result = grade({"tiny/models.py": None, "packaged.ipynb": None})
    assert result.score == 6
    assert "tiny/models.py was not handed in." in result.notes


def test_a_hidden_test_shows_its_inputs_only():
    [case, *_] = open_assignment(PACKAGED).questions[1].checks[1].cases
    assert b"maths.max(values)" in case.arguments and b"sorted" not in case.arguments


def test_the_audit_changes_a_method_in_place():
    [audit] = audit_assignment(PACKAGED, question="Nearest.predict")
    assert (audit.problems, audit.right_answers, audit.mistakes) == ([], (3, 3), (1, 1))
    assert audit.mutants == (1, 1)


@pytest.mark.parametrize(
    ("file", "text", "cause"),
    [
        (
            "tiny/old.py",
            "def d(a, b):\n    return float(np.sum(_gaps(a, b) ** POWER) ** 0.5)",
            "would reach students, in tiny/old.py",
        ),
        ("tiny/new.py", "x = 1\n# BEGIN SOLUTION\ny = 2", "tiny/new.py, line 2: each `# BEGIN"),
        ("tiny/new.py", "# BEGIN SOLUTON\n# END SOLUTON", "tiny/new.py, line 1: .*misspelt"),
    ],
)
def test_a_solution_is_never_released(file, text, cause, tmp_path):
    (shutil.copytree(PACKAGED, tmp_path / "copy") / file).write_text(text)
    with pytest.raises(MlgradeError, match=cause):
        build_assignment(tmp_path / "copy", tmp_path / "release")


def test_answers_may_be_spread_over_notebooks_and_scripts(grade_files):
    files = {
        "one.ipynb": notebook(["import numpy as np", RIGHT["centre"], RIGHT["energy"]]),
        "more/two.py": script([RIGHT["twice"]]),
        "three.ipynb": notebook(["from more.two import twice", RIGHT["grow"]]),
    }
    assert grade_files({"work.zip": zip_of(files)}).scores == FULL


BOX = """
class Box:
    def __init__(self, sides):
        self.sides = sides

    @staticmethod
    def product(numbers):
        # Multiply the first two.
        return numbers[0] * numbers[1]

    @property
    def width(self):
        return self.sides[0]

    def area(self):
        return self.product(self.sides)
"""
BOXES = """
from pathlib import Path
from shapes.box import Box
from mlgrade import Assignment, Method, Scenario

def product(student):
    return student.Box.product([2, 3])

def width(student):
    return student.Box([2, 3]).width

def area(student):
    return student.Box([4, 5]).area()

graded = [(Box.product, product), (Box.width, width), (Box.area, area)]
parts = [Method(one, points=1, prompt="", checks=[Scenario("it", probe)]) for one, probe in graded]
assignment = Assignment("boxes", title="B", package=Path(__file__).parent / "shapes", parts=parts)
"""


def test_a_static_method_and_a_property_in_a_package_without_an_init(tmp_path):
    write_tree(tmp_path, {"shapes/box.py": BOX.encode(), "assignment.py": BOXES.encode()})
    build_assignment(tmp_path, tmp_path / "release", format="script")
    handed = (tmp_path / "release/student/shapes/box.py").read_text()
    assert handed.count("NotImplementedError") == 3 and "Multiply" not in handed
    with closing(Grader(open_assignment(tmp_path))) as grader:
        result = grader.grade(Upload({"shapes/box.py": BOX.replace("] * ", "] + ").encode()}))
    assert result.scores == {"Box.product": 0, "Box.width": 1, "Box.area": 1}

"""Every built-in assignment, through the real commands and a real kernel."""

import inspect
import re
import shutil

import numpy as np
import pytest

import mlgrade_reference
from mlgrade import Examples, Figure, Generated, Scenario, grade_submission
from mlgrade.api import open_assignment
from mlgrade.importers.load import load
from mlgrade_assignments import NAMES
from mlgrade_checks.values.plain import decode
from support import (
    CHECKOUT,
    execute,
    gradebook,
    gradescope_root,
    mlgrade,
    otter_run,
    question_scores,
    run,
    typed_into,
)

ASSIGNMENTS = {name: load(name).assignment for name in NAMES}
each_assignment = pytest.mark.parametrize("name", NAMES)
# The first is a lesson of functions, as the next five are. The capstone has other kinds.
SPEEDS = {NAMES[0]: (), "capstone": pytest.mark.slow}
each_built_assignment = pytest.mark.parametrize(
    "name", [pytest.param(name, marks=SPEEDS.get(name, pytest.mark.long)) for name in NAMES]
)


def full_marks(name):
    return {question.id: question.points for question in ASSIGNMENTS[name].questions}


def figures(name):
    return sum(isinstance(part, Figure) for part in ASSIGNMENTS[name].parts)


def test_the_first_six_have_their_38_questions_each_with_drawn_checks():
    questions = [q for name in NAMES[:6] for q in ASSIGNMENTS[name].questions]
    assert len(questions) == 38
    assert sum(len(question.mistakes) for question in questions) >= 120
    for question in questions:
        assert question.reference is getattr(mlgrade_reference, question.id)
        assert {check.hidden for check in question.checks} == {True, False}
        if inspect.signature(question.reference).parameters:
            assert any(isinstance(c, Generated) and c.hidden for c in question.checks), question.id
    assert all(1 <= len(assignment.written) <= 2 for assignment in ASSIGNMENTS.values())


@each_assignment
def test_a_hidden_check_whose_name_lists_inputs_names_the_kind_of_each_call(name):
    checks = [check for question in ASSIGNMENTS[name].questions for check in question.checks]
    listing = {
        check.name
        for check in checks
        if check.hidden and isinstance(check, Examples | Scenario) and isinstance(check.calls, list)
        if re.search(r",| and | or ", check.name)
    }
    assert listing <= {"on XOR it returns, with converged false"}


@each_assignment
def test_array_arguments_are_float64_as_promised(name):
    cases = [case for question in open_assignment(name).questions for case in question.cases]
    arrays = [a for case in cases for a in decode(case.arguments) if isinstance(a, np.ndarray)]
    assert {array.dtype for array in arrays} == {np.dtype(np.float64)}


@each_built_assignment
def test_the_solution_runs_in_a_students_environment_and_earns_full_marks(
    name, built, student_python, tmp_path
):
    folder = shutil.copytree(built(name) / "solution", tmp_path / "solution")
    shown = "\n".join(text for _, text in execute(student_python, folder / f"{name}.ipynb"))
    assert shown.count("Hidden checks remain") == 2 * len(full_marks(name))  # and check_all
    plots = sum(bool(part.plot) for part in ASSIGNMENTS[name].written)
    assert shown.count("<figure>") - plots == figures(name) > 0
    assert "Warning" not in shown

    (tmp_path / "class").mkdir()
    shutil.copy(next(folder.glob("*.zip")), tmp_path / "class/solved.zip")
    shutil.copy(built(name) / f"student/{name}.ipynb", tmp_path / "class/stub.ipynb")
    mlgrade("grade", name, tmp_path / "class", "--out", tmp_path / "out")
    assert question_scores(tmp_path / "out/results/solved.json") == full_marks(name)
    assert "About your upload" not in (tmp_path / "out/feedback/solved.html").read_text()
    stub = gradebook(tmp_path / "out")["stub"]
    assert (stub["status"], stub["auto"]) == ("graded", "0")


@each_built_assignment
def test_the_untouched_notebook_runs_without_a_traceback(name, built, student_python, tmp_path):
    folder = shutil.copytree(built(name) / "student", tmp_path / "student")
    outputs = execute(student_python, folder / f"{name}.ipynb")
    drawn = [text for source, text in outputs if "\nshow(" in source]
    assert len(drawn) == figures(name)
    assert all(re.fullmatch(r"This figure will appear .* is not written yet\.\n", t) for t in drawn)
    assert not any("passes its public checks" in text for _, text in outputs)


def test_the_solution_earns_full_marks_by_otter_run(built, tmp_path):
    name = "polynomial_regression"
    solution = built(name) / f"solution/{name}.ipynb"
    assert otter_run(built(name) / "autograder.zip", solution, tmp_path) == full_marks(name)


@pytest.mark.slow
@each_assignment
def test_the_solution_earns_full_marks_by_run_autograder(name, built, gradescope_env, open_folder):
    upload = {"hw.ipynb": (built(name) / f"solution/{name}.ipynb").read_bytes()}
    root = gradescope_root(open_folder(), built(name) / "autograder.zip", upload)
    run(root / "run_autograder", env=gradescope_env)
    assert question_scores(root / "results/results.json") == full_marks(name)


LOOPS = """
    rows = [[sum(r[i] * r[j] for r in X) for j in range(len(X[0]))] for i in range(len(X[0]))]
    for i, row in enumerate(rows):
        row.append(sum(r[i] * target for r, target in zip(X, y)))
    for i in range(len(rows)):
        rows[i] = [value / rows[i][i] for value in rows[i]]
        for k in range(len(rows)):
            if k != i:
                rows[k] = [a - rows[k][i] * b for a, b in zip(rows[k], rows[i])]
    return [row[-1] for row in rows]"""


def test_every_way_of_solving_earns_full_marks_and_each_mistake_costs_once(built, tmp_path):
    name, start = "polynomial_regression", "def least_squares(X, y):"
    students = {
        "inv": {"least_squares": f"{start} return np.linalg.inv(X.T @ X) @ X.T @ y"},
        "solve": {"least_squares": f"{start} return np.linalg.solve(X.T @ X, X.T @ y)"},
        "lstsq": {"least_squares": f"{start} return np.linalg.lstsq(X, y, rcond=None)[0]"},
        "loops": {"least_squares": start + LOOPS},
        "slides": {"fit_polynomial": "def fit_polynomial(x, y, d): return [0.68, 1.74, 0.73]"},
        "polyfit": {"fit_polynomial": "def fit_polynomial(x, y, d): return np.polyfit(x, y, d)"},
        "wrong": {"design_matrix": "def design_matrix(x, degree): return np.vander(x, degree)"},
        "missing": {"design_matrix": ""},
    }
    (tmp_path / "class").mkdir()
    for student, answers in students.items():
        copy = tmp_path / f"class/{student}.ipynb"
        typed_into(shutil.copy(built(name) / f"solution/{name}.ipynb", copy), **answers)
    mlgrade("grade", name, tmp_path / "class", "--out", tmp_path / "out")
    for student, answers in students.items():
        lost = dict.fromkeys(answers.keys() - {"least_squares"}, 0)
        assert question_scores(tmp_path / f"out/results/{student}.json") == full_marks(name) | lost


@pytest.mark.long
def test_a_perceptron_that_loops_for_ever_keeps_the_other_questions(built, tmp_path):
    copy = shutil.copy(built("perceptron") / "solution/perceptron.ipynb", tmp_path / "hw.ipynb")
    typed_into(copy, train_perceptron="def train_perceptron(*_):\n    while True:\n        pass")
    scores = grade_submission("perceptron", copy).scores
    assert scores == full_marks("perceptron") | {"train_perceptron": 0}


def test_the_docs_map_every_reference_function_to_a_topic():
    table = (CHECKOUT / "docs/course.md").read_text()
    assert [name for name in mlgrade_reference.__all__ if f"`{name}`" not in table] == []

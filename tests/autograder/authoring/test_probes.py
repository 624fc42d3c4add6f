"""A class, a variable and a keyword-only function, which a plain call cannot check."""

import html
import shutil
import textwrap

import numpy as np
import pytest

import mlgrade as api
from support import FULL, PROBED, RIGHT, execute, feedback, mlgrade, typed_into

AVERAGE = """class Average:
    def __init__(self): self.values = []
    def add(self, x):
        self.values {} list(x)
        return self
    def mean(self): return np.mean(self.values)"""
ANSWERS = {
    "right": {
        "Average": AVERAGE.format("+="),
        "table_energy": "table_energy = energy(np.array([1.5, 2.5]))",
        "shift": "def shift(x, *, by): return x + by",
    },
    "wrong": {
        "Average": AVERAGE.format("="),
        "table_energy": "table_energy = [0.5]",
        "shift": "def shift(x, *, by): return x + by + 0.1",
    },
}
MARKS = {
    "right": FULL | {"Average": 3, "table_energy": 3, "shift": 3},
    "wrong": FULL | {"Average": 0, "table_energy": 0, "shift": 1},
}


@pytest.fixture
def filled(built, tmp_path):
    folder = shutil.copytree(built(PROBED) / "student", tmp_path / "student")
    return lambda work: typed_into(folder / "probed.ipynb", **RIGHT, **ANSWERS[work])


@pytest.mark.parametrize("work", ANSWERS)
def test_the_students_check_says_what_the_grader_does(work, filled, student_python):
    book = filled(work)
    said = {source: html.unescape(text) for source, text in execute(student_python, book)}
    result = api.grade_submission(PROBED, book)
    assert result.scores == MARKS[work]
    for question in result.questions[4:]:
        shown = said[f'grader.check("{question.id}")']
        assert ("passes its public checks" in shown) == (work == "right")
        assert question.checks[0].detail in shown


def test_a_failed_scenario_is_shown_as_lines_to_paste(filled):
    said = feedback(api.grade_submission(PROBED, filled("wrong")), "Average")
    assert "It forgets the earlier batches." in said
    *definition, call = textwrap.dedent(
        said[said.index("Call:") + 6 : said.index("\nExpected")]
    ).split("\n")
    notebook = {"np": np}
    exec("\n".join([ANSWERS["wrong"]["Average"], *definition]), notebook)
    assert f"Returned: {eval(call, notebook)}" in said


def test_what_a_hidden_rule_knows_and_a_variables_value_are_not_handed_out(built):
    stored = built(PROBED) / "student/mlgrade_checks/questions"
    assert b"SECRET_BANDS" not in (stored / "shift.dat").read_bytes()
    assert b"0.5" not in (stored / "table_energy.dat").read_bytes()


def test_the_audit_proves_them_fair():
    assert "7 of 7 questions are fair" in mlgrade("audit", PROBED).output


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "student.Average()",
            "Average()",
            "cannot use your own `Average`. Write `student.Average`",
        ),
        ("student.Average()", "student.Avrage()", "`student.Avrage`, which is neither a question"),
        ("student.Average()", "getattr(student, 'Average')()", "only as `student.name`"),
        ('given=["__init__"]', 'given=["init"]', "`given` names no method of it: 'init'"),
        ('Scenario("two batches", two_batches, ', 'Example("two", ', "check it with a Scenario"),
    ],
)
def test_a_slip_names_the_question(old, new, message, tmp_path):
    path = shutil.copytree(PROBED.parent, tmp_path / "a") / PROBED.name
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(api.MlgradeError, match="question Average") as error:
        api.build_assignment(path, tmp_path / "out")
    assert message in str(error.value)

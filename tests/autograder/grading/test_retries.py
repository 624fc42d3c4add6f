"""An answer that fails in a quick run keeps whatever it earns from the top."""

import pytest

from mlgrade import grade_submission
from support import feedback, notebook

STATE = ["K = [1]", "globals()['K'][0] = 0"]  # which is wrong in a quick run alone
SLIPS = {
    "none": "0",
    "on the first public case": "(x[0] == 1.0 and x[1] == 2.5)",
    "on long inputs": "(len(x) > 5)",
}
USES_OF_STATE = {
    "none": "0",
    "on short inputs": "(len(x) < 5) * K[0]",
    "on the rest": "(len(x) > 4) * K[0]",
}


def graded(folder, parts, *cells):
    (folder / "assignment.py").write_text(f"from mlgrade import *\n{parts}")
    (folder / "hw.ipynb").write_bytes(notebook(cells))
    return grade_submission(folder, folder / "hw.ipynb")


@pytest.mark.parametrize("slip", SLIPS)
@pytest.mark.parametrize("use", USES_OF_STATE)
def test_only_its_own_slip_costs_marks(slip, use, grade):
    centre = f"def centre(x):\n    return x - x.mean() + {SLIPS[slip]} + {USES_OF_STATE[use]}"
    earned = {"none": 3, "on the first public case": 2, "on long inputs": 1}
    assert grade(before=STATE, centre=centre).scores["centre"] == earned[slip]


HALF_RIGHT = """
def first(x):
    "The first item."
    return x[0]

def is_it(result, expected, x):
    return None if result == expected else (0.5, "Not quite.")

calls = {"ones": [([1, 9],)], "others": [([n, 9],) for n in range(2, 9)]}
checks = [Examples("lists", calls, accept=is_it)]
assignment = Assignment("a", title="A", parts=[Question(first, points=2, prompt="", checks=checks)])
"""


@pytest.mark.parametrize("in_a_quick_run", ["x.append(0)", "raise KeyError"])
def test_a_later_failure_of_another_kind_is_retried_too(in_a_quick_run, tmp_path):
    answer = (
        f"def first(x):\n    if K[0] and x[0] == 3:\n        {in_a_quick_run}\n"
        "    return x[0] + (x[0] == 1)"
    )
    result = graded(tmp_path, HALF_RIGHT, *STATE, answer)
    assert result.scores == {"first": 1}, feedback(result, "first")
    assert result.questions[0].checks[0].kinds == ["ones"]


IN_A_RING = """
def a(x):
    "x and 1."
    return x + 1

def b(x):
    "x and 2."
    return x + 2

def c(x):
    "x and 3."
    return x + 3

def both(student, x):
    return student.a(x), student.b(x)

def question(reference, check):
    return Question(reference, points=1, prompt="", checks=[check])

assignment = Assignment("a", title="A", parts=[
    question(b, Example("one", 1)),
    question(a, Scenario("both", both, [(1,)])),
    question(c, Example("one", 1)),
])
"""


def test_answers_that_need_each_other_through_a_probe_are_all_tried(tmp_path):
    answers = "def a(x): return x + 1", "def c(x): return a(x) + 2", "def b(x): return c(x) - 1"
    assert graded(tmp_path, IN_A_RING, *answers).scores == {"a": 1, "b": 1, "c": 1}

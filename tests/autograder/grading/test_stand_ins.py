"""Classes, variables and generators standing in, where later code does more than call them."""

import json
from contextlib import closing

import pytest

from mlgrade import build_assignment
from mlgrade.api import open_assignment
from mlgrade.file_io import write_tree
from mlgrade.reports.gradescope import feedback
from mlgrade.submissions.upload import Upload
from mlgrade.workflows.grade_one import Grader

SOURCE = """
from pathlib import Path
import numpy as np
import pandas as pd
from mlgrade import *

class Base:
    "fit adds twice step(x) to w."
    def __init__(self):
        self.w = {"value": 0.0}
    def fit(self, x):
        self.w["value"] += 2 * self.step(x)
        return self
    def step(self, x):
        return x

class Child(Base):
    def step(self, x):
        return x + self.w["value"]

def fitting(student, x):
    return student.Base().fit(x).w

def fitted():
    "A Child's w, from 1, after fitting 5.5."
    child = Child()
    child.w["value"] = 1
    return child.fit(5.5).w["value"]

def codes():
    "A Series of 3, 1 and 1, largest first."
    return pd.Series({"a": 3, "b": 1, "c": 1})

def descends(result, expected):
    return None if result.is_monotonic_decreasing and result.sum() == 5 else "No."

def as_text():
    from given.tools import text
    return text(codes())

def joined():
    "The codes, joined."
    start = "codes: "
    # BEGIN SOLUTION
    return start + "".join(codes())
    # END SOLUTION

def naturals(start):
    "Yield start, start + 1, and so on. Raise KeyError if it is negative."
    if start < 0:
        raise KeyError(start)
    while True:
        yield start
        start += 1

def second(start):
    "The second item of naturals(start), or -1 if that raises KeyError."
    return start + 1 if start >= 0 else -1

def repeated(n):
    "The first of the codes, which are now text, n times."
    return codes().iloc[0] * n

def rate():
    "A secret."
    return 3.217

def double(x):
    "Twice x."
    return 2 * x

def doubles():
    "double of 1 and of 2."
    found = []
    for x in (1, 2):
        found.append(double(x))
    return found

def decay(layers):
    "Halve each array in place."
    for array in layers:
        array *= 0.5

def trained(w):
    "w after a decay, as a new array."
    own = w.copy()
    decay((own,))
    return own

class Vector:
    "A value."
    def __init__(self, v):
        self.v = v
    def halves(self):
        return self.v / 2
    def scaled(self, k):
        return Vector(self.v * k)
    def total(self):
        return 2 * self.halves().sum()

def halves(student, v):
    return student.Vector(v).halves()

def total(student, v):
    return student.Vector(v).total()

def tripled(v):
    "The total of three times v."
    return Vector(v).scaled(3).total()

def best():
    "A number near 3.5."
    return 3.5

def is_near(result, expected):
    return None if result >= expected else "Too small."

V = np.array([1.0, 2.5])

def question(reference, *checks):
    return Question(reference, points=1, prompt="", checks=checks)

assignment = Assignment("a", title="A", files=[Path(__file__).parent / "given"], parts=[
    question(Base, Scenario("fit", fitting, [(1.5,)])),
    Setup(Child),
    Value(fitted, points=1, prompt=""),
    Value(codes, points=1, prompt="", accept=descends),
    Setup(codes=as_text),
    Value(joined, points=1, prompt=""),
    question(naturals, Example("from 3", 3)),
    question(second, Examples("some", [(4,), (-2,)])),
    question(repeated, Example("twice", 2)),
    Value(rate, points=1, prompt=""),
    question(double, Examples("some", [(1.5,), (4.25,)])),
    Value(doubles, points=1, prompt=""),
    Question(decay, points=1, prompt="", changes=["layers"], checks=[Example("one", [V])]),
    question(trained, Example("one", V)),
    question(Vector, Scenario("halves", halves, [(V,)], loops=False), Scenario("total", total, [(V,)], loops=False)),
    question(tripled, Example("one", V)),
    question(best, Example("near", accept=is_near)),
])
"""
SECOND = """try:
        numbers = naturals(start)
        return [next(numbers), next(numbers)][1]
    except LookupError:
        return -1"""
FULL = dict.fromkeys(
    [
        "Base",
        "fitted",
        "codes",
        "joined",
        "naturals",
        "second",
        "repeated",
        "rate",
        "double",
        "doubles",
        "decay",
        "trained",
        "Vector",
        "tripled",
        "best",
    ],
    1,
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stand-ins")
    tools = b"def text(values): return values.astype(str)"
    write_tree(folder / "a", {"assignment.py": SOURCE.encode(), "given/tools.py": tools})
    build_assignment(folder / "a", folder)
    return folder


@pytest.fixture(scope="module")
def graded(folder):
    def grade(*changes):
        book = json.loads((folder / "solution/a.ipynb").read_bytes())
        pairs = zip(changes[::2], changes[1::2], strict=True)
        for old, new in [("return start + 1 if start >= 0 else -1", SECOND), *pairs]:
            assert any(old in "".join(cell["source"]) for cell in book["cells"]), old
            for cell in book["cells"]:
                cell["source"] = "".join(cell["source"]).replace(old, new)
        return grader.grade(Upload({"a.ipynb": json.dumps(book).encode()}))

    with closing(Grader(open_assignment(folder / "a"))) as grader:
        yield grade


@pytest.mark.parametrize(
    ("old", "new", "lost"),
    [
        ("2 * self.step", "3 * self.step", ["Base"]),
        ('"a": 3, "b": 1, "c": 1', '"a": 3, "c": 1, "b": 1', []),
        ('"a": 3, "b": 1, "c": 1', '"b": 1, "c": 1, "a": 3', ["codes"]),
        ("return 2 * x", "return 3 * x", ["double"]),
        ("array *= 0.5", "array *= 2", ["decay"]),
        ("return 3.5", "return 0.1", ["best"]),
        ("start += 1", "start += 2", ["naturals"]),
    ],
)
def test_a_slip_costs_only_its_own_question(old, new, lost, graded):
    assert graded(old, new).scores == FULL | dict.fromkeys(lost, 0)


@pytest.mark.parametrize("halves", ["np.array([v / 2 for v in self.v])", "self.v / 3"])
def test_a_loop_or_a_slip_in_one_method_costs_only_that_method(halves, graded):
    assert graded("self.v / 2", halves).scores == FULL | {"Vector": 0.5}


def test_so_does_one_in_a_class_that_keeps_its_own_attributes(graded):
    changes = "return self.v / 2", "self.kept = self.v / 3\n        return self.kept"
    total = "return 2 * self.halves().sum()", "self.halves()\n        return 2 * self.kept.sum()"
    assert graded(*changes, *total).scores == FULL | {"Vector": 0.5}


def test_a_variable_that_stands_in_is_not_given_away(graded):
    result = graded("rate = 3.217", "rate = 0.5", "return 2 * x", "return 2 * x * rate")
    early = [feedback(one.public) for one in result.questions]
    # Once published, a hint may compare the answer with the right one, but no output is shown.
    later = [str([one.note, one.checks]) for one in result.questions if one.id != "rate"]
    assert "3.217" not in "".join(early + later)


def test_a_variable_may_have_a_skeleton(folder):
    cells = json.loads((folder / "student/a.ipynb").read_bytes())["cells"]
    stub = '# The codes, joined.\nstart = "codes: "\njoined = ...'
    assert stub in ["".join(cell["source"]) for cell in cells]

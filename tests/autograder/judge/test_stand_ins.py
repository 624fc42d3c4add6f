"""Classes, variables and generators standing in, where later code does more than call them."""

import json
from contextlib import closing

import pytest

from mlgrade import build_assignment
from mlgrade.api import open_assignment
from mlgrade.read.upload import Upload
from mlgrade.storage import write_tree
from mlgrade.workflows.grade_one import Grader

SOURCE = """
from pathlib import Path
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
])
"""
SECOND = """try:
        numbers = naturals(start)
        return [next(numbers), next(numbers)][1]
    except LookupError:
        return -1"""
FULL = dict.fromkeys(["Base", "fitted", "codes", "joined", "naturals", "second"], 1)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stand-ins")
    tools = b"def text(values): return values.astype(str)"
    write_tree(folder / "a", {"assignment.py": SOURCE.encode(), "given/tools.py": tools})
    build_assignment(folder / "a", folder)
    return folder


@pytest.fixture(scope="module")
def scores(folder):
    def grade(old, new):
        book = json.loads((folder / "solution/a.ipynb").read_bytes())
        for cell in book["cells"]:
            text = "".join(cell["source"]).replace("return start + 1 if start >= 0 else -1", SECOND)
            cell["source"] = text.replace(old, new)
        return grader.grade(Upload({"a.ipynb": json.dumps(book).encode()})).scores

    with closing(Grader(open_assignment(folder / "a"))) as grader:
        yield grade


@pytest.mark.parametrize(
    ("old", "new", "lost"),
    [
        ("2 * self.step", "3 * self.step", ["Base"]),
        ('"a": 3, "b": 1, "c": 1', '"a": 3, "c": 1, "b": 1', []),
        ('"a": 3, "b": 1, "c": 1', '"b": 1, "c": 1, "a": 3', ["codes"]),
        ("start += 1", "start += 2", ["naturals"]),
    ],
)
def test_a_slip_costs_only_its_own_question(old, new, lost, scores):
    assert scores(old, new) == FULL | dict.fromkeys(lost, 0)


def test_a_variable_may_have_a_skeleton(folder):
    cells = json.loads((folder / "student/a.ipynb").read_bytes())["cells"]
    stub = '# The codes, joined.\nstart = "codes: "\njoined = ...'
    assert stub in ["".join(cell["source"]) for cell in cells]

"""What enters a student's process, read from the bytes that are sent, and what comes out of it."""

import pickle
import re
from collections import defaultdict
from contextlib import closing

import pytest

from mlgrade.api import open_assignment
from mlgrade.grading.settling import Settler
from mlgrade.reports.gradescope import feedback
from mlgrade.sandbox.channel import Channel
from mlgrade.submissions.upload import Upload
from mlgrade.workflows.grade_one import Grader
from support import FULL, cells, notebook

# Each reference holds a marker. `third` includes `first`, and `summed` all that comes before it.
MARKED = """
import numpy as np
from mlgrade import *

def first(x):
    "x and 1."
    REFERENCE_first = x + 1
    return REFERENCE_first

def second(x):
    "Twice first(x)."
    REFERENCE_second = 2 * first(x)
    return REFERENCE_second

def third(x):
    "first(x) cubed."
    REFERENCE_third = first(x) ** 3
    return REFERENCE_third

def labels():
    "Predictions."
    return np.array(["REFERENCE_labels", "b"])

def summed():
    "second(1) and third(1)."
    REFERENCE_summed = second(1) + third(1)
    return REFERENCE_summed

def last():
    "Half of that."
    REFERENCE_last = summed() / 2
    return REFERENCE_last

def question(reference):
    checks = [Example("one", 1.5), Example("two", 777.125, hidden=True)]
    return Question(reference, points=3, prompt="", checks=checks)

assignment = Assignment("a", title="A", parts=[
    *map(question, (first, second, third)),
    Choice("choice", options=["chosen", "b"], answer="chosen", points=1, prompt=""),
    Scored(labels, truth=["REFERENCE_labels", "b"], bands={1: 1}, prompt=""),
    Value(summed, points=3, prompt=""),
    Value(last, points=3, prompt=""),
])
"""
RIGHT = {
    "first": "def first(x): return x + 1",
    "second": "def second(x): return 2 * first(x)",
    "third": "def third(x): return first(x) ** 3",
    "choice": "choice = 'b'",
    "labels": "labels = ['b', 'b']",
    "summed": "summed = second(1) + third(1) + 0 * len(choice + labels[0])",
    "last": "last = summed / 2",
}
CLASSES = {
    "a wrong helper": {"first": "def first(x): return x"},
    "an earlier answer calls a later": {
        "first": "def first(x): return third(x) ** (1 / 3)",
        "third": None,
    },
    "they call each other": {"first": "def first(x): return second(x) / 2"},
    "all wrong": {
        id: f"{text} + 1" for id, text in RIGHT.items() if id not in ("choice", "labels")
    },
    "a wrong variable": {"summed": "summed = 1.5"},
}


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    (source := tmp_path_factory.mktemp("marked") / "a.py").write_text(MARKED)
    with closing(Grader(open_assignment(source))) as grader:
        yield grader


@pytest.mark.parametrize("work", CLASSES)
def test_a_reference_is_sent_only_once_its_mark_is_settled(work, marked, monkeypatch):
    sent, asked_after, send = defaultdict(bytes), set(), Channel.send
    entered, settle = set(), Settler._try_with_stand_ins

    def sending(channel, data):
        sent[channel] += data
        entered.update(name.decode() for name in re.findall(rb"REFERENCE_([a-z]+)", data))
        if data.startswith(pickle.PROTO) and type(message := pickle.loads(data)).__name__ == "Ask":
            asked = {name for one in message.experiments for name in one.probe.uses}
            asked_after.update(asked & entered)
        send(channel, data)

    def settling(settler, question):
        assert question.id not in entered
        return settle(settler, question)

    monkeypatch.setattr(Channel, "send", sending)
    monkeypatch.setattr(Settler, "_try_with_stand_ins", settling)
    answers = filter(None, (RIGHT | CLASSES[work]).values())
    result = marked.grade(Upload({"a.ipynb": notebook(answers)}))
    assert (result.status, result.faults) == ("graded", [])
    assert entered and not asked_after and "labels" not in entered
    loads = [data for data in sent.values() if b"REFERENCE" in data]
    assert not any(b"chosen" in data for data in loads)
    assert not any(b"1556.25" in data for data in sent.values())  # second's hidden value


THIEF = """def energy(x):
    import gc
    found = [one.__code__.co_varnames + one.__code__.co_names for one in gc.get_objects()
             if type(one).__name__ == 'function' and one.__code__.co_filename.endswith('reference')]
    {}"""


@pytest.mark.parametrize(
    "telling", ["raise Exception(found, centre(x))", "return [str(found), centre(x)]"]
)
def test_only_staff_see_what_a_run_with_a_stand_in_says(telling, grade):
    energy = grade(centre="def centre(x): return x", energy=THIEF.format(telling)).questions[1]
    assert any("'sum', 'len'" in run.failure for run in energy.runs)
    assert "'sum', 'len'" not in feedback(energy) + feedback(energy.public)
    assert "-2.5" not in feedback(energy) + feedback(energy.public)  # what the stand-in returned


SPY = "SEEN = []\ndef twice(f, x):\n    SEEN.append(x)\n    return f(f(x)) + (x > 99 and {})"
SIGNALS = {
    "a result": "def grow(x, rate): return x * rate**2 + (max(SEEN, default=0) > 99)",
    "a helper": "def grow(x, rate): return twice(lambda v: v * rate, x + 100) - 100 * rate**2",
    "a statement": "grader.check('twice')\nassert max(SEEN, default=0) < 99\ndef grow(x, rate): return 1",
    "a hang": "def grow(x, rate):\n    while max(SEEN, default=0) > 99: pass\n    return x * rate**2",
}


@pytest.mark.parametrize("signal", SIGNALS)
def test_what_is_seen_at_once_does_not_depend_on_a_hidden_check(signal, grade, grader, monkeypatch):
    """The same work is marked against two assignments that differ in one hidden expected value."""

    def seen():
        result = grade(twice=SPY.format(0), grow=SIGNALS[signal])
        return result.scores["twice"], ([one.public for one in result.questions], result.notes)

    mark, early = seen()
    monkeypatch.setitem(vars(grader.compiled.question("twice").cases[-1]), "expected", 1.0)
    other_mark, other_early = seen()
    assert (mark, other_mark) == (3, 1) and early == other_early


def test_which_of_two_notebooks_earns_more_is_not_seen_at_once(grade_files):
    right, wrong = notebook(cells()), notebook(cells(twice=SPY.format(1e15)))
    first = grade_files({"a.ipynb": right, "b.ipynb": wrong})
    second = grade_files({"a.ipynb": wrong, "b.ipynb": right})
    assert (first.file, second.file, first.scores, second.scores) == (
        "a.ipynb",
        "b.ipynb",
        FULL,
        FULL,
    )
    assert first.notes == second.notes


def processes(result):
    return max(run.process for question in result.questions for run in question.runs)


@pytest.mark.parametrize(
    "extra",
    [[], ["print(centre(np.ones(2)))"], ["print(len(globals()))"]],
    ids=["tidy", "with experiments", "with what could hide state"],
)
@pytest.mark.parametrize(
    ("answers", "most"),
    [
        ({}, 1),
        ({"centre": "def centre(x): return x + x.mean()"}, 4),
        ({"centre": "def centre(x): return x - x.mean() * (len(x) < 5)"}, 4),
        ({"grow": "def grow(x, rate): return twice(lambda v: v + rate, x)"}, 3),
    ],
)
def test_a_mistake_costs_few_processes(answers, most, extra, grader, monkeypatch):
    forks, fork = [], type(grader.sandbox).fork
    monkeypatch.setattr(type(grader.sandbox), "fork", lambda *a: forks.append(fork(*a)))
    result = grader.grade(Upload({"hw.ipynb": notebook(cells(*extra, **answers))}))
    assert {id for id, score in result.scores.items() if score < FULL[id]} == set(answers)
    assert processes(result) <= len(forks) <= most

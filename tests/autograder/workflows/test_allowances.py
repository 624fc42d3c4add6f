"""Limits follow from what the solution takes, and a statement that is stopped is never hidden."""

import json
import zipfile

import pytest
import yaml

from masters import otter_cells, otter_master
from mlgrade import MlgradeError
from mlgrade.api import open_assignment
from mlgrade.importers.load import load
from mlgrade.importers.lockfile import Measured
from mlgrade.workflows import allowances
from support import (
    edited_small,
    execute,
    feedback,
    gradebook,
    mlgrade,
    notebook,
    typed_into,
)

TRAINS = '''
import time
import numpy as np
from mlgrade import Assignment, Setup, Value

def net():
    return {"steps": 0}

def train(model):
    large = np.ones(43_000_000)
    time.sleep(1.3)
    model["steps"] += int(large[0])

def trained():
    train(net())

def steps():
    """How many steps the net has taken."""
    return net()["steps"] + 40

assignment = Assignment(
    "trains", title="Trains", parts=[Setup(net, train, trained), Value(steps, points=2, prompt="Count.")]
)
'''


@pytest.fixture
def trains(tmp_path):
    (tmp_path / "trains.py").write_text(TRAINS)
    return tmp_path / "trains.py"


def with_limits(lock, **limits):
    lock.write_text(
        yaml.safe_dump(
            (yaml.safe_load(lock.read_text()) if lock.exists() else {}) | {"limits": limits}
        )
    )


def test_they_are_measured_once_and_reach_the_zip(trains, tmp_path, monkeypatch):
    said = mlgrade("build", trains, "--out", tmp_path / "out").output
    assert "30 s a statement" in said and "768 MB of memory" in said
    assert "may take 1 GB, past Gradescope's default of 0.75" in said
    with zipfile.ZipFile(tmp_path / "out/autograder.zip") as archive:
        manifest = json.loads(archive.read("mlgrade_bundle/manifest.json"))
    assert manifest["limits"]["statement_seconds"] == 30
    measured = []
    monkeypatch.setattr(
        allowances, "measure", lambda exam, courier: measured.append(1) or (Measured(), True)
    )
    assert (open_assignment(trains).assignment.statement_seconds, measured) == (30, [])
    trains.write_text(TRAINS.replace("1.3", "0"))
    assert (open_assignment(trains).assignment.statement_seconds, measured) == (10, [1])


def test_a_stopped_statement_is_told_to_the_student_and_to_staff(trains, tmp_path):
    with_limits(trains.with_suffix(".mlgrade.yaml"), statement_seconds=2, memory_mb=1024)
    slow = ["import time\nnet = {'steps': 0}", "def train(m):\n    time.sleep(9); m['steps'] += 1"]
    (tmp_path / "hw.ipynb").write_bytes(
        notebook([*slow, "train(net)", "steps = net['steps'] + 40"])
    )
    mlgrade("grade", trains, tmp_path / "hw.ipynb", "--out", tmp_path / "out")
    assert gradebook(tmp_path / "out")["hw"]["steps"] == "0"
    told = "(`train(net)`) was skipped: it was stopped at the limit of 2 s"
    assert told in json.loads((tmp_path / "out/results/hw.json").read_text())["tests"][-1]["output"]
    assert "may rest on a statement that was stopped" in (tmp_path / "out/report.html").read_text()


def test_an_endless_experiment_is_not_held_against_a_function(grade):
    result = grade("while True: pass", centre="def centre(x): return x")
    assert "skipped" not in feedback(result, "centre")
    assert not result.questions[0].for_staff


def test_the_last_cell_warns_first_even_if_every_public_check_passes(tmp_path, student_python):
    source = edited_small(tmp_path / "a", ("statement_seconds=4", "statement_seconds=1"))
    mlgrade("build", source, "--out", tmp_path)
    slow = "def grow(x, rate):\n    return x * rate**2\nimport time\nfor _ in range(25): time.sleep(0.1)"
    said = execute(student_python, typed_into(tmp_path / "solution/small.ipynb", grow=slow))[-1][1]
    assert "line 4 takes more than the grader's limit of 1 s, so the grader will skip it" in said


def test_staff_can_change_an_imported_assignments(tmp_path):
    master = otter_master(tmp_path / "otter", otter_cells())
    with_limits(master.with_suffix(".mlgrade.yaml"), seconds=77, submission_seconds=3000)
    said = mlgrade("build", master, "--out", tmp_path / "out").output
    assert "77 s a call, 10 s a statement, 3000 s a submission, 2,048 MB" in said
    assert "may take 51 minutes, and Gradescope allows at most 40" in said


def test_what_an_author_has_chosen_stands():
    assignment = load("perceptron").assignment
    slow = Measured(seconds=31, memory_mb=1100, calls={"zero_one_loss": 2})
    risen = allowances.following(assignment, slow, {})
    assert (risen.statement_seconds, risen.submission_seconds, risen.memory_mb) == (400, 1200, 2304)
    assert risen.question("zero_one_loss").seconds == 30
    own = assignment.with_limits({"statement_seconds": 10}, {q.id: 5 for q in assignment.questions})
    kept = allowances.following(own, slow, {})
    assert (kept.statement_seconds, kept.question("zero_one_loss").seconds) == (10, 5)


@pytest.mark.parametrize(
    "text",
    [
        "limits: {memory: 5}",
        "limits: {seconds: ten}",
        "limits: {seconds: -1}",
        "- a",
        "a: [",
        "limit: {}",
    ],
)
def test_a_mistyped_file_is_named(text, tmp_path):
    source = edited_small(tmp_path / "a")
    (source / "assignment.mlgrade.yaml").write_text(text)
    with pytest.raises(MlgradeError, match=r"assignment\.mlgrade\.yaml cannot be read"):
        open_assignment(source)

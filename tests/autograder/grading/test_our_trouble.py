"""Trouble on our side is never a student's zero, and no student can cause it for another."""

import os
import shlex
import subprocess
import sys
import threading
import time
from contextlib import closing

import psutil
import pytest

from graded import awaiting
from mlgrade import grade_class, override_mark
from mlgrade.api import open_assignment
from mlgrade.file_io import write_tree
from mlgrade.sandbox import meter
from mlgrade.submissions.upload import Upload
from mlgrade.workflows.grade_one import Grader
from support import (
    BIN,
    FULL,
    SMALL,
    cells,
    edited_small,
    feedback,
    gradebook,
    mlgrade,
    notebook,
    run,
    script,
)

WAITS = "import time\ndef centre(x):\n    open('waiting', 'w'); time.sleep(0.2)\n    return x - x.mean()"
HOG = "def centre(x):\n    for n in range(99):\n        open(str(n), 'wb').write(bytes(30_000_000))"


def grade_on_a_disk_of(megabytes, folder, expect=0):
    """`mlgrade grade`, with a temporary folder of that size that nothing else can see."""
    if subprocess.run(["unshare", "-m", "true"], capture_output=True).returncode:
        pytest.skip("needs to mount a small disk")
    disk = folder / "disk"
    disk.mkdir(exist_ok=True)
    command = [BIN / "mlgrade", "grade", SMALL, folder / "class", "--out", folder / "out"]
    shell = f"mount -t tmpfs -o size={megabytes}m none $TMPDIR && {shlex.join(map(str, command))}"
    run("unshare", "-m", "sh", "-c", shell, env=os.environ | {"TMPDIR": str(disk)}, expect=expect)
    return gradebook(folder / "out")


@pytest.mark.skipif(sys.platform != "linux", reason="mounts a disk")
class TestOnASmallDisk:
    @pytest.mark.parametrize(
        "files",
        [
            {"hw.py": script(cells()), "big.bin": bytes(3_000_000)},
            {
                "hw.py": script(
                    cells(
                        twice="def twice(f, x):\n    np.save('a', np.ones(10**6))\n    return f(f(x))"
                    )
                )
            },
        ],
    )
    def test_a_full_disk_is_no_mark_and_the_next_run_mends_it(self, files, open_folder):
        folder = open_folder()
        write_tree(folder / "class" / "a", files)
        full = grade_on_a_disk_of(1, folder, expect=1)["a"]
        assert (full["status"], full["total"]) == ("grader_error", "")
        assert grade_on_a_disk_of(50, folder)["a"]["auto"] == "12"

    def test_one_student_cannot_fill_it_for_the_others(self, open_folder):
        folder = open_folder()
        saves = "def twice(f, x):\n    np.save('a', np.ones(10**6))\n    return f(f(x))"
        uploads = {f"s{n}.py": script(cells(twice=saves)) for n in range(6)}
        write_tree(folder / "class", uploads | {"a.py": script(cells(centre=HOG))})
        marks = {key: row["auto"] for key, row in grade_on_a_disk_of(900, folder).items()}
        assert marks == {"a": "9"} | {f"s{n}": "12" for n in range(6)}


@pytest.mark.parametrize(
    "body",
    [
        "for n in range(5): open(str(n), 'wb').write(bytes(30_000_000))",
        "for n in range(5): f = open(str(n), 'wb'); time.sleep(0.11 * (n == 4)); f.truncate(30_000_000)",
        "for n in range(6000): open(str(n), 'w').close()",
        "for n in range(5): K.append(tempfile.TemporaryFile()); K[-1].write(bytes(30_000_000))",
    ],
)
def test_scratch_space_has_a_stated_quota(body, grade):
    result = grade(
        centre=f"import tempfile, time\nK = []\ndef centre(x):\n    {body}\n    return x - x.mean()"
    )
    assert result.scores == FULL | {"centre": 0}
    assert "the limit of 128 MB or 5,000 files" in feedback(result, "centre")


def with_its_process(grader, times, act):
    """Grade a slow right notebook, doing `act` to its process when that is in a call."""
    is_done = threading.Event()

    def interfere():
        worker, seen = psutil.Process(grader.sandbox.worker_id), set()
        while len(seen) < times and not is_done.wait(0.005):
            if os.path.exists(f"{grader.sandbox.scratch}/waiting"):
                for child in set(worker.children()) - seen:
                    seen.add(child)
                    act(child)

    assert grader.sandbox.scratch
    thread = threading.Thread(target=interfere)
    thread.start()
    result = grader.grade(Upload({"hw.ipynb": notebook(cells(centre=WAITS))}))
    is_done.set()
    thread.join()
    return result


def test_a_locale_that_cannot_spell_a_students_name_is_named(tmp_path):
    write_tree(tmp_path, {"bö.ipynb": notebook(cells()), "al.ipynb": notebook(cells())})
    mlgrade("grade", SMALL, "bö.ipynb", "--out", "out", cwd=tmp_path)
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    done = mlgrade(
        "grade", SMALL, "al.ipynb", "--out", "out", cwd=tmp_path, env=ascii_only, expect=1
    )
    assert "Set PYTHONUTF8=1" in done.output


def test_a_process_that_is_killed_from_outside_is_tried_again(grader):
    killed = []
    assert with_its_process(grader, 1, lambda p: killed.append(p.kill())).scores == FULL
    assert killed


def test_one_that_is_always_killed_gets_no_mark(grader):
    result = with_its_process(grader, 99, psutil.Process.kill)
    assert result.status == "grader_error"
    assert "killed from outside" in result.message


def test_waiting_for_a_busy_machine_is_not_charged(grader):
    """Stopping the process for longer than its limit stands for other programs taking the core."""
    held_in_a_call = []

    def hold_up(process):
        process.suspend()
        time.sleep(3)
        held_in_a_call.append(os.path.exists(f"{grader.sandbox.scratch}/waiting"))
        process.resume()

    assert with_its_process(grader, 1, hold_up).scores == FULL
    assert held_in_a_call == [True]


def test_a_starved_machine_gives_no_mark(tmp_path):
    folder = edited_small(tmp_path / "a", ("parts=[", "submission_seconds=3, parts=["))
    with closing(Grader(open_assignment(folder))) as grader:
        result = with_its_process(grader, 99, psutil.Process.suspend)
    assert result.status == "grader_error"
    assert "too busy" in result.message


def test_sleep_is_seen_where_every_process_is_called_running(grade, monkeypatch):
    """As psutil has it on macOS."""
    real = psutil.Process.status

    def status(process):
        return "zombie" if real(process) == "zombie" else "running"

    monkeypatch.setattr(meter.psutil.Process, "status", status)
    result = grade(centre="import time\ndef centre(x):\n    time.sleep(999)")
    assert result.scores == FULL | {"centre": 0}
    assert "mostly asleep" in feedback(result, "centre")


def test_thousands_of_failing_statements_cost_nothing(grade):
    answer = "K = 1\n" + "K = K / 0\n" * 4000 + "def centre(x):\n    return K * x - x.mean()"
    assert grade(centre=answer).scores == FULL


def test_numpy_may_be_on_the_python_path(tmp_path):
    run(
        BIN / "uv",
        "pip",
        "install",
        "--python",
        sys.executable,
        "--target",
        tmp_path / "lib",
        "numpy==2.2.6",
    )
    variables = os.environ | {"PYTHONPATH": str(tmp_path / "lib"), "XDG_DATA_HOME": str(tmp_path)}
    mlgrade("build", "perceptron", "--out", tmp_path / "out", env=variables)
    solution = tmp_path / "out/solution/perceptron.ipynb"
    mlgrade("grade", "perceptron", solution, "--out", tmp_path / "marks", env=variables)
    assert gradebook(tmp_path / "marks")["perceptron"]["auto"] == "13"
    assert '"numpy": "2.2.6"' in (tmp_path / "marks/results/perceptron.json").read_text()


def test_the_oldest_hypothesis_allowed_draws_the_same_cases(tmp_path):
    from importlib.metadata import requires

    [line] = [line for line in requires("mlgrade") if line.startswith("hypothesis")]
    oldest = "hypothesis==" + line.partition(">=")[2].partition(",")[0]
    run(BIN / "uv", "pip", "install", "--python", sys.executable, "--target", tmp_path, oldest)
    program = (
        "import hashlib, mlgrade.api as api; "
        "print(hashlib.sha256(api.open_assignment('polynomial_regression').dump_cases()).hexdigest())"
    )
    old = run(sys.executable, "-c", program, env=os.environ | {"PYTHONPATH": str(tmp_path)})
    assert old.stdout == run(sys.executable, "-c", program).stdout


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_a_narrow_terminal_is_no_trouble(encoding, tmp_path):
    write_tree(tmp_path / "class", {"Žofie Ōta.py": script(cells()), "Ōta.txt": b"stray"})
    options = {"env": os.environ | {"PYTHONIOENCODING": encoding}, "encoding": encoding}
    assert "least_squares" in mlgrade("list", "polynomial_regression", **options).output
    assert "perceptron" in mlgrade("list", **options).output
    mlgrade("grade", SMALL, tmp_path / "class", "--out", tmp_path / "out", **options)
    assert gradebook(tmp_path / "out")["Žofie Ōta"]["auto"] == "12"


def test_an_assignment_can_raise_the_memory_limit(grade, tmp_path):
    large = "def centre(x):\n    return x - x.mean() + np.zeros(80_000_000)[0]"
    assert "The limit is 512 MB" in feedback(grade(centre=large), "centre")
    folder = edited_small(tmp_path / "a", ("parts=[", "memory_mb=1024, parts=["))
    with closing(Grader(open_assignment(folder))) as grader:
        assert grader.grade(Upload({"hw.ipynb": notebook(cells(centre=large))})).scores == FULL


AUTHORS_FAULT = """
import numpy as np
from mlgrade import Assignment, Example, Question, Scored

def precision(truth, predicted):
    return {}

def guesses():
    "Labels."
    return np.array([0, 1, 1, 0])

def double(x):
    "Twice x."
    return 2 * x

assignment = Assignment("hw", title="Hw", parts=[
    Scored(guesses, truth=guesses(), metric=precision, bands={{0.9: 4}}, prompt="Predict."),
    Question(double, points=2, prompt="Write it.", checks=[Example("one", 1.5)]),
])
"""


@pytest.mark.parametrize(
    ("metric", "cause"),
    [
        ("int(truth @ predicted) / int(predicted.sum())", "ZeroDivisionError"),
        ("truth @ predicted / predicted.sum() if predicted.any() else np.nan", "not a number"),
    ],
)
def test_a_metric_that_fails_leaves_the_answer_for_a_person(metric, cause, tmp_path):
    (tmp_path / "hw.py").write_text(AUTHORS_FAULT.format(metric))
    (tmp_path / "ada.py").write_text("guesses = [0, 0, 0, 0]\ndef double(x):\n    return x + x")
    grade_class(tmp_path / "hw.py", tmp_path / "ada.py", out := tmp_path / "out", jobs=1)
    row = gradebook(out)["ada"]
    assert (row["guesses"], row["double"], row["total"]) == ("", "2", "")
    assert cause in awaiting(out)["ada"] and cause not in (out / "feedback/ada.html").read_text()
    override_mark(out, "ada", "guesses", 1, reason="It predicts no positive.")
    assert (gradebook(out)["ada"]["total"], awaiting(out)) == ("3", {})

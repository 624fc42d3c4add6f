import json
import os
import signal
import subprocess
import time
from contextlib import closing, suppress

import psutil
import pytest

from graded import enter_mark, sheet_rows
from mlgrade import MlgradeError
from mlgrade.file_io import write_tree
from mlgrade.store.folder import OutputFolder
from support import (
    BIN,
    SMALL,
    cells,
    dask_cluster,
    edited_small,
    gradebook,
    has_ended,
    mlgrade,
    notebook,
    wait_until,
    zip_of,
)

RIGHT = notebook(cells(), ["**Your answer (why):** Because."])
MEDIAN = notebook(cells(centre="def centre(x):\n    return x - np.median(x)"))
LOOPS = notebook(cells(grow="def grow(x, rate):\n    while True: pass"))


def class_of(folder, size):
    """A tenth are damaged or loop."""
    bad = [RIGHT[:150], LOOPS, b"%PDF-1.4", b""]
    kinds = [
        bad[n // 10 % 4] if n % 10 == 5 else MEDIAN if n % 7 == 0 else RIGHT for n in range(size)
    ]
    write_tree(folder, {f"s{n:03}.ipynb": data for n, data in enumerate(kinds)})
    return folder


def records(out):
    with suppress(MlgradeError), closing(OutputFolder(out)) as folder:
        return folder.records.students()
    return []


def pages_in(out):
    """Each follows its record. To poll the database instead could wait until the run is over."""
    return len(list(out.glob("feedback/*.html")))


def start_and_wait_for_records(submissions, out, count, *options):
    command = [BIN / "mlgrade", "grade", SMALL, submissions, "--out", out, *options]
    process = subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # As in a terminal: a test run that is a background job passes Ctrl-C on as ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while pages_in(out) < count:
        assert process.poll() is None
        time.sleep(0.03)
    return process


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    mlgrade("grade", SMALL, class_of(folder / "class", 60), "--out", folder / "out")
    return folder / "class", (folder / "out/gradebook.csv").read_bytes()


@pytest.mark.parametrize(
    ("size", "unreadable"), [(40, 3), pytest.param(300, 22, marks=pytest.mark.long)]
)
def test_a_class_gives_a_row_for_each_student(size, unreadable, tmp_path):
    done = mlgrade("grade", SMALL, class_of(tmp_path / "class", size), "--out", tmp_path / "out")
    rows = gradebook(tmp_path / "out")
    assert f"{size} submissions: {size - unreadable} graded, {unreadable} unreadable" in done.output
    assert (
        len(rows)
        == len(list(tmp_path.glob("out/results/*")))
        == len(list(tmp_path.glob("out/feedback/*")))
        == size
    )
    assert [rows[key]["auto"] for key in ("s000", "s001", "s005", "s015")] == ["9", "12", "0", "9"]
    assert list(rows["s001"].items()) == [
        *{"student": "s001", "name": "s001", "status": "graded"}.items(),
        *{
            "centre": "3",
            "energy": "3",
            "twice": "3",
            "grow": "3",
            "auto": "12",
            "auto_max": "12",
        }.items(),
        *{
            "why": "unmarked",
            "unmarked": "1",
            "late_penalty": "0",
            "total": "12",
            "total_max": "14",
        }.items(),
    ]


@pytest.mark.parametrize("how", ["kill -9", "Ctrl-C"])
def test_a_stopped_run_resumes_to_the_same_gradebook(how, unbroken, tmp_path):
    submissions, expected = unbroken
    process = start_and_wait_for_records(submissions, tmp_path, 12, "--jobs", "1")
    family = psutil.Process(process.pid).children(recursive=True)
    if how == "Ctrl-C":
        os.killpg(process.pid, signal.SIGINT)
        assert "same command resumes" in process.communicate()[0]
    else:
        process.kill()
        process.communicate()
    wait_until(lambda: all(map(has_ended, family)), seconds=60)
    done = len(records(tmp_path))
    assert done < 60
    assert "did not finish" in export(tmp_path, tmp_path, expect=1).output
    assert f"{done} unchanged" in mlgrade("grade", SMALL, submissions, "--out", tmp_path).output
    assert (tmp_path / "gradebook.csv").read_bytes() == expected


def test_a_judge_that_is_killed_costs_nobody(unbroken, tmp_path):
    submissions, expected = unbroken
    process = start_and_wait_for_records(submissions, tmp_path, 5, "--jobs", "2")
    main = psutil.Process(process.pid)
    judges = [child for child in main.children() if child.cmdline() == main.cmdline()]
    judges[0].kill()
    process.communicate()
    assert (process.returncode, (tmp_path / "gradebook.csv").read_bytes()) == (0, expected)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_stops_clearly_and_resumes(unbroken, tmp_path):
    submissions, expected = unbroken
    mlgrade("grade", SMALL, submissions / "s000.ipynb", "--out", tmp_path)
    (tmp_path / "feedback/.s020.html.partial").symlink_to("/dev/full")
    assert (
        "No space left" in mlgrade("grade", SMALL, submissions, "--out", tmp_path, expect=1).output
    )
    mlgrade("grade", SMALL, submissions, "--out", tmp_path)
    assert (tmp_path / "gradebook.csv").read_bytes() == expected
    assert (tmp_path / "feedback/s020.html").exists()


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_gives_the_same_gradebook(unbroken, tmp_path):
    submissions, expected = unbroken
    with dask_cluster(tmp_path, 2) as (address, workers):
        process = start_and_wait_for_records(
            submissions, tmp_path / "out", 10, "--scheduler", address
        )
        assert psutil.Process(process.pid).children() == []
        workers[0].kill()
        assert pages_in(tmp_path / "out") < 60
        process.communicate(timeout=300)
    assert (process.returncode, (tmp_path / "out/gradebook.csv").read_bytes()) == (0, expected)


def test_a_regrade_does_what_changed_and_lists_what_moved(tmp_path):
    write_tree(tmp_path / "class", {"a.ipynb": RIGHT, "b.ipynb": MEDIAN, "c.ipynb": MEDIAN})
    grade = ("grade", edited_small(tmp_path / "hw"), tmp_path / "class", "--out", tmp_path / "out")
    mlgrade(*grade)
    (tmp_path / "class/b.ipynb").write_bytes(RIGHT)
    said = mlgrade(*grade).output
    assert "1 graded now, 2 unchanged" in said
    assert [line for line in said.splitlines() if "->" in line] == ["  b, centre: 0 -> 3"]
    edited_small(tmp_path / "hw", ("mistakes=[", "atol=100, mistakes=["))
    assert [line for line in mlgrade(*grade).output.splitlines() if "->" in line] == [
        "  c, centre: 0 -> 3"
    ]


def test_written_marks_survive_a_regrade_and_a_changed_answer_is_flagged(tmp_path):
    write_tree(tmp_path / "class", {"a.ipynb": RIGHT, "b.ipynb": RIGHT})
    out = tmp_path / "out"
    grade = ("grade", edited_small(tmp_path / "hw"), tmp_path / "class", "--out", out)
    mlgrade(*grade)
    enter_mark(out, "a", "1.5", "Say more.")
    edited_small(tmp_path / "hw", ("7.0, 0.3", "7.0, 0.4"))
    mlgrade(*grade)
    sheet = sheet_rows(out)
    assert [(row["mark"], row["comment"]) for row in sheet] == [("1.5", "Say more."), ("", "")]
    assert [(row["why"], row["total"]) for row in gradebook(out).values()] == [
        ("1.5", "13.5"),
        ("unmarked", "12"),
    ]
    assert "Say more." in (out / "feedback/a.html").read_text()
    assert json.loads((out / "results/a.json").read_text())["score"] == 13.5

    (tmp_path / "class/a.ipynb").write_bytes(RIGHT.replace(b"Because.", b"Second thoughts."))
    mlgrade(*grade)
    assert sheet_rows(out)[:2] == sheet
    assert gradebook(out)["a"]["why"] == "1.5"
    assert "has changed since it was marked" in (out / "report.html").read_text()
    enter_mark(out, "a", "2")
    mlgrade(*grade)
    assert gradebook(out)["a"]["total"] == "14"
    assert "has changed" not in (out / "report.html").read_text()


def test_lateness_is_deducted_and_explained(tmp_path):
    write_tree(tmp_path / "class", {"a.ipynb": RIGHT, "b.ipynb": RIGHT})
    (tmp_path / "late.yaml").write_text(
        "due: 2020-03-01 23:59 Europe/London\npercent_per_day: 10\n"
    )
    (tmp_path / "times.csv").write_text(
        "student,submitted_at\na,2020-03-01 23:00\nb,2020-03-03 10:00\n"
    )
    mlgrade(
        "grade",
        SMALL,
        "class",
        "--out",
        "out",
        "--late",
        "late.yaml",
        "--times",
        "times.csv",
        cwd=tmp_path,
    )
    assert [(r["auto"], r["total"]) for r in gradebook(tmp_path / "out").values()] == [
        ("12", "12"),
        ("12", "9.6"),
    ]
    assert "20%" in (tmp_path / "out/feedback/b.html").read_text()
    assert (
        "was graded with --late"
        in mlgrade("grade", SMALL, "class", "--out", "out", cwd=tmp_path, expect=1).output
    )


def export(out, folder, **options):
    roster = folder / "roster.csv"
    roster.write_text(
        "Student,ID,SIS User ID,Section\n    Points Possible,,,\n"
        '"Sample, A",101,007,One\n"Sample, B",102,008,One\n'
    )
    return mlgrade(
        "export",
        out,
        "--to",
        "canvas",
        "--roster",
        roster,
        "--out",
        folder / "filled.csv",
        **options,
    )


def test_from_a_canvas_download_to_its_gradebook_in_two_commands(tmp_path):
    download = {"samplea_101_9001_hw.ipynb": RIGHT, "samplec_LATE_103_9002_hw-1.ipynb": MEDIAN}
    (tmp_path / "submissions.zip").write_bytes(zip_of(download))
    mlgrade("grade", SMALL, tmp_path / "submissions.zip", "--out", tmp_path / "out")
    enter_mark(tmp_path / "out", "samplea_101", "2")
    said = export(tmp_path / "out", tmp_path).output
    assert '"Sample, A",101,007,,One,14\n' in (tmp_path / "filled.csv").read_text()
    assert "Sample, B" in said.partition("without a submission")[2]
    assert "samplec" in said.partition("without a student")[2]
    onto_the_marks = ("--to", "canvas", "--roster", "roster.csv", "--out", "out/marks.csv")
    assert (
        "grading keeps" in mlgrade("export", "out", *onto_the_marks, cwd=tmp_path, expect=1).output
    )


def test_a_graders_fault_is_no_mark_and_a_failing_exit(tmp_path):
    rule = "def rule(result, expected, x):\n    assert np.allclose(result, expected)\n\n\nSMALL ="
    folder = edited_small(
        tmp_path / "hw", ("SMALL =", rule), ("mistakes=[", "accept=rule, mistakes=[")
    )
    write_tree(tmp_path / "class", {"a.ipynb": RIGHT, "b.ipynb": MEDIAN})
    mlgrade("grade", folder, tmp_path / "class", "--out", tmp_path / "out", expect=1)
    rows = gradebook(tmp_path / "out").values()
    assert [(row["status"], row["total"]) for row in rows] == [
        ("graded", "12"),
        ("grader_error", ""),
    ]
    assert "question centre: AssertionError" in (tmp_path / "out/report.html").read_text()
    assert "question centre" not in (tmp_path / "out/feedback/b.html").read_text()


def test_an_output_folder_is_not_misused(tmp_path):
    write_tree(tmp_path, {"a.ipynb": RIGHT, "theirs/gradebook.csv": b"mine"})
    assert (
        "not made by mlgrade"
        in mlgrade("grade", SMALL, "a.ipynb", "--out", "theirs", cwd=tmp_path, expect=1).output
    )
    mlgrade("grade", SMALL, "a.ipynb", "--out", "out", cwd=tmp_path)
    assert (
        "marks for small"
        in mlgrade("grade", "perceptron", "a.ipynb", "--out", "out", cwd=tmp_path, expect=1).output
    )
    manifest = tmp_path / "out/mlgrade.json"
    manifest.write_text(manifest.read_text().replace('"format": 2', '"format": 99'))
    assert (
        "newer mlgrade"
        in mlgrade("grade", SMALL, "a.ipynb", "--out", "out", cwd=tmp_path, expect=1).output
    )

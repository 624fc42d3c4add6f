"""Each format_N folder was written by a release, and must open whole in every later one."""

import itertools
import multiprocessing
import os
import shutil
import sys
from contextlib import closing
from pathlib import Path

import pytest

from graded import awaiting
from mlgrade.reports.publish import Publisher
from mlgrade.store.folder import OutputFolder
from support import SMALL, cells, contents, edited_small, gradebook, mlgrade, notebook


@pytest.mark.parametrize(
    "stored", sorted(Path(__file__).parent.glob("format_*")), ids=lambda p: p.name
)
def test_a_stored_folder_exports_and_takes_more_students(stored, tmp_path):
    out = shutil.copytree(stored, tmp_path / "out")
    (tmp_path / "roster.csv").write_text(
        "Student,ID,SIS Login ID\nA,1,on_time\nB,2,late\nC,3,damaged\n"
    )
    mlgrade(
        "export",
        out,
        "--to",
        "canvas",
        "--roster",
        "roster.csv",
        "--out",
        "filled.csv",
        "--partial",
        cwd=tmp_path,
    )
    assert (
        "A,1,,on_time,,13.5\nB,2,,late,,8.1\nC,3,,damaged,,0\n"
        in (tmp_path / "filled.csv").read_text()
    )

    (tmp_path / "new.ipynb").write_bytes(notebook(cells()))
    (tmp_path / "late.yaml").write_text("due: 2020-03-01 23:59 UTC\npercent_per_day: 10\n")
    (tmp_path / "times.csv").write_text("student,submitted_at\nnew,2020-03-01 10:00\n")
    mlgrade(
        "grade",
        SMALL,
        "new.ipynb",
        "--out",
        out,
        "--late",
        "late.yaml",
        "--times",
        "times.csv",
        cwd=tmp_path,
    )
    now = gradebook(out)
    assert all(row.items() <= now[student].items() for student, row in gradebook(stored).items())
    assert not any("has changed" in why for why in awaiting(out).values())
    assert "Say more." in (out / "feedback/on_time.html").read_text()
    assert "That is the median." in (out / "feedback/late.html").read_text()


FORMAT_1 = Path(__file__).parent / "format_1"


def opened(out):
    with closing(OutputFolder(out)) as folder:
        publisher = Publisher(folder)
        publisher.everything()
        return [*publisher.report()["notices"], *publisher.warnings()]


@pytest.mark.parametrize("step", range(1, 16, 2))
def test_a_migration_may_be_killed_at_any_step(step, tmp_path):
    out = shutil.copytree(FORMAT_1, tmp_path / "out")
    steps = itertools.count(1)

    def die(event, arguments):
        is_a_step = event.startswith(("os.re", "os.rmdir", "shutil.copyfile", "sqlite3.connect/"))
        if is_a_step and next(steps) == step:
            os._exit(9)

    def migrate():
        sys.addaudithook(die)
        opened(out)

    process = multiprocessing.get_context("fork").Process(target=migrate)
    process.start()
    process.join()
    assert process.exitcode == 9
    assert opened(out) == []
    assert gradebook(out) == gradebook(FORMAT_1)
    assert contents(out / "format_1") == contents(FORMAT_1)


def test_a_migration_names_an_edit_and_a_stray_file(tmp_path):
    out = shutil.copytree(FORMAT_1, tmp_path / "out")
    shutil.copy(out / "records/late.json", out / "records/late (1).json")
    (out / "records/._late.json").write_bytes(b"\0\5")
    (out / "gradebook.csv").write_text((out / "gradebook.csv").read_text().replace(",8.1,", ",9,"))
    stray, edit = opened(out)
    assert "late (1).json is a stray copy" in stray and "late, total: 9 for 8.1" in edit


def test_uploads_that_were_not_kept_are_never_left_on_another_scale(tmp_path):
    out = shutil.copytree(FORMAT_1, tmp_path / "out")
    (tmp_path / "new.ipynb").write_bytes(notebook(cells()))
    changed = edited_small(tmp_path / "hw", ("points=3", "points=10"))
    said = mlgrade("grade", changed, tmp_path / "new.ipynb", "--out", out, expect=1).output
    assert "Grade the whole download again" in " ".join(said.split())
    assert gradebook(out) == gradebook(FORMAT_1)


def test_format_2_keeps_its_rubric_history_drops_and_uploads(tmp_path):
    out = shutil.copytree(FORMAT_1.with_name("format_2"), tmp_path / "out")
    with closing(OutputFolder(out)) as folder:
        record = folder.records["on_time"]
        assert folder.scorecard(record).marks["why"].items[0].text == "No example"
        assert folder.scorecard(record).overrides["grow"].comment == "Checked again."
        assert [change.made_by for change in folder.history.latest(9)] == ["Marker A"] * 4
        assert folder.is_dropped("left")
        assert b"def centre" in folder.uploads.behind(record).files["on_time.ipynb"]

import shutil
import sqlite3
import sys
from contextlib import closing

import pytest

from graded import answering, awaiting, enter_mark, mark_at_the_desk, totals
from mlgrade import MlgradeError, grade_class, override_mark
from mlgrade.file_io import write_tree
from mlgrade.store import backups, database
from mlgrade.store.folder import OutputFolder
from support import SMALL, gradebook, mlgrade, run


def journal_mode(file):
    with closing(sqlite3.connect(file)) as connection:
        return connection.execute("PRAGMA journal_mode").fetchone()[0]


def test_a_database_alone_is_a_whole_folder(out, tmp_path):
    override_mark(out, "ann", "why", 2, reason="Good.")
    stored = (out / "mlgrade.sqlite").read_bytes()
    write_tree(tmp_path / "new", {"mlgrade.sqlite": stored, "mlgrade.sqlite.bak": stored})
    write_tree(tmp_path, {"hal.ipynb": answering("So.")})
    grade_class(SMALL, tmp_path / "hal.ipynb", tmp_path / "new", jobs=1)
    assert totals(tmp_path / "new") == totals(out) | {"hal": "12"}
    assert (tmp_path / "new/mlgrade.sqlite.bak").read_bytes() == stored
    assert "Good." in (tmp_path / "new/feedback/ann.html").read_text()


@pytest.mark.parametrize(
    ("harm", "cause"),
    [
        (lambda file: file.write_bytes(file.read_bytes()[:9000]), "damaged"),
        (lambda file: file.write_bytes(b"Some text, " * 99), "damaged"),
        (lambda file: file.write_bytes(b""), "empty"),
        (lambda file: file.unlink(), "missing"),
    ],
    ids=["cut", "overwritten", "empty", "missing"],
)
def test_a_lost_database_is_named_and_restored_with_the_marks_since(harm, cause, out):
    mark_at_the_desk(out, "ann", "why", 2)
    mark_at_the_desk(out, "ben", "why", 1, "After the backup.")
    before = gradebook(out)
    harm(out / "mlgrade.sqlite")
    said = " ".join(
        mlgrade("grade", SMALL, out.parent / "class", "--out", out, expect=1).output.split()
    )
    assert cause in said and "mlgrade restore" in said and "disk" not in said.split("damaged")[-1]
    mlgrade("restore", out)
    assert gradebook(out) == before
    assert "After the backup." in (out / "feedback/ben.html").read_text()


def test_the_sheet_of_a_lost_database_marks_a_rebuilt_folder(out, tmp_path):
    mark_at_the_desk(out, "ann", "why", 2, "Good.")
    mark_at_the_desk(out, "dee", "why", 0.5)
    grade_class(SMALL, out.parent / "class", rebuilt := tmp_path / "rebuilt")
    shutil.copy(out / "marks.csv", rebuilt)
    grade_class(SMALL, out.parent / "class", rebuilt)
    assert gradebook(rebuilt) == gradebook(out) and list(awaiting(rebuilt)) == ["gus"]
    assert "Good." in (rebuilt / "feedback/ann.html").read_text()


def test_an_old_log_is_not_replayed_onto_the_restored_copy(out, tmp_path):
    before, copy = gradebook(out), shutil.copy(out / "mlgrade.sqlite", tmp_path)
    killed = (
        "import os, sqlite3, sys; stored = sqlite3.connect(sys.argv[1], isolation_level=None); "
        "stored.executescript('PRAGMA journal_mode = WAL; DELETE FROM results'); os._exit(0)"
    )
    run(sys.executable, "-c", killed, out / "mlgrade.sqlite")
    assert (out / "mlgrade.sqlite-wal").stat().st_size
    mlgrade("restore", out, copy)
    assert gradebook(out) == before
    assert len(list(out.glob("backups/*set-aside.sqlite*"))) == 3


def test_what_is_no_backup_replaces_nothing(out):
    before = (out / "mlgrade.sqlite").read_bytes()
    assert "not a whole database" in mlgrade("restore", out, out / "marks.csv", expect=1).output
    assert (out / "mlgrade.sqlite").read_bytes() == before


def test_a_few_are_kept_and_a_file_of_someone_elses_stays(out, monkeypatch):
    write_tree(out, {"backups/mine.sqlite": b"mine"})
    monkeypatch.setattr(backups, "MARKING_SECONDS", -1)
    for mark in range(5):
        enter_mark(out, "ann", str(mark / 2))
        grade_class(SMALL, out.parent / "class", out, jobs=1)
    for kind in (backups.BEFORE_GRADING, backups.WHILE_MARKING):
        assert [backups.is_sound(file) for file in backups.listed(out, kind)] == [True] * 3
    assert (out / "backups/mine.sqlite").exists()


def test_a_database_with_a_log_is_copied_and_then_does_without(out):
    assert journal_mode(out / "mlgrade.sqlite") == "delete"
    with closing(sqlite3.connect(out / "mlgrade.sqlite")) as connection:
        connection.execute("PRAGMA journal_mode = WAL")
    OutputFolder(out).close()
    [copy] = backups.listed(out, backups.BEFORE_MIGRATING)
    assert journal_mode(out / "mlgrade.sqlite") == journal_mode(copy) == "delete"


def test_a_busy_database_is_called_busy(out, monkeypatch):
    monkeypatch.setattr(database, "WAIT_SECONDS", 0)
    with closing(sqlite3.connect(out / "mlgrade.sqlite")) as other:
        other.execute("BEGIN EXCLUSIVE")
        with pytest.raises(MlgradeError, match="Another program has held it"):
            override_mark(out, "ann", "why", 1, reason="So.")

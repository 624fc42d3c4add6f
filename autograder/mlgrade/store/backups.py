"""Copies of a folder's database, each whole and consistent, in its subfolder `backups`."""

import os
import time
from contextlib import closing
from datetime import datetime, timezone
from pathlib import Path

from mlgrade.errors import MlgradeError
from mlgrade.file_io import rename_for_good
from mlgrade.store.database import Database, StoreError

FOLDER = "backups"
BEFORE_GRADING, WHILE_MARKING, BEFORE_MIGRATING, SET_ASIDE = (
    "before-grading",
    "while-marking",
    "before-migrating",
    "set-aside",
)
KEPT_OF_EACH_KIND = 3
MARKING_SECONDS = 600
_BESIDE_A_DATABASE = ("-wal", "-shm", "-journal")


def take(database: Database, kind: str) -> Path:
    """The older ones of that kind go, but for the one that `undo` would need."""
    copy = _new_name(database.file, kind)
    partial = copy.with_name(f".{os.getpid()}.partial")
    try:
        database.copy_to(partial)
        rename_for_good(partial, copy)
    finally:
        partial.unlink(missing_ok=True)
    for old in listed(database.file.parent, kind)[KEPT_OF_EACH_KIND:]:
        if old.name != database.setting("undo"):
            old.unlink(missing_ok=True)
    return copy


def keep_up(database: Database, change: int | None, at_once: bool = False) -> None:
    """Take one if the latest `change` came after the last, and that was some time ago."""
    last = listed(database.file.parent, WHILE_MARKING)[:1]
    is_due = at_once or not last or time.time() - last[0].stat().st_mtime > MARKING_SECONDS
    if is_due and change != database.setting("backed_up"):
        take(database, WHILE_MARKING)
        database.set(backed_up=change)


def start_afresh(database: Database) -> None:
    """Take one, and delete every other."""
    new = take(database, WHILE_MARKING)
    for old in new.parent.glob("2*Z-*.sqlite*"):
        if old != new:
            old.unlink()


def listed(folder: Path, kind: str = "*") -> list[Path]:
    """The newest first."""
    return sorted((folder / FOLDER).glob(f"2*Z-{kind}.sqlite"), reverse=True)


def restore(file: Path, backup: Path | None) -> Path:
    """Put that backup, or the newest sound one, in the place of `file`, which is set aside."""
    ours = [one for one in listed(file.parent) if SET_ASIDE not in one.name]
    if not (source := next(filter(is_sound, [backup] if backup else ours), None)):
        raise MlgradeError(
            f"{backup} is not a whole database of mlgrade's. Nothing was changed."
            if backup
            else f"{file.parent / FOLDER} holds no sound backup. Name one: mlgrade restore DIR FILE"
        )
    partial = file.with_name(f".{file.name}.partial")
    with closing(Database(source)) as database:
        database.copy_to(partial)
    set_aside(file)
    rename_for_good(partial, file)
    return source


def set_aside(file: Path) -> None:
    """With its log, which SQLite would otherwise replay onto whatever takes its place."""
    if any(Path(f"{file}{ending}").exists() for ending in ("", *_BESIDE_A_DATABASE)):
        target = _new_name(file, SET_ASIDE)
        for ending in (*_BESIDE_A_DATABASE, ""):
            if (part := Path(f"{file}{ending}")).exists():
                part.rename(f"{target}{ending}")


def is_sound(file: Path) -> bool:
    try:
        with closing(Database(file)) as database:
            is_whole = database.run("PRAGMA quick_check")[0][0] == "ok"
            return is_whole and bool(database.run("SELECT 1 FROM settings"))
    except StoreError:
        return False


def _new_name(file: Path, kind: str) -> Path:
    (folder := file.with_name(FOLDER)).mkdir(exist_ok=True)
    return folder / f"{datetime.now(timezone.utc):%Y-%m-%dT%H-%M-%S.%fZ}-{kind}.sqlite"

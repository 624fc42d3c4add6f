"""Who changed what and when, and taking a change back."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any, NamedTuple

from mlgrade.errors import MlgradeError
from mlgrade.store.database import Database

# The tables that a change adds rows to, and the columns that say what a row is about.
_SUBJECTS = {"marks": ("student", "question"), "rubrics": ("question",), "drops": ("student",)}


class Collision(MlgradeError):
    """Somebody else has changed it since it was seen, and so nothing was saved."""


class Change(NamedTuple):
    id: int
    made_at: str
    made_by: str
    summary: str
    undoes: int | None
    is_undone: bool

    def __str__(self) -> str:
        return f"{self.made_by} at {datetime.fromisoformat(self.made_at):%H:%M on %d %b}"


_CHANGES = "SELECT *, id IN (SELECT undoes FROM changes WHERE undoes) FROM changes"


class History:
    """`touched` gathers the students whose pages its changes have outdated."""

    def __init__(self, database: Database) -> None:
        self.touched: set[str] = set()
        self._database = database

    @contextmanager
    def change(self, by: str, summary: str, undoes: int | None = None) -> Iterator[int]:
        """Gives its id, for `record`. Once this ends, it is on the disk."""
        with self._database.writing(is_precious=True):
            now = datetime.now().astimezone().isoformat(timespec="seconds")
            self._database.put("changes", made_at=now, made_by=by, summary=summary, undoes=undoes)
            yield self._database.run("SELECT last_insert_rowid()")[0][0]

    def record(self, change: int, table: str, **columns: Any) -> None:
        where, subject = _about(table, columns)
        self._database.run(f"UPDATE {table} SET is_current = 0 WHERE {where}", *subject)
        self._database.put(table, change=change, is_current=True, **columns)
        if table == "rubrics":
            has_items = "is_current AND items_json != '[]'"
            marked = f"SELECT student FROM marks WHERE {has_items} AND {where}"
            students = [row[0] for row in self._database.run(marked, *subject)]
        else:
            students = [columns["student"]]
        for key in students:
            self._database.run("UPDATE students SET revision = revision + 1 WHERE key = ?", key)
        self.touched.update(students)

    def __getitem__(self, id: int) -> Change:
        if row := self._database.row(f"{_CHANGES} WHERE id = ?", id):
            return Change(*row)
        raise MlgradeError(f"There is no change {id}.")

    def last(self) -> int | None:
        [[id]] = self._database.run("SELECT max(id) FROM changes")
        return int(id) if id else None

    def latest(self, count: int, before: int | None = None, student: str = "") -> list[Change]:
        own = " UNION ".join(
            f"SELECT change FROM {t} WHERE student = ?1" for t in ("marks", "drops")
        )
        rows = self._database.run(
            f"{_CHANGES} WHERE (?1 = '' OR id IN ({own})) AND (?2 IS NULL OR id < ?2) "
            "ORDER BY id DESC LIMIT ?3",
            student,
            before,
            count,
        )
        return [Change(*row) for row in rows]

    def undo(self, id: int, by: str) -> int:
        """Put back what was there before, as a change of its own."""
        with self.change(by, f"Undid: {self[id].summary}", undoes=id) as change:
            for table in _SUBJECTS:
                for row in self._database.run(f"SELECT * FROM {table} WHERE change = ?", id):
                    self._put_back(change, table, row)
        return change

    def _put_back(self, change: int, table: str, row: sqlite3.Row) -> None:
        where, subject = _about(table, row)
        versions = self._database.run(
            f"SELECT * FROM {table} WHERE {where} ORDER BY change", *subject
        )
        # Changes can be undone in turn, since each undoing restores what the one before it left.
        if _contents(versions[-1]) != _contents(row):
            later = self[versions[-1]["change"]]
            raise Collision(
                f"It has since been changed by {later}: {later.summary} Undo that first."
            )
        earlier = [one for one in versions if one["change"] < row["change"]]
        blank = dict(zip(_SUBJECTS[table], subject, strict=True))
        self.record(change, table, **(_contents(earlier[-1]) if earlier else blank))


def _about(table: str, row: Any) -> tuple[str, list[str]]:
    names = _SUBJECTS[table]
    return " AND ".join(f"{name} = ?" for name in names), [row[name] for name in names]


def _contents(row: sqlite3.Row) -> dict[str, Any]:
    columns = {
        name: value for name, value in dict(row).items() if name not in ("change", "is_current")
    }
    return {name: json.loads(v) if name.endswith("_json") else v for name, v in columns.items()}

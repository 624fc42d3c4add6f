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
    """It `takes_back` unless it is new or a redoing. Once redone, it no longer `is_undone`."""

    id: int
    made_at: str
    made_by: str
    summary: str
    undoes: int | None
    takes_back: bool
    is_undone: bool

    def __str__(self) -> str:
        return f"{self.made_by} at {datetime.fromisoformat(self.made_at):%H:%M on %d %b}"


class Search(NamedTuple):
    """Which changes. `kind` is the table that they add to, and "" is any."""

    by: str = ""
    question: str = ""
    student: str = ""
    kind: str = ""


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
        if rows := self._database.run("SELECT * FROM changes WHERE id = ?", id):
            return self._as_changes(rows)[0]
        raise MlgradeError(f"There is no change {id}.")

    def _as_changes(self, rows: list[sqlite3.Row]) -> list[Change]:
        origins = self._origins()
        latest = dict(origins.values())
        changes = []
        for row in rows:
            first, takes_it_back = origins.get(row["id"], (row["id"], False))
            is_undone = latest.get(first, False) != takes_it_back
            changes.append(Change._make([*row, takes_it_back, is_undone]))
        return changes

    def _origins(self) -> dict[int, tuple[int, bool]]:
        """For each undoing in turn: the change that began it, and whether it takes that back."""
        origins: dict[int, tuple[int, bool]] = {}
        query = "SELECT id, undoes FROM changes WHERE undoes ORDER BY id"
        for id, undoes in self._database.run(query):
            first, takes_it_back = origins.get(undoes, (undoes, False))
            origins[id] = first, not takes_it_back
        return origins

    def last(self) -> int | None:
        [[id]] = self._database.run("SELECT max(id) FROM changes")
        return int(id) if id else None

    def latest(
        self, count: int, before: int | None = None, search: Search | None = None
    ) -> list[Change]:
        by, question, student, kind = search or Search()
        about = {name: v for name, v in (("student", student), ("question", question)) if v}
        conditions, values = ["(?1 = '' OR made_by = ?1)", "(?2 IS NULL OR id < ?2)"], [by, before]
        if about or kind:
            where = " AND ".join(["1", *(f"{name} = ?" for name in about)])
            tables = [t for t, has in _SUBJECTS.items() if kind in ("", t) and {*about} <= {*has}]
            found = " UNION ".join(f"SELECT change FROM {t} WHERE {where}" for t in tables)
            conditions.append(f"id IN ({found})")
            values += [*about.values()] * len(tables)
        query = f"SELECT * FROM changes WHERE {' AND '.join(conditions)} ORDER BY id DESC LIMIT ?"
        return self._as_changes(self._database.run(query, *values, count))

    def makers(self) -> list[str]:
        query = "SELECT DISTINCT made_by FROM changes ORDER BY made_by COLLATE NOCASE"
        return [row[0] for row in self._database.run(query)]

    def subjects(self, change: int, table: str, column: str) -> list[str]:
        """The students, or the questions, that it added rows about."""
        query = f"SELECT DISTINCT {column} FROM {table} WHERE change = ?"
        return [row[0] for row in self._database.run(query, change)]

    def undo(self, id: int, by: str) -> int:
        """Put back what was there before, as a change of its own."""
        first, is_a_redoing = self._origins().get(id, (id, False))
        summary = f"{'Redid' if is_a_redoing else 'Undid'}: {self[first].summary}"
        with self.change(by, summary, undoes=id) as change:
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

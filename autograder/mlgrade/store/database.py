"""One connection to a folder's SQLite file, which several processes may use at once."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from mlgrade.errors import MlgradeError

WAIT_SECONDS = 30
_RESTORE = "`mlgrade restore` on its folder puts the latest backup in its place."
_ADVICE = {
    **dict.fromkeys(("malformed", "not a database", "no such table"), f"It is damaged. {_RESTORE}"),
    "locked": f"Another program has held it for {WAIT_SECONDS} s. Close that, or try again.",
}
_OTHERWISE = "Is the disk full, or read-only?"


class StoreError(MlgradeError):
    """The store cannot be read or written, and so nothing was changed."""


class Database:
    """With a `schema`, it is made anew."""

    def __init__(self, file: Path, schema: Path | None = None) -> None:
        self.file = file
        if not (schema or (file.is_file() and file.stat().st_size)):
            raise StoreError(f"{file} is {'empty' if file.exists() else 'missing'}. {_RESTORE}")
        with self._explained():
            address = f"{file.absolute().as_uri()}?mode={'rwc' if schema else 'rw'}"
            self._connection = sqlite3.connect(
                address, WAIT_SECONDS, isolation_level=None, uri=True
            )
            self._connection.row_factory = sqlite3.Row
            if schema:
                self._connection.executescript(f"BEGIN; {schema.read_text()} COMMIT;")

    @property
    def has_a_log(self) -> bool:
        """As earlier releases gave it. That cannot work on a network disk."""
        return bool(self.run("PRAGMA journal_mode")[0][0] == "wal")

    def copy_to(self, file: Path) -> None:
        """As it is at one moment, in one file."""
        file.unlink(missing_ok=True)
        with self._explained(), closing(sqlite3.connect(file)) as copy:
            self._connection.backup(copy)
            copy.execute("PRAGMA journal_mode = DELETE")

    def close(self) -> None:
        self._connection.close()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            if isinstance(error, sqlite3.IntegrityError | sqlite3.ProgrammingError):
                raise
            advice = next((one for sign, one in _ADVICE.items() if sign in str(error)), _OTHERWISE)
            raise StoreError(f"Cannot use {self.file}: {error}. {advice}") from error

    def run(self, statement: str, *values: Any) -> list[sqlite3.Row]:
        # Uploads can hold lone surrogates, which UTF-8 cannot store.
        storable = [v.encode("utf-8", "replace").decode() if type(v) is str else v for v in values]
        with self._explained():
            return self._connection.execute(statement, storable).fetchall()

    def row(self, query: str, *values: Any) -> sqlite3.Row | None:
        """The first, if there is any."""
        return next(iter(self.run(query, *values)), None)

    def put(self, table: str, **columns: Any) -> None:
        """Insert a row, or replace the one with its key."""
        names, blanks = ", ".join(columns), ", ".join("?" * len(columns))
        self.run(f"INSERT OR REPLACE INTO {table} ({names}) VALUES ({blanks})", *_stored(columns))

    def update(self, table: str, id: int | str, **columns: Any) -> None:
        if blanks := ", ".join(f"{name} = ?" for name in columns):
            self.run(f"UPDATE {table} SET {blanks} WHERE id = ?", *_stored(columns), id)

    @contextmanager
    def writing(self, is_precious: bool = False) -> Iterator[None]:
        """All or nothing, with no other writer. What `is_precious` survives a power cut too."""
        if self._connection.in_transaction:
            yield
            return
        self.run(f"PRAGMA synchronous = {'EXTRA' if is_precious else 'FULL'}")
        self.run("BEGIN IMMEDIATE")
        try:
            yield
            self.run("COMMIT")
        finally:
            with suppress(sqlite3.Error):
                self._connection.rollback()

    def setting(self, name: str, default: Any = None) -> Any:
        row = self.row("SELECT value_json FROM settings WHERE name = ?", name)
        return json.loads(row[0]) if row else default

    def set(self, **settings: Any) -> None:
        with self.writing():
            for name, value in settings.items():
                self.put("settings", name=name, value_json=value)


def _stored(columns: dict[str, Any]) -> list[Any]:
    return [json.dumps(one) if name.endswith("_json") else one for name, one in columns.items()]

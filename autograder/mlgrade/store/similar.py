"""What `mlgrade similar` last found in a folder, and the pairs that staff have dismissed.

The findings can be made again, and may quote another folder's students. So they are in a file of
their own, and in no backup. Students are known there by their aliases, which never change.
"""

import json
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from mlgrade.file_io import write_atomically
from mlgrade.store.digests import digest_of
from mlgrade.store.folder import OutputFolder

FINDINGS = ".similar.json"
QUOTED_IN = ".quoted-in.json"
FORMAT = 1

# Made when it is first needed, so that a folder's format stays as it is.
_DISMISSALS = """CREATE TABLE IF NOT EXISTS dismissals (
    pair TEXT PRIMARY KEY,
    aliases_json TEXT NOT NULL,
    made_at TEXT NOT NULL,
    made_by TEXT NOT NULL,
    reason TEXT NOT NULL
)"""


@dataclass
class Side:
    """One upload and who handed it in. `source` is the path of one from outside the class.

    `names` are by alias, and a found solution has none.
    """

    names: dict[str, str]
    digest: str
    source: str = ""


@dataclass
class FoundPair:
    """Its `id` changes when either upload does. `evidence` is as `similarity` gives it."""

    id: str
    sides: list[Side]
    score: float
    evidence: dict[str, Any] | None


@dataclass
class Findings:
    """`state` is that of the class when it was compared, and `compared` counts its uploads."""

    made_at: str
    state: str
    compared: int
    against: list[str]
    allowed: list[str]
    notices: list[str]
    pairs: list[FoundPair] = field(default_factory=list)


class Dismissal(NamedTuple):
    made_at: str
    made_by: str
    reason: str


def now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")


class Similar:
    """Whoever changes anything here holds `folder.publishing("similar")`."""

    def __init__(self, folder: OutputFolder) -> None:
        self._path, self._database = folder.path, folder.database

    def findings(self) -> Findings | None:
        """None too for those of another release, or damaged ones: comparing again mends that."""
        try:
            stored = json.loads((self._path / FINDINGS).read_bytes())
            if stored.pop("format") != FORMAT:
                return None
            pairs = [
                FoundPair(**pair | {"sides": [Side(**side) for side in pair["sides"]]})
                for pair in stored.pop("pairs")
            ]
            return Findings(**stored, pairs=pairs)
        except (FileNotFoundError, ValueError, KeyError, TypeError, AttributeError):
            return None

    def save(self, findings: Findings) -> None:
        text = json.dumps({"format": FORMAT, **vars(findings)}, default=vars)
        write_atomically(self._path / FINDINGS, text)

    def state(self) -> str:
        rows = self._database.run(
            "SELECT alias, team, digest, exam_digest FROM students "
            "JOIN uploads ON uploads.student = key JOIN results ON results.student = key "
            "ORDER BY alias"
        )
        return digest_of({"": ascii(list(map(tuple, rows))).encode()})

    def dismissals(self) -> dict[str, Dismissal]:
        if not self._database.run("SELECT 1 FROM sqlite_master WHERE name = 'dismissals'"):
            return {}
        rows = self._database.run("SELECT pair, made_at, made_by, reason FROM dismissals")
        return {pair: Dismissal(*rest) for pair, *rest in rows}

    def dismiss(self, pair: FoundPair, by: str, reason: str) -> None:
        aliases = [alias for side in pair.sides for alias in side.names]
        with self._database.writing(is_precious=True):
            self._database.run(_DISMISSALS)
            dismissal = Dismissal(now(), by, reason)._asdict()
            self._database.put("dismissals", pair=pair.id, aliases_json=aliases, **dismissal)

    def put_back(self, pair: FoundPair) -> None:
        self._delete_dismissals("pair = ?", pair.id)

    def forget_dismissals_of(self, alias: str) -> None:
        self._delete_dismissals("? IN (SELECT value FROM json_each(aliases_json))", alias)

    def _delete_dismissals(self, condition: str, value: str) -> None:
        if self.dismissals():
            with self._database.writing(is_precious=True):
                self._database.run(f"DELETE FROM dismissals WHERE {condition}", value)

    def quoted_in(self) -> list[Path]:
        """The other folders whose classes were compared with this one."""
        file = self._path / QUOTED_IN
        return list(map(Path, json.loads(file.read_bytes()))) if file.exists() else []

    def note_it_is_quoted_in(self, other: Path) -> None:
        if other not in (known := self.quoted_in()):
            text = json.dumps(list(map(str, [*known, other])))
            write_atomically(self._path / QUOTED_IN, text, is_precious=True)

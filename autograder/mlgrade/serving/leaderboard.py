"""The one thing from hidden data that is shown early: a score on labels that no mark uses."""

import json
import secrets
from collections import defaultdict
from contextlib import closing
from typing import NamedTuple

from mlgrade.course.ledger import Ledger
from mlgrade.course.term import Term
from mlgrade.store.folder import OutputFolder

_COLOURS = [
    "Amber",
    "Azure",
    "Coral",
    "Hazel",
    "Indigo",
    "Ivory",
    "Jade",
    "Lilac",
    "Ochre",
    "Olive",
    "Russet",
    "Teal",
]
_BIRDS = [
    "Avocet",
    "Crane",
    "Egret",
    "Finch",
    "Heron",
    "Ibis",
    "Kite",
    "Lark",
    "Petrel",
    "Plover",
    "Swift",
    "Wren",
]


class Place(NamedTuple):
    pseudonym: str
    value: float


def pseudonym_of(ledger: Ledger, person: str) -> str | None:
    row = ledger.database.row("SELECT pseudonym FROM pseudonyms WHERE person = ?", person)
    return row[0] if row else None


def join(ledger: Ledger, person: str) -> None:
    """We choose it, so that nobody can pose as another or be rude."""
    while not pseudonym_of(ledger, person):
        name = f"{secrets.choice(_COLOURS)} {secrets.choice(_BIRDS)} {secrets.randbelow(900) + 100}"
        ledger.database.run("INSERT OR IGNORE INTO pseudonyms VALUES (?, ?)", person, name)


def leave(ledger: Ledger, person: str) -> None:
    ledger.database.run("DELETE FROM pseudonyms WHERE person = ?", person)


def boards(term: Term, key: str) -> dict[str, list[Place]]:
    """By what is measured, the best first. Only those who have joined are on them."""
    if not term.has_marks(key):
        return {}
    names = dict(map(tuple, term.ledger.database.run("SELECT person, pseudonym FROM pseudonyms")))
    with closing(OutputFolder(term.course.marks(key))) as folder:
        rows = folder.database.run(
            "SELECT student, json_extract(question.value, '$.leaderboard') "
            "FROM results JOIN enrolled ON student = enrolled.key, "
            "json_each(result_json, '$.questions') AS question "
            "WHERE student IN (SELECT value FROM json_each(?)) "
            "AND json_extract(question.value, '$.leaderboard.is_apart')",
            json.dumps(list(names)),
        )
    found = defaultdict(list)
    for student, stored in rows:
        entry = json.loads(stored)
        rank = entry["value"] if entry["order"] == "asc" else -entry["value"]
        found[entry["name"]].append((rank, Place(names[student], entry["value"])))
    return {name: [place for _, place in sorted(places)] for name, places in found.items()}

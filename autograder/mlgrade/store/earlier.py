"""Answers as they were when they were marked, so that a marker can see what has changed."""

import json
from typing import NamedTuple

from mlgrade.grading.results import Result
from mlgrade.store import additions
from mlgrade.store.answers import without_prompt
from mlgrade.store.database import Database
from mlgrade.store.lines import lines_of


class Version(NamedTuple):
    text: str
    pictures: list[str]
    attachments: dict[str, str]

    @classmethod
    def of(cls, result: Result, id: str) -> "Version":
        text = "\n".join(lines_of(result, id))
        return cls(text, result.pictures.get(id, []), result.attachments.get(id, {}))


def keep(database: Database, key: str, question: str, answer_id: str, result: Result) -> None:
    """An answer that is being replaced, if anyone has marked it."""
    work = without_prompt(answer_id)
    query = "SELECT answer_id FROM marks WHERE student = ? AND question = ?"
    if any(without_prompt(row[0]) == work for row in database.run(query, key, question)):
        additions.add_to(database)
        version = Version.of(result, question)
        database.put(
            "earlier_answers", student=key, question=question, work=work, answer_json=version
        )


def find(database: Database, key: str, question: str, answer_id: str) -> Version | None:
    """None if an earlier release replaced it."""
    if not additions.are_in(database):
        return None
    row = database.row(
        "SELECT answer_json FROM earlier_answers WHERE student = ? AND question = ? AND work = ?",
        key,
        question,
        without_prompt(answer_id),
    )
    return Version(*json.loads(row[0])) if row else None

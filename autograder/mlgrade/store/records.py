"""Each student's upload and result, as grading leaves them."""

import hashlib
import json
import secrets
import sqlite3
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime

from mlgrade.judge.verdicts import GRADED, GRADER_ERROR, QuestionVerdict, Result
from mlgrade.store.database import Database
from mlgrade.store.lateness import Lateness
from mlgrade.store.outline import Outline
from mlgrade.store.people import Origin, Student


@dataclass(frozen=True)
class Record:
    """One student's result, with digests of the upload and the assignment that gave it."""

    student: Student
    upload: str
    exam: str
    result: Result
    intake_notes: list[str] = field(default_factory=list)
    lateness: Lateness | None = None
    origin: Origin = field(default_factory=Origin)


def answer_id(answer: str) -> str:
    """A digest that ignores spacing. Its prefix keeps a spreadsheet from seeing a number."""
    text = " ".join(unicodedata.normalize("NFC", answer).split())
    return "ans_" + _digest(text)


def behaviour(question: QuestionVerdict) -> str:
    """The same for wrong answers that do the same."""
    return question.hint or question.signature or question.note


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:8]


class Records:
    def __init__(self, database: Database) -> None:
        self._database = database

    def __len__(self) -> int:
        return int(self._database.run("SELECT count(*) FROM students")[0][0])

    def students(self, with_dropped: bool = False) -> list[Student]:
        rows = self._database.run(f"SELECT * FROM {'students' if with_dropped else 'enrolled'}")
        return sorted(map(_student, rows), key=lambda one: in_order(one.key))

    def alias(self, key: str) -> str:
        return str(self._database.run("SELECT alias FROM students WHERE key = ?", key)[0][0])

    def key_of(self, alias: str) -> str | None:
        row = self._database.row("SELECT key FROM students WHERE alias = ?", alias)
        return row[0] if row else None

    def get(self, key: str) -> Record | None:
        row = self._database.row(
            "SELECT * FROM students JOIN uploads ON uploads.student = key "
            "JOIN results ON results.student = key WHERE key = ?",
            key,
        )
        if not row:
            return None
        lateness = json.loads(row["lateness_json"])
        return Record(
            _student(row),
            row["digest"],
            row["exam_digest"],
            Result.from_json(json.loads(row["result_json"])),
            json.loads(row["notes_json"]),
            lateness and Lateness(**lateness),
            Origin(**json.loads(row["origin_json"])),
        )

    def __getitem__(self, key: str) -> Record:
        if (record := self.get(key)) is None:
            raise KeyError(key)
        return record

    def answer_ids(self, key: str) -> dict[str, str]:
        rows = self._database.run("SELECT question, answer_id FROM answers WHERE student = ?", key)
        return dict(map(tuple, rows))

    def save(self, record: Record, outline: Outline) -> None:
        database, student = self._database, record.student
        key = student.key
        with database.writing():
            old = database.run("SELECT alias, revision FROM students WHERE key = ?", key)
            alias, revision = old[0] if old else (self._new_alias(), 0)
            database.put(
                "students",
                key=key,
                alias=alias,
                name=student.name,
                ids_json=student.ids,
                team=student.group,
                submitted_at=student.submitted_at and student.submitted_at.isoformat(),
                marked_late=student.marked_late,
                lateness_json=record.lateness and vars(record.lateness),
                revision=revision + 1,
            )
            database.put(
                "uploads",
                student=key,
                digest=record.upload,
                notes_json=record.intake_notes,
                origin_json=vars(record.origin),
            )
            result = record.result.to_json()
            database.put("results", student=key, exam_digest=record.exam, result_json=result)
            database.run("DELETE FROM answers WHERE student = ?", key)
            for answer in _answers(record, outline, alias):
                database.run("INSERT INTO answers VALUES (?, ?, ?, ?, ?)", key, *answer)

    def _new_alias(self) -> str:
        while self.key_of(alias := secrets.token_hex(3)):
            pass
        return alias


def in_order(key: str) -> tuple[str, str]:
    return key.casefold(), key


def _student(row: sqlite3.Row) -> Student:
    time = row["submitted_at"] and datetime.fromisoformat(row["submitted_at"])
    ids = json.loads(row["ids_json"])
    return Student(row["key"], row["name"], ids, row["team"], time, bool(row["marked_late"]))


def _answers(
    record: Record, outline: Outline, alias: str
) -> Iterator[tuple[str, str, str | None, bool]]:
    """Any file may bear on what code does, so a change to the upload is a change to each answer."""
    result = record.result
    verdicts = {verdict.id: verdict for verdict in result.questions}
    for id in outline.questions:
        verdict, pile = verdicts.get(id), None
        if result.status == GRADED and verdict and verdict.attempted and not verdict.passed:
            pile = _digest(f"{verdict.score} {behaviour(verdict)}")
        yield id, record.upload, pile, False
    for part in outline.written:
        text = result.written.get(part.id, "")
        is_known = part.id in result.written or result.status != GRADER_ERROR
        is_shown = text or result.pictures.get(part.id) or result.attachments.get(part.id)
        yield part.id, answer_id(text), alias, is_known and not is_shown

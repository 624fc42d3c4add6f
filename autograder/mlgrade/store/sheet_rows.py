"""Which answer each row of marks.csv is about, however a spreadsheet has respelt it.

Each row carries a stamp of what we wrote in it. So a cell that differs was typed, and a row whose
stamp is out of date is from an old copy.
"""

import hashlib
import re
from collections import defaultdict

from mlgrade.store.folder import OutputFolder
from mlgrade.store.marks import Entry, Rubric
from mlgrade.submissions.dates import MONTHS
from mlgrade.submissions.sheets import Row, Sheet, as_spreadsheet_number, as_text, identity

COLUMNS = ("student", "question", "mark", "out_of", "comment", "answer_id", "stamp")
# What a spreadsheet would round, or turn into a date, beyond recovery.
FRAGILE = re.compile(
    rf"\d{{12,}}|\d+e\d+|\d+([-.,/:]\d+)+|({'|'.join(MONTHS)}|march|april|june|july)[- ]?\d+",
    re.IGNORECASE,
)

Subject = tuple[str, str]  # a student's key and a question


class Rows:
    """`answers` holds the id of each written answer that is being graded."""

    def __init__(self, folder: OutputFolder, sheet: Sheet) -> None:
        self.folder = folder
        self.sheet = sheet
        self.columns = {name: sheet.column(name) for name in COLUMNS}
        self.out_of = {part.id: part.points for part in folder.outline.written}
        rows = folder.database.run("SELECT student, question, answer_id FROM answers")
        self.answers = {(s, q): id for s, q, id in rows if q in self.out_of}
        self._alike = defaultdict(set)
        for key, _ in self.answers:
            self._alike[as_spreadsheet_number(key)].add(key)
        self._keys = {identity(key): key for key, _ in self.answers}
        self._questions = {identity(id): id for id in self.out_of}

    def cell(self, row: Row, name: str) -> str:
        return row[self.columns[name]]

    def subject(self, row: Row) -> Subject | None:
        student, question = self.cell(row, "student"), self.cell(row, "question")
        alike = self._alike.get(as_spreadsheet_number(student), set())
        is_a_number = len(alike) == 1 and not student.startswith(("0", "'0"))
        key = self._keys.get(identity(student)) or (min(alike) if is_a_number else "")
        subject = (key, self._questions.get(identity(question), ""))
        return subject if subject in self.answers else None

    def points(self, subject: Subject, entry: Entry) -> float | None:
        rubric = self.folder.marks.rubric(subject[1]) if entry.items else Rubric()
        mark = entry.as_mark(rubric, self.out_of[subject[1]], "")
        return mark.points if mark else None

    def guarded(self, key: str) -> str:
        needs_its_zeros = key.startswith("0") and len(self._alike[as_spreadsheet_number(key)]) > 1
        return f"'{key}" if needs_its_zeros or FRAGILE.fullmatch(key) else as_text(key)


def unguarded(comment: str) -> str:
    return comment[1:] if comment.startswith("'") and as_text(comment[1:]) == comment else comment


def same_points(points: float | None, other: float | None) -> bool:
    return stamp_of(points) == stamp_of(other)


def stamp_of(value: float | str | None) -> str:
    """The same after a spreadsheet has saved it in its own way."""
    text = f"{value:.4f}" if isinstance(value, int | float) else " ".join((value or "").split())
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:5]

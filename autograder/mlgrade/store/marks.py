"""The sheet in which staff mark written answers. It is theirs: we only ever add rows."""

import hashlib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from mlgrade.errors import MlgradeError
from mlgrade.read.dates import MONTHS
from mlgrade.read.sheets import (
    BOM,
    Sheet,
    as_spreadsheet_number,
    as_text,
    format_number,
    identity,
    parse_number,
    read_sheet,
    read_text,
    save,
    to_csv,
)

COLUMNS = ("student", "question", "mark", "out_of", "comment", "answer_id")
# What a spreadsheet would round, or turn into a date, beyond recovery.
FRAGILE = re.compile(
    rf"\d{{12,}}|\d+e\d+|\d+([-.,/:]\d+)+|({'|'.join(MONTHS)}|march|april|june|july)[- ]?\d+",
    re.IGNORECASE,
)
ROUNDING = 0.005


@dataclass(frozen=True)
class AnswerToMark:
    """A written answer that needs a mark. `student` is the student's key."""

    student: str
    question: str
    out_of: float
    answer: str


@dataclass(frozen=True)
class Mark:
    """`points` is None beside a comment alone. A `stale` mark was given to an earlier answer."""

    points: float | None
    comment: str
    stale: bool


@dataclass(frozen=True)
class _Entry:
    line: int
    student: str
    question: str
    points: float | None
    comment: str
    answer_id: str


class MarkSheet:
    """The rows of a marks sheet, by student and question."""

    def __init__(self, path: Path, entries: Sequence[_Entry] = ()) -> None:
        self.path = path
        self._entries = entries
        self._exact: dict[tuple[str, str], list[_Entry]] = defaultdict(list)
        self._numbers: dict[tuple[str, str], list[_Entry]] = defaultdict(list)
        for entry in entries:
            question = identity(entry.question)
            self._exact[identity(entry.student), question].append(entry)
            if not entry.student.startswith(("0", "'0")):
                self._numbers[as_spreadsheet_number(entry.student), question].append(entry)

    def mark_for(self, wanted: AnswerToMark) -> Mark | None:
        """What staff gave this answer; None if they have entered neither mark nor comment."""
        entries = self._entries_for(wanted)
        # A row that staff typed themselves has no id, and is for whichever answer is there.
        ids = (answer_id(wanted.answer), "")
        current = [entry for entry in entries if entry.answer_id in ids]
        marked = [entry for entry in current if entry.points is not None]
        for entry in marked[1:]:
            _refuse_conflict(self.path, marked[0], entry)
        comment = "\n".join(dict.fromkeys(entry.comment for entry in current if entry.comment))
        marked = marked or [entry for entry in entries if entry.points is not None]
        if not marked:
            return Mark(None, comment, stale=False) if comment else None
        entry = marked[-1]
        if (entry.points or 0) > wanted.out_of + ROUNDING:
            raise MlgradeError(
                f"{self.path}, line {entry.line}: the mark {entry.points:g} is more than the "
                f"{wanted.out_of:g} that {wanted.question} is worth. Correct it."
            )
        return Mark(entry.points, comment or entry.comment, stale=entry.answer_id not in ids)

    def strangers(self, wanted: Sequence[AnswerToMark]) -> list[str]:
        """A notice for each marked row that fits no student and question."""
        used = {entry.line for each in wanted for entry in self._entries_for(each)}
        return [
            f"{self.path.name}, line {entry.line}: no answer of {entry.student!r} to "
            f"{entry.question!r} is being graded, so this row is not used."
            for entry in self._entries
            if entry.line not in used and (entry.points is not None or entry.comment)
        ]

    def _entries_for(self, wanted: AnswerToMark, *, exactly: bool = False) -> list[_Entry]:
        question = identity(wanted.question)
        entries = self._exact.get((identity(wanted.student), question), [])
        if entries or exactly:
            return entries
        return self._numbers.get((as_spreadsheet_number(wanted.student), question), [])


def answer_id(answer: str) -> str:
    """A digest that ignores spacing. Its prefix keeps a spreadsheet from seeing a number."""
    text = " ".join(unicodedata.normalize("NFC", answer).split())
    return "ans_" + hashlib.sha256(text.encode(errors="replace")).hexdigest()[:8]


def read_marks(path: Path) -> MarkSheet:
    """The marks in the sheet at `path`, which need not exist."""
    return MarkSheet(path) if _is_blank(path) else _marks(_read(path))


def prepare_sheet(path: Path, wanted: Sequence[AnswerToMark]) -> None:
    """Create the sheet, or append a row for each answer that it lacks."""
    if _is_blank(path):
        # The byte-order mark makes Excel read and save the sheet as UTF-8.
        start = read_text(path) if path.exists() else ""
        save(path, (start or BOM) + to_csv([COLUMNS]))
    sheet = _read(path)
    marks = _marks(sheet)
    columns = [sheet.column(name) for name in COLUMNS]
    decimal_mark = sheet.decimal_mark([sheet.column("mark"), sheet.column("out_of")])
    alike = defaultdict(set)
    for each in wanted:
        alike[as_spreadsheet_number(each.student)].add(each.student)
    rows = []
    for each in dict.fromkeys(wanted):
        needs_its_zeros = len(alike[as_spreadsheet_number(each.student)]) > 1
        entries = marks._entries_for(each, exactly=needs_its_zeros)
        digest = answer_id(each.answer)
        if any(entry.answer_id in (digest, "") for entry in entries):
            continue
        # A student's rows keep one spelling, even after a spreadsheet has changed it.
        student = entries[0].student if entries else each.student
        student = f"'{student}" if needs_its_zeros and student[0] == "0" else _guarded(student)
        out_of = format_number(each.out_of, decimal_mark)
        values = (student, _guarded(each.question), "", out_of, "", digest)
        cells = dict(zip(columns, values, strict=True))
        rows.append([cells.get(at, "") for at in range(len(sheet.header.cells))])
    if rows:
        ending = "" if sheet.text.endswith(("\n", "\r")) else sheet.newline
        save(path, sheet.text + ending + sheet.format(rows))


def _guarded(key: str) -> str:
    return f"'{key}" if FRAGILE.fullmatch(key) else as_text(key)


def _is_blank(path: Path) -> bool:
    return not path.exists() or not read_text(path).lstrip(BOM).strip()


def _read(path: Path) -> Sheet:
    advice = f"Put back the columns {', '.join(COLUMNS)}."
    return read_sheet(path, "student", "question", "mark", "answer_id", advice=advice)


def _marks(sheet: Sheet) -> MarkSheet:
    columns = [sheet.column(name) for name in COLUMNS]
    entries = []
    first_marked: dict[tuple[str, ...], _Entry] = {}
    for row in sheet.rows:
        student, question, mark, _, comment, digest = (row[at] for at in columns)
        points = parse_number(mark)
        if mark and points is None:
            raise sheet.error(
                row, f"the mark {mark!r} is not a number. Write one such as 2.5, or leave it blank."
            )
        # The maximum is checked against the question, whose points may have changed since.
        if points is not None and points < 0:
            raise sheet.error(row, f"the mark {mark!r} is below 0. Correct it.")
        entry = _Entry(row.line, student, question, points, comment, identity(digest))
        entries.append(entry)
        if points is not None:
            answer = (identity(student), identity(question), entry.answer_id)
            _refuse_conflict(sheet.path, first_marked.setdefault(answer, entry), entry)
    return MarkSheet(sheet.path, entries)


def _refuse_conflict(path: Path, first: _Entry, second: _Entry) -> None:
    if first.points != second.points:
        raise MlgradeError(
            f"{path}, line {second.line}: {second.student!r} has {second.points:g} for "
            f"{second.question!r} here, but {first.points:g} on line {first.line}. Keep one."
        )

"""marks.csv, as a way in: what staff have typed is taken in, and the rest is brought up to date.

Each row carries a stamp of what we wrote in it. So a cell that differs was typed, and a row whose
stamp is out of date is from an old copy.
"""

import hashlib
import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from mlgrade.errors import MlgradeError
from mlgrade.read.dates import MONTHS
from mlgrade.read.sheets import (
    BOM,
    Row,
    Sheet,
    Text,
    as_spreadsheet_number,
    as_text,
    format_number,
    identity,
    parse_number,
    parse_sheet,
    read_text,
    save,
    to_csv,
)
from mlgrade.store.folder import MARKS, OutputFolder
from mlgrade.store.marks import MAX_COMMENT, ROUNDING, SHEET, Entry, Rubric
from mlgrade.store.records import in_order

COLUMNS = ("student", "question", "mark", "out_of", "comment", "answer_id", "stamp")
# What a spreadsheet would round, or turn into a date, beyond recovery.
FRAGILE = re.compile(
    rf"\d{{12,}}|\d+e\d+|\d+([-.,/:]\d+)+|({'|'.join(MONTHS)}|march|april|june|july)[- ]?\d+",
    re.IGNORECASE,
)

_BLANK = Text(to_csv([COLUMNS]), "utf-8")

Subject = tuple[str, str]  # a student's key and a question


class Findings(NamedTuple):
    """`errors` are about what cannot be read, and so was not taken in."""

    notices: list[str]
    errors: list[str]


class _Typed(NamedTuple):
    """What differs from the row's stamp. `version` is None where it has no stamp."""

    line: int
    points: float | None
    comment: str
    answer_id: str
    version: int | None


def synchronise(folder: OutputFolder) -> Findings:
    if not folder.outline.written:
        return Findings([], [])
    with folder.publishing("sheet"):
        return _synchronise(folder)


def _synchronise(folder: OutputFolder) -> Findings:
    path = folder.path / MARKS
    try:
        saved = _saved(path)
        read = read_text(path) if saved else _BLANK
        read = read if read.text.lstrip(BOM).strip() else _BLANK
        advice = f"Put back the columns {', '.join(COLUMNS)}."
        sheet = parse_sheet(path, read, "student", "question", "mark", "answer_id", advice=advice)
        found, text = _Synchroniser(folder, sheet).run()
        if text and _saved(path) == saved:  # or it has just been saved again
            save(path, BOM + text)  # the byte-order mark makes Excel keep it as UTF-8
        return found
    except (MlgradeError, OSError) as error:
        return Findings([], [str(error)])


def _saved(path: Path) -> bytes:
    return path.read_bytes() if path.exists() else b""


class _Synchroniser:
    def __init__(self, folder: OutputFolder, sheet: Sheet) -> None:
        self._folder = folder
        self._sheet = sheet
        self._found = Findings(sheet.doubts, [])
        self._columns = {name: sheet.column(name) for name in COLUMNS}
        self._out_of = {part.id: part.points for part in folder.outline.written}
        rows = folder.database.run("SELECT student, question, answer_id FROM answers")
        self._answers = {(s, q): id for s, q, id in rows if q in self._out_of}
        self._alike = defaultdict(set)
        for key, _ in self._answers:
            self._alike[as_spreadsheet_number(key)].add(key)
        self._keys = {identity(key): key for key, _ in self._answers}
        self._questions = {identity(id): id for id in self._out_of}

    def run(self) -> tuple[Findings, str]:
        """With the sheet's new text, or "" if it is up to date."""
        subjects = {row: self._subject(row) for row in self._sheet.rows}
        typed: dict[Subject, list[_Typed]] = defaultdict(list)
        left_alone = set()
        for row, subject in subjects.items():
            try:
                if subject and (found := self._typed(row, subject)):
                    typed[subject].append(found)
            except MlgradeError as error:
                self._found.errors.append(str(error))
                left_alone.add(subject)
        if typed:
            with self._folder.database.writing(is_precious=True):
                left_alone.update(s for s, rows in typed.items() if not self._take(s, rows))
        readable = {row: None if s in left_alone else s for row, s in subjects.items()}
        return self._found, self._updated(readable, left_alone)

    def _cell(self, row: Row, name: str) -> str:
        return row[self._columns[name]]

    def _subject(self, row: Row) -> Subject | None:
        student, question = self._cell(row, "student"), self._cell(row, "question")
        alike = self._alike.get(as_spreadsheet_number(student), set())
        is_a_number = len(alike) == 1 and not student.startswith(("0", "'0"))
        key = self._keys.get(identity(student)) or (min(alike) if is_a_number else "")
        subject = (key, self._questions.get(identity(question), ""))
        if subject in self._answers:
            return subject
        if self._cell(row, "mark") or self._cell(row, "comment"):
            self._found.notices.append(
                f"{MARKS}, line {row.line}: no answer of {student!r} to {question!r} is being "
                "graded, so this row is not used."
            )
        return None

    def _typed(self, row: Row, subject: Subject) -> _Typed | None:
        mark, comment = self._cell(row, "mark"), _unguarded(self._cell(row, "comment"))
        points = parse_number(mark)
        if mark and points is None:
            advice = "Write one such as 2.5, or leave it blank."
            raise self._sheet.error(row, f"the mark {mark!r} is not a number. {advice}")
        stamp = re.fullmatch(r"v(\d{1,12})_(\w+)_(\w+)", identity(self._cell(row, "stamp")))
        points = None if stamp and stamp[2] == _digest(points) else points
        comment = "" if stamp and stamp[3] == _digest(comment) else comment
        comment = "" if self._is_ours_damaged(comment, subject) else comment
        out_of = self._out_of[subject[1]]
        if points is not None and points < 0:
            raise self._sheet.error(row, f"the mark {mark!r} is below 0. Correct it.")
        if points is not None and points > out_of + ROUNDING:
            cause = f"the mark {points:g} is more than the {out_of:g} that {subject[1]} is worth."
            raise self._sheet.error(row, f"{cause} Correct it.")
        if len(comment) > MAX_COMMENT:
            raise self._sheet.error(row, f"the comment is longer than {MAX_COMMENT:,} characters.")
        if points is None and not comment:
            return None
        # A row that staff made themselves has no id, and is for whichever answer is there.
        answer = identity(self._cell(row, "answer_id")) or self._answers[subject]
        return _Typed(row.line, points, comment, answer, stamp and int(stamp[1]))

    def _is_ours_damaged(self, comment: str, subject: Subject) -> bool:
        """Excel's plain CSV puts ? or a look-alike for each letter that it lacks."""
        comment = " ".join(comment.split())
        versions = self._folder.marks.versions(*subject) if comment else ()
        return any(
            len(old) == len(comment)
            and old != comment
            and all(
                a == b or (ord(a) > 255 and b.isascii()) for a, b in zip(old, comment, strict=True)
            )
            for old in (" ".join(one.comment.split()) for one in versions)
        )

    def _take(self, subject: Subject, rows: list[_Typed]) -> bool:
        """Returns False if the rows disagree among themselves, and so must stay as they are."""
        current = [row for row in rows if row.answer_id == self._answers[subject]]
        marked = [row for row in current if row.points is not None]
        for other in (row for row in marked if row.points != marked[0].points):
            self._found.notices.append(
                f"{MARKS}, line {other.line}: {subject[0]!r} has {other.points:g} for "
                f"{subject[1]!r} here, but {marked[0].points:g} on line {marked[0].line}. Keep one."
            )
            return False
        *_, last = marked or [row for row in rows if row.points is not None] or rows
        comment = "\n".join(dict.fromkeys(row.comment for row in current if row.comment))
        self._take_one(subject, last._replace(comment=comment or last.comment))
        return True

    def _take_one(self, subject: Subject, typed: _Typed) -> None:
        versions = [Entry(), *self._folder.marks.versions(*subject)]
        entry, has = versions[-1], self._points(subject, versions[-1])
        is_for_it = typed.answer_id == entry.answer_id
        is_new_mark = typed.points is not None and not (_same(typed.points, has) and is_for_it)
        if not is_new_mark and _digest(typed.comment) in (_digest(""), _digest(entry.comment)):
            return
        since = [one for one in versions if one.version > (typed.version or 0)]
        is_repeated = any(
            (typed.points is None or _same(typed.points, one.points))
            and typed.comment in ("", one.comment)
            and one.answer_id == typed.answer_id
            for one in since
        )
        is_superseded = entry.answer_id == self._answers[subject] != typed.answer_id
        # A window that stays open saves the old stamp beside a corrected mark.
        is_corrected = typed.version is not None and {one.source for one in since} == {SHEET}
        is_behind = bool(since) if typed.version is not None else entry.source not in ("", SHEET)
        is_behind = is_behind and not is_corrected
        if is_repeated and typed.version is not None:
            return  # an old copy, of what was taken in before
        overwrites = (is_new_mark and entry.is_a_mark) or (typed.comment and entry.comment)
        if is_repeated or (overwrites and (is_behind or is_superseded)):
            self._conflict(subject, typed, entry)
            return
        new = entry._replace(comment=typed.comment or (entry.comment if is_for_it else ""))
        if is_new_mark or not entry.is_a_mark:
            new = new._replace(
                points=typed.points, items=(), answer_id=typed.answer_id, source=SHEET
            )
        what = "a comment" if typed.points is None else f"{typed.points:g}"
        summary = f"Gave {what} for {subject[1]} to {self._folder.records.alias(subject[0])}."
        with self._folder.history.change(MARKS, summary) as change:
            self._folder.marks.record(change, *subject, new)
        if is_corrected and is_new_mark and has is not None:
            self._keep_notice(
                subject,
                change,
                f"{MARKS} was saved from an older copy, with {what} for {subject[0]}'s "
                f"{subject[1]}. That replaces the {has:g} which the sheet gave meanwhile.",
            )

    def _conflict(self, subject: Subject, typed: _Typed, entry: Entry) -> None:
        def described(points: float | None, comment: str) -> str:
            parts = ("" if points is None else f"{points:g}", comment and repr(comment))
            return " with ".join(filter(None, parts))

        notice = (
            f"{MARKS} gave {subject[0]} {described(typed.points, typed.comment)} for {subject[1]}, "
            f"but {self._folder.history[entry.version]} had given "
            f"{described(self._points(subject, entry), entry.comment)}, which stands. To settle "
            "it, save that mark at the desk, or open the sheet afresh and type the other."
        )
        self._keep_notice(subject, entry.version, notice)

    def _keep_notice(self, subject: Subject, version: int, notice: str) -> None:
        """It is shown for as long as this version of the mark stands."""
        self._folder.database.put(
            "conflicts",
            student=subject[0],
            question=subject[1],
            against=version,
            notice=notice,
        )

    def _points(self, subject: Subject, entry: Entry) -> float | None:
        rubric = self._folder.marks.rubric(subject[1]) if entry.items else Rubric()
        mark = entry.as_mark(rubric, self._out_of[subject[1]], "")
        return mark.points if mark else None

    def _updated(self, subjects: dict[Row, Subject | None], left_alone: set[Subject | None]) -> str:
        """In staff's own dialect, with their own columns and rows."""
        sheet, entries = self._sheet, self._folder.marks.entries()
        added = [name for name, column in self._columns.items() if column is None]
        header = [*sheet.header.cells, *added]
        at = {name: header.index(name) if n is None else n for name, n in self._columns.items()}
        decimal_mark = sheet.decimal_mark([self._columns["mark"], self._columns["out_of"]])

        def filled(cells: list[str], subject: Subject) -> list[str]:
            entry, answer = entries.get(subject, Entry()), identity(cells[at["answer_id"]])
            if answer in (entry.answer_id, "") or answer == self._answers[subject]:
                shown = entry if answer in (entry.answer_id, "") else Entry()
                points = self._points(subject, shown)
                if not _same(points, parse_number(cells[at["mark"]])):
                    cells[at["mark"]] = (
                        "" if points is None else format_number(points, decimal_mark)
                    )
                cells[at["comment"]] = as_text(shown.comment)
            digests = (
                _digest(parse_number(cells[at["mark"]])),
                _digest(_unguarded(cells[at["comment"]])),
            )
            cells[at["stamp"]] = "v{}_{}_{}".format(entry.version, *digests)
            return cells

        rows, spellings, present = [], {}, set()
        for row, subject in subjects.items():
            cells = [*row.cells, *[""] * len(added)]
            rows.append(filled(cells, subject) if subject else cells)
            if subject:
                spellings[subject[0]] = row[at["student"]]
                present.add((subject, identity(row[at["answer_id"]]) or self._answers[subject]))
        enrolled = {student.key for student in self._folder.records.students()}
        for subject in sorted(
            self._answers, key=lambda s: (in_order(s[0]), [*self._out_of].index(s[1]))
        ):
            key, question = subject
            is_there = (subject, self._answers[subject]) in present or subject in left_alone
            if key in enrolled and not is_there:
                new = {
                    # A student's rows keep one spelling, even after a spreadsheet has changed it.
                    at["student"]: spellings.get(key) or self._guarded(key),
                    at["question"]: self._guarded(question),
                    at["out_of"]: format_number(self._out_of[question], decimal_mark),
                    at["answer_id"]: self._answers[subject],
                }
                rows.append(filled([new.get(n, "") for n in range(len(header))], subject))
        if not added and rows == [list(row.cells) for row in sheet.rows]:
            return ""
        separator = re.findall(r"^sep=.\r?\n", sheet.text)
        return "".join(
            [*separator, sheet.format([*(r.cells for r in sheet.titles), header, *rows])]
        )

    def _guarded(self, key: str) -> str:
        needs_its_zeros = key.startswith("0") and len(self._alike[as_spreadsheet_number(key)]) > 1
        return f"'{key}" if needs_its_zeros or FRAGILE.fullmatch(key) else as_text(key)


def _unguarded(comment: str) -> str:
    return comment[1:] if comment.startswith("'") and as_text(comment[1:]) == comment else comment


def _same(points: float | None, other: float | None) -> bool:
    return _digest(points) == _digest(other)


def _digest(value: float | str | None) -> str:
    """The same after a spreadsheet has saved it in its own way."""
    text = f"{value:.4f}" if isinstance(value, int | float) else " ".join((value or "").split())
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:5]

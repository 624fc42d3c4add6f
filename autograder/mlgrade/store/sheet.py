"""marks.csv, as a way in: what staff have typed there becomes marks."""

import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from mlgrade.errors import MlgradeError
from mlgrade.store.folder import MARKS, OutputFolder
from mlgrade.store.marks import MAX_COMMENT, ROUNDING, SHEET, Entry
from mlgrade.store.sheet_refresh import Refresh
from mlgrade.store.sheet_rows import COLUMNS, Rows, Subject, same_points, stamp_of, unguarded
from mlgrade.submissions.sheets import (
    BOM,
    Row,
    Text,
    identity,
    parse_number,
    parse_sheet,
    read_text,
    save,
    to_csv,
)

_BLANK = Text(to_csv([COLUMNS]), "utf-8")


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
        rows = Rows(folder, sheet)
        taker = _Taker(rows)
        text = Refresh(rows, left_alone=taker.take_all()).text()
        needs_saving = text or read is _BLANK
        if needs_saving and _saved(path) == saved:  # or it has just been saved again
            save(path, BOM + (text or read.text))  # the mark makes Excel keep it as UTF-8
        return taker.found
    except MlgradeError as error:
        return Findings([], [str(error)])
    except OSError as error:
        return Findings([], [f"Cannot read {path}: {error.strerror}."])


def _saved(path: Path) -> bytes:
    return path.read_bytes() if path.exists() else b""


class _Taker:
    """Takes in what was typed, and notes in `found` what it cannot."""

    def __init__(self, rows: Rows) -> None:
        self.found = Findings(rows.sheet.doubts, [])
        self._rows = rows
        self._folder = rows.folder
        self._sheet = rows.sheet
        self._partners: dict[Subject, list[str]] = {}

    def take_all(self) -> set[Subject]:
        """Returns the subjects whose rows must stay as they are, until staff correct them."""
        typed: dict[Subject, list[_Typed]] = defaultdict(list)
        left_alone = set()
        for row in self._sheet.rows:
            if not (subject := self._rows.subject(row)):
                self._note_a_stray(row)
                continue
            try:
                if found := self._typed(row, subject):
                    typed[subject].append(found)
            except MlgradeError as error:
                self.found.errors.append(str(error))
                left_alone.add(subject)
        if typed:
            with self._folder.database.writing(is_precious=True):
                self._partners = {
                    (key, id): [k for k in self._folder.partners(key, id) if (k, id) not in typed]
                    for key, id in typed
                }
                left_alone.update(s for s, rows in typed.items() if not self._take(s, rows))
        return left_alone

    def _note_a_stray(self, row: Row) -> None:
        student, question = self._rows.cell(row, "student"), self._rows.cell(row, "question")
        if self._rows.cell(row, "mark") or self._rows.cell(row, "comment"):
            self.found.notices.append(
                f"{MARKS}, line {row.line}: no answer of {student!r} to {question!r} is being "
                "graded, so this row is not used."
            )

    def _typed(self, row: Row, subject: Subject) -> _Typed | None:
        mark, comment = self._rows.cell(row, "mark"), unguarded(self._rows.cell(row, "comment"))
        points = parse_number(mark)
        if mark and points is None:
            advice = "Write one such as 2.5, or leave it blank."
            raise self._sheet.error(row, f"the mark {mark!r} is not a number. {advice}")
        stamp = re.fullmatch(r"v(\d{1,12})_(\w+)_(\w+)", identity(self._rows.cell(row, "stamp")))
        stamp = stamp if stamp and self._was_written_here(stamp[2], stamp[3], subject) else None
        points = None if stamp and stamp[2] == stamp_of(points) else points
        comment = "" if stamp and stamp[3] == stamp_of(comment) else comment
        comment = "" if self._is_ours_damaged(comment, subject) else comment
        out_of = self._rows.out_of[subject[1]]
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
        answer = identity(self._rows.cell(row, "answer_id")) or self._rows.answers[subject]
        return _Typed(row.line, points, comment, answer, stamp and int(stamp[1]))

    def _was_written_here(self, points: str, comment: str, subject: Subject) -> bool:
        """Otherwise the sheet is from another database, or is newer than this one."""
        versions = [Entry(), *self._folder.marks.versions(*subject)]
        has_points = any(one.items or stamp_of(one.points) == points for one in versions)
        return has_points and any(stamp_of(one.comment) == comment for one in versions)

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
        current = [row for row in rows if row.answer_id == self._rows.answers[subject]]
        marked = [row for row in current if row.points is not None]
        if other := next((row for row in marked if row.points != marked[0].points), None):
            self.found.notices.append(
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
        entry, has = versions[-1], self._rows.points(subject, versions[-1])
        is_for_it = typed.answer_id == entry.answer_id
        is_known = is_for_it and same_points(typed.points, has)
        is_new_mark = typed.points is not None and not is_known
        if not is_new_mark and stamp_of(typed.comment) in (stamp_of(""), stamp_of(entry.comment)):
            return
        since = [one for one in versions if one.version > (typed.version or 0)]
        is_repeated = any(
            (typed.points is None or same_points(typed.points, one.points))
            and typed.comment in ("", one.comment)
            and one.answer_id == typed.answer_id
            for one in since
        )
        is_superseded = entry.answer_id == self._rows.answers[subject] != typed.answer_id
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
            self._folder.marks.share(change, self._partners[subject], subject[1], new)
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

        summary_row = described(self._rows.points(subject, entry), entry.comment)
        notice = (
            f"{MARKS} gave {subject[0]} {described(typed.points, typed.comment)} for {subject[1]}, "
            f"but {self._folder.history[entry.version]} had given {summary_row}, which stands. To "
            "settle it, save that mark at the desk, or open the sheet afresh and type the other."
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

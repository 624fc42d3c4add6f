"""Bringing marks.csv up to date, in staff's own dialect and with their own columns and rows."""

import re
from collections.abc import Collection, Iterator

from mlgrade.store.marks import Entry
from mlgrade.store.records import in_order
from mlgrade.store.sheet_rows import Rows, Subject, same_points, stamp_of, unguarded
from mlgrade.submissions.sheets import as_text, format_number, identity, parse_number


class Refresh:
    """The rows of the subjects that are `left_alone` stay just as they were typed."""

    def __init__(self, rows: Rows, left_alone: Collection[Subject]) -> None:
        self._rows = rows
        self._left_alone = left_alone
        self._entries = rows.folder.marks.entries()
        self._added = [name for name, column in rows.columns.items() if column is None]
        self._header = [*rows.sheet.header.cells, *self._added]
        self._at = {
            name: self._header.index(name) if column is None else column
            for name, column in rows.columns.items()
        }
        self._decimal_mark = rows.sheet.decimal_mark([rows.columns["mark"], rows.columns["out_of"]])
        self._ours = {
            row: subject
            for row in rows.sheet.rows
            if (subject := rows.subject(row)) and subject not in left_alone
        }

    def text(self) -> str:
        """Empty if the sheet is up to date."""
        sheet = self._rows.sheet
        body = [*self._old_rows(), *self._new_rows()]
        if not self._added and body == [list(row.cells) for row in sheet.rows]:
            return ""
        separator = "".join(re.findall(r"^sep=.\r?\n", sheet.text))
        return separator + sheet.format([*(row.cells for row in sheet.titles), self._header, *body])

    def _old_rows(self) -> Iterator[list[str]]:
        for row in self._rows.sheet.rows:
            cells = [*row.cells, *[""] * len(self._added)]
            yield self._filled(cells, self._ours[row]) if row in self._ours else cells

    def _new_rows(self) -> Iterator[list[str]]:
        rows, at = self._rows, self._at
        # A student's rows keep one spelling, even after a spreadsheet has changed it.
        spellings = {key: row[at["student"]] for row, (key, _) in self._ours.items()}
        present = {
            subject
            for row, subject in self._ours.items()
            if identity(row[at["answer_id"]]) in ("", rows.answers[subject])
        }
        enrolled = {student.key for student in rows.folder.records.students()}
        questions = list(rows.out_of)
        for subject in sorted(rows.answers, key=lambda s: (in_order(s[0]), questions.index(s[1]))):
            key, question = subject
            if key in enrolled and subject not in present and subject not in self._left_alone:
                cells = [""] * len(self._header)
                cells[at["student"]] = spellings.get(key) or rows.guarded(key)
                cells[at["question"]] = rows.guarded(question)
                cells[at["out_of"]] = format_number(rows.out_of[question], self._decimal_mark)
                cells[at["answer_id"]] = rows.answers[subject]
                yield self._filled(cells, subject)

    def _filled(self, cells: list[str], subject: Subject) -> list[str]:
        mark, comment = self._at["mark"], self._at["comment"]
        entry, answer = self._entries.get(subject, Entry()), identity(cells[self._at["answer_id"]])
        is_for_the_entry = answer in (entry.answer_id, "")
        if is_for_the_entry or answer == self._rows.answers[subject]:
            shown = entry if is_for_the_entry else Entry()
            points = self._rows.points(subject, shown)
            if not same_points(points, parse_number(cells[mark])):
                cells[mark] = "" if points is None else format_number(points, self._decimal_mark)
            cells[comment] = as_text(shown.comment)
        stamps = stamp_of(parse_number(cells[mark])), stamp_of(unguarded(cells[comment]))
        cells[self._at["stamp"]] = "v{}_{}_{}".format(entry.version, *stamps)
        return cells

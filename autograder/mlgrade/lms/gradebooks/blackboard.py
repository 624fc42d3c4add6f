"""Blackboard's gradebook, whose import also carries feedback, as text."""

import csv
import html
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from mlgrade.errors import MlgradeError
from mlgrade.lms.gradebooks.base import Column, Gradebook, Marks, Person
from mlgrade.submissions.sheets import as_text, parse_number, read_sheet, squash

_NOTES = ("Grading Notes", "Notes Format")


class BlackboardGradebook(Gradebook):
    lms = "blackboard"
    around_a_title = r"\s*(\[[^\[\]]*\])?\s*\|\d+\s*$"

    def __init__(self, path: Path, named: str | None) -> None:
        super().__init__(read_sheet(path, "Username", advice="Download Blackboard's gradebook."))
        names = [None, *self._columns("First Name", "Last Name")]
        self.people = self._people(None, names, self._columns("Username", "Student ID"))

    def _maximum(self, at: int) -> float | None:
        heading = self.sheet.header[at]
        found = re.search(r"\[[^\[\]\d]*(\d[\d.,]*)([^\[\]]*)\]\s*\|\d+$", heading)
        if found and (shown := squash(found[2])) in ("percentage", "letter", "completeincomplete"):
            raise MlgradeError(
                f"Blackboard shows {heading!r} as {shown}, and would not read points as points. "
                "Set it to show the score, and download the gradebook again."
            )
        return parse_number(found[1]) if found else None

    def _new_column(self, title: str, points: float) -> Column:
        raise MlgradeError(
            f"{self.sheet.path.name} has no column for {title!r}, and Blackboard would add one of "
            "text, worth nothing. Create it there and download again, or name its column."
        )

    def why_not(self, person: Person, column: Column, mark: float) -> str:
        return "is exempt" if squash(person.row[column.at]) in ("exempt", "exempted") else ""

    def table(self, marks: Marks, comments: Mapping[Person, str]) -> Iterator[list[str]]:
        more = [*_NOTES, "Feedback to Learner", "Feedback Format"] if comments else []
        yield ["Username", *(column.heading for column in marks), *more]
        username, notes, notes_format = self._columns("Username", *_NOTES)
        for person, cells in self._rows(marks):
            row = person.row
            if comments:
                cells += [as_text(row[notes]), as_text(row[notes_format]) or "SMART_TEXT"]
                cells += [f"<pre>{html.escape(comments.get(person, ''))}</pre>", "HTML"]
            yield [as_text(row[username]), *cells]

    def as_csv(self, table: Sequence[Sequence[str]]) -> str:
        text = io.StringIO()
        csv.writer(text, quoting=csv.QUOTE_ALL).writerows(table)
        return text.getvalue()

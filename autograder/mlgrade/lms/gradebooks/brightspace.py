"""Brightspace's gradebook."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from mlgrade.lms.gradebooks.base import Column, Gradebook, Marks, Person
from mlgrade.submissions.sheets import as_text, format_number, parse_number, read_sheet

_KEYS = ("OrgDefinedId", "Username")


class BrightspaceGradebook(Gradebook):
    lms = "brightspace"
    around_a_title = r"\s*Points Grade\s*(<.*>)?\s*$"

    def __init__(self, path: Path, named: str | None) -> None:
        advice = "Use the file from Grades > Enter Grades > Export, with names and points."
        super().__init__(read_sheet(path, _KEYS, advice=advice))
        names = [None, *self._columns("First Name", "Last Name")]
        self.people = self._people(None, names, self._columns(*_KEYS))

    def _maximum(self, at: int) -> float | None:
        found = re.search(r"MaxPoints:\s*([\d.,]+)", self.sheet.header[at], re.IGNORECASE)
        return parse_number(found[1]) if found else None

    def _new_column(self, title: str, points: float) -> Column:
        heading = f"{title} Points Grade <Numeric MaxPoints:{format_number(points)}>"
        return super()._new_column(title, points)._replace(heading=heading)

    def why_not(self, person: Person, column: Column, mark: float) -> str:
        if column.maximum is not None and mark > column.maximum:
            return f"has {mark:g}, which Brightspace would cut to {column.maximum:g}"
        return ""

    def table(self, marks: Marks, comments: Mapping[Person, str]) -> Iterator[list[str]]:
        keys = {name: at for name in _KEYS if (at := self.sheet.column(name)) is not None}
        yield [*keys, *(column.heading for column in marks), "End-of-Line Indicator"]
        for person, cells in self._rows(marks):
            yield [*(as_text(person.row[at]) for at in keys.values()), *cells, "#"]

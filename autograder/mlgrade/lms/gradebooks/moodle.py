"""Moodle's grading worksheet for one assignment, in any language, or its whole gradebook."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from mlgrade.errors import MlgradeError
from mlgrade.lms.gradebooks.base import Column, Gradebook, Marks, Person
from mlgrade.submissions.sheets import as_text, parse_number, read_sheet, squash

_NAMES = ("Full name", "First name", "Last name", "Surname")
_IDS = ("Identifier", "ID number", "Email address", "Username")
_MODIFIED = "Last modified (grade)"
_TIME = r"-|.{5,60}\d[:.h]\d\d.{0,8}"


class MoodleGradebook(Gradebook):
    lms = "moodle"
    around_a_title = r"^\s*Assignment:|[(（](\d+|Real)[)）]\s*$"

    def __init__(self, path: Path, named: str | None) -> None:
        advice = (
            "Use the assignment's 'Download grading worksheet' in Moodle; "
            "if it is not in English, name its grade column."
        )
        super().__init__(read_sheet(path, (*_IDS, *filter(None, [named])), advice=advice))
        self._is_translated = not any(at is not None for at in self._columns(*_IDS))
        id, *others = self._columns(*_IDS)
        names, groups = self._columns(*_NAMES), self._columns("Group")
        maximum, scale = self._columns("Maximum grade", "Scale")
        if self._is_translated:
            id, names, groups, maximum = self._by_position(self._find(named, ()) or 0)
        self._id = id
        self.people = self._people(id, names, others, groups)
        self._out_of = self.people[0].row[maximum]
        is_in_words = self._is_translated and self._out_of and parse_number(self._out_of) is None
        if scale is not None or is_in_words:
            raise MlgradeError(
                "Moodle grades this assignment on a scale, so it would skip every row. Change its "
                "grade type to Point, and download the worksheet again."
            )

    @property
    def is_a_worksheet(self) -> bool:
        return self._id is not None

    def column(self, named: str | None, titles: Sequence[str], points: float) -> Column:
        has_grade = self.sheet.column("Grade") is not None
        return super().column(named or ("Grade" if has_grade else None), titles, points)

    def _maximum(self, at: int) -> float | None:
        return parse_number(self._out_of)

    def _by_position(
        self, grade: int
    ) -> tuple[int, list[int | None], list[int | None], int | None]:
        """The columns of the participant, the name, all that may be the group, and the maximum."""
        sheet = self.sheet
        if grade < 2 or not all(re.fullmatch(r"\D+\d+", row[0]) for row in sheet.rows):
            raise MlgradeError(f"{sheet.path} is not a grading worksheet. Download it again.")
        self.notices.append("Drafts and locked grades are recognised only in an English worksheet.")
        has_more = grade + 1 < len(sheet.header.cells)
        return 0, [1], list(range(2, grade)), grade + 1 if has_more else None

    def why_not(self, person: Person, column: Column, mark: float) -> str:
        if squash(person.row[self.sheet.column("Grade can be changed")]) == "no":
            return "has a grade that Moodle has locked"
        if column.maximum is not None and mark > column.maximum:
            return f"has {mark:g}, which Moodle would skip as more than {column.maximum:g}"
        return ""

    def awaits(self, person: Person) -> str:
        is_a_draft = squash(person.row[self.sheet.column("Status")]).startswith("draft")
        return "Moodle has only a draft." if is_a_draft else ""

    def table(self, marks: Marks, comments: Mapping[Person, str]) -> Iterator[list[str]]:
        header = self.sheet.header
        if self._is_translated:
            # Moodle needs the time of the last grade, which is a dash or has hours and minutes.
            times = [at for at in range(2, len(header.cells)) if self._is_times(at)]
            before = {header[at]: at for at in (0, 1)}
            after: Mapping[str, int | None] = {header[at]: at for at in times}
        else:
            names = ("Identifier", *_NAMES, *([] if self.is_a_worksheet else _IDS[1:]))
            before = {n: at for n in names if (at := self.sheet.column(n)) is not None}
            after = {_MODIFIED: self.sheet.column(_MODIFIED)} if self.is_a_worksheet else {}
        headings = ["Grade" if squash(c.heading) == "grade" else c.heading for c in marks]
        yield [*before, *headings, *after]
        for person, cells in self._rows(marks):
            row = person.row
            about = [as_text(row[at]) for at in before.values()]
            if "Identifier" in before:
                about[0] = f"Participant {person.lms_id}"
            modified = ["-" if row[at] in ("", "-") else as_text(row[at]) for at in after.values()]
            yield [*about, *cells, *modified]

    def _is_times(self, at: int) -> bool:
        return all(re.fullmatch(_TIME, row[at]) for row in self.sheet.rows)

"""The sheet that an LMS gives out: who is on it, and the form in which that LMS takes it back."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from mlgrade.errors import MlgradeError
from mlgrade.submissions.sheets import (
    Row,
    Sheet,
    as_spreadsheet_number,
    as_text,
    format_number,
    parse_number,
    read_sheet,
    squash,
)

Columns = Sequence[int | None]

_ADDRESS = r"[\w.+'-]+@[\w.-]+"
_TIME = r"-|.{5,60}\d[:.h]\d\d.{0,8}"


@dataclass(frozen=True)
class Person:
    row: Row
    name: str
    lms_id: str
    other_ids: tuple[str, ...]
    groups: tuple[str, ...]

    @property
    def is_real(self) -> bool:
        """Canvas adds a row when staff use Student View."""
        return squash(self.name) not in ("studenttest", "teststudent")

    def __str__(self) -> str:
        known_as = self.lms_id or next(iter(self.other_ids), f"line {self.row.line}")
        return f"{self.name} ({known_as})" if self.name else known_as


class Roster(ABC):
    """`target` is the column to fill, or None if that is new. `maximum` is the LMS's own."""

    lms: str
    people: list[Person]
    maximum: float | None

    def __init__(self, sheet: Sheet, column: str | None, titles: Sequence[str]) -> None:
        self.sheet = sheet
        self.target = self._find(column, titles)
        is_new = self.target is None
        self.heading = as_text(column or titles[0]) if is_new else sheet.header[self.target]
        notice = (
            f"{sheet.path.name} has no column for {self.heading!r}, so the import will add one. "
            "If the assignment is there under another title, name that column."
        )
        self.notices = [notice] if is_new else []

    @abstractmethod
    def why_not(self, person: Person, mark: float) -> str:
        """Why this row must not be given the mark, or the LMS would skip it."""

    @abstractmethod
    def table(self, marks: Mapping[Person, str], points: float) -> Iterator[list[str]]:
        """The rows to import: who each person is, and the one mark."""

    def awaits(self, person: Person) -> str:
        """Why, by the LMS's own account, their work is not final."""
        return ""

    def _find(self, column: str | None, titles: Sequence[str]) -> int | None:
        sheet, headings = self.sheet, self.sheet.header.cells
        if column in headings:
            return headings.index(column)
        if column and (found := sheet.column(column)) is not None:
            return found
        wanted = set(map(squash, [column] if column else titles))
        around = r"(?i)^\s*Assignment:|[(（](\d+|Real)[)）]\s*$"
        fits = [
            at for at, cell in enumerate(headings) if squash(re.sub(around, "", cell)) in wanted
        ]
        if len(fits) > 1:
            listed = " and ".join(repr(headings[at]) for at in fits)
            raise sheet.error(sheet.header, f"{listed} all fit this assignment. Name the column.")
        return fits[0] if fits else None

    def _people(
        self, id: int | None, names: Columns, others: Columns, groups: Columns
    ) -> list[Person]:
        sheet = self.sheet
        if self.target is not None and self.target in (id, *names, *others):
            raise MlgradeError(f"{self.heading!r} says who a student is. Name another column.")
        people = []
        for row in sheet.rows:
            name = row[names[0]] or " ".join(filter(None, (row[at] for at in names)))
            other_ids = tuple(filter(None, (row[at] for at in others)))
            for value in (row[id], *other_ids):
                if re.fullmatch(r"\d([.,]\d+)?E\+\d+", value):
                    raise sheet.error(
                        row,
                        f"a spreadsheet has rounded an id to {value}. Download the roster "
                        "again, and use it without saving it from a spreadsheet.",
                    )
            # Points Possible, Manual Posting and a row of totals have no ids.
            if any(map(squash, (row[id], *other_ids))):
                lms_id = as_spreadsheet_number(re.sub(r"^\D+", "", row[id]))
                people.append(Person(row, name, lms_id, other_ids, tuple(row[at] for at in groups)))
        if not people:
            raise MlgradeError(f"{sheet.path} lists no students. Download it from the LMS again.")
        return people

    def _columns(self, *names: str) -> list[int | None]:
        return [self.sheet.column(name) for name in names]

    def _with_addresses(self) -> list[int]:
        """Under any heading, in any language."""
        columns = range(len(self.sheet.header.cells))
        return [at for at in columns if any(re.fullmatch(_ADDRESS, r[at]) for r in self.sheet.rows)]


class CanvasRoster(Roster):
    lms = "canvas"
    _NAMES = ("Student", "FirstName", "LastName")
    _SIS = ("SIS User ID", "SIS Login ID")

    def __init__(self, path: Path, column: str | None, titles: Sequence[str]) -> None:
        advice = "Use the file from Grades > Export in Canvas."
        ids = ("ID", *self._SIS, "Integration ID")
        super().__init__(read_sheet(path, self._NAMES, ids, advice=advice), column, titles)
        id, *others = self._columns(*ids)
        others += [at for at in self._with_addresses() if at not in others]
        self.people = self._people(id, self._columns(*self._NAMES), others, ())
        rows = (row for row in self.sheet.rows if "pointspossible" in squash("".join(row.cells)))
        maximum = next((row[self.target] for row in rows), "")
        if "readonly" in squash(maximum):
            raise MlgradeError(f"Canvas computes {self.heading!r} itself. Name another column.")
        self.maximum = parse_number(maximum)

    def why_not(self, person: Person, mark: float) -> str:
        return "is excused" if person.row[self.target].upper() in ("EX", "EXCUSED") else ""

    def table(self, marks: Mapping[Person, str], points: float) -> Iterator[list[str]]:
        # Canvas finds these by their places, and takes the first two only as a pair.
        optional = [n for n in ("Integration ID", "Root Account") if self._columns(n) != [None]]
        sis = [*self._SIS, *optional] if self._columns(*self._SIS) != [None, None] else []
        yield ["Student", "ID", *sis, "Section", self.heading]
        if self.target is None:
            yield ["Points Possible", "", *[""] * len(sis), "", format_number(points)]
        columns = self._columns(*sis, "Section")
        for person, mark in marks.items():
            cells = [person.name, person.lms_id, *(person.row[at] for at in columns)]
            yield [*map(as_text, cells), mark]


class MoodleRoster(Roster):
    """An assignment's grading worksheet, in any language, or an export of the gradebook."""

    lms = "moodle"
    _NAMES = ("Full name", "First name", "Last name", "Surname")
    _IDS = ("Identifier", "ID number", "Email address", "Username")
    _MODIFIED = "Last modified (grade)"

    def __init__(self, path: Path, column: str | None, titles: Sequence[str]) -> None:
        advice = (
            "Use the assignment's 'Download grading worksheet' in Moodle; "
            "if it is not in English, name its grade column."
        )
        sheet = read_sheet(path, (*self._IDS, *filter(None, [column])), advice=advice)
        has_grade = sheet.column("Grade") is not None
        super().__init__(sheet, column or ("Grade" if has_grade else None), titles)
        self._is_translated = not any(at is not None for at in self._columns(*self._IDS))
        id, *others = self._columns(*self._IDS)
        others += [at for at in self._with_addresses() if at not in others]
        names, groups = self._columns(*self._NAMES), self._columns("Group")
        maximum, scale = self._columns("Maximum grade", "Scale")
        if self._is_translated:
            id, names, groups, maximum = self._by_position()
        self._id = id
        self.people = self._people(id, names, others, groups)
        cell = self.people[0].row[maximum]
        self.maximum = parse_number(cell)
        if scale is not None or (self._is_translated and cell and self.maximum is None):
            raise MlgradeError(
                "Moodle grades this assignment on a scale, so it would skip every row. Change its "
                "grade type to Point, and download the worksheet again."
            )

    def _by_position(self) -> tuple[int, list[int | None], list[int | None], int | None]:
        """The columns of the participant, the name, all that may be the group, and the maximum."""
        sheet, target = self.sheet, self.target or 0
        if target < 2 or not all(re.fullmatch(r"\D+\d+", row[0]) for row in sheet.rows):
            raise MlgradeError(f"{sheet.path} is not a grading worksheet. Download it again.")
        self.notices.append("Drafts and locked grades are recognised only in an English worksheet.")
        has_more = target + 1 < len(sheet.header.cells)
        return 0, [1], list(range(2, target)), target + 1 if has_more else None

    def why_not(self, person: Person, mark: float) -> str:
        if squash(person.row[self.sheet.column("Grade can be changed")]) == "no":
            return "has a grade that Moodle has locked"
        if self.maximum is not None and mark > self.maximum:
            return f"has {mark:g}, which Moodle would skip as more than {self.maximum:g}"
        return ""

    def awaits(self, person: Person) -> str:
        is_a_draft = squash(person.row[self.sheet.column("Status")]).startswith("draft")
        return "Moodle has only a draft." if is_a_draft else ""

    def table(self, marks: Mapping[Person, str], points: float) -> Iterator[list[str]]:
        header = self.sheet.header
        if self._is_translated:
            # Moodle needs the time of the last grade, which is a dash or has hours and minutes.
            times = [at for at in range(2, len(header.cells)) if self._is_times(at)]
            before = {header[at]: at for at in (0, 1)}
            after: Mapping[str, int | None] = {header[at]: at for at in times}
        else:
            names = ("Identifier", *self._NAMES, *([] if self._id is not None else self._IDS[1:]))
            before = {n: at for n in names if (at := self.sheet.column(n)) is not None}
            after = (
                {self._MODIFIED: self.sheet.column(self._MODIFIED)} if self._id is not None else {}
            )
        heading = "Grade" if squash(self.heading) == "grade" else self.heading
        yield [*before, heading, *after]
        for person, mark in marks.items():
            row = person.row
            cells = [as_text(row[at]) for at in before.values()]
            if "Identifier" in before:
                cells[0] = f"Participant {person.lms_id}"
            modified = ["-" if row[at] in ("", "-") else as_text(row[at]) for at in after.values()]
            yield [*cells, mark, *modified]

    def _is_times(self, at: int) -> bool:
        return all(re.fullmatch(_TIME, row[at]) for row in self.sheet.rows)

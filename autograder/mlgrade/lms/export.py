"""Filling in an instructor's own gradebook, so that the LMS imports it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from mlgrade.errors import MlgradeError
from mlgrade.lms import canvas, moodle
from mlgrade.lms.roster import Matcher, people_in
from mlgrade.read.sheets import (
    BOM,
    Sheet,
    as_text,
    format_number,
    parse_number,
    save,
    squash,
)
from mlgrade.store.people import Student


@dataclass(frozen=True)
class Grade:
    """`total` is None where the student has no mark yet."""

    student: Student
    total: float | None


@dataclass(frozen=True)
class Exported:
    """`without_submission` names rows of the roster; `without_student` holds students' keys."""

    filled: int
    column: str
    without_submission: list[str]
    without_student: list[str]
    notices: list[str]


def fill_roster(
    to: Literal["canvas", "moodle"],
    roster: Path,
    out: Path,
    *,
    title: str,
    points: float,
    grades: Sequence[Grade],
    column: str | None = None,
    long_title: str = "",
) -> Exported:
    """Write `roster` to `out` with the assignment's column filled in."""
    is_canvas = to == "canvas"
    sheet = canvas.read_gradebook(roster) if is_canvas else moodle.read_worksheet(roster, column)
    if out.exists() and out.samefile(roster):
        raise MlgradeError(f"{out} is the roster itself. Choose another file for the output.")
    notices = [
        f"Line {row.line} of {roster.name} is left out, as the LMS needs the header first."
        for row in sheet.titles
    ]
    table = {row.line: list(row.cells) for row in (sheet.header, *sheet.rows)}
    header = table[sheet.header.line]
    target = _grade_column(sheet, to, [title, long_title or title], column)
    if target is None:
        target = len(header)
        for cells in table.values():
            cells.append("")
        header[target] = as_text(column or title)
        notices.append(
            f"{roster.name} has no column for {column or title!r}, so it is added as the last. "
            "If the assignment is there under another title, name that column."
        )
    decimal_mark = sheet.decimal_mark(range(len(sheet.header.cells)))

    people = people_in(sheet, to)
    if is_canvas:
        points_rows = [table[row.line] for row in sheet.rows if canvas.is_points_row(row)]
        for cells in points_rows:
            if "read only" in cells[target]:
                raise MlgradeError(
                    f"Canvas computes {header[target]!r} itself. Name another column."
                )
            if not cells[target].strip():
                cells[target] = format_number(points, decimal_mark)
        maxima = {cells[target].strip() for cells in points_rows}
    else:
        maximum_column = sheet.column(moodle.MAXIMUM_COLUMN)
        maxima = {person.row[maximum_column] for person in people}
    notices += [
        f"{to.title()} has this assignment out of {maximum}, but it was graded out of {points:g}. "
        f"Marks are not rescaled: set the maximum in {to.title()} to {points:g}."
        for maximum in sorted(maxima - {""})
        if abs((parse_number(maximum) or 0) - points) > 0.005
    ]

    matches = Matcher(people, to, notices).match([grade.student for grade in grades])
    filled = 0
    for grade, matched in zip(grades, matches, strict=True):
        for person in matched:
            cells = table[person.row.line]
            old = cells[target].strip()
            if grade.total is None:
                notices.append(f"{person} has no mark yet, so their cell is left alone.")
            elif is_canvas and canvas.is_excused(old):
                notices.append(f"{person} is excused, so their cell is left alone.")
            else:
                cells[target] = format_number(grade.total, decimal_mark)
                filled += 1
                if old not in ("", "-") and parse_number(old) != parse_number(cells[target]):
                    notices.append(f"{person} had {old}, which is replaced by {cells[target]}.")

    save(out, (BOM if sheet.text.startswith(BOM) else "") + sheet.format(table.values()))
    submitted = {person.row.line for matched in matches for person in matched}
    return Exported(
        filled,
        header[target].strip(),
        [
            str(person)
            for person in people
            if person.row.line not in submitted and not canvas.is_test_student(person.name)
        ],
        [grade.student.key for grade, matched in zip(grades, matches, strict=True) if not matched],
        notices,
    )


def _grade_column(sheet: Sheet, to: str, titles: list[str], column: str | None) -> int | None:
    if column in sheet.header.cells:
        return sheet.header.cells.index(column)
    named = column or (moodle.GRADE_COLUMN if to == "moodle" else None)
    if named and (found := sheet.column(named)) is not None:
        return found
    bare = canvas.assignment_title if to == "canvas" else moodle.assignment_title
    headings = sheet.header.cells
    wanted = set(map(squash, [column] if column else titles))
    fits = [at for at, cell in enumerate(headings) if squash(bare(cell)) in wanted]
    if len(fits) > 1:
        listed = " and ".join(repr(headings[at]) for at in fits)
        raise sheet.error(sheet.header, f"{listed} all fit this assignment. Name the column.")
    return fits[0] if fits else None

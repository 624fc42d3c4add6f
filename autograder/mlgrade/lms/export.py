"""A file of marks for the LMS to import, which holds nothing else that it could change."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from mlgrade.errors import MlgradeError
from mlgrade.lms.matching import Claim, Matcher
from mlgrade.lms.roster import CanvasRoster, MoodleRoster, Person, Roster
from mlgrade.read.sheets import format_number, parse_number, save, to_csv
from mlgrade.store.marks import ROUNDING


@dataclass(frozen=True)
class Grade:
    """`total` is None where the student has no mark yet."""

    claim: Claim
    total: float | None


@dataclass(frozen=True)
class Target:
    """The roster, the column in it if that is not the assignment's, and the file to write."""

    to: Literal["canvas", "moodle"]
    roster: Path
    out: Path
    column: str | None = None
    rescale: bool = False


@dataclass(frozen=True)
class Exported:
    """`without_submission` names rows of the roster; `without_student` holds students' keys."""

    filled: int
    column: str
    without_submission: list[str]
    without_student: list[str]
    notices: list[str]


def export_grades(
    target: Target, titles: Sequence[str], points: float, grades: Sequence[Grade]
) -> Exported:
    """Only rows that get a mark are written, as any other could undo a mark given in the LMS."""
    kind = CanvasRoster if target.to == "canvas" else MoodleRoster
    roster = kind(target.roster, target.column, titles)
    if target.out.exists() and target.out.samefile(target.roster):
        raise MlgradeError(f"{target.out} is the roster itself. Choose another --out.")
    notices = [*roster.sheet.doubts, *roster.notices]
    factor = _factor(roster, points, target.rescale, notices)
    matches = Matcher(roster, notices).match([grade.claim for grade in grades])
    marks: dict[Person, str] = {}
    for grade, matched in zip(grades, matches, strict=True):
        for person in matched:
            mark = None if grade.total is None else round(grade.total * factor, 2)
            why_not = "has no mark yet" if mark is None else roster.why_not(person, mark)
            if mark is None or why_not:
                notices.append(f"{person} {why_not}, and is left out.")
                continue
            marks[person], old = format_number(mark), person.row[roster.target]
            notices += roster.cautions(person)
            if old not in ("", "-") and parse_number(old) != mark:
                notices.append(f"{person} had {old}, which is replaced by {marks[person]}.")
    in_order = {person: marks[person] for person in roster.people if person in marks}
    save(target.out, to_csv(roster.table(in_order, points)))
    submitted = {person for matched in matches for person in matched}
    return Exported(
        len(marks),
        roster.heading,
        [str(person) for person in roster.people if person not in submitted and person.is_real],
        [one.claim.student.key for one, found in zip(grades, matches, strict=True) if not found],
        notices,
    )


def _factor(roster: Roster, points: float, rescale: bool, notices: list[str]) -> float:
    lms, maximum = roster.lms.title(), roster.maximum
    if rescale and not (maximum and points):
        raise MlgradeError(
            f"{roster.sheet.path} gives no maximum for {roster.heading!r} to rescale to."
        )
    if maximum is None or abs(maximum - points) <= ROUNDING:
        return 1
    said = f"{lms} has this assignment out of {maximum:g}, and it was graded out of {points:g}."
    advice = f"To scale the marks, give --rescale. Or set the maximum in {lms} to {points:g}."
    notices.append(f"{said} {'The marks are scaled.' if rescale else advice}")
    return maximum / points if rescale else 1

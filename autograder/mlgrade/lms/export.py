"""A file of marks for the LMS to import, which holds nothing else that it could change."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from mlgrade.errors import MlgradeError
from mlgrade.lms.matching import Claim, Matcher
from mlgrade.lms.roster import CanvasRoster, MoodleRoster, Person, Roster
from mlgrade.store.marks import ROUNDING
from mlgrade.submissions.sheets import format_number, parse_number, save, to_csv


@dataclass(frozen=True)
class Grade:
    """`total` is None where the student has no mark yet. `awaits` says why it is not final."""

    claim: Claim
    total: float | None
    awaits: str = ""
    is_dropped: bool = False


@dataclass(frozen=True)
class Target:
    """The roster, the column in it if that is not the assignment's, and the file to write.

    `rescale` is None until staff have chosen. With `partial`, totals that are not final go too.
    """

    to: Literal["canvas", "moodle"]
    roster: Path
    out: Path
    column: str | None = None
    rescale: bool | None = None
    partial: bool = False


@dataclass(frozen=True)
class Exported:
    """`without_submission` names rows of the roster; `without_student` holds students' keys.

    `not_final` are left out, each with why. Where there `are_groups`, the LMS fills their members.
    """

    filled: int
    column: str
    without_submission: list[str]
    without_student: list[str]
    notices: list[str]
    not_final: list[str]
    are_groups: bool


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
    gone = Matcher(roster, []).match([one.claim for one in grades if one.is_dropped])
    grades = [grade for grade in grades if not grade.is_dropped]
    matches = (matcher := Matcher(roster, notices)).match([grade.claim for grade in grades])
    marks: dict[Person, str] = {}
    not_final = []
    for grade, matched in zip(grades, matches, strict=True):
        for person in matched:
            mark = None if grade.total is None else round(grade.total * factor, 2)
            why_not = "has no mark yet" if mark is None else roster.why_not(person, mark)
            if mark is None or why_not:
                notices.append(f"{person} {why_not}, and is left out.")
                continue
            if (awaits := grade.awaits or roster.awaits(person)) and not target.partial:
                not_final.append(f"{person}: {awaits}")
                continue
            marks[person], old = format_number(mark), person.row[roster.target]
            if old not in ("", "-") and parse_number(old) != mark:
                notices.append(f"{person} had {old}, which is replaced by {marks[person]}.")
    in_order = {person: marks[person] for person in roster.people if person in marks}
    table = list(roster.table(in_order, points))
    _require_an_earlier_export(target.out, table[0])
    save(target.out, to_csv(table))
    submitted = {person for matched in (*matches, *gone) for person in matched}
    return Exported(
        len(marks),
        roster.heading,
        [str(person) for person in roster.people if person not in submitted and person.is_real],
        [one.claim.student.key for one, found in zip(grades, matches, strict=True) if not found],
        notices,
        not_final,
        matcher.has_seen_a_group,
    )


def _require_an_earlier_export(out: Path, header: list[str]) -> None:
    if not (out.is_file() and out.stat().st_size):
        return
    with out.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        found = next(csv.reader([file.readline(10_000).replace("\0", "").rstrip()]), [])
    # Only the heading of the marks may differ.
    if len(found) != len(header) or sum(map(str.__ne__, found, header)) > 1:
        raise MlgradeError(f"{out} is not an earlier export for this LMS. Choose another --out.")


def _factor(roster: Roster, points: float, rescale: bool | None, notices: list[str]) -> float:
    lms, maximum = roster.lms.title(), roster.maximum
    if rescale and not (maximum and points):
        raise MlgradeError(
            f"{roster.sheet.path} gives no maximum for {roster.heading!r} to rescale to."
        )
    if maximum is None or abs(maximum - points) <= ROUNDING:
        return 1
    said = f"{lms} has this assignment out of {maximum:g}, and it was graded out of {points:g}."
    if rescale is None:
        raise MlgradeError(
            f"{said} Give --rescale to scale the marks, or --no-rescale to send them as they are. "
            f"Or set the maximum in {lms} to {points:g}. Nothing was written."
        )
    notices.append(f"{said} The marks are {'scaled' if rescale else 'not scaled'}.")
    return maximum / points if rescale else 1

"""Carrying a graded class's totals into the instructor's own LMS file."""

from pathlib import Path
from typing import Literal

from mlgrade.errors import MlgradeError
from mlgrade.lms.export import Exported, Grade, fill_roster
from mlgrade.store.folder import MARKS, OutputFolder
from mlgrade.store.marks import read_marks


def export_class(
    graded: Path, to: Literal["canvas", "moodle"], roster: Path, out: Path, column: str | None
) -> Exported:
    """Totals include marks.csv as it stands now."""
    folder = OutputFolder(graded)
    manifest = folder.manifest()
    if not manifest.finished:
        raise MlgradeError(f"The last run into {graded} did not finish. Run `mlgrade grade` again.")
    if folder.holds(out):
        raise MlgradeError(f"{out} is one of the files that grading keeps. Choose another --out.")
    outline, sheet = manifest.outline, read_marks(graded / MARKS)
    grades, wanted, unmarked, stale = [], [], 0, 0
    for record in folder.records():
        card = record.scorecard(outline, sheet)
        grades.append(Grade(card.student, card.total))
        wanted += record.wanted(outline)
        unmarked += card.unmarked
        stale += sum(bool(mark and mark.stale) for mark in card.marks.values())
    exported = fill_roster(
        to,
        roster,
        out,
        title=outline.name,
        long_title=outline.title,
        points=outline.points,
        grades=grades,
        column=column,
    )
    exported.notices.extend(sheet.strangers(wanted))
    if unmarked:
        exported.notices.append(
            f"{unmarked} written answers are unmarked, so those totals are incomplete. "
            f"Fill in {graded / MARKS} and export again."
        )
    if stale:
        exported.notices.append(
            f"{stale} written marks were given to answers that have since changed."
        )
    return exported

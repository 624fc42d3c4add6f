"""Carrying a graded class's totals, and its feedback, back to the LMS."""

from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from mlgrade.errors import MlgradeError
from mlgrade.file_io import write_atomically
from mlgrade.lms.export import Exported, Grade, Target, export_grades
from mlgrade.lms.matching import Claim
from mlgrade.reports.attention import why_not_final
from mlgrade.reports.publish import Publisher
from mlgrade.store.folder import OutputFolder
from mlgrade.workflows.returning import feedback_zip, is_a_feedback_zip


class Returned(NamedTuple):
    """`left_out` names each student whom the zip cannot reach, with the cause."""

    file: Path
    students: int
    left_out: list[str]


def export_class(
    graded: Path, target: Target, feedback: Path | None
) -> tuple[Exported, Returned | None]:
    """Totals include marks.csv as it stands now."""
    with closing(OutputFolder(graded)) as folder:
        if not folder.database.setting("finished"):
            raise MlgradeError(
                f"The last run into {graded} did not finish. Run `mlgrade grade` again."
            )
        for path in (target.out, feedback):
            if path and folder.holds(path):
                raise MlgradeError(
                    f"{path} is one of the files that grading keeps. Choose another."
                )
        if feedback:
            _require_a_new_zip(feedback, target)
        publisher = Publisher(folder)
        if errors := publisher.everything().errors:
            raise MlgradeError("\n".join(errors[:10]))
        exported = _export(folder, target)
        exported.notices.extend(publisher.warnings())
        if not feedback:
            return exported, None
        data, count, left_out = feedback_zip(folder, target.to, target.partial)
    feedback.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(feedback, data)
    return exported, Returned(feedback, count, left_out)


def _require_a_new_zip(path: Path, target: Target) -> None:
    if path.suffix.lower() != ".zip" or path.resolve() == target.out.resolve():
        raise MlgradeError(f"{path} will be a zip. Give it a name of its own that ends in .zip.")
    if path.exists() and not is_a_feedback_zip(path):
        raise MlgradeError(f"{path} was not written by `export`. Choose another --feedback.")


def _export(folder: OutputFolder, target: Target) -> Exported:
    grades, penalised = [], 0
    for student in folder.records.students(with_dropped=True):
        record, is_dropped = folder.records[student.key], folder.is_dropped(student.key)
        card, claim = folder.scorecard(record), Claim(student, list(record.origin.names.values()))
        grades.append(Grade(claim, card.total, why_not_final(card), is_dropped))
        penalised += bool(card.penalty) and not is_dropped
    outline, lms = folder.outline, target.to.title()
    exported = export_grades(target, [outline.name, outline.title], outline.points, grades)
    if penalised:
        exported.notices.append(
            f"Totals with a late penalty, from which {lms}'s own policy would deduct again: "
            f"{penalised}. Switch that policy off before you import them."
        )
    if target.partial and (count := sum(bool(g.awaits) and not g.is_dropped for g in grades)):
        exported.notices.append(f"Totals that are not final, and are sent all the same: {count}.")
    return exported

"""Carrying a graded class's totals, and its feedback, back to the LMS."""

from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from mlgrade.errors import MlgradeError
from mlgrade.lms.export import Exported, Grade, Target, export_grades
from mlgrade.lms.matching import Claim
from mlgrade.reports.publish import Publisher
from mlgrade.storage import write_atomically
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
        data, count, left_out = feedback_zip(folder, target.to)
    feedback.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(feedback, data)
    return exported, Returned(feedback, count, left_out)


def _require_a_new_zip(path: Path, target: Target) -> None:
    if path.suffix.lower() != ".zip" or path.resolve() == target.out.resolve():
        raise MlgradeError(f"{path} will be a zip. Give it a name of its own that ends in .zip.")
    if path.exists() and not is_a_feedback_zip(path):
        raise MlgradeError(f"{path} was not written by `export`. Choose another --feedback.")


def _export(folder: OutputFolder, target: Target) -> Exported:
    grades, unmarked, stale, penalised = [], 0, 0, 0
    for student in folder.records.students():
        record = folder.records[student.key]
        card = folder.scorecard(record)
        grades.append(Grade(Claim(student, list(record.origin.names.values())), card.total))
        unmarked += card.unmarked
        stale += len(card.stale)
        penalised += bool(card.penalty) and target.to == "canvas"
    outline = folder.outline
    exported = export_grades(target, [outline.name, outline.title], outline.points, grades)
    cautions = {
        "Written answers that are unmarked, which leaves those totals incomplete": unmarked,
        "Staff marks that were given to work that has since changed": stale,
        "Totals with a late penalty, from which Canvas's own policy would deduct again": penalised,
    }
    exported.notices.extend(f"{text}: {count}." for text, count in cautions.items() if count)
    return exported

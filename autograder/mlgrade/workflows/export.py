"""Carrying a graded class's totals, and its feedback, back to the LMS."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from mlgrade.errors import MlgradeError
from mlgrade.file_io import write_atomically
from mlgrade.lms.export import Exported, Grade, Grades, Target, export_grades
from mlgrade.lms.matching import Claim
from mlgrade.reports.annotated import as_plain_text, remarks
from mlgrade.reports.attention import why_not_final
from mlgrade.reports.publish import Publisher
from mlgrade.store.folder import OutputFolder
from mlgrade.store.records import THE_COURSE
from mlgrade.workflows.returning import feedback_zip, is_a_feedback_zip

EXCUSED = "They are excused."


class Returned(NamedTuple):
    """`left_out` names each student whom the zip cannot reach, with the cause."""

    file: Path
    students: int
    left_out: list[str]


def export_class(
    graded: Path,
    target: Target,
    column: str | None,
    feedback: Path | None,
    held_back: Mapping[str, str],
) -> tuple[Exported, Returned | None]:
    """Totals include marks.csv as it stands now. `held_back` is what their course has to say."""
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
        exported = _export(folder, target, column, held_back, with_comments=bool(feedback))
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


def _export(
    folder: OutputFolder,
    target: Target,
    column: str | None,
    held_back: Mapping[str, str],
    with_comments: bool,
) -> Exported:
    grades, penalised, outline = [], 0, folder.outline
    show_hidden = folder.database.setting("show_hidden", False)
    heads = folder.records.heads()
    for student in folder.records.students(with_dropped=True):
        if heads[student.key].dropped_by == THE_COURSE:
            continue
        record, is_dropped = folder.records[student.key], folder.is_dropped(student.key)
        card, claim = folder.scorecard(record), Claim(student, list(record.origin.names.values()))
        comment = as_plain_text(remarks(outline, card, show_hidden)) if with_comments else ""
        why = held_back.get(student.key, "")
        awaits = why_not_final(card) or why
        grades.append(Grade(claim, card.total, awaits, is_dropped, why == EXCUSED, comment))
        penalised += bool(card.penalty) and not is_dropped
    titles = [outline.name, outline.title]
    return send(target, [Grades(titles, outline.points, grades, column)], penalised)


def send(target: Target, assignments: Sequence[Grades], penalised: int) -> Exported:
    """Write the file, with the cautions that any export needs."""
    exported = export_grades(target, assignments)
    if penalised:
        exported.notices.append(
            f"Totals with a late penalty, from which {target.to.title()}'s own policy would deduct "
            f"again: {penalised}. Switch that policy off before you import them."
        )
    grades = [grade for one in assignments for grade in one.each if not grade.is_dropped]
    if target.partial and (count := sum(bool(grade.awaits) for grade in grades)):
        exported.notices.append(f"Totals that are not final, and are sent all the same: {count}.")
    return exported

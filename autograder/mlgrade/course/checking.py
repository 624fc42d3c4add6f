"""`course check`: all that is wrong with a course, at once. It stores nothing in the course."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from mlgrade.course.ledger import remembered_in
from mlgrade.course.model import Course
from mlgrade.course.reading.course_file import read_what_can_be
from mlgrade.course.reading.problems import noted
from mlgrade.workflows.own_versions import on_its_own_versions


def check_course(
    path: Path, jobs: int, is_quick: bool, announce: Callable[[str], None]
) -> tuple[list[str], list[str]]:
    """Problems and notices. If it `is_quick`, no assignment is built or audited."""
    course, problems = read_what_can_be(path, remembered_in(path))
    if not course:
        return problems, []
    notices = [*course.notices, *(() if problems else _doubts(course))]
    for source in () if is_quick else dict.fromkeys(slot.source for slot in course.slots.values()):
        keys = ", ".join(key for key, slot in course.slots.items() if slot.source == source)
        if source:
            announce(keys)
            with noted(problems, keys):
                faults, warnings = _build_and_audit(source, jobs)
                problems += [f"{keys}: {fault}" for fault in faults]
                notices += [f"{keys}: {warning}" for warning in warnings]
    return problems, notices


def _doubts(course: Course) -> Iterator[str]:
    weights = sum(category.weight for category in course.categories.values())
    if course.categories and abs(weights - 100) > 0.5:
        yield f"The weights add up to {weights:g}, so each is taken as a share of that."
    for name, category in course.categories.items():
        count = sum(slot.category == name for slot in course.slots.values())
        if count <= category.drop_lowest or not count:
            yield f"{name} has {count} assignments, and drops {category.drop_lowest}."
    for key, slot in course.slots.items():
        if not slot.due and (course.late or course.slip_days):
            yield f"{key} has no `due`, so it is never late."


@on_its_own_versions
def _build_and_audit(source: str, jobs: int) -> tuple[list[str], list[str]]:
    from mlgrade.workflows.audit.course import audit_compiled
    from mlgrade.workflows.opening import compiled_with, load_on_its_versions
    from mlgrade.workflows.release import release

    compiled, faults, warnings = compiled_with(load_on_its_versions(source)), list[str](), []
    with noted(faults), tempfile.TemporaryDirectory() as out:
        warnings += release(compiled, Path(out), "notebook", None)
    with noted(faults):
        for audit in audit_compiled(compiled, jobs, None):
            faults += [f"{audit.question}: {problem}" for problem in audit.problems]
            warnings += [f"{audit.question}: {warning}" for warning in audit.warnings]
    return faults, warnings

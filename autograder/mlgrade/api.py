"""What the commands do, for use from Python.

`assignment` is always a built-in name, or the path of an instructor's own assignment.
"""

import getpass
from collections.abc import Callable, Sequence
from contextlib import closing, nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from mlgrade.errors import MlgradeError
from mlgrade.processes import core_count, require_fork
from mlgrade.workflows.own_versions import on_its_own_versions

if TYPE_CHECKING:
    from mlgrade.grading.results import Result
    from mlgrade.importers.compiled import CompiledAssignment
    from mlgrade.store.folder import OutputFolder
    from mlgrade.workflows.audit.findings import QuestionAudit
    from mlgrade.workflows.class_run import ClassSummary
    from mlgrade.workflows.similar import SimilarWork

# The stages are imported where they are used: some cannot even be imported on Windows.


def open_assignment(assignment: str | Path, upgrade: bool = False) -> "CompiledAssignment":
    from mlgrade.workflows.opening import compiled_with, load_on_its_versions

    return compiled_with(load_on_its_versions(assignment, upgrade))


@on_its_own_versions
def build_assignment(
    assignment: str | Path,
    out: str | Path,
    *,
    format: Literal["notebook", "colab", "script"] = "notebook",
    late: str | Path | None = None,
    upgrade: bool = False,
) -> list[str]:
    """Write `student/`, `solution/` and `autograder.zip` into `out`, or raise and change nothing.

    `late` is a lateness policy for Gradescope to apply. The first build records the versions of
    its libraries, and to `upgrade` records those that are installed now. Returns any warnings.
    """
    compiled = open_assignment(assignment, upgrade)
    from mlgrade.handout.base import FORMATS
    from mlgrade.store.policy_file import read_policy
    from mlgrade.workflows.release import release

    if format not in FORMATS:
        raise MlgradeError(f"The format must be one of {', '.join(FORMATS)}, not {format!r}.")
    if late:
        read_policy(Path(late))
    return release(compiled, Path(out), format, _path(late))


@on_its_own_versions
def grade_submission(assignment: str | Path, submission: str | Path) -> "Result":
    """Grade one student's file, zip or folder. No mark is stored."""
    compiled = open_assignment(assignment)
    from mlgrade.submissions.upload import list_upload, receive
    from mlgrade.workflows.grade_one import Grader

    if not Path(submission).exists():
        raise MlgradeError(f"{submission} does not exist.")
    with closing(Grader(compiled)) as grader:
        return grader.grade(receive(list_upload(Path(submission))))


@on_its_own_versions
def grade_class(
    assignment: str | Path,
    submissions: str | Path,
    out: str | Path,
    *,
    jobs: int | None = None,
    show_hidden: bool = False,
    late: str | Path | None = None,
    times: str | Path | None = None,
    scheduler: str | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
    force: bool = False,
) -> "ClassSummary":
    """Grade a folder or an LMS download into `out`, reusing the results that are still current.

    What looks like a slip, such as another assignment's download, is refused unless `force`.
    """
    from mlgrade.course.within import require_none
    from mlgrade.sandbox.launching import head_start

    require_none(Path(out))
    with nullcontext() if scheduler else head_start():
        compiled = open_assignment(assignment)
        from mlgrade.workflows.grade_class import Options, grade_into

        options = Options(
            jobs or core_count(), show_hidden, _path(late), _path(times), scheduler, progress, force
        )
        return grade_into(compiled, Path(submissions), Path(out), options)


@on_its_own_versions
def audit_assignment(
    assignment: str | Path, *, question: str | None = None, jobs: int | None = None
) -> "list[QuestionAudit]":
    """Try right and wrong answers on each question. It is fair if its `problems` are empty."""
    compiled = open_assignment(assignment)
    from mlgrade.workflows.audit.course import audit_compiled

    if question:
        compiled.assignment.question(question)
    return audit_compiled(compiled, jobs or core_count(), question)


def override_mark(
    graded: str | Path,
    student: str,
    question: str,
    points: float,
    *,
    reason: str,
    by: str | None = None,
    alone: bool = False,
) -> list[str]:
    """Set one mark in the folder `graded`, and rewrite its files. The student sees `reason`.
    Their group gets it too, unless `alone`.

    `student` is a key, an id or a whole name, and `by` is by default your login. Like the next
    two, it returns warnings about entries in marks.csv or the gradebook that do not count.
    """
    require_fork()
    from mlgrade.workflows.amending import override

    return _amend(
        graded,
        student,
        by,
        lambda f, key, by: override(f, key, question, points, reason, by, alone=alone),
    )


def undo_override(
    graded: str | Path, student: str, question: str, *, by: str | None = None, alone: bool = False
) -> list[str]:
    require_fork()
    from mlgrade.workflows.amending import withdraw_override

    return _amend(
        graded, student, by, lambda f, key, by: withdraw_override(f, key, question, by, alone)
    )


def drop_student(
    graded: str | Path, student: str, *, undo: bool = False, by: str | None = None
) -> list[str]:
    """Take a student out of the gradebook, the pages and the export. Their marks are kept."""
    require_fork()
    from mlgrade.workflows.amending import set_dropped

    return _amend(graded, student, by, lambda f, key, by: set_dropped(f, key, not undo, by))


def find_similar(
    graded: str | Path, *, against: Sequence[str | Path] = (), allow: Sequence[str | Path] = ()
) -> "SimilarWork":
    """Write `similar.html` and `similar.csv` in the folder `graded`. No mark is changed.

    It is also compared `against` earlier output folders and found solutions. What you `allow`,
    such as a lecture's code, is left out as the handout is.

        for student_a, student_b, score in find_similar("marks", against=["last_year"]).pairs:
            print(student_a, student_b, score)
    """
    require_fork()
    from mlgrade.course import within
    from mlgrade.workflows.similar import compare

    if isinstance(against, str | Path) or isinstance(allow, str | Path):
        raise MlgradeError("`against` and `allow` each take a list of paths.")
    path, sources = Path(graded), list(map(Path, against))
    for one in (path, *sources):
        within.require_one_assignment(one)
    return compare(path, sources, list(map(Path, allow)), within.groups_of(path))


def _amend(
    graded: str | Path,
    student: str,
    by: str | None,
    change: "Callable[[OutputFolder, str, str], int]",
) -> list[str]:
    from mlgrade.course.within import follow
    from mlgrade.workflows.amending import amending, key_of

    warnings: list[str] = []
    with amending(Path(graded), warnings) as folder:
        change(folder, key_of(folder, student), by or _login())
    return [*warnings, *follow(Path(graded))]


def _login() -> str:
    with suppress(KeyError, OSError):  # a container's user may have no name
        return getpass.getuser()
    return "staff"


def _path(path: str | Path | None) -> Path | None:
    return None if path is None else Path(path)

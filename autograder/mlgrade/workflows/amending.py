"""What staff change for one student: a mark, or whether they are in the class at all."""

import difflib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from mlgrade.errors import MlgradeError
from mlgrade.reports.publish import Publisher
from mlgrade.store.folder import OutputFolder
from mlgrade.store.marks import OVERRIDE, Entry, require_in_range
from mlgrade.store.people import Student
from mlgrade.store.sheet import synchronise
from mlgrade.submissions.sheets import identity, squash


@contextmanager
def amending(path: Path, warnings: list[str]) -> Iterator[OutputFolder]:
    """marks.csv is taken in before, and the files are written after. It adds to `warnings`."""
    with closing(OutputFolder(path)) as folder:
        synchronise(folder)
        yield folder
        publisher = Publisher(folder)
        publisher.everything()
        warnings += publisher.warnings()


def search(folder: OutputFolder, text: str) -> list[Student]:
    """Those whose key is `text`, or else an id or the name, or else who have each of its words."""
    students = folder.records.students(with_dropped=True)
    aliased = folder.records.key_of(identity(text))

    def names(student: Student) -> list[str]:
        return [student.key, student.name, *student.ids.values()]

    words = list(filter(None, map(squash, text.split())))
    return (
        [one for one in students if identity(one.key) == identity(text) or one.key == aliased]
        or [one for one in students if identity(text) in map(identity, names(one))]
        or [one for one in students if all(word in squash(" ".join(names(one))) for word in words)]
    )


def key_of(folder: OutputFolder, text: str) -> str:
    """A part of a name is enough to search by, but not to change a mark by."""
    found = search(folder, text)
    exact = [s for s in found if identity(text) in map(identity, (s.key, s.name, *s.ids.values()))]
    if len(exact) == 1:
        return exact[0].key
    keys = [student.key for student in folder.records.students(with_dropped=True)]
    near = [student.key for student in found[:5]] or difflib.get_close_matches(text, keys)
    problem = "More than one student is" if exact else "No student is"
    advice = f" Did you mean {' or '.join(near)}?" if near else ""
    raise MlgradeError(f"{problem} called {text!r} in {folder.path}.{advice}")


def require_question(folder: OutputFolder, question: str) -> None:
    if question not in (known := folder.outline.out_of):
        raise MlgradeError(f"There is no question {question!r}. There are {', '.join(known)}.")


def override(
    folder: OutputFolder,
    key: str,
    question: str,
    points: float,
    reason: str,
    by: str,
    seen: int | None = None,
    alone: bool = False,
) -> int:
    """For their group too, unless `alone`. Returns the change.

    `seen` is the version of the mark that was on show, if any was.
    """
    require_question(folder, question)
    require_in_range(points, folder.outline.out_of[question], question)
    if not reason.strip():
        raise MlgradeError("An override needs a reason, which the student will see.")
    if folder.is_dropped(key):
        raise MlgradeError(f"{key} has been dropped. Undo that first.")
    partners = [] if alone else folder.partners(key, question)
    who = " and ".join(map(folder.records.alias, (key, *partners)))
    summary = f"Overrode {question} with {points:g} for {who}."
    with folder.history.change(by, summary) as change:
        old = folder.marks.entry(key, question)
        version = old.version if seen is None else seen
        answer = folder.records.answer_ids(key)[question]
        entry = Entry(points, (), reason.strip(), answer, OVERRIDE, version, old.lines, old.flag)
        folder.marks.record(change, key, question, entry)
        folder.marks.share(change, partners, question, entry)
    return change


def withdraw_override(
    folder: OutputFolder, key: str, question: str, by: str, alone: bool = False
) -> int:
    """Back to the mark from before any override, or with none of those to the grader's."""
    require_question(folder, question)
    summary = f"Withdrew the override of {question} for {folder.records.alias(key)}."
    with folder.history.change(by, summary) as change:
        if folder.marks.entry(key, question).source != OVERRIDE:
            raise MlgradeError(f"{key} has no override of {question}.")
        for member in (key, *([] if alone else folder.partners(key, question))):
            versions = [Entry(), *folder.marks.versions(member, question)]
            before = [one for one in versions if one.source != OVERRIDE][-1]
            kept = before._replace(lines=versions[-1].lines, flag=versions[-1].flag)
            folder.marks.share(change, [member], question, kept)
    return change


def set_dropped(folder: OutputFolder, key: str, is_dropped: bool, by: str) -> int:
    summary = f"{'Dropped' if is_dropped else 'Restored'} {folder.records.alias(key)}."
    with folder.history.change(by, summary) as change:
        if folder.is_dropped(key) == is_dropped:
            raise MlgradeError(f"{key} is {'already' if is_dropped else 'not'} dropped.")
        folder.history.record(change, "drops", student=key, is_dropped=is_dropped)
    return change

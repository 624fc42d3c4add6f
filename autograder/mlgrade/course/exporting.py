"""`course export`: every assignment's column, in one file for the LMS."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from mlgrade.course import filing
from mlgrade.course.gradebook import Entry, Line, State
from mlgrade.course.overview import Overview
from mlgrade.course.refreshing import PAGE
from mlgrade.course.term import Term
from mlgrade.errors import MlgradeError
from mlgrade.lms.export import Exported, Grade, Grades, Target
from mlgrade.lms.matching import Claim
from mlgrade.store.folder import GRADEBOOK
from mlgrade.workflows.export import EXCUSED, send

_ONE_MARK_A_GROUP = (
    "Their group's totals differ, and Canvas would give one of them to all. First tick 'Assign "
    "grades to each student individually' there."
)


def export_course(
    term: Term, overview: Overview, target: Target, columns: Mapping[str, str]
) -> Exported:
    """`columns` has the headings that staff have named, by assignment."""
    course = term.course
    for key in columns:
        course.slot(key)
    ours = (*course.files, course.path / GRADEBOOK, course.path / PAGE)
    if target.out.resolve() in (path.resolve() for path in ours):
        raise MlgradeError(f"{target.out} is one of the course's own files. Choose another --out.")
    # Otherwise the whole class would get 0 for work that staff have yet to download.
    taken = [one.slot.key for one in overview.assignments if one.handed_in]
    if not taken:
        raise MlgradeError("No work has been handed in or taken in, so there is nothing to export.")
    names = Counter(name for one in term.descriptions.values() for name in {one.name, one.title})
    assignments = []
    for key in taken:
        about = term.descriptions[key]
        titles = [key, *(name for name in (about.name, about.title) if names[name] == 1)]
        grades = _grades(term, overview, key, target)
        assignments.append(Grades(titles, about.points, grades, columns.get(key)))
    entries = [entry for line in overview.lines for entry in line.entries.values()]
    late = (entry.standing.lateness for entry in entries if entry.state is State.MARKED)
    return send(target, assignments, penalised=sum(bool(one and one.percent) for one in late))


def _grades(term: Term, overview: Overview, key: str, target: Target) -> list[Grade]:
    students, grades = filing.Students(term), []
    lines = {line.person.id: line for line in overview.lines}
    for line in overview.lines:
        entry = line.entries[key]
        claim = Claim(students.of(line.person, entry.standing))
        grade = Grade(claim, entry.score, why_not_final(overview, entry))
        if entry.state is State.EXCUSED:
            grade = replace(grade, is_excused=True)
        elif entry.state is State.UNMARKED:
            grade = replace(grade, total=entry.so_far)
        elif target.to == "canvas" and _differs_from_their_group(entry, lines):
            grade = replace(grade, awaits=_ONE_MARK_A_GROUP)
        if entry.state is not State.OPEN:
            grades.append(grade)
    return grades


def why_not_final(overview: Overview, entry: Entry) -> str:
    """Or "" if it is a mark for the LMS."""
    key = entry.standing.slot.key
    if entry.state is State.UNMARKED:
        return "It is unmarked."
    if entry.state is State.MISSING:
        if any(receipt.assignment == key for receipt, _ in overview.unmatched):
            return "An upload that is not yet matched may be theirs."
        if not any(one.handed_in for one in overview.assignments if one.slot.key == key):
            return "Nobody's work has been handed in or taken in."
    return " ".join(one.partition("\n")[0] for one in entry.awaits)


def held_back(overview: Overview, key: str) -> dict[str, str]:
    """Whose total in the assignment's own folder is not one to send, and why."""
    lines = {line.person.id: line for line in overview.lines}
    entries = {id: line.entries[key] for id, line in lines.items()}
    found = {
        id: _ONE_MARK_A_GROUP for id, e in entries.items() if _differs_from_their_group(e, lines)
    }
    return found | {id: EXCUSED for id, entry in entries.items() if entry.state is State.EXCUSED}


def _differs_from_their_group(entry: Entry, lines: Mapping[str, Line]) -> bool:
    slot, upload = entry.standing.slot, entry.standing.counting
    if not (upload and upload.person and upload.layout == "canvas"):
        return False
    team = (lines[id].entries[slot.key] for id in slot.team_of(upload.person) if id in lines)
    return len({one.score for one in team if one.state is State.MARKED}) > 1

"""Erasing one person for good."""

from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from mlgrade.course import FILE
from mlgrade.course.ledger import ABOUT_A_PERSON, NOBODY
from mlgrade.course.model import Course
from mlgrade.course.people import Person
from mlgrade.course.receipts import Receipt
from mlgrade.course.refreshing import refresh
from mlgrade.course.term import Term, locked, open_term
from mlgrade.course.within import course_around
from mlgrade.errors import MlgradeError
from mlgrade.reports.publish import Publisher
from mlgrade.store import backups, keys
from mlgrade.store.folder import OutputFolder, only_run
from mlgrade.store.people import Origin, Student
from mlgrade.workflows.amending import key_of
from mlgrade.workflows.similar import leaving_out


def erase_from(path: Path, who: str, confirm: Callable[[str], None]) -> str:
    """From a course, or from an output folder that is in none. Returns who that was."""
    if course := course_around(path):
        raise MlgradeError(f"{path} is in a course. Erase them from {course} as a whole.")
    if not (path / FILE).exists():
        with closing(OutputFolder(path)) as folder, only_run(path):
            confirm(key := key_of(folder, who))
            _erase_in(folder, key)
            Publisher(folder).everything()
        return key
    with open_term(path) as term:
        _require_they_have_left(term.course, person := term.course.roster.find(who))
        confirm(str(person))
        _erase(term, person)
    with open_term(path) as term:
        refresh(term, [])
    return str(person)


def _erase_in(folder: OutputFolder, key: str) -> None:
    with leaving_out(folder, key):
        keys.erase(folder, key)


def _require_they_have_left(course: Course, person: Person) -> None:
    if person.id in course.roster.people:
        raise MlgradeError(f"{person} is on the roster. Take them off it first.")
    if named := [key for key, slot in course.slots.items() if person.id in slot.named]:
        raise MlgradeError(
            f"{person} has a group, an extension or an excusal in {', '.join(named)}. Take them "
            "out of course.yaml and its sheets first."
        )


def _erase(term: Term, person: Person) -> None:
    """What they handed in for a group stays, as a partner's."""
    course, ledger = term.course, term.ledger
    theirs = {one.id for one in [*ledger.receipts_of([person.id]), *_set_aside(term, person)]}
    files = _digests(term, theirs)
    for key in filter(term.has_marks, (one.name for one in course.marks("").glob("[!.]*/"))):
        with (
            locked(course.path, f"marking-{key}"),
            closing(OutputFolder(course.marks(key))) as folder,
        ):
            keys.forget_origins(folder, theirs)
            for stored, head in folder.records.heads().items():
                is_a_stray = head.receipt in theirs and stored not in course.roster.everyone
                if stored == person.id or is_a_stray:
                    _erase_in(folder, stored)
            Publisher(folder).everything()
    with ledger.database.writing(is_precious=True):
        for receipt in ledger.receipts():
            if receipt.id in theirs and not receipt.person:
                ledger.database.run("DELETE FROM uploads WHERE id = ?", receipt.id)
            elif person.id in receipt.team:
                _leave_to_the_group(term, receipt, person)
        for table, column in ABOUT_A_PERSON.items():
            ledger.database.run(f"DELETE FROM {table} WHERE {column} = ?", person.id)
    term.contents.delete(files, in_use=_digests(term, [one.id for one in ledger.receipts()]))
    ledger.database.run("VACUUM")
    backups.start_afresh(ledger.database)


def _set_aside(term: Term, person: Person) -> list[Receipt]:
    """What came in for them alone, and was taken back with its download."""
    return [one for one in term.ledger.receipts("person = ?", NOBODY) if [*one.team] == [person.id]]


def _digests(term: Term, receipts: Iterable[str]) -> set[str]:
    return {one for id in receipts for one in (term.ledger.details(id).files or {}).values()}


def _leave_to_the_group(term: Term, receipt: Receipt, person: Person) -> None:
    team = {id: sections for id, sections in receipt.team.items() if id != person.id}
    term.ledger.amend(receipt.id, team_json=team)
    if receipt.person == person.id and (heir := next(iter(team), None)):
        details = replace(
            term.ledger.details(receipt.id), sender=Student(heir, heir), origin=Origin()
        )
        term.ledger.amend(receipt.id, person=heir, details_json=details.to_json())

"""Each mark beside what the LMS has. The queue is their difference, so it cannot be lost."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from enum import Enum
from typing import NamedTuple

from mlgrade.course.exporting import why_not_final
from mlgrade.course.gradebook import Entry, State
from mlgrade.course.ledger import Ledger
from mlgrade.course.overview import Overview
from mlgrade.course.people import Person
from mlgrade.course.publishing import who_must_wait
from mlgrade.course.term import Term
from mlgrade.serving import accounts
from mlgrade.serving.lti import records
from mlgrade.serving.lti.records import Column


class Status(Enum):
    CHANGED = "changed in the LMS"
    FAILED = "failed"
    HELD = "held back"
    QUEUED = "to send"
    SENT = "sent"


class Sent(NamedTuple):
    """What we know of one cell of the LMS's gradebook. Marks are shares of the maximum.

    `found` is what it held when we last looked. Staff have let us replace `overruled`.
    """

    share: float | None = None
    sent_at: float = 0
    found: float | None = None
    overruled: float | None = None
    tries: int = 0
    next_try: float = 0
    problem: str = ""


@dataclass(frozen=True)
class Cell:
    """`subject` is the student's id in the LMS. `held` is why our mark is not one to send."""

    column: Column
    person: Person
    subject: str
    entry: Entry
    held: str
    sent: Sent

    @property
    def share(self) -> float | None:
        score = self.entry.score
        return None if self.held or score is None else max(score, 0) / self.entry.points

    @property
    def status(self) -> Status:
        """A person's mark in the LMS is never replaced unasked. A 0 before ours is automatic."""
        sent, is_new = self.sent, not is_same(self.share, self.sent.share)
        ours = (self.share, sent.overruled, sent.share or 0)
        if sent.found is not None and not any(is_same(sent.found, one) for one in ours):
            return Status.CHANGED
        if self.held:
            return Status.HELD
        if is_new:
            return Status.FAILED if sent.problem else Status.QUEUED
        return Status.CHANGED if sent.found is None else Status.SENT

    @property
    def submitted_at(self) -> datetime | None:
        """Never after the due time. Lateness is in our mark, and the LMS knows no extension."""
        standing = self.entry.standing
        time = standing.counting and (
            standing.counting.submitted_at or standing.counting.received_at
        )
        return time and min(time, standing.slot.due or time)


def is_same(one: float | None, other: float | None) -> bool:
    return one is not None and other is not None and abs(one - other) < 1e-9


def cells(term: Term) -> Iterator[tuple[Column, list[Cell]]]:
    """Of each column of our own LMS courses. It has none until its assignment is published."""
    lms_courses, columns = records.lms_courses(term.ledger), records.columns(term.ledger)
    columns = [one for one in columns if lms_courses[one.lms_course].platform_in(term.course)]
    keys = {one.assignment for one in columns} & term.published.keys() & term.course.slots.keys()
    overview = Overview.read(term, keys) if keys else None
    for column in columns:
        is_published = overview and column.assignment in keys
        yield column, list(_cells_of(term, overview, column)) if overview and is_published else []


def _cells_of(term: Term, overview: Overview, column: Column) -> Iterator[Cell]:
    key, ledger = column.assignment, term.ledger
    members = records.members(ledger, column.lms_course)
    subjects = {
        one.person: one.account.subject for one in accounts.known(ledger) if one.number in members
    }
    waiting = {person.id for person in who_must_wait(term, overview, key).waiting}
    query = f"SELECT subject, {', '.join(Sent._fields)} FROM lms_marks WHERE lms_column = ?"
    stored = {subject: Sent(*rest) for subject, *rest in ledger.database.run(query, column.id)}
    for line in overview.lines:
        if subject := subjects.get(line.person.id):
            entry = line.entries[key]
            held = _why_held(overview, entry, line.person.id in waiting)
            yield Cell(column, line.person, subject, entry, held, stored.get(subject, Sent()))


def _why_held(overview: Overview, entry: Entry, must_wait: bool) -> str:
    if entry.state is State.EXCUSED:
        return "They are excused. LTI cannot say so: excuse them in the LMS too."
    if must_wait:
        return "They, or a partner, can still hand in."
    if not entry.points:
        return "The assignment has no points, or has not been graded."
    return why_not_final(overview, entry)


def keep(ledger: Ledger, cell: Cell, sent: Sent) -> Cell:
    key = {"lms_column": cell.column.id, "subject": cell.subject, "person": cell.person.id}
    ledger.database.put("lms_marks", **key, **sent._asdict())
    return replace(cell, sent=sent)


def overrule(ledger: Ledger, cell: Cell) -> None:
    """Ours is then sent, unless the LMS's has changed again."""
    keep(ledger, cell, Sent(found=cell.sent.found, overruled=cell.sent.found))

"""A student's request to have one question looked at again, and staff's answer."""

from datetime import datetime, timedelta
from typing import NamedTuple

from mlgrade.course.deadlines import Standing
from mlgrade.course.ledger import Ledger
from mlgrade.course.people import Person
from mlgrade.course.publishing import team_standings
from mlgrade.course.term import Term
from mlgrade.errors import MlgradeError

MAX_CHARACTERS = 3000


class Request(NamedTuple):
    id: int
    assignment: str
    person: str
    question: str
    asked_at: str
    reason: str
    reply: str | None
    replied_by: str | None


def requests(ledger: Ledger, where: str = "1", *values: object) -> list[Request]:
    rows = ledger.database.run(f"SELECT * FROM regrades WHERE {where} ORDER BY id", *values)
    return [Request(*row) for row in rows]


def of_their_group(term: Term, person: Person, key: str) -> dict[str, Request]:
    """By question. One request serves all who share the mark."""
    team = term.course.slot(key).team_of(person.id)
    found = (
        one
        for id in team
        for one in requests(term.ledger, "assignment = ? AND person = ?", key, id)
    )
    return {one.question: one for one in found}


def window_ends(term: Term, person: Person, standing: Standing) -> datetime:
    """It runs from when they could first see their marks."""
    closings = (one.closes_for_good for one in team_standings(term, person, standing))
    first_seen = max([term.published[standing.slot.key], *filter(None, closings)])
    return first_seen + timedelta(days=term.course.regrade_days)


def ask(term: Term, person: Person, standing: Standing, question: str, reason: str) -> None:
    key = standing.slot.key
    if term.now > (end := window_ends(term, person, standing)):
        raise MlgradeError(f"Regrades could be asked for until {term.course.shown(end)}.")
    _require_words(reason, "Say what you think was missed.")
    with term.ledger.database.writing(is_precious=True):
        if question in of_their_group(term, person, key):
            raise MlgradeError("A regrade of that question has already been asked for.")
        term.ledger.database.put(
            "regrades",
            assignment=key,
            person=person.id,
            question=question,
            asked_at=term.now.isoformat(),
            reason=reason.strip(),
        )


def require_it_can_be_answered(request: Request, reply: str) -> None:
    if request.reply is not None:
        raise MlgradeError(f"{request.replied_by} has answered it meanwhile.")
    _require_words(reply, "Write the student a reply.")


def answer(ledger: Ledger, request: Request, reply: str, by: str) -> None:
    update = "UPDATE regrades SET reply = ?, replied_by = ? WHERE id = ?"
    ledger.database.run(update, reply.strip(), by, request.id)


def _require_words(text: str, advice: str) -> None:
    if not text.strip():
        raise MlgradeError(advice)
    if len(text) > MAX_CHARACTERS:
        raise MlgradeError(f"That is longer than {MAX_CHARACTERS:,} characters.")

"""Which roster entry an account at an LMS or a sign-in service is. A name never decides."""

import json
from datetime import timedelta
from typing import NamedTuple

from mlgrade.course.ledger import NOBODY, Ledger
from mlgrade.course.people import INSTRUCTOR, STUDENT, TA, Person, Roster
from mlgrade.course.term import Term
from mlgrade.serving import tokens
from mlgrade.submissions.sheets import as_spreadsheet_number

GUEST = "guest"  # in the LMS's course, but neither as a student nor as staff
_RANKS = {GUEST: 0, STUDENT: 0, TA: 1, INSTRUCTOR: 2}
STRANGERS_KEPT = timedelta(days=30)


class Account(NamedTuple):
    """`given_id` is a student number or a username. `role` is only what the issuer proposes.

    An address that the issuer does not vouch for is shown to staff, and links nobody.
    """

    issuer: str
    subject: str
    name: str = ""
    email: str = ""
    is_vouched: bool = False
    given_id: str = ""
    role: str = ""


class Known(NamedTuple):
    """`person` is None until it is linked, and NOBODY once staff have unlinked it."""

    number: int
    account: Account
    person: str | None


def known(ledger: Ledger, where: str = "1", *values: object) -> list[Known]:
    """The most recently seen come last."""
    query = f"SELECT id, account_json, person FROM accounts WHERE {where} ORDER BY seen_at"
    rows = ledger.database.run(query, *values)
    return [Known(id, Account(*json.loads(stored)), person) for id, stored, person in rows]


def recognise(term: Term, account: Account) -> Known:
    """Once it is linked, it stays that person's, whatever address or id it comes with."""
    database, key = term.ledger.database, (account.issuer, account.subject)
    with database.writing():
        stale = (term.now - STRANGERS_KEPT).isoformat()
        database.run("DELETE FROM accounts WHERE person IS NULL AND seen_at < ?", stale)
        database.run("INSERT OR IGNORE INTO accounts (issuer, subject) VALUES (?, ?)", *key)
        query = "SELECT id, person FROM accounts WHERE issuer = ? AND subject = ?"
        [[number, person]] = database.run(query, *key)
        database.update("accounts", number, account_json=account, seen_at=term.now.isoformat())
        if person is None and (found := _whose(term, account)):
            link(term.ledger, number, person := found.id)
    return Known(number, account, person)


def _whose(term: Term, account: Account) -> Person | None:
    """People can edit their own profiles, so whatever is in doubt is left to staff."""
    found = _candidates(term.course.roster, account)
    if len(found) != 1:
        return None
    [person] = found
    is_taken = known(term.ledger, "person = ? AND issuer = ?", person.id, account.issuer)
    is_a_step_up = _RANKS[person.role] > _RANKS.get(account.role, len(_RANKS))
    has_both = "@" not in account.given_id and all(
        _has(person, text) for text in (account.given_id, account.email)
    )
    return None if is_taken or (is_a_step_up and not has_both) else person


def _candidates(roster: Roster, account: Account) -> list[Person]:
    """Whoever has its id or its address, exactly."""
    texts = filter(None, [account.given_id, account.email if account.is_vouched else ""])
    found = {one.id: one for text in texts for one in roster.with_id(text) if _has(one, text)}
    return [person for id, person in found.items() if id in roster.people]


def _has(person: Person, text: str) -> bool:
    own = filter(None, [person.id, person.email, person.lms_ids.get("username")])
    return as_spreadsheet_number(text) in map(as_spreadsheet_number, own)


def link(ledger: Ledger, number: int, person: str) -> None:
    ledger.database.update("accounts", number, person=person)


def unlink(ledger: Ledger, person: str) -> int:
    """Returns how many they had. Whoever came in by one of them is signed out."""
    with ledger.database.writing(is_precious=True):
        theirs = known(ledger, "person = ?", person)
        for one in theirs:
            link(ledger, one.number, NOBODY)
        if theirs:
            tokens.renew(ledger, person)
    return len(theirs)


def unlinked(term: Term) -> list[Known]:
    """With those of people who have left the roster."""
    return [one for one in known(term.ledger) if one.person not in term.course.roster.people]

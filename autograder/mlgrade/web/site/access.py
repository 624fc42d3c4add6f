"""Who may see what. Every request passes through `admit`, and a page with no rule is nobody's."""

import functools
from collections.abc import Callable
from enum import Enum, auto

from flask import abort, g, request
from werkzeug.exceptions import Forbidden, Unauthorized

from mlgrade.course.model import Slot
from mlgrade.course.people import INSTRUCTOR, Person
from mlgrade.course.receipts import Receipt
from mlgrade.web.site.visit import student, term


class Who(Enum):
    ANYONE = auto()
    HANDING_IN = auto()  # a person, who may be known by no more than their code for handing in
    PERSON = auto()
    STAFF = auto()
    INSTRUCTOR = auto()


# By the name of a page, or else of its blueprint.
RULES = {
    "static": Who.ANYONE,
    "style": Who.ANYONE,
    "entrance": Who.ANYONE,
    "lti": Who.ANYONE,
    "sign_in": Who.ANYONE,
    "api.terms": Who.HANDING_IN,
    "api.hand_in": Who.HANDING_IN,
    "api.upload": Who.PERSON,
    "own": Who.PERSON,
    # Staff view a student's pages, and can hand in there, but act for them in nothing else.
    "viewing.home": Who.STAFF,
    "viewing.assignment": Who.STAFF,
    "viewing.handout": Who.STAFF,
    "viewing.download": Who.STAFF,
    "viewing.leaderboard": Who.STAFF,
    "viewing.hand_in": Who.STAFF,
    "staff": Who.STAFF,
    "staff.publish": Who.INSTRUCTOR,
    "staff.extend": Who.INSTRUCTOR,
    "staff.settle": Who.INSTRUCTOR,
    "lms": Who.INSTRUCTOR,
    **dict.fromkeys(("front", "history", "name", "names"), Who.STAFF),
    **dict.fromkeys(("marking", "review", "rubrics"), Who.STAFF),
    "similar": Who.STAFF,
    "students": Who.STAFF,
    "students.drop": Who.INSTRUCTOR,
}

_SIGN_IN = "Open your personal link to sign in."


def rule_for(endpoint: str) -> Who | None:
    return RULES.get(endpoint) or RULES.get(endpoint.partition(".")[0])


def may(person: Person | None, endpoint: str) -> bool:
    """Templates ask too, so that nobody is offered what they would be refused."""
    rule = rule_for(endpoint)
    if rule is Who.ANYONE or not (rule and person):
        return rule is Who.ANYONE
    allowed = {Who.STAFF: person.is_staff, Who.INSTRUCTOR: person.role == INSTRUCTOR}
    return allowed.get(rule, True)


def admit(identify: Callable[[Who | None], Person | None]) -> None:
    """Whatever the address names is found here too, so that no page can forget to check it."""
    if not (endpoint := request.endpoint):
        return  # there is no such page
    g.visitor = person = identify(rule_for(endpoint))
    g.may = functools.partial(may, person)
    if not may(person, endpoint):
        raise Forbidden("That page is not for your role.") if person else Unauthorized(_SIGN_IN)
    named = request.view_args or {}
    if "viewed" in named:
        people = term().course.roster.people
        g.viewed = people.get(named.pop("viewed")) or abort(404, "They are not on the roster.")
    if "desk" in named:
        g.desk = _slot(named.pop("desk")).key
        g.folder_path = term().course.marks(g.desk)
        if not term().has_marks(g.desk):
            abort(404, "Nothing of this assignment has been graded yet.")
    if "key" in named:
        named["slot"] = _slot(named.pop("key"))
    if "upload" in named:
        named["upload"] = _upload(named["upload"])


def _slot(key: str) -> Slot:
    slot = term().course.slots.get(key)
    if not (slot and is_listed_for(student(), slot)):
        abort(404, "There is no such assignment, or it has not opened yet.")
    return slot


def is_listed_for(person: Person, slot: Slot) -> bool:
    return person.is_staff or slot.has_opened(term().now)


def _upload(id: str) -> Receipt:
    """Another's is not there, so nobody learns which ids are in use."""
    receipt, person = term().ledger.receipt(id), student()
    standing = term().standings_of(person).get(receipt.assignment) if receipt else None
    if not (receipt and standing and (person.is_staff or receipt in standing.uploads)):
        abort(404, "There is no such upload.")
    return receipt


def sets_the_time(person: Person) -> bool:
    """Of an upload that they make for a student, which is as good as changing a deadline."""
    return may(person, "staff.extend")

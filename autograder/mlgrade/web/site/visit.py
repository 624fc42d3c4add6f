"""What every page of the site needs: the course, the visitor, and a way to show a page."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from flask import abort, current_app, flash, g

from mlgrade.course.ledger import NOBODY
from mlgrade.course.people import Person
from mlgrade.course.term import Term
from mlgrade.reports.pages import pages
from mlgrade.serving.address import Address
from mlgrade.serving.following import Following
from mlgrade.serving.tokens import Tokens
from mlgrade.web.listening import THREADS_CALLING_OUT
from mlgrade.web.visit import common

_calls = threading.BoundedSemaphore(THREADS_CALLING_OUT)


@dataclass(frozen=True)
class Site:
    """`address` is None at a desk, which has no students."""

    following: Following
    tokens: Tokens
    address: Address | None
    has_the_extra: bool


def site() -> Site:
    found: Site = current_app.config["SITE"]
    return found


def public_address() -> Address:
    return site().address or abort(404, "That page is on the site, and not at a desk.")


def term() -> Term:
    if "term" not in g:
        g.term = Term(site().following.course())
    opened: Term = g.term
    return opened


def close_term(error: BaseException | None) -> None:
    if "term" in g:
        g.term.close()


def visitor() -> Person:
    """Whoever has signed in. Only a page that is open to anyone can have nobody."""
    person: Person = g.visitor
    return person


def student() -> Person:
    """Whose pages these are: the visitor's own, unless staff are viewing somebody's."""
    person: Person = g.get("viewed") or g.visitor
    return person


def did(summary: str, person: str = NOBODY) -> None:
    """Tells staff, and keeps it in the course's activity. `person` is whom it was done for."""
    term().ledger.note(term().now, visitor().name, summary, person)
    flash(summary, "done")


@contextmanager
def calling_out() -> Iterator[None]:
    """Around a wait for another server, which must never take all our threads."""
    if not _calls.acquire(blocking=False):
        abort(503, "Many people are signing in at once. Please reload this page in a moment.")
    try:
        yield
    finally:
        _calls.release()


def show(name: str, **context: Any) -> str:
    template = pages().get_template(f"site_{name}.html.j2")
    given = {"site": site(), "course": site().following.course(), "visitor": g.get("visitor")}
    given["may"] = g.get("may", lambda endpoint: False)
    return template.render(common() | given, term=g.get("term"), **context)

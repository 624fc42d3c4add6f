"""Signing in by a personal link, asking for one that is lost, and signing out."""

import logging
import secrets
import threading
import time

from flask import Blueprint, abort, flash, redirect, request, session, url_for
from werkzeug.wrappers import Response

from mlgrade.course.model import Course
from mlgrade.course.people import Person
from mlgrade.errors import MlgradeError
from mlgrade.serving.accounts import Known
from mlgrade.serving.mail import send_links
from mlgrade.web.guard import require_our_own_form
from mlgrade.web.site.identity import sign_in
from mlgrade.web.site.visit import show, site, term

_log = logging.getLogger(__name__)

MAIL_AGAIN_SECONDS = 15 * 60

routes = Blueprint("entrance", __name__)
_mailed_at: dict[str, float] = {}


@routes.get("/in/<token>")
def by_link(token: str) -> Response:
    id = site().tokens.owner(term().ledger, token)
    if person := term().course.roster.people.get(id or ""):
        sign_in(person)
    else:
        flash("That link does not work. It may be cut short, or have been renewed.", "problem")
    # Either way, so that the token stays neither in the address bar nor in a referrer.
    response = redirect(first_page(person) if person else url_for(".welcome"), 303)
    response.headers["Referrer-Policy"] = "no-referrer"
    return response


def first_page(person: Person) -> str:
    return url_for("staff.overview" if person.is_staff else "own.home")


def person_of(known: Known) -> Person:
    """Whose account that is. Anyone else is refused, kindly."""
    course, account = term().course, known.account
    return course.roster.people.get(known.person or "") or abort(
        403,
        f"We know you as {account.email or account.name or account.subject}, but cannot find you "
        f"on the roster of {course.title}. If you have just joined, or are listed under another "
        "address, please tell the course's staff: they can see your account, and let you in.",
    )


@routes.get("/welcome")
def welcome() -> tuple[str, int]:
    session.setdefault("browser", secrets.token_urlsafe(16))
    return show("welcome"), 401


@routes.post("/welcome")
def lost_link() -> Response:
    """The reply is the same, and as quick, whether or not the address is on the roster."""
    require_our_own_form()
    course, address = term().course, site().address
    if not (course.mail and address):
        abort(404, "This course sends no mail. Ask staff for your link.")
    typed = request.form.get("email", "").strip().lower()
    for person in (one for one in course.roster.people.values() if typed and one.email == typed):
        if time.monotonic() - _mailed_at.get(person.id, -MAIL_AGAIN_SECONDS) >= MAIL_AGAIN_SECONDS:
            _mailed_at[person.id] = time.monotonic()
            link = address.link(site().tokens.of(term().ledger, person.id))
            threading.Thread(target=_mail, args=(course, person, link), daemon=True).start()
    flash("If that address is on the roster, its link is on the way.", "done")
    return redirect(url_for(".welcome"), 303)


def _mail(course: Course, person: Person, link: str) -> None:
    try:
        failures = send_links(course, [(person, link)])
    except MlgradeError as error:
        failures = [str(error)]
    for failure in failures:
        _log.warning("A lost link was not sent. %s", failure)


@routes.post("/out")
def sign_out() -> Response:
    require_our_own_form()
    session.clear()
    flash("You are signed out.", "done")
    return redirect(url_for(".welcome"), 303)

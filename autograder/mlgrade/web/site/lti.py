"""The pages that an LMS opens. They alone may be in a frame, and there they need no cookie."""

import threading
from typing import Any, NamedTuple

from flask import Blueprint, abort, g, redirect, request, url_for
from pylti1p3.deep_link import DeepLink
from pylti1p3.deep_link_resource import DeepLinkResource
from pylti1p3.lineitem import LineItem
from werkzeug.wrappers import Response

from mlgrade.addresses import is_private
from mlgrade.course.people import Person
from mlgrade.serving import accounts
from mlgrade.serving.lti import keys, records, setup
from mlgrade.serving.lti.records import LmsCourse
from mlgrade.serving.lti.vocabulary import (
    CLAIM,
    GRADES_CLAIM,
    MEMBERS_CLAIM,
    PICKING_CLAIM,
    SCORE_SCOPE,
    account_of,
)
from mlgrade.web.guard import POLICY
from mlgrade.web.site import access, launching
from mlgrade.web.site.entrance import first_page, person_of
from mlgrade.web.site.identity import sign_in
from mlgrade.web.site.launching import Launch
from mlgrade.web.site.tickets import Tickets
from mlgrade.web.site.visit import calling_out, public_address, show, term

WINDOW_SECONDS = 3600
# A hosted LMS frames us from an address that is not its issuer's, and its forms redirect.
_FRAMED = POLICY.replace("; frame-ancestors 'none'", "").replace("; form-action 'self'", "")

routes = Blueprint("lti", __name__, url_prefix="/lti")


class Entry(NamedTuple):
    person: str
    page: str


_entries = Tickets[Entry](WINDOW_SECONDS)
_registering = threading.Lock()


@routes.after_request
def _let_it_be_framed(response: Response) -> Response:
    response.headers["Content-Security-Policy"] = _FRAMED
    response.headers["Referrer-Policy"] = "strict-origin"
    return response


@routes.get("/keys")
def key_set() -> dict[str, Any]:
    return keys.key_set(term().course.path)


@routes.route("/login", methods=["GET", "POST"])
def login() -> Response:
    return launching.begin(f"{public_address()}/lti/launch")


@routes.post("/launch")
def launch() -> Response | str:
    launched = launching.finish()
    claims, ledger = launched.claims, term().ledger
    lms_course = _our_course(launched)
    id = _claim(claims, CLAIM + "lis").get("person_sourcedid")
    account = account_of(lms_course.issuer, claims["sub"], claims, id, claims[CLAIM + "roles"])
    key = str(_claim(claims, CLAIM + "custom").get("assignment") or "").strip()
    with ledger.database.writing():
        known = accounts.recognise(term(), account)
        records.note_member(ledger, lms_course, known.number)
        _note_the_column(claims, lms_course, key)
        records.announce(ledger)
    person = person_of(known)
    if claims[CLAIM + "message_type"] == "LtiDeepLinkingRequest":
        return _offer_the_assignments(launched, lms_course, person)
    page, remark = _page_for(person, key)
    is_framed = request.headers.get("Sec-Fetch-Dest") in ("iframe", "frame")
    if launched.is_from_this_browser and not (is_framed or remark):
        sign_in(person, is_lasting=False)
        return redirect(page, 303)
    ticket = _entries.issue(Entry(person.id, page))
    title = term().title_of(key) if key and not remark else term().course.title
    return show("lti_open", person=person, ticket=ticket, title=title, remark=remark)


@routes.post("/open")
def open_a_window() -> Response:
    """Outside the frame, where our cookie is not a third party's."""
    entry = _entries.spend(request.form.get("ticket", ""))
    person = entry and term().course.roster.people.get(entry.person)
    if entry and person and request.headers.get("Sec-Fetch-Site", "same-origin") == "same-origin":
        sign_in(person, is_lasting=False)
        return redirect(entry.page, 303)
    if not g.visitor:
        abort(403, "That button has been used, or is too old. Reload the page in the LMS.")
    return redirect(first_page(g.visitor), 303)


@routes.get("/register/<token>")
def register(token: str) -> str:
    with calling_out(), _registering:
        if not setup.is_invited(term().ledger, token):
            abort(403, "This link has been used, or is too old. Ask the instructor for another.")
        if not (url := request.args.get("openid_configuration")):
            abort(400, "Paste this link where your LMS asks for a dynamic registration URL.")
        token = request.args.get("registration_token", "")
        platform = setup.register(term(), public_address(), url, token)
    term().ledger.note(term().now, "The LMS", f"Registered {platform.issuer}.")
    return show("lti_registered")


def _claim(claims: dict[str, Any], name: str) -> dict[str, Any]:
    found = claims.get(name)
    return found if isinstance(found, dict) else {}


def _our_course(launched: Launch) -> LmsCourse:
    """Any other is noted, for an instructor to accept."""
    claims, ledger, course = launched.claims, term().ledger, term().course
    context, deployment = _claim(claims, CLAIM + "context"), claims.get(CLAIM + "deployment_id")
    if not (deployment and context.get("id")):
        abort(403, "Open this from inside your course in the LMS.")
    found = records.note_course(
        ledger,
        launched.platform,
        str(deployment),
        str(context["id"]),
        title=str(context.get("title") or context.get("label") or "")[:200],
        members_url=str(_claim(claims, MEMBERS_CLAIM).get("context_memberships_url") or ""),
    )
    if not found.platform_in(course):
        records.forget_the_oldest_turned_away(ledger, course)
        abort(
            403,
            f"This course in the LMS is not yet connected to {course.title}. Its instructor can "
            "accept it on the site's LMS page.",
        )
    return found


def _note_the_column(claims: dict[str, Any], lms_course: LmsCourse, key: str) -> None:
    grades = _claim(claims, GRADES_CLAIM)
    url, scopes = grades.get("lineitem"), grades.get("scope") or []
    if url and SCORE_SCOPE in scopes and key in term().course.slots:
        title = str(_claim(claims, CLAIM + "resource_link").get("title") or key)[:200]
        about = {"assignment": key, "title": title, "scopes_json": scopes}
        records.note_column(term().ledger, lms_course, str(url), **about)


def _page_for(person: Person, key: str) -> tuple[str, str]:
    """With why it is not the one that the link names."""
    slot = term().course.slots.get(key)
    if not key:
        return first_page(person), ""
    if not slot and person.is_staff:
        return first_page(person), f"This link names {key[:60]!r}, which course.yaml does not have."
    if not (slot and access.is_listed_for(person, slot)):
        return first_page(person), "This assignment has not opened yet."
    return url_for("staff.assignment" if person.is_staff else "own.assignment", key=key), ""


def _offer_the_assignments(launched: Launch, lms_course: LmsCourse, person: Person) -> str:
    """Each is a form for the LMS, already signed, so nothing need be remembered."""
    if not access.may(person, "lms.page"):
        abort(403, "Only an instructor on the course's roster can choose an assignment.")
    settings: Any = launched.claims[PICKING_CLAIM]
    if not is_private(back := str(settings.get("deep_link_return_url"))):
        abort(400, "The LMS gave no https address to return to.")
    registration = keys.registration_for(term().course.path, launched.platform)
    link = DeepLink(registration, lms_course.deployment_id, settings)
    offers = {}
    for key in term().course.slots:
        about = term().descriptions.get(key)
        column = LineItem().set_score_maximum(about.points if about and about.points else 100)
        item = DeepLinkResource().set_title(term().title_of(key)).set_lineitem(column)
        item.set_url(f"{public_address()}/lti/launch").set_custom_params({"assignment": key})
        message = link.get_message_jwt([item])
        offers[key] = link.encode_jwt({k: v for k, v in message.items() if v is not None})
    return show("lti_pick", offers=offers, back=back)

"""Which roster entry a request is from, by its session or its bearer token."""

import secrets
from urllib.parse import urlsplit

from flask import abort, g, request, session

from mlgrade.addresses import is_loopback
from mlgrade.course.people import Person
from mlgrade.serving.address import Address
from mlgrade.serving.tokens import HAND_IN, LINK, handle_of, holder_of
from mlgrade.web.guard import require_our_own_form
from mlgrade.web.site.access import Who
from mlgrade.web.site.visit import site, term


def sign_in(person: Person, is_lasting: bool = True) -> None:
    """The session holds their handle, so renewing their link ends it."""
    session.clear()
    session.permanent = is_lasting
    session.update(handle=handle_of(term().ledger, person.id), browser=secrets.token_urlsafe(16))


def identify(rule: Who | None) -> Person | None:
    if request.endpoint in ("static", "style"):
        return None
    if request.blueprint == "api":
        return _bearer(rule)
    id = holder_of(term().ledger, session["handle"]) if "handle" in session else None
    person = term().course.roster.people.get(id or "")
    if person and rule is not Who.ANYONE:
        require_our_own_form()
        g.signed_in_as = person.name
    return person


def _bearer(rule: Who | None) -> Person | None:
    """Never a cookie, so another site cannot have a browser call the API."""
    given = request.authorization
    token = (given.token or "") if given and given.type == "bearer" else ""
    for purpose in (LINK, HAND_IN) if rule is Who.HANDING_IN else (LINK,):
        if id := site().tokens.owner(term().ledger, token, purpose):
            return term().course.roster.people.get(id)
    return None


def require_our_address(address: Address, is_on_a_network: bool) -> None:
    """Another site can point its own name at this machine, and a proxy may be set up wrongly."""
    try:
        host = urlsplit(f"//{request.headers.get('Host', '')}").hostname or ""
    except ValueError:
        host = ""
    if not (host == address.host or is_loopback(host)):
        abort(403, "The site does not answer to that host name.")
    scheme = request.headers.get("X-Forwarded-Proto", "http" if is_on_a_network else "")
    if address.is_secure and scheme not in ("", "https"):
        abort(403, f"The site does not answer over plain HTTP. It is at {address}")

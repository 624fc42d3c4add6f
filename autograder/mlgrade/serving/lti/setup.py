"""What an LMS needs to know of us, and writing what we learn of it into course.yaml."""

import hashlib
import secrets
import time
from typing import Any
from urllib.parse import urlsplit

from mlgrade.course import editing
from mlgrade.course.ledger import Ledger
from mlgrade.course.model import Platform
from mlgrade.course.term import Term
from mlgrade.errors import MlgradeError
from mlgrade.serving import outward
from mlgrade.serving.address import Address
from mlgrade.serving.lti.records import LmsCourse
from mlgrade.serving.lti.vocabulary import SCOPES, TOOL_CONFIGURATION

INVITATION_DAYS = 14
_PLATFORMS = ("sign_in", "lti")
_PICKING, _OPENING = "LtiDeepLinkingRequest", "LtiResourceLinkRequest"
_PLACEMENTS = {"assignment_selection": _PICKING, "course_navigation": _OPENING}


def for_canvas(address: Address, title: str) -> dict[str, Any]:
    """What its developer key's "Paste JSON" takes."""
    placements = [{"placement": name, "message_type": kind} for name, kind in _PLACEMENTS.items()]
    placements[1]["default"] = "disabled"  # or every course of the account would list us
    return {
        "title": title,
        "description": "Hand in assignments, and see their results.",
        "oidc_initiation_url": f"{address}/lti/login",
        "target_link_uri": f"{address}/lti/launch",
        "public_jwk_url": f"{address}/lti/keys",
        "scopes": SCOPES,
        "extensions": [
            {
                "platform": "canvas.instructure.com",
                "privacy_level": "public",
                "settings": {"placements": placements},
            }
        ],
    }


def _for_registration(address: Address, title: str) -> dict[str, Any]:
    launch = f"{address}/lti/launch"
    picking = {"type": _PICKING, "target_link_uri": launch, "label": title}
    return {
        "application_type": "web",
        "client_name": title,
        "grant_types": ["implicit", "client_credentials"],
        "response_types": ["id_token"],
        "token_endpoint_auth_method": "private_key_jwt",
        "initiate_login_uri": f"{address}/lti/login",
        "redirect_uris": [launch],
        "jwks_uri": f"{address}/lti/keys",
        "scope": " ".join(SCOPES),
        TOOL_CONFIGURATION: {
            "domain": urlsplit(address.origin).netloc,
            "target_link_uri": launch,
            "claims": ["iss", "sub", "name", "given_name", "family_name", "email"],
            "messages": [{**picking, "placements": ["assignment_selection", "ContentArea"]}],
            "https://canvas.instructure.com/lti/privacy_level": "public",
        },
    }


def invite(ledger: Ledger) -> str:
    """A token that lets one LMS register. It ends any earlier one."""
    token = secrets.token_urlsafe(24)
    ledger.database.set(invitation=[_digest(token), time.time() + INVITATION_DAYS * 86400])
    return token


def is_invited(ledger: Ledger, token: str) -> bool:
    digest, until = ledger.database.setting("invitation") or ("", 0)
    return time.time() < until and secrets.compare_digest(digest, _digest(token))


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def register(term: Term, address: Address, configuration_url: str, lms_token: str) -> Platform:
    """Dynamic registration. Nobody gets in by it until an instructor has accepted a course."""
    if address.is_secure and not configuration_url.startswith("https://"):
        raise MlgradeError("The LMS's configuration is not at an https address.")
    session = outward.Session()
    session.headers.update({"Authorization": f"Bearer {lms_token}"} if lms_token else {})
    try:
        theirs = _reply(session.get(configuration_url, allow_redirects=False))
        # Otherwise one LMS could pass for another, and so for its users.
        if urlsplit(theirs["issuer"]).hostname != urlsplit(configuration_url).hostname:
            raise MlgradeError(f"{theirs['issuer']} is not where that configuration came from.")
        auth, token, keys = (
            theirs[name] for name in ("authorization_endpoint", "token_endpoint", "jwks_uri")
        )
        ours = _for_registration(address, term.course.title)
        given = _reply(session.post(theirs["registration_endpoint"], json=ours))
        deployment = given.get(TOOL_CONFIGURATION, {}).get("deployment_id")
        deployments = [str(deployment)] if deployment else []
        platform = Platform(
            theirs["issuer"],
            str(given["client_id"]),
            auth,
            token,
            keys,
            deployment_ids=deployments,
            token_audience=theirs.get("authorization_server", ""),
        )
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise MlgradeError(f"The LMS's reply is not what LTI says: {error!r}") from error
    written = {name: value for name, value in vars(platform).items() if value}
    editing.rewrite(term, lambda text: editing.with_item(text, _PLATFORMS, written))
    term.ledger.database.set(invitation=None)
    return platform


def _reply(response: Any) -> Any:
    if response.status_code >= 300:
        raise MlgradeError(outward.said(response))
    return response.json()


def accept(term: Term, lms_course: LmsCourse) -> None:
    """Launches from that course of the LMS then count."""
    sign_in = term.course.sign_in
    if not (platform := sign_in.platform(lms_course.issuer, lms_course.client_id)):
        raise MlgradeError("That LMS is no longer in course.yaml.")
    place = (*_PLATFORMS, sign_in.lti.index(platform))
    ids = {"deployment_ids": lms_course.deployment_id, "context_ids": lms_course.context_id}

    def edit(text: str) -> str:
        for name, id in ids.items():
            if id not in getattr(platform, name):
                text = editing.with_item(text, (*place, name), id)
        return text

    editing.rewrite(term, edit, lambda before, after: bool(lms_course.platform_in(after)))

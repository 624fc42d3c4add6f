"""LTI's names, and what its descriptions of a person mean to us."""

from collections.abc import Mapping
from typing import Any

from mlgrade.course.people import INSTRUCTOR, STUDENT, TA
from mlgrade.serving.accounts import GUEST, Account

SPEC = "https://purl.imsglobal.org/spec/"
CLAIM = SPEC + "lti/claim/"
GRADES_CLAIM = SPEC + "lti-ags/claim/endpoint"
MEMBERS_CLAIM = SPEC + "lti-nrps/claim/namesroleservice"
PICKING_CLAIM = SPEC + "lti-dl/claim/deep_linking_settings"
TOOL_CONFIGURATION = SPEC + "lti-tool-configuration"

SCORE_SCOPE = SPEC + "lti-ags/scope/score"
RESULTS_SCOPE = SPEC + "lti-ags/scope/result.readonly"
MEMBERS_SCOPE = SPEC + "lti-nrps/scope/contextmembership.readonly"
SCOPES = (SCORE_SCOPE, RESULTS_SCOPE, MEMBERS_SCOPE)

_MEMBERSHIP = "http://purl.imsglobal.org/vocab/lis/v2/membership"
# In order, since Canvas calls an assistant an instructor too.
_ROLES = {"TeachingAssistant": TA, "Instructor": INSTRUCTOR, "Learner": STUDENT}


def account_of(issuer: str, subject: Any, about: Mapping[str, Any], id: Any, roles: Any) -> Account:
    """`about` is a launch or a member. Its address is the university's own record."""
    name = about.get("name") or f"{about.get('given_name') or ''} {about.get('family_name') or ''}"
    given_id = _text(id)
    given_id = "" if given_id.startswith("$") else given_id  # Canvas's way of having none
    email = _text(about.get("email")).lower()
    return Account(issuer, str(subject), _text(name), email, True, given_id, _proposed(roles))


def _text(value: Any) -> str:
    return " ".join(str(value or "").split())[:200]


def _proposed(roles: Any) -> str:
    """Only a role in this course counts. Canvas's student view is a learner, and a test user."""
    given = [str(role) for role in roles or ()]
    own = {r.rpartition("#")[2] for r in given if r.startswith(_MEMBERSHIP) or ":" not in r}
    is_a_test = any(role.endswith("#TestUser") for role in given)
    return next((ours for name, ours in _ROLES.items() if name in own and not is_a_test), GUEST)

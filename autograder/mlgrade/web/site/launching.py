"""LTI's login and launch through pylti1p3, with the checks that it leaves out."""

import secrets
import time
from typing import Any, NamedTuple
from urllib.parse import parse_qs, urlsplit

import jwt
from flask import abort, request
from pylti1p3.contrib.flask.message_launch import FlaskMessageLaunch
from pylti1p3.contrib.flask.oidc_login import FlaskOIDCLogin
from pylti1p3.contrib.flask.request import FlaskRequest
from pylti1p3.contrib.flask.session import FlaskSessionService
from pylti1p3.exception import LtiException, OIDCException
from pylti1p3.registration import Registration
from werkzeug.wrappers import Response

from mlgrade.course.model import Platform
from mlgrade.serving import outward
from mlgrade.serving.lti.keys import registration_for
from mlgrade.web.site.tickets import Tickets
from mlgrade.web.site.visit import calling_out, site, term

LOGIN_SECONDS = 600
CLOCK_SECONDS = 60
KEYS_KEPT_SECONDS = 3600
_AGAIN = "Go back to the LMS, and reload the page."


class Login(NamedTuple):
    platform: Platform
    nonce: str


class Launch(NamedTuple):
    """`is_from_this_browser` is false where its login's cookie was blocked, as in a frame."""

    platform: Platform
    claims: dict[str, Any]
    is_from_this_browser: bool


_logins = Tickets[Login](LOGIN_SECONDS)
_key_sets: dict[str, tuple[float, dict[str | None, jwt.PyJWK]]] = {}


class _Forgetful(FlaskSessionService):
    """The library would keep each launch in the cookie, and never spend a nonce."""

    def _set_value(self, key: str, value: object) -> None: ...


class _Login(FlaskOIDCLogin):
    def __init__(self, platform: Platform) -> None:
        super().__init__(FlaskRequest(), None, session_service=_Forgetful(FlaskRequest()))
        self._platform = platform

    def validate_oidc_login(self) -> Registration:
        if not self._get_request_param("login_hint"):
            raise OIDCException("The LMS sent no login_hint.")
        return registration_for(term().course.path, self._platform)

    def _generate_nonce(self) -> str:
        return secrets.token_hex(24)  # the library's holds this machine's hardware address


def begin(launch_url: str) -> Response:
    """Sends the browser back to the LMS, to be vouched for."""
    issuer, client_id = request.values.get("iss", ""), request.values.get("client_id", "")
    if not (platform := term().course.sign_in.platform(issuer, client_id)):
        named = f"{issuer[:100]!r} with the client id {client_id[:100]!r}"
        abort(403, f"This course has not been set up for {named}. Please tell its staff.")
    try:
        response: Response = _Login(platform).redirect(launch_url)
    except OIDCException as error:
        abort(400, f"{error} {_AGAIN}")
    asked = parse_qs(urlsplit(response.location).query)
    _logins.issue(Login(platform, asked["nonce"][-1]), asked["state"][-1])
    return response


class _Launch(FlaskMessageLaunch):
    """Its login says which LMS it must be from, so the token's own word is never asked."""

    def __init__(self, login: Login) -> None:
        super().__init__(FlaskRequest(), None)
        self.set_auto_validation(False)
        self._login = login

    def claims(self) -> dict[str, Any]:
        self.validate_jwt_format().validate_jwt_signature().validate_message()
        return dict(self.get_launch_data())

    def validate_jwt_signature(self) -> "_Launch":
        """The library needs no expiry, allows for no clock, and reads only the first audience."""
        platform, token = self._login.platform, self._get_id_token()
        claims = jwt.decode(
            token,
            _key(platform.keys_url, jwt.get_unverified_header(token).get("kid", "")).key,
            ["RS256"],
            {"require": ["exp", "iat", "nonce", "sub"], "verify_sub": False},
            audience=platform.client_id,
            issuer=platform.issuer,
            leeway=CLOCK_SECONDS,
        )
        is_shared = isinstance(claims["aud"], list) and len(claims["aud"]) > 1
        if claims.get("azp", "" if is_shared else platform.client_id) != platform.client_id:
            raise LtiException("It is for another tool")
        if claims["nonce"] != self._login.nonce:
            raise LtiException("It is for another login")
        return self


def _key(url: str, id: str) -> jwt.PyJWK:
    """PyJWKClient would hold every launch on its lock while the LMS is slow."""
    until, keys = _key_sets.get(url, (0, {}))
    if id not in keys or time.monotonic() > until:
        with calling_out():
            response = outward.Session().get(url)
        if not response.ok:
            raise outward.Unreachable(outward.said(response))
        keys = {key.key_id: key for key in jwt.PyJWKSet.from_json(response.text).keys}
        _key_sets[url] = time.monotonic() + KEYS_KEPT_SECONDS, keys
    if id not in keys:
        raise LtiException("It is not signed with one of the LMS's keys")
    return keys[id]


def finish() -> Launch:
    """Whatever comes of it, its login is spent."""
    state = request.form.get("state", "")
    login = _logins.spend(state)
    if not login or login.platform not in site().following.course().sign_in.lti:
        abort(403, f"This launch has been used already, or is too old. {_AGAIN}")
    if error := request.form.get("error"):
        why = request.form.get("error_description") or error
        abort(403, f"The LMS did not sign you in: {why[:200]}. {_AGAIN}")
    try:
        claims = _Launch(login).claims()
    except (LtiException, jwt.PyJWTError, ValueError, TypeError, AttributeError) as failure:
        abort(403, f"This launch cannot be trusted. {str(failure).rstrip('.')}. {_AGAIN}")
    return Launch(login.platform, claims, request.cookies.get(f"lti1p3-{state}") == state)

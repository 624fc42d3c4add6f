"""Signing in through OpenID Connect or JupyterHub, with Authlib."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import requests
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.flask_client import OAuth
from flask import Blueprint, abort, current_app, redirect, request, session
from joserfc.errors import JoseError
from werkzeug.wrappers import Response

from mlgrade.course.model import Provider
from mlgrade.errors import MlgradeError
from mlgrade.serving import accounts, outward
from mlgrade.serving.accounts import Account
from mlgrade.web.site.entrance import first_page, person_of
from mlgrade.web.site.identity import sign_in
from mlgrade.web.site.visit import calling_out, public_address, term
from mlgrade.web.visit import is_own_address

_log = logging.getLogger(__name__)

routes = Blueprint("sign_in", __name__, url_prefix="/sign-in/<any(oidc, jupyterhub):way>")
_clients: dict[tuple[str, Provider, str], Any] = {}


@routes.get("")
def begin(way: str) -> Response:
    session["then"] = request.args.get("then", "")[:300]
    with _explained():
        response: Response = _client(way).authorize_redirect(
            f"{public_address()}/sign-in/{way}/back"
        )
    return response


@routes.get("/back")
def finish(way: str) -> Response:
    provider, client = _provider(way), _client(way)
    with _explained():
        if way == "oidc":
            issuer = {"iss": {"essential": True, "values": [provider.url]}}
            account = _from_oidc(
                provider, client, client.authorize_access_token(claims_options=issuer)
            )
        else:
            account = _from_the_hub(provider, client, client.authorize_access_token())
    person, then = person_of(accounts.recognise(term(), account)), session.get("then", "")
    sign_in(person, is_lasting=False)
    return redirect(then if is_own_address(then) else first_page(person), 303)


def _from_oidc(provider: Provider, client: Any, token: Any) -> Account:
    if not (claims := token.get("userinfo")):
        abort(403, "The sign-in service did not say who you are. Please tell the course's staff.")
    about = claims if "email" in claims else client.userinfo(token=token)
    if about.get("sub") != claims["sub"]:
        abort(403, "The sign-in service spoke of two different people. Please try again.")
    name, email = (str(about.get(one) or "")[:200] for one in ("name", "email"))
    is_vouched = about.get("email_verified") in (True, "true")
    return Account(provider.url, str(claims["sub"]), name, email.lower(), is_vouched)


def _from_the_hub(provider: Provider, client: Any, token: Any) -> Account:
    reply = client.get("user", token=token)
    reply.raise_for_status()
    name = str(reply.json()["name"])
    return Account(provider.url.rstrip("/"), name, given_id=name)


def _provider(way: str) -> Provider:
    provider: Provider | None = getattr(term().course.sign_in, way)
    return provider or abort(404, "This course has no such way of signing in.")


def _client(way: str) -> Any:
    """Kept, with the provider's keys. A changed secret or setting makes a new one."""
    provider = _provider(way)
    try:
        secret = outward.secret_named(term().course.path, provider.client_secret_env)
    except MlgradeError as error:
        _log.warning("%s", error)
        abort(503, "This way of signing in is not ready. Please tell the course's staff.")
    if (way, provider, secret) not in _clients:
        options = {"code_challenge_method": "S256", "default_timeout": outward.TIMEOUT_SECONDS}
        _clients[way, provider, secret] = OAuth(current_app).register(
            way,
            client_id=provider.client_id,
            client_secret=secret,
            **_settings(way, provider, options),
        )
    return _clients[way, provider, secret]


def _settings(way: str, provider: Provider, options: dict[str, Any]) -> dict[str, Any]:
    url = provider.url.rstrip("/")
    if way == "oidc":
        return {
            "server_metadata_url": f"{url}/.well-known/openid-configuration",
            "client_kwargs": options | {"scope": "openid email profile"},
        }
    api = f"{url.removesuffix('/hub')}/hub/api/"
    return {
        "api_base_url": api,
        "authorize_url": f"{api}oauth2/authorize",
        "access_token_url": f"{api}oauth2/token",
        "client_kwargs": options | {"token_endpoint_auth_method": "client_secret_post"},
    }


@contextmanager
def _explained() -> Iterator[None]:
    try:
        with calling_out():
            yield
    except (AuthlibBaseError, JoseError) as error:
        is_stale = error.error == "mismatching_state"
        why = (
            "It was used already, or took too long" if is_stale else str(error)[:200].rstrip(": .")
        )
        abort(403, f"Signing in did not work. {why}. Please start again.")
    except requests.RequestException as error:
        _log.warning("The sign-in service cannot be used: %s", error)
        abort(502, "The sign-in service is not answering. Try again soon, or use your own link.")

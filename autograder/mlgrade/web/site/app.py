"""A course as a web application: the whole site, or only staff's part of it, at a desk."""

import logging
import math
import secrets
from datetime import timedelta
from pathlib import Path
from typing import Any

from flask import Flask, Response, current_app, g, jsonify, redirect, request, session, url_for
from werkzeug.exceptions import HTTPException, InternalServerError

from mlgrade.course.people import INSTRUCTOR, Person
from mlgrade.errors import MlgradeError
from mlgrade.serving import extra
from mlgrade.serving.address import Address
from mlgrade.serving.following import Following
from mlgrade.serving.handing_in import TOO_LARGE, Refused, no_room
from mlgrade.serving.outward import Unreachable
from mlgrade.serving.tokens import Tokens
from mlgrade.store.database import StoreError
from mlgrade.web import desk
from mlgrade.web.app import new_app
from mlgrade.web.guard import Guard
from mlgrade.web.site import access, entrance, identity, lms, own, staff, uploads
from mlgrade.web.site.visit import Site, close_term, show, term

_log = logging.getLogger(__name__)

SESSION_DAYS = 30
_OUR_FAULT = "Something went wrong on our side. Staff can see what. Please try again."


def create_site(path: Path, address: Address, is_on_a_network: bool = False) -> Flask:
    app = _for_staff(path, address)
    tokens: Tokens = app.config["SITE"].tokens
    app.secret_key = tokens.derived("sessions")
    app.config.update(
        # A browser sends a host's cookies to every port, so each course names its own.
        SESSION_COOKIE_NAME=f"mlgrade-{tokens.derived('cookie')[:8]}",
        SESSION_COOKIE_PATH=address.path or "/",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_COOKIE_SECURE=address.is_secure,
        SESSION_REFRESH_EACH_REQUEST=False,
        PERMANENT_SESSION_LIFETIME=timedelta(days=SESSION_DAYS),
    )
    app.before_request(lambda: identity.require_our_address(address, is_on_a_network))
    app.before_request(uploads.make_room)
    app.before_request(lambda: access.admit(identity.identify))
    for routes in (entrance.routes, uploads.routes, own.routes, lms.routes):
        app.register_blueprint(routes)
    if app.config["SITE"].following.course().sign_in:
        extra.require()
    if extra.is_installed():
        from mlgrade.web.site import lti, sign_in

        app.register_blueprint(lti.routes)
        app.register_blueprint(sign_in.routes)
    return app


def create_desk(path: Path, guard: Guard) -> Flask:
    """Whoever has the desk's token can read the course's folder, and so is an instructor."""

    def identify(rule: access.Who | None) -> Person:
        return Person("", session.get("marker", "Staff"), role=INSTRUCTOR)

    app = _for_staff(path, None)
    app.before_request(uploads.make_room)
    guard.protect(app)
    app.before_request(lambda: access.admit(identify))
    app.add_url_rule("/", "staff.start", lambda: redirect(url_for("staff.overview")))
    return app


def _for_staff(path: Path, address: Address | None) -> Flask:
    app = new_app()
    app.config["SITE"] = Site(Following(path), Tokens(path), address, extra.is_installed())
    app.teardown_appcontext(close_term)
    app.register_blueprint(staff.routes)
    app.register_blueprint(own.routes, name="viewing", url_prefix="/staff/as/<viewed>")
    desk.add_to(app, "/staff/desk/<desk>")
    app.url_defaults(_with_what_is_open)
    app.register_error_handler(Exception, _failure)
    return app


def _with_what_is_open(endpoint: str, values: dict[str, Any]) -> None:
    """Links stay at this desk, and in the view as this student."""
    viewed = g.viewed.id if "viewed" in g else None
    for name, value in (("desk", g.get("desk")), ("viewed", viewed)):
        if value and current_app.url_map.is_endpoint_expecting(endpoint, name):
            values.setdefault(name, value)


def _failure(error: Exception) -> Response | HTTPException:
    if isinstance(error, HTTPException) and (error.code or 0) < 400:
        return error
    if isinstance(error, OSError | StoreError) and (request.endpoint or "").endswith(".hand_in"):
        error = no_room(error)
    status, text = _status_and_text(error)
    if request.blueprint == "api" or request.path.startswith("/api/"):
        response = jsonify(error=text)
        response.headers.extend({"WWW-Authenticate": "Bearer"} if status == 401 else {})
    elif "visitor" not in g and status != 404:  # it was turned away before we knew who it was
        response = Response(f"{text}\n", mimetype="text/plain")
    elif request.blueprint == "lti":
        response = Response(show("lti_error", text=text))
    elif status == 401:
        session.setdefault("browser", secrets.token_urlsafe(16))
        response = Response(show("welcome"))
    else:
        response = Response(show("error", status=status, text=text))
    if isinstance(error, Refused) and error.until:
        response.headers["Retry-After"] = str(math.ceil((error.until - term().now).total_seconds()))
    response.status_code = status
    return response


def _status_and_text(error: Exception) -> tuple[int, str]:
    if isinstance(error, HTTPException):
        return error.code or 500, TOO_LARGE if error.code == 413 else error.description or ""
    if isinstance(error, Refused):
        return error.status, str(error)
    if isinstance(error, Unreachable):
        return 502, f"{error} Please try again soon."
    if isinstance(error, MlgradeError) and not isinstance(error, StoreError):
        return 400, str(error)
    # By the page's name, since its address may hold a token.
    _log.error("The page %s failed.", request.endpoint, exc_info=error)
    is_staff = getattr(g.get("visitor"), "is_staff", False)
    if isinstance(error, StoreError):
        return 507, str(error) if is_staff else _OUR_FAULT
    return InternalServerError.code, _OUR_FAULT

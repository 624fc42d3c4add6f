"""Who may use the desk, and what its pages may do."""

import hmac
import ipaddress
import secrets
import socket
from contextlib import suppress
from urllib.parse import urlsplit

from flask import Flask, Response, abort, redirect, request, session
from werkzeug import wrappers

from mlgrade.addresses import is_loopback

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; style-src-attr 'unsafe-inline'; "
    "img-src data:; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_NO_TOKEN = "Open the address that `mlgrade mark` printed, with its token."


class Guard:
    """`token` lets anyone in. `ticket` does so once, as others can see a browser's command."""

    def __init__(self, host: str) -> None:
        self.token, self.ticket = secrets.token_urlsafe(24), secrets.token_urlsafe(24)
        self._host = host.lower()

    def protect(self, app: Flask) -> None:
        app.secret_key = secrets.token_bytes(32)
        # A browser sends a host's cookies to every port, so each desk names its own.
        app.config["SESSION_COOKIE_NAME"] = f"mlgrade-{secrets.token_hex(4)}"
        app.config["SESSION_COOKIE_SAMESITE"] = "Lax"
        app.before_request(self._admit)

    def _admit(self) -> wrappers.Response | None:
        if not self._is_ours(request.headers.get("Host", "")):
            abort(403, "The desk does not answer to that host name.")
        if request.headers.get("Origin", origin := f"http://{request.host}") != origin:
            abort(403, "The desk does not answer to other sites.")
        if "token" in request.args and request.method == "GET":
            self._require_token(request.args["token"])
            session.setdefault("browser", secrets.token_urlsafe(16))
            return redirect("/")  # so that the token does not stay in the address bar
        if "browser" not in session:
            abort(401, _NO_TOKEN)
        require_our_own_form()
        return None

    def _require_token(self, given: str) -> None:
        if _equal(given, self.ticket):
            self.ticket = secrets.token_urlsafe(24)
        elif not _equal(given, self.token):
            abort(403, _NO_TOKEN)

    def _is_ours(self, host: str) -> bool:
        """Any port, for a tunnel's sake. Another site can take over a name, but not an address."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            return False
        if is_loopback(name) or is_loopback(self._host):
            return is_loopback(name)
        with suppress(ValueError):
            return bool(ipaddress.ip_address(name))
        return name in (self._host, socket.gethostname().lower())


def require_our_own_form() -> None:
    if request.method not in ("GET", "HEAD"):
        is_foreign = request.headers.get("Sec-Fetch-Site", "same-origin") != "same-origin"
        ours = session.get("browser")
        if is_foreign or not (ours and _equal(request.form.get("browser", ""), ours)):
            abort(403, "That form is not from this site. Go back and reload the page.")


def is_from_our_page() -> bool:
    """By the browser's own word, which lets nobody in."""
    return request.method == "POST" and request.headers.get("Origin") == f"http://{request.host}"


def _equal(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())


def with_headers(response: Response) -> Response:
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
    return response

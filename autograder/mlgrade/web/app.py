"""The desk of one output folder, as a web application of its own."""

from pathlib import Path

from flask import Flask, Response, g, request, session
from werkzeug.exceptions import HTTPException

from mlgrade.errors import MlgradeError
from mlgrade.reports.pages import pages
from mlgrade.store.database import StoreError
from mlgrade.web import desk
from mlgrade.web.guard import Guard, is_from_our_page, with_headers
from mlgrade.web.visit import last_page, show, typed

_SHEETS = ("style.css.j2", "desk.css.j2", "course.css.j2", "site.css.j2", "similar.css.j2")


def new_app() -> Flask:
    """With what the desk and the site both have."""
    app = Flask(__name__)
    app.config.update(MAX_CONTENT_LENGTH=1_000_000, MAX_FORM_PARTS=10_000)
    app.add_url_rule("/style.css", view_func=style)
    app.after_request(with_headers)
    return app


def create_app(path: Path, guard: Guard) -> Flask:
    app = new_app()
    guard.protect(app)
    app.before_request(lambda: setattr(g, "folder_path", path))
    desk.add_to(app, "")
    app.register_error_handler(HTTPException, _refusal)
    app.register_error_handler(MlgradeError, _failure)
    return app


def style() -> Response:
    sheets = (pages().get_template(name).render() for name in _SHEETS)
    return Response("\n".join(sheets), mimetype="text/css")


def _refusal(error: HTTPException) -> Response | HTTPException:
    if not error.code or error.code < 400:
        return error
    if error.code in (401, 403) and is_from_our_page():
        return _from_an_old_page(typed(), error.code)
    if "browser" not in session or error.code == 403:
        return Response(f"{error.description}\n", error.code, mimetype="text/plain")
    page = show("error", heading=error.name, text=error.description, typed=typed())
    return Response(page, error.code)


def _from_an_old_page(words: list[str], status: int) -> Response:
    """The desk has been restarted. This browser may not be let in, so the page stands alone."""
    template = pages().get_template("desk_restarted.html.j2")
    page = template.render(typed=words, back=last_page(), is_let_in="browser" in session)
    policy = "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"
    return Response(page, status, {"Content-Security-Policy": policy})


def _failure(error: MlgradeError) -> Response:
    heading = "Not saved" if request.method == "POST" else "Error"
    page = show("error", heading=heading, text=str(error), typed=typed())
    return Response(page, 507 if isinstance(error, StoreError) else 400)

"""The desk as a web application: its front page, its history, and the marker's own settings."""

from pathlib import Path

from flask import Flask, Response, flash, redirect, request, session, url_for
from werkzeug import wrappers
from werkzeug.exceptions import HTTPException

from mlgrade.errors import MlgradeError
from mlgrade.reports.pages import pages
from mlgrade.reports.publish import Publisher
from mlgrade.store.answer_groups import AnswerGroups
from mlgrade.store.database import StoreError
from mlgrade.store.history import Collision
from mlgrade.web import marking, students
from mlgrade.web.guard import Guard
from mlgrade.web.visit import MAX_NAME, close_folder, folder, marker, own_address, saved, show

CHANGES_A_PAGE = 100


def create_app(path: Path, guard: Guard) -> Flask:
    app = Flask(__name__)
    app.config.update(FOLDER=path, MAX_CONTENT_LENGTH=1_000_000, MAX_FORM_PARTS=10_000)
    app.teardown_appcontext(close_folder)
    guard.protect(app)
    app.register_blueprint(marking.routes)
    app.register_blueprint(students.routes)
    app.add_url_rule("/", view_func=front)
    app.add_url_rule("/style.css", view_func=style)
    app.add_url_rule("/history", view_func=history)
    app.add_url_rule("/name", view_func=name, methods=["GET", "POST"])
    app.add_url_rule("/names", view_func=names, methods=["POST"])
    app.add_url_rule("/undo/<int(max=999999999999):change>", view_func=undo, methods=["POST"])
    app.register_error_handler(HTTPException, _refusal)
    app.register_error_handler(MlgradeError, _failure)
    return app


def front() -> str:
    opened = folder()
    aliases = dict(map(tuple, opened.database.run("SELECT key, alias FROM students")))
    answer_groups = {id: AnswerGroups(opened.database, id) for id in opened.outline.out_of}
    return show(
        "front",
        **Publisher(opened).report(),
        link=lambda key: f"{url_for('students.search')}/{aliases[key]}",
        progress={id: one.progress() for id, one in answer_groups.items()},
        markers={
            id: sorted(set(one.with_others("").values())) for id, one in answer_groups.items()
        },
        is_finished=opened.database.setting("finished"),
    )


def style() -> Response:
    sheets = (pages().get_template(name).render() for name in ("style.css.j2", "desk.css.j2"))
    return Response("\n".join(sheets), mimetype="text/css")


def history() -> str:
    before = request.args.get("before", type=int)
    changes = folder().history.latest(CHANGES_A_PAGE, before and min(abs(before), 10**12))
    return show("history", changes=changes, has_more=len(changes) == CHANGES_A_PAGE)


def name() -> wrappers.Response | str:
    back = own_address(request.values.get("back", ""))
    if given := " ".join(request.form.get("name", "").split())[:MAX_NAME]:
        session["marker"] = given
        return redirect(back, 303)
    return show("name", back=back)


def names() -> wrappers.Response:
    session["shows_names"] = not session.get("shows_names")
    return redirect(own_address(request.form.get("back", "")), 303)


def undo(change: int) -> wrappers.Response:
    back = own_address(request.form.get("back", ""))
    try:
        undoing = folder().history.undo(change, marker())
    except Collision as error:
        flash(f"Not undone. {error}", "problem")
        return redirect(back, 303)
    return saved(undoing, folder().history[undoing].summary, back)


def _refusal(error: HTTPException) -> Response | HTTPException:
    if not error.code or error.code < 400:
        return error
    if "browser" not in session or error.code == 403:
        return Response(f"{error.description}\n", error.code, mimetype="text/plain")
    return Response(show("error", heading=error.name, text=error.description), error.code)


def _failure(error: MlgradeError) -> Response:
    page = show(
        "error", heading="Not saved" if request.method == "POST" else "Error", text=str(error)
    )
    return Response(page, 507 if isinstance(error, StoreError) else 400)

"""The desk of one output folder: its front page, its history, and the marker's own settings."""

from flask import Flask, flash, redirect, request, session, url_for
from werkzeug import wrappers

from mlgrade.reports.publish import Publisher
from mlgrade.store.answer_groups import AnswerGroups
from mlgrade.store.history import Collision
from mlgrade.web import marking, similar, students
from mlgrade.web.visit import MAX_NAME, close_folder, folder, marker, own_address, saved, show

CHANGES_A_PAGE = 100


def add_to(app: Flask, prefix: str) -> None:
    """Each request must set `g.folder_path`."""
    app.teardown_appcontext(close_folder)
    app.register_blueprint(marking.routes, url_prefix=f"{prefix}/mark/<path:question>")
    app.register_blueprint(students.routes, url_prefix=f"{prefix}/students")
    app.register_blueprint(similar.routes, url_prefix=f"{prefix}/similar")
    app.add_url_rule(f"{prefix}/", view_func=front)
    app.add_url_rule(f"{prefix}/history", view_func=history)
    app.add_url_rule(f"{prefix}/name", view_func=name, methods=["GET", "POST"])
    app.add_url_rule(f"{prefix}/names", view_func=names, methods=["POST"])
    app.add_url_rule(
        f"{prefix}/undo/<int(max=999999999999):change>", view_func=undo, methods=["POST"]
    )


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

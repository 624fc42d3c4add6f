"""The desk of one output folder: its front page, and the marker's own settings."""

from flask import Flask, redirect, request, session, url_for
from werkzeug import wrappers

from mlgrade.reports.publish import Publisher
from mlgrade.store.answer_groups import AnswerGroups
from mlgrade.web import history, marking, review, rubrics, similar, students
from mlgrade.web.visit import MAX_NAME, close_folder, folder, own_address, show


def add_to(app: Flask, prefix: str) -> None:
    """Each request must set `g.folder_path`."""
    app.teardown_appcontext(close_folder)
    for routes in (marking.routes, review.routes, rubrics.routes):
        app.register_blueprint(routes, url_prefix=f"{prefix}/mark/<path:question>")
    app.register_blueprint(history.routes, url_prefix=prefix)
    app.register_blueprint(students.routes, url_prefix=f"{prefix}/students")
    app.register_blueprint(similar.routes, url_prefix=f"{prefix}/similar")
    app.add_url_rule(f"{prefix}/", view_func=front)
    app.add_url_rule(f"{prefix}/name", view_func=name, methods=["GET", "POST"])
    app.add_url_rule(f"{prefix}/names", view_func=names, methods=["POST"])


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
        flags=opened.marks.flags(),
        is_finished=opened.database.setting("finished"),
    )


def name() -> wrappers.Response | str:
    back = own_address(request.values.get("back", ""))
    if given := " ".join(request.form.get("name", "").split())[:MAX_NAME]:
        session["marker"] = given
        return redirect(back, 303)
    return show("name", back=back)


def names() -> wrappers.Response:
    session["shows_names"] = not session.get("shows_names")
    return redirect(own_address(request.form.get("back", "")), 303)

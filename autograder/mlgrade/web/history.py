"""Who changed what, and taking a change back."""

from flask import Blueprint, abort, flash, g, redirect, request
from werkzeug.wrappers import Response

from mlgrade.reports.changes import Effect, effects
from mlgrade.store.history import Change, Collision, Search
from mlgrade.web.asking import asking_first
from mlgrade.web.visit import change_in, folder, marker, own_address, saved, show
from mlgrade.workflows import amending

CHANGES_A_PAGE = 100
KINDS = {"marks": "Marks", "rubrics": "Rubrics", "drops": "Drops"}

routes = Blueprint("history", __name__)


@routes.get("/history")
def listed() -> str:
    asked = Search._make(request.args.get(name, "").strip() for name in Search._fields)
    found = amending.search(folder(), asked.student) if asked.student else []
    key = found[0].key if len(found) == 1 else ""
    changes = folder().history.latest(
        CHANGES_A_PAGE + 1, change_in("before"), asked._replace(student=key)
    )
    is_unclear = bool(asked.student) and not key
    return show(
        "history",
        changes=[] if is_unclear else described(changes[:CHANGES_A_PAGE], key),
        has_more=len(changes) > CHANGES_A_PAGE and not is_unclear,
        asked=asked,
        matches=len(found) if is_unclear else None,
        makers=[(name, name) for name in folder().history.makers()],
        questions=[(id, folder().outline.part(id).title) for id in folder().outline.out_of],
        kinds=KINDS,
    )


def described(changes: list[Change], student: str) -> list[tuple[Change, list[Effect]]]:
    return [(change, effects(folder(), change.id, student)) for change in changes]


@routes.post("/undo/<int(max=999999999999):change>")
def undo(change: int) -> Response:
    """It does not ask about a change that was made a moment ago, and said what it moved."""
    name, back, history = marker(), own_address(request.form.get("back", "")), folder().history
    if history.subjects(change, "drops", "student") and "may" in g and not g.may("students.drop"):
        abort(403, "Only an instructor can drop a student, or put one back.")
    questions = [q for t in ("marks", "rubrics") for q in history.subjects(change, t, "question")]
    try:
        with asking_first(
            questions, "Undo it?", lambda m: m.total > 1 and "at_once" not in request.form, back
        ) as moves:
            undoing = history.undo(change, name)
            moves.details.append(f"{history[change]}: {history[change].summary}")
    except Collision as error:
        flash(f"Not undone. {error}", "problem")
        return redirect(back, 303)
    return saved(undoing, f"{history[undoing].summary} {moves}", back)

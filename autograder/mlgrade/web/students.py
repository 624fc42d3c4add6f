"""One student's whole upload and marks, as a regrade request needs them."""

from flask import Blueprint, abort, flash, redirect, request, url_for
from werkzeug.wrappers import Response

from mlgrade.errors import MlgradeError
from mlgrade.reports.differences import what_changed
from mlgrade.reports.explanation import explain_question
from mlgrade.store.database import StoreError
from mlgrade.store.history import Search
from mlgrade.submissions.documents import Cell, document_in
from mlgrade.submissions.written import Answer
from mlgrade.web.history import described
from mlgrade.web.visit import folder, marker, number, saved, show
from mlgrade.workflows import amending

MAX_CHANGES = 50
OURS = "mlgrade_checks/"

routes = Blueprint("students", __name__)


def _key(alias: str) -> str:
    return folder().records.key_of(alias) or abort(404, "There is no such student.")


@routes.get("")
def search() -> Response | str:
    text, records = request.args.get("q", "").strip(), folder().records
    found = amending.search(folder(), text)
    if len(found) == 1 and text:
        return redirect(url_for(".student", alias=records.alias(found[0].key)), 303)
    rows = [(one, records.alias(one.key), folder().is_dropped(one.key)) for one in found]
    return show("students", rows=rows, text=text)


@routes.get("/<alias>")
def student(alias: str) -> str:
    marker()
    key = _key(alias)
    record = folder().records[key]
    upload = folder().uploads.behind(record)
    files = {p: data for p, data in upload.files.items() if OURS not in p} if upload else {}
    entries = {question: entry for (_, question), entry in folder().marks.entries(key).items()}
    return show(
        "student",
        alias=alias,
        record=record,
        card=folder().scorecard(record),
        entries=entries,
        changed={id: what_changed(folder(), record, id, entry) for id, entry in entries.items()},
        documents={path: document_in(path, data) for path, data in files.items()},
        as_answer=_as_answer,
        explain=explain_question,
        answer_group_of=lambda question: folder().records.answer_group_of(key, question) or alias,
        is_dropped=folder().is_dropped(key),
        changes=described(folder().history.latest(MAX_CHANGES, search=Search(student=key)), key),
    )


def _as_answer(cell: Cell) -> Answer:
    """Its prose and its pictures."""
    return Answer.of("" if cell.is_code else cell.text, [cell])


@routes.post("/<alias>/override")
def override(alias: str) -> Response:
    name, form = marker(), request.form
    question = form.get("question", "")
    then = url_for(".student", alias=alias)
    try:
        if (points := number("The mark", form.get("points", ""))) is None:
            raise MlgradeError("Type the new mark.")
        seen = form.get("version", -1, int)
        change = amending.override(
            folder(),
            _key(alias),
            question,
            points,
            form.get("reason", ""),
            name,
            seen,
            "alone" in form,
        )
    except StoreError:
        raise
    except MlgradeError as error:
        flash(f"Not saved. {error} You wrote: {form.get('reason', '')[:500]}", "problem")
        return redirect(then, 303)
    return saved(change, f"{question} is now {points:g}, and the student's page says why.", then)


@routes.post("/<alias>/drop")
def drop(alias: str) -> Response:
    is_dropped = bool(request.form.get("drop"))
    change = amending.set_dropped(folder(), _key(alias), is_dropped, marker())
    return saved(
        change, "Dropped." if is_dropped else "Put back.", url_for(".student", alias=alias)
    )

"""The pairs of similar work: their list, each side by side, and dismissing one."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool

from flask import Blueprint, abort, flash, redirect, request, url_for
from werkzeug.wrappers import Response

from mlgrade.api import find_similar
from mlgrade.errors import MlgradeError
from mlgrade.reports.similar import Row, SimilarReport
from mlgrade.store.similar import Similar
from mlgrade.web.visit import folder, marker, show
from mlgrade.workflows.similar import report_of, set_dismissed

MAX_REASON = 500

routes = Blueprint("similar", __name__)


@routes.get("")
def listing() -> str:
    return show("similar", report=report_of(folder()))


@routes.post("")
def compare() -> Response:
    """With the last command's sources. Uploads are parsed in a process of their own."""
    last = Similar(folder()).findings()
    against, allowed = (last.against, last.allowed) if last else ([], [])
    try:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            pool.submit(find_similar, folder().path, against=against, allow=allowed).result()
    except BrokenProcessPool:
        flash("The comparison was stopped, perhaps for want of memory.", "problem")
    except MlgradeError as error:
        flash(f"Not compared. {error} `mlgrade similar` sets the sources."[:500], "problem")
    return redirect(url_for(".listing"), 303)


def _find(id: str) -> tuple[SimilarReport, Row]:
    report = report_of(folder())
    row = report and next((row for row in report.rows if row.pair.id == id), None)
    if not (report and row):
        abort(404, "There is no such pair. The class may have been compared again.")
    return report, row


def _after(report: SimilarReport, row: Row) -> str:
    """The address of the next pair that is open, or else of the list."""
    later = (one for one in report.rows[report.rows.index(row) + 1 :] if not one.dismissal)
    following = next(later, None)
    return url_for(".pair", id=following.pair.id) if following else url_for(".listing")


@routes.get("/<id>")
def pair(id: str) -> str:
    marker()
    report, row = _find(id)
    return show("similar_pair", report=report, row=row, following=_after(report, row))


@routes.post("/<id>")
def dismiss(id: str) -> Response:
    name, (report, row) = marker(), _find(id)
    if "put_back" in request.form:
        set_dismissed(folder(), row.pair, name, None)
        return redirect(url_for(".pair", id=id), 303)
    if row.dismissal and row.dismissal.made_by != name:
        flash(f"{row.dismissal.made_by} has dismissed this already.", "problem")
        return redirect(url_for(".pair", id=id), 303)
    set_dismissed(folder(), row.pair, name, request.form.get("reason", "").strip()[:MAX_REASON])
    flash("Dismissed. The list of pairs has it, if you want to put it back.", "done")
    return redirect(_after(report, row), 303)

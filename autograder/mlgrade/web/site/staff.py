"""Staff's pages: the course, each assignment and person, regrade requests, and the queue."""

from contextlib import closing

from flask import Blueprint, abort, flash, redirect, request, url_for
from werkzeug.wrappers import Response

from mlgrade.course import extending, intake, publishing
from mlgrade.course.gradebook import line_of
from mlgrade.course.ledger import NOBODY
from mlgrade.course.model import Slot
from mlgrade.course.overview import Overview
from mlgrade.errors import MlgradeError
from mlgrade.serving import regrades, trouble
from mlgrade.serving.own_work import OwnWork, works_of
from mlgrade.serving.queue import Queue
from mlgrade.store.folder import OutputFolder
from mlgrade.web.site.visit import did, show, site, student, term, visitor
from mlgrade.web.visit import folder, number
from mlgrade.workflows import amending

EVENTS_SHOWN = 50
ANSWERED_SHOWN = 30

routes = Blueprint("staff", __name__, url_prefix="/staff")


def _link(key: str, id: str = "") -> str:
    return url_for(".work", desk=key, viewed=id) if id else url_for(".assignment", key=key)


@routes.get("")
def overview() -> str:
    return show(
        "overview",
        overview=Overview.read(term()),
        link=_link,
        link_to_person=lambda person: url_for(".person", viewed=person.id),
        problem=site().following.problem,
        trouble=trouble.listed(term().ledger),
        open_requests=len(regrades.requests(term().ledger, "reply IS NULL")),
    )


@routes.get("/assignments/<key>")
def assignment(slot: Slot) -> str:
    overview = Overview.read(term())
    progress = next(one for one in overview.assignments if one.slot.key == slot.key)
    held = publishing.who_must_wait(term(), overview, slot.key)
    return show("staff_assignment", slot=slot, progress=progress, held=held)


@routes.post("/assignments/<key>/published")
def publish(slot: Slot) -> Response:
    if request.form.get("undo"):
        publishing.unpublish(term(), slot.key)
        did(f"Hid the marks for {slot.key} again.")
    else:
        publishing.publish(term(), slot.key)
        did(f"Published the marks for {slot.key}.")
    return redirect(url_for(".assignment", key=slot.key), 303)


@routes.post("/assignments/<key>/extensions")
def extend(slot: Slot) -> Response:
    roster, typed, until = (
        term().course.roster,
        request.form.get("who", ""),
        request.form.get("until", ""),
    )
    section = typed.removeprefix("section ")
    is_a_section = section in roster.sections and (section != typed or not roster.with_id(typed))
    person = None if is_a_section else roster.find(typed)
    extending.extend(term(), slot.key, person or section, until)
    who = person or f"section {section}"
    did(f"Extended {slot.key} for {who}: {until}.", person.id if person else NOBODY)
    return redirect(url_for(".assignment", key=slot.key), 303)


@routes.post("/matches")
def settle() -> Response:
    name, typed = request.form.get("name", ""), request.form.get("person", "")
    person = None if request.form.get("nobody") else term().course.roster.find(typed)
    intake.settle(term(), name, person.id if person else NOBODY)
    did(f"Matched an upload to {person or 'nobody'}.", person.id if person else NOBODY)
    return redirect(url_for(".overview"), 303)


@routes.get("/people/<viewed>")
def person() -> str:
    works = works_of(term(), student(), as_staff=True)
    entries = {key: work.entry for key, work in works.items()}
    return show(
        "person", person=student(), line=line_of(student(), entries, term().course.categories)
    )


@routes.get("/people/<viewed>/work/<desk>")
def work() -> Response:
    if not folder().records.get(student().id):
        abort(404, "Their upload has not been graded yet.")
    return redirect(url_for("students.student", alias=folder().records.alias(student().id)), 303)


@routes.get("/regrades")
def regrade_queue() -> str:
    course, ledger = term().course, term().ledger
    waiting = [
        (
            one,
            person,
            OwnWork(term(), person, term().standings_of(person)[one.assignment], True).marks,
        )
        for one in regrades.requests(ledger, "reply IS NULL")
        if one.assignment in course.slots and (person := course.roster.people.get(one.person))
    ]
    answered = regrades.requests(ledger, "reply IS NOT NULL")[::-1][:ANSWERED_SHOWN]
    return show("regrades", waiting=waiting, answered=answered)


@routes.post("/regrades/<int(max=999999999999):id>")
def answer(id: int) -> Response:
    ledger, reply, by = term().ledger, request.form.get("reason", ""), visitor().name
    points = number("The new mark", request.form.get("points", ""))
    # The ledger is held meanwhile, so two who answer at once cannot both change the mark.
    with ledger.database.writing(is_precious=True):
        asked = next(iter(regrades.requests(ledger, "id = ?", id)), None)
        if not asked or not term().has_marks(asked.assignment):
            abort(404, "There is no such request.")
        regrades.require_it_can_be_answered(asked, reply)
        if points is not None:
            with closing(OutputFolder(term().course.marks(asked.assignment))) as folder:
                if not folder.records.get(asked.person):
                    raise MlgradeError("They no longer have a mark for this assignment.")
                seen = request.form.get("version", -1, int)
                amending.override(folder, asked.person, asked.question, points, reply, by, seen)
        regrades.answer(ledger, asked, reply, by)
    flash("Your reply is sent.", "done")
    return redirect(url_for(".regrade_queue"), 303)


@routes.get("/queue")
def queue() -> str:
    ledger = term().ledger
    return show(
        "queue",
        counts=Queue(ledger).counts(),
        longest_wait=Queue(ledger).longest_wait(),
        trouble=trouble.listed(ledger),
        events=ledger.events(EVENTS_SHOWN),
    )

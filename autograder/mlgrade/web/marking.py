"""Marking one question: an answer group at a time, by its rubric."""

from collections import Counter
from typing import Any

from flask import Blueprint, abort, redirect, request, session, url_for
from werkzeug.wrappers import Response

from mlgrade.errors import MlgradeError
from mlgrade.reports.differences import what_changed
from mlgrade.reports.review import Seen
from mlgrade.store.database import StoreError
from mlgrade.store.history import Collision
from mlgrade.store.marks import Entry, Given
from mlgrade.web import review, saving
from mlgrade.web.visit import (
    answer_groups,
    folder,
    marker,
    number,
    require_question,
    saved,
    show,
    whole_address,
)

MAX_COMMENTS = 30

routes = Blueprint("marking", __name__)


def _next_after(question: str, answer_group: str) -> str:
    if found := answer_groups(question).claim_next(session["browser"], marker(), answer_group):
        return url_for(
            ".answer_group", question=question, answer_group=found, **_for_the_rest(question, found)
        )
    return url_for("review.answers", question=question)


def _for_the_rest(question: str, answer_group: str) -> dict[str, Any]:
    """The next answer to mark may be a group's, of which some members have their mark."""
    seen = _seen(question, answer_group)
    is_begun = len(seen) > 1 and any(one.entry.is_a_mark for one in seen)
    waiting = [one.member.alias for one in seen if not one.is_marked]
    return {"like": waiting[0]} if is_begun and waiting else {}


def _seen(question: str, answer_group: str) -> list[Seen]:
    members = answer_groups(question).members(answer_group)
    return [Seen(member, folder().marks.entry(member.key, question)) for member in members]


@routes.get("/next")
def next_answer_group(question: str) -> Response:
    if request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin"):
        abort(403, "The desk does not answer to other sites.")
    return redirect(_next_after(question, request.args.get("after", "")), 303)


@routes.get("/previous")
def previous_answer_group(question: str) -> Response:
    if found := answer_groups(question).marked_before(request.args.get("before", ""), marker()):
        return redirect(url_for(".answer_group", question=question, answer_group=found), 303)
    return redirect(url_for("review.answers", question=question), 303)


@routes.get("/answer/<answer_group>")
def answer_group(question: str, answer_group: str) -> str:
    """`like` names the member whose mark is shown, and `sample` the one whose code is."""
    return _answer_group_page(question, answer_group)


def _named(seen: list[Seen], argument: str) -> Seen | None:
    return next((one for one in seen if one.member.alias == request.args.get(argument)), None)


def _commonest(seen: list[Seen]) -> Seen:
    """One with the mark that most of the marked have."""
    marks = Counter(one.likeness for one in seen if one.entry.is_a_mark)
    return max(seen, key=lambda one: marks[one.likeness])


def _answer_group_page(
    question: str, answer_group: str, typed: Entry | None = None, **context: Any
) -> str:
    groups, marks, name = answer_groups(question), folder().marks, marker()
    if not (seen := _seen(question, answer_group)):
        abort(404, "That answer is no longer here. It may have been graded again.")
    others = groups.open(answer_group, session["browser"], name)
    first = _named(seen, "like") or _commonest(seen)
    sample = _named(seen, "sample") or first
    alike = [one for one in seen if one.likeness == first.likeness]
    if typed:  # the form comes back as it was sent
        ticked = {stamp.partition(" ")[0] for stamp in request.form.getlist("student")}
        alike = [one for one in seen if one.member.alias in ticked]
    entry, record = typed or first.entry, folder().records[sample.member.key]
    part, rubric = folder().outline.part(question), marks.rubric(question)
    marked = next((one for one in record.result.questions if one.id == question), None)
    step, key = review.step(question), first.member.key
    query = step.query if step else {"like": request.args.get("like")}
    return show(
        "answer_group",
        part=part,
        answer_group=answer_group,
        address=lambda **more: url_for(
            ".answer_group", question=question, answer_group=answer_group, **(query | more)
        ),
        step=step,
        seen=seen,
        first=first,
        sample=sample,
        alike=alike,
        is_full=request.form.get("full")
        if typed
        else (entry.points, entry.items) == (part.points, ()),
        result=record.result,
        marked=marked,
        changed=what_changed(folder(), record, question, sample.entry),
        typed_lines=saving.typed_lines(),
        start=marked.score if marked else part.points * rubric.starts_full,
        rubric=rubric,
        entry=entry,
        mark=folder().mark(first.entry, question, first.member.answer_id),
        given_by=folder().history[first.entry.version] if first.entry.version else None,
        chosen_by=marks.given(question, student=key).get(key, Given()).marker,
        comments=marks.comments(question, MAX_COMMENTS),
        progress=groups.progress(),
        others=others,
        **{"problem": "", "is_a_collision": False, **context},
    )


@routes.post("/answer/<answer_group>")
def save(question: str, answer_group: str) -> Response | tuple[str, int]:
    require_question(question)
    name, typed = marker(), saving.typed_entry()
    try:
        typed = typed._replace(points=number("The points", request.form.get("points", "")))
        change, message = saving.save(question, answer_group, typed, name)
    except StoreError:
        raise
    except MlgradeError as error:
        is_a_collision = isinstance(error, Collision)
        page = _answer_group_page(
            question, answer_group, typed, problem=str(error), is_a_collision=is_a_collision
        )
        return page, 409 if is_a_collision else 400
    try:
        step = review.step(question)
        then = step.next if step else _next_after(question, answer_group)
    except StoreError:
        then = url_for("review.answers", question=question)
    return saved(change, message, then, whole_address())

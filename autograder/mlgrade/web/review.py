"""A question's answers as a list: narrowing it, correcting many, and comparing the markers."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from flask import Blueprint, flash, redirect, request, session, url_for
from werkzeug.wrappers import Response

from mlgrade.errors import MlgradeError
from mlgrade.reports import consistency
from mlgrade.reports.differences import difference
from mlgrade.reports.review import Review, Row, Seen, Selection, position_of, students_in
from mlgrade.store.database import StoreError
from mlgrade.store.history import Collision
from mlgrade.store.marks import DESK, Rubric, require_in_range
from mlgrade.web.asking import asking_first
from mlgrade.web.saving import require_the_rubric, stamped, typed_words
from mlgrade.web.visit import (
    answer_groups,
    change_in,
    folder,
    marker,
    number,
    own_address,
    own_name,
    plural,
    require_question,
    saved,
    show,
)
from mlgrade.workflows.correcting import Correction

COMMENTS_LISTED = 6
DISAGREEMENTS_SHOWN = 50

routes = Blueprint("review", __name__)


def _selection() -> Selection:
    return Selection._make(request.args.get(name, "").strip() for name in Selection._fields)


def _address(question: str, row: Row, **listed: Any) -> str:
    like = row.first.member.alias
    return url_for(
        "marking.answer_group",
        question=question,
        answer_group=row.answer_group,
        like=like,
        **listed,
    )


class Step(NamedTuple):
    """Where an answer stands in a list, and the addresses around it."""

    position: int
    length: int
    previous: str
    next: str
    whole: str
    query: dict[str, Any]


def step(question: str) -> Step | None:
    """The list is as it was when it was opened, so a corrected answer keeps its place."""
    if (as_of := change_in("as_of")) is None:
        return None
    selection, like = _selection(), request.args.get("like", "")
    rows = Review(folder(), question, as_of).selected(selection)
    if (at := position_of(like, rows)) is None:
        return None
    whole = url_for("review.answers", question=question, **selection.parts)
    listed = {**selection.parts, "as_of": as_of}
    previous, following = (
        _address(question, rows[n], **listed) if 0 <= n < len(rows) else whole
        for n in (at - 1, at + 1)
    )
    return Step(at + 1, len(rows), previous, following, whole, {"like": like, **listed})


@routes.get("/all")
def answers(question: str) -> str:
    groups, as_of = answer_groups(question), folder().history.last() or 0
    review, selection = Review(folder(), question, as_of), _selection()
    rows = review.selected(selection)
    taken = groups.with_others(session["browser"])
    return show(
        "question",
        part=folder().outline.part(question),
        review=review,
        rubric=review.rubric,
        rows=rows,
        students=students_in(rows),
        everyone=students_in(review.rows),
        selection=selection,
        facets=review.facets(selection, folder().marks.comments(question, COMMENTS_LISTED)),
        address=lambda row: _address(question, row, **selection.parts, as_of=as_of),
        excerpt=lambda row: _excerpt(review, row),
        progress=groups.progress(),
        taken={id: name for id, name in taken.items() if name != own_name()},
        blanks=len(_unmarked_blanks(question)),
    )


def _excerpt(review: Review, row: Row) -> str:
    """Its text, or what is wrong with its code."""
    if review.written:
        return review.text_of(row)
    results = folder().records[row.first.member.key].result.questions
    own = next((one for one in results if one.id == review.question), None)
    if not own or own.passed:
        return ""
    causes = (check.cause for check in own.checks if not check.passed)
    return own.hint or (own.line.text if own.line else next(causes, ""))


@routes.get("/consistency")
def agreement(question: str) -> str:
    groups, as_of = answer_groups(question), folder().history.last() or 0
    review = Review(folder(), question, as_of)
    found = consistency.disagreements(review)
    return show(
        "consistency",
        part=folder().outline.part(question),
        review=review,
        markers=consistency.markers(review),
        disagreements=found[:DISAGREEMENTS_SHOWN],
        count=len(found),
        address=lambda row, alias: _address(question, row, alike=alias, as_of=as_of),
        excerpt=lambda row: _excerpt(review, row),
        difference=difference,
        progress=groups.progress(),
    )


@routes.post("/many")
def correct(question: str) -> Response:
    require_question(question)
    name, back = marker(), own_address(request.form.get("back", ""))
    try:
        with asking_first([question], "Change them?", lambda _: True, back) as moves:
            change, moves.details = _correct(question, name)
    except StoreError:
        raise
    except MlgradeError as error:
        flash(f"Nothing was changed. {error}", "problem")
        return redirect(back, 303)
    return saved(change, f"{folder().history[change].summary} {moves}", back)


def _correct(question: str, name: str) -> tuple[int, list[str]]:
    form, marks, out_of = request.form, folder().marks, folder().outline.out_of[question]
    rubric = require_the_rubric(question)
    give, take_off = (form.get(field, type=int) for field in ("give", "take_off"))
    points = number("The points", form.get("points", ""))
    if points is not None:
        require_in_range(points, out_of, question)
    correction = Correction(points, give, take_off, typed_words("comment"), "unflag" in form)
    stamps = [stamp for row in form.getlist("row") for stamp in row.split(",")]
    ticked = stamped(stamps, [member for member, *_ in answer_groups(question).everyone()])
    changed = {}
    for member, version in ticked:
        if (old := marks.entry(member.key, question)).version != version:
            raise Collision(f"{folder().history[old.version]} changed one of them meanwhile.")
        if (new := correction.applied_to(old, member.answer_id, rubric, out_of)) != old:
            changed[member.key] = new
    if not changed:
        raise MlgradeError("Choose something to change, that the ticked answers do not yet have.")
    who = plural(len(changed), "student")
    with folder().history.change(name, f"Corrected {question} for {who}.") as change:
        for key, entry in changed.items():
            marks.record(change, key, question, entry)
    reach = f"That changes it for {len(changed)} of the {plural(len(ticked), 'student')} ticked."
    return change, [*_in_words(correction, rubric), reach]


def _in_words(correction: Correction, rubric: Rubric) -> Iterator[str]:
    if correction.points is not None:
        yield f"Replace the mark with {correction.points:g}."
    for verb, id in (("Give", correction.give), ("Take off", correction.take_off)):
        yield from (f"{verb} “{item.text}”." for item in rubric.items if item.id == id)
    yield from [f"Add the comment “{correction.comment}”"] * bool(correction.comment)
    yield from ["Clear the flag."] * correction.unflags


def _unmarked_blanks(question: str) -> list[Seen]:
    blanks = (
        Seen(one, folder().marks.entry(one.key, question))
        for one in answer_groups(question).blanks()
    )
    return [one for one in blanks if not one.entry.is_a_mark]


@routes.post("/blanks")
def mark_blanks(question: str) -> Response:
    name, then = marker(), url_for(".answers", question=question)
    with folder().database.writing(is_precious=True):
        if not (blanks := _unmarked_blanks(question)):
            return redirect(then, 303)
        summary = f"Gave 0 for {question} to {plural(len(blanks), 'blank answer')}."
        with folder().history.change(name, summary) as change:
            for member, entry in blanks:
                zero = entry._replace(points=0, answer_id=member.answer_id, source=DESK)
                folder().marks.record(change, member.key, question, zero)
    return saved(change, summary, then)

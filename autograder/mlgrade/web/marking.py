"""Marking one question: an answer group at a time, by its rubric."""

from collections import Counter
from typing import Any, NamedTuple

from flask import Blueprint, abort, flash, redirect, request, session, url_for
from werkzeug.wrappers import Response

from mlgrade.errors import MlgradeError
from mlgrade.store.answer_groups import AnswerGroups, Member
from mlgrade.store.database import StoreError
from mlgrade.store.history import Collision
from mlgrade.store.marks import DESK, Entry, Rubric, deducts, require_in_range
from mlgrade.store.scorecard import Item
from mlgrade.web.visit import folder, marker, number, own_address, require_question, saved, show

MAX_COMMENTS = 30
MAX_ITEM_CHARACTERS = 500

routes = Blueprint("marking", __name__)


class Seen(NamedTuple):
    """A student in the answer group, and their mark as it is shown."""

    member: Member
    entry: Entry

    @property
    def is_marked(self) -> bool:
        return self.entry.is_a_mark and self.entry.answer_id == self.member.answer_id

    @property
    def stamp(self) -> str:
        return f"{self.member.alias} {self.entry.version} {self.member.answer_id}"


def _commonest(seen: list[Seen]) -> Seen:
    """One with the mark that most of the marked have."""
    marks = Counter(one.entry[:3] for one in seen if one.entry.is_a_mark)
    return max(seen, key=lambda one: marks[one.entry[:3]])


def _answer_groups(question: str) -> AnswerGroups:
    require_question(question)
    return AnswerGroups(folder().database, question)


def _next_after(question: str, answer_group: str) -> str:
    if found := _answer_groups(question).claim_next(session["browser"], marker(), answer_group):
        return url_for(
            ".answer_group", question=question, answer_group=found, **_for_the_rest(question, found)
        )
    return url_for(".overview", question=question)


def _for_the_rest(question: str, answer_group: str) -> dict[str, Any]:
    """The next answer to mark may be a group's, of which some members have their mark."""
    entries = (
        folder().marks.entry(one.key, question)
        for one in _answer_groups(question).members(answer_group)
    )
    marked = [entry.is_a_mark for entry in entries]
    return {"rest": 1} if len(marked) > 1 and any(marked) else {}


@routes.get("/all")
def overview(question: str) -> str:
    answer_groups, marks = _answer_groups(question), folder().marks
    found, rubric, entries = answer_groups.all(), marks.rubric(question), marks.entries()
    members = {
        answer_group: [Seen(one, entries.get((one.key, question), Entry())) for one in inside]
        for answer_group, inside in answer_groups.everyone().items()
    }
    firsts = {answer_group: _commonest(seen) for answer_group, seen in members.items()}
    return show(
        "question",
        part=folder().outline.part(question),
        answer_groups=found,
        progress=answer_groups.progress(),
        firsts={answer_group: one.member for answer_group, one in firsts.items()},
        given={
            answer_group: folder().mark(entry, question, member.answer_id)
            for answer_group, (member, entry) in firsts.items()
        },
        left={
            answer_group: sum(not one.entry.is_a_mark for one in seen)
            for answer_group, seen in members.items()
        },
        taken=answer_groups.with_others(session["browser"]),
        blanks=len(_unmarked_blanks(question)),
        rubric=rubric,
    )


@routes.get("/next")
def next_answer_group(question: str) -> Response:
    if request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin"):
        abort(403, "The desk does not answer to other sites.")
    return redirect(_next_after(question, request.args.get("after", "")), 303)


@routes.get("/answer/<answer_group>")
def answer_group(question: str, answer_group: str) -> str:
    return _answer_group_page(question, answer_group)


def _answer_group_page(
    question: str, answer_group: str, typed: Entry | None = None, **context: Any
) -> str:
    answer_groups, marks, name = _answer_groups(question), folder().marks, marker()
    if not (members := answer_groups.members(answer_group)):
        abort(404, "That answer is no longer here. It may have been graded again.")
    others = answer_groups.open(answer_group, session["browser"], name)
    seen = [Seen(member, marks.entry(member.key, question)) for member in members]
    waiting = [one for one in seen if not one.is_marked]
    chosen = [one for one in seen if one.member.alias == request.args.get("sample")]
    first = waiting[0] if waiting and request.args.get("rest") else _commonest(seen)
    alike = [one for one in seen if one.entry[:3] == first.entry[:3]]
    if typed:  # the form comes back as it was sent
        ticked = {stamp.partition(" ")[0] for stamp in request.form.getlist("student")}
        alike = [one for one in seen if one.member.alias in ticked]
    entry = typed or first.entry
    result = folder().records[(chosen or [first])[0].member.key].result
    part, rubric = folder().outline.part(question), marks.rubric(question)
    marked = next((one for one in result.questions if one.id == question), None)
    return show(
        "answer_group",
        part=part,
        answer_group=answer_group,
        seen=seen,
        first=first,
        sample=(chosen or [first])[0].member,
        alike=alike,
        waiting=waiting,
        is_full=request.form.get("full")
        if typed
        else (entry.points, entry.items) == (part.points, ()),
        result=result,
        marked=marked,
        start=marked.score if marked else part.points * rubric.starts_full,
        rubric=rubric,
        entry=entry,
        mark=folder().mark(first.entry, question, first.member.answer_id),
        given_by=folder().history[first.entry.version] if first.entry.version else None,
        comments=marks.comments(question, MAX_COMMENTS),
        progress=answer_groups.progress(),
        others=others,
        **{"problem": "", "is_a_collision": False, **context},
    )


@routes.post("/answer/<answer_group>")
def save(question: str, answer_group: str) -> Response | tuple[str, int]:
    require_question(question)
    name, form = marker(), request.form
    items = tuple(form.getlist("item", type=int))
    typed = Entry(None, items, form.get("comment", "").replace("\r\n", "\n").strip(), source=DESK)
    try:
        typed = typed._replace(points=number("The points", form.get("points", "")))
        change, message = _save(question, answer_group, typed, name)
    except StoreError:
        raise
    except MlgradeError as error:
        is_a_collision = isinstance(error, Collision)
        page = _answer_group_page(
            question, answer_group, typed, problem=str(error), is_a_collision=is_a_collision
        )
        return page, 409 if is_a_collision else 400
    here = url_for(".answer_group", question=question, answer_group=answer_group)
    try:
        then = _next_after(question, answer_group)
    except StoreError:
        then = url_for(".overview", question=question)
    return saved(change, message, then, here)


def _save(question: str, answer_group: str, typed: Entry, name: str) -> tuple[int, str]:
    marks, out_of = folder().marks, folder().outline.out_of[question]
    with folder().database.writing(is_precious=True):
        rubric = marks.rubric(question)
        if rubric.version != request.form.get("rubric", type=int):
            raise Collision(f"{folder().history[rubric.version]} changed the rubric meanwhile.")
        chosen = _chosen(question, answer_group)
        entry = _completed(typed, question, rubric, chosen[0][0])
        mark = entry.as_mark(rubric, out_of, "")
        assert mark
        given = "a comment" if mark.points is None else f"{mark.points:g}"
        who = chosen[0][0].alias if len(chosen) == 1 else f"{len(chosen)} students"
        summary = f"Gave {given} for {question} to {who}."
        with folder().history.change(name, summary) as change:
            for member, version in chosen:
                own = entry._replace(answer_id=member.answer_id, version=version)
                marks.record(change, member.key, question, own)
    return change, summary


def _chosen(question: str, answer_group: str) -> list[tuple[Member, int]]:
    """The students who were ticked, each with the version of their mark that was on show."""
    members = {member.alias: member for member in _answer_groups(question).members(answer_group)}
    chosen = []
    for stamp in request.form.getlist("student"):
        alias, version, answer_id = [*stamp.split(" "), "", ""][:3]
        if alias not in members or members[alias].answer_id != answer_id or not version.isdecimal():
            raise Collision("The work was handed in again, or regraded, while you had it open.")
        chosen.append((members[alias], int(version)))
    if not chosen:
        raise MlgradeError("Tick at least one student.")
    return chosen


def _completed(typed: Entry, question: str, rubric: Rubric, member: Member) -> Entry:
    out_of = folder().outline.out_of[question]
    items = tuple(item.id for item in rubric.items if item.id in typed.items)
    # An item that adds is given instead of full marks, and one that deducts is taken from them.
    adds = any(item.points > 0 for item in rubric.items if item.id in items)
    points = out_of if request.form.get("full") and not adds else typed.points
    if points is not None:
        require_in_range(points, out_of, question)
    elif items and question in folder().outline.questions:
        points = folder().records[member.key].result.scores[question]
    entry = typed._replace(points=points, items=items)
    if not (entry.is_a_mark or entry.comment):
        raise MlgradeError("Choose an item, or type the points.")
    return entry


def _unmarked_blanks(question: str) -> list[Seen]:
    blanks = (
        Seen(one, folder().marks.entry(one.key, question))
        for one in _answer_groups(question).blanks()
    )
    return [one for one in blanks if not one.entry.is_a_mark]


@routes.post("/blanks")
def mark_blanks(question: str) -> Response:
    name, then = marker(), url_for(".overview", question=question)
    with folder().database.writing(is_precious=True):
        if not (blanks := _unmarked_blanks(question)):
            return redirect(then, 303)
        summary = f"Gave 0 for {question} to {len(blanks)} blank answer{'s' * (len(blanks) > 1)}."
        with folder().history.change(name, summary) as change:
            for member, entry in blanks:
                zero = entry._replace(points=0, answer_id=member.answer_id, source=DESK)
                folder().marks.record(change, member.key, question, zero)
    return saved(change, summary, then)


@routes.post("/rubric")
def save_rubric(question: str) -> Response:
    require_question(question)
    name, form = marker(), request.form
    then = own_address(form.get("back", ""))
    try:
        rows = zip(
            form.getlist("id", type=int), form.getlist("text"), form.getlist("worth"), strict=False
        )
        items = tuple(_item(*row) for row in rows if row[1].strip())
        starts_full = form["start"] == "full" if form.get("start") else deducts(items)
        rubric = Rubric(starts_full, items, form.get("version", -1, int))
        change = folder().marks.save_rubric(name, question, rubric)
    except StoreError:
        raise
    except MlgradeError as error:
        flash(f"The rubric was not saved. {error}", "problem")
        return redirect(then, 303)
    count = len(folder().history.touched)
    return saved(change, f"Saved the rubric. Marks that follow it: {count}.", then)


def _item(id: int, text: str, worth: str) -> Item:
    points = number(f"The worth of {text[:30]!r}", worth)
    if points is None or len(text) > MAX_ITEM_CHARACTERS:
        raise MlgradeError(
            f"Each item needs its points, and at most {MAX_ITEM_CHARACTERS} letters."
        )
    return Item(id, " ".join(text.split()), points)

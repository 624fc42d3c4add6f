"""Taking in the form that marks an answer group."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from flask import request

from mlgrade.errors import MlgradeError
from mlgrade.store.answer_groups import Member
from mlgrade.store.history import Collision
from mlgrade.store.lines import by_position, lines_of
from mlgrade.store.marks import DESK, OVERRIDE, Entry, Rubric, require_in_range
from mlgrade.web.visit import answer_groups, folder, plural
from mlgrade.workflows.correcting import Annotated, line_comments

_HANDED_IN_AGAIN = "The work was handed in again, or regraded, while you had it open."


def typed_words(field: str) -> str:
    return request.form.get(field, "").replace("\r\n", "\n").strip()


def typed_entry() -> Entry:
    """Without its points, which may not be a number."""
    items = tuple(request.form.getlist("item", type=int))
    return Entry(None, items, typed_words("comment"), source=DESK, flag=typed_words("flag"))


def typed_lines() -> dict[str, dict[int, str]]:
    """By alias and position. A marker may have been shown the code of several members."""
    found: dict[str, dict[int, str]] = defaultdict(dict)
    for field in request.form:
        if named := re.fullmatch(r"line-(\w+)-(\d{1,6})", field):
            found[named[1]][int(named[2])] = typed_words(field)
    return dict(found)


def require_the_rubric(question: str) -> Rubric:
    """It must be the one that the form showed."""
    rubric = folder().marks.rubric(question)
    if rubric.version != request.form.get("rubric", type=int):
        who = folder().history[rubric.version] if rubric.version else "Somebody"
        raise Collision(f"{who} changed the rubric meanwhile.")
    return rubric


def stamped(stamps: Iterable[str], among: Iterable[Member]) -> list[tuple[Member, int]]:
    """The students who were ticked, each with the version of their mark that was on show."""
    members, chosen = {member.alias: member for member in among}, []
    for stamp in dict.fromkeys(stamps):
        alias, version, answer_id = [*stamp.split(" "), "", ""][:3]
        if alias not in members or members[alias].answer_id != answer_id or not version.isdecimal():
            raise Collision(_HANDED_IN_AGAIN)
        chosen.append((members[alias], int(version)))
    if not chosen:
        raise MlgradeError("Tick at least one student.")
    return chosen


def save(question: str, answer_group: str, typed: Entry, name: str) -> tuple[int, str]:
    """Returns the change, and what to tell the marker."""
    marks = folder().marks
    with folder().database.writing(is_precious=True):
        rubric, members = (
            require_the_rubric(question),
            answer_groups(question).members(answer_group),
        )
        chosen = stamped(request.form.getlist("student"), members)
        entry = _completed(typed, question, rubric, chosen[0][0])
        shown = _shown(question, members)
        old = {member: marks.entry(member.key, question) for member, _ in chosen}
        new = {
            member: _for_one(question, member, entry._replace(version=version), old[member], shown)
            for member, version in chosen
        }
        if all(one.is_empty for one in new.values()) and not any(
            one.flag or one.lines for one in old.values()
        ):
            raise MlgradeError("Choose an item, or type the points.")
        reach = _reach(shown.values(), list(new.values()))
        who = chosen[0][0].alias if len(chosen) == 1 else f"{len(chosen)} students"
        fullest = min(new.values(), key=lambda one: one.is_empty)
        summary = f"Gave {_in_a_word(fullest, question, rubric)} for {question} to {who}."
        with folder().history.change(name, summary) as change:
            for member, own in new.items():
                marks.record(change, member.key, question, own)
    return change, summary + reach


def _in_a_word(entry: Entry, question: str, rubric: Rubric) -> str:
    if mark := entry.as_mark(rubric, folder().outline.out_of[question], ""):
        return "a comment" if mark.points is None else f"{mark.points:g}"
    return "a flag" if entry.flag else "no mark"


def _completed(typed: Entry, question: str, rubric: Rubric, member: Member) -> Entry:
    out_of = folder().outline.out_of[question]
    items = tuple(item.id for item in rubric.items if item.id in typed.items)
    # An item that adds is given instead of full marks, and one that deducts is taken from them.
    adds = any(item.points > 0 for item in rubric.items if item.id in items)
    points = out_of if request.form.get("full") and not adds else typed.points
    if points is not None:
        require_in_range(points, out_of, question)
    elif items and question in folder().outline.questions:
        points = folder().records[member.key].result.scores.get(question, 0)
    return typed._replace(points=points, items=items)


def _annotated(question: str, member: Member, typed: dict[int, str]) -> Annotated:
    lines = lines_of(folder().records[member.key].result, question)
    return Annotated(lines, folder().marks.entry(member.key, question).lines, typed)


def _shown(question: str, members: Sequence[Member]) -> dict[Member, Annotated]:
    """The members beside whose code there is, or was, a comment."""
    by_alias, found = {member.alias: member for member in members}, {}
    for alias, typed in typed_lines().items():
        if alias not in by_alias:
            if any(typed.values()):
                raise Collision(_HANDED_IN_AGAIN)
            continue
        one = _annotated(question, by_alias[alias], typed)
        if max(typed) >= len(one.lines):
            raise Collision(_HANDED_IN_AGAIN)
        if one.had or any(typed.values()):
            found[by_alias[alias]] = one
    return found


def _for_one(
    question: str, member: Member, entry: Entry, old: Entry, shown: dict[Member, Annotated]
) -> Entry:
    if shown or old.lines:
        own = shown.get(member) or _annotated(question, member, {})
        entry = entry._replace(lines=line_comments(own, list(shown.values())))
    is_confirmed = (*old[:2], old.answer_id, old.source) == (*entry[:2], member.answer_id, OVERRIDE)
    return entry._replace(answer_id=member.answer_id, source=OVERRIDE if is_confirmed else DESK)


def _reach(shown: Iterable[Annotated], entries: Sequence[Entry]) -> str:
    """A word for the marker, if a comment on a line does not go to everyone."""
    counts = [
        sum(any(line.text == text for line in entry.lines) for entry in entries)
        for one in shown
        for position, text in one.typed.items()
        if text and text != by_position(one.had, one.lines).get(position)
    ]
    fewest = min(counts, default=len(entries))
    if not fewest:
        raise MlgradeError("None of the ticked students has the line that you commented on.")
    if fewest == len(entries):
        return ""
    return f" A comment on a line went only to the {plural(fewest, 'student')} with that line."

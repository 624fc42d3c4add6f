"""Changing a question's rubric."""

from collections import Counter
from typing import NamedTuple

from flask import Blueprint, redirect, request
from werkzeug.wrappers import Response

from mlgrade.errors import MlgradeError
from mlgrade.reports.changes import of_a_rubric
from mlgrade.reports.review import Review
from mlgrade.store.database import StoreError
from mlgrade.store.history import Collision
from mlgrade.store.marks import ROUNDING, Rubric, deducts
from mlgrade.store.scorecard import Item
from mlgrade.web.asking import asking_first
from mlgrade.web.visit import (
    folder,
    marker,
    number,
    own_address,
    plural,
    require_question,
    saved,
    show,
)

MAX_ITEM_CHARACTERS = 500

routes = Blueprint("rubrics", __name__)


class _Typed(NamedTuple):
    """A row of the form. The id of a new item is 0."""

    id: int
    text: str
    worth: str

    @property
    def is_cleared(self) -> bool:
        return not self.text and bool(self.id or not self.worth)


@routes.post("/rubric")
def save(question: str) -> Response | tuple[str, int]:
    require_question(question)
    name, back = marker(), own_address(request.form.get("back", ""))
    try:
        return _save(question, name, back)
    except StoreError:
        raise
    except MlgradeError as error:
        marks, is_a_collision = folder().marks, isinstance(error, Collision)
        rubric = marks.rubric(question)
        seen = marks.rubric(question, min(abs(request.form.get("version", 0, int)), 10**12))
        page = show(
            "rubric",
            part=folder().outline.part(question),
            rubric=rubric,
            back=back,
            problem=str(error),
            meanwhile=list(of_a_rubric(seen, rubric)) if is_a_collision else [],
            seen=seen,
        )
        return page, 409 if is_a_collision else 400


def _save(question: str, name: str, back: str) -> Response:
    form, marks = request.form, folder().marks
    old, holders = marks.rubric(question), Counter[int]()
    items = tuple(_item(row, question, old) for row in _rows(old) if not row.is_cleared)
    starts_full = form["start"] == "full" if form.get("start") else deducts(items)
    new = Rubric(starts_full, items, form.get("version", -1, int))
    if new == old or not (old.items or items):
        return redirect(back, 303)
    for row in Review(folder(), question).rows:
        holders.update(dict.fromkeys(row.first.entry.items, len(row.seen)))
    kept = {item.id for item in items}
    lost = [item for item in old.items if item.id not in kept and holders[item.id]]
    with asking_first(
        [question], "Change the rubric?", lambda moves: bool(moves.total or lost), back
    ) as moves:
        change = marks.save_rubric(name, question, new)
        moves.details += of_a_rubric(old, new)
        moves.details += (
            f"“{item.text}” comes off {plural(holders[item.id], 'answer')}." for item in lost
        )
    return saved(change, f"Changed the rubric. {moves}", back)


def _rows(rubric: Rubric) -> list[_Typed]:
    """An item that the form lacks was added meanwhile, and stays."""
    return [
        _Typed(
            id,
            " ".join(request.form.get(f"text-{id}", text).split()),
            request.form.get(f"worth-{id}", repr(points) if id else "").strip(),
        )
        for id, text, points in (*rubric.items, Item(0, "", 0))
    ]


def _item(row: _Typed, question: str, old: Rubric) -> Item:
    points = number(f"The worth of {row.text[:30]!r}", row.worth)
    if points is None or not 0 < len(row.text) <= MAX_ITEM_CHARACTERS:
        raise MlgradeError(
            f"Each item needs its points, and its text, in at most {MAX_ITEM_CHARACTERS} letters."
        )
    out_of = folder().outline.out_of[question]
    for item in old.items:
        if (row.id, f"{points:g}") == (item.id, f"{item.points:g}"):
            return item._replace(text=row.text)
    if abs(points) > out_of + ROUNDING:
        raise MlgradeError(
            f"“{row.text[:30]}” cannot be worth {points:g}: the question is out of {out_of:g}."
        )
    return Item(row.id, row.text, points)

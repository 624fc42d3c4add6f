"""Changing the marks of several students at once: a group's, or those that a review turned up."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from mlgrade.store import answers
from mlgrade.store.lines import LineComment, by_position
from mlgrade.store.marks import DESK, Entry, Rubric


class Correction(NamedTuple):
    """What to do to each mark. `points` replace it, items and all. The rest of it stays."""

    points: float | None = None
    give: int | None = None
    take_off: int | None = None
    comment: str = ""
    unflags: bool = False

    def applied_to(self, entry: Entry, answer_id: str, rubric: Rubric, out_of: float) -> Entry:
        """A mark that was given to earlier work still awaits someone who reads the new."""
        points, items = (entry.points, entry.items) if self.points is None else (self.points, ())
        adds = any(item.id == self.give and item.points > 0 for item in rubric.items)
        if self.give and self.give not in items and not (adds and (points, items) == (out_of, ())):
            items = tuple(item.id for item in rubric.items if item.id in (*items, self.give))
            if points is None and "@" in answer_id:
                points = answers.score_of(answer_id)
        if self.take_off in items:
            items = tuple(id for id in items if id != self.take_off)
            points = out_of * rubric.starts_full if points is None and not items else points
        new = entry._replace(points=points, items=items, flag="" if self.unflags else entry.flag)
        if self.comment not in entry.comment:
            new = new._replace(comment=f"{entry.comment}\n{self.comment}".strip())
        if new[:2] != entry[:2]:
            new = new._replace(source=DESK)
        return new if entry.is_a_mark or new == entry else new._replace(answer_id=answer_id)


class Annotated(NamedTuple):
    """One member's lines, the comments that they had, and what is typed at each line now."""

    lines: Sequence[str]
    had: Sequence[LineComment]
    typed: Mapping[int, str]


def line_comments(own: Annotated, shown: Sequence[Annotated]) -> tuple[LineComment, ...]:
    """What was typed beside the code that was `shown` reaches them only if they have that line.

    So no student is sent another's code.
    """
    placed = by_position(own.had, own.lines)
    for other in (*shown, own):
        before = by_position(other.had, other.lines)
        for position, text in other.typed.items():
            at = LineComment(position, other.lines[position], text).position_in(own.lines)
            if at is None:
                continue
            is_edited = text != before.get(position, "")
            if is_edited and (text or placed.get(at) == before.get(position)):
                placed[at] = text
            elif text:
                placed.setdefault(at, text)
    found = (LineComment(at, own.lines[at].strip(), text) for at, text in sorted(placed.items()))
    return tuple(one for one in found if one.text)

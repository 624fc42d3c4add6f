"""A change that moves many marks says how many, and waits for a yes."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from flask import Response, abort, request

from mlgrade.rendering import number
from mlgrade.reports.review import Review
from mlgrade.store.answers import digest, score_of
from mlgrade.web.visit import folder, plural, show


@dataclass
class Moves:
    """How many students' marks go from each value to each other. None is unmarked."""

    counts: Counter[tuple[float | None, float | None]] = field(default_factory=Counter)
    details: list[str] = field(default_factory=list)

    @property
    def total(self) -> int:
        return self.counts.total()

    def __str__(self) -> str:
        return f"{plural(self.total, 'mark')} moved." if self.total else "No mark moved."


@contextmanager
def asking_first(
    questions: Sequence[str], heading: str, must_ask: Callable[[Moves], bool], back: str
) -> Iterator[Moves]:
    """The change is made in earnest, counted, and rolled back unless that count was agreed to."""
    moves = Moves()
    with folder().database.writing(is_precious=True):
        before = dict(_points(questions))
        yield moves
        after = dict(_points(questions))
        for about in before.keys() & after.keys():
            if before[about] != after[about]:
                moves.counts[before[about], after[about]] += 1
        rows = [(_shown(old), _shown(new), n) for (old, new), n in moves.counts.items()]
        rows.sort(key=lambda row: (-row[2], row))
        agreed = digest(repr([rows, moves.details]))
        if must_ask(moves) and request.form.get("agreed") != agreed:
            page = show("asking", heading=heading, moves=moves, rows=rows, agreed=agreed, back=back)
            abort(Response(page))


def _points(questions: Iterable[str]) -> Iterator[tuple[tuple[str, str], float | None]]:
    """Code that staff have not marked has the grader's mark."""
    opened = folder()
    for question in (id for id in questions if id in opened.outline.out_of):
        review = Review(opened, question)
        given = {one.member.key: row.points for row in review.rows for one in row.seen}
        for member, *_ in review.everyone:
            points = given.get(member.key)
            is_the_graders = points is None and question in opened.outline.questions
            yield (question, member.key), score_of(member.answer_id) if is_the_graders else points


def _shown(points: float | None) -> str:
    return "unmarked" if points is None else number(points)

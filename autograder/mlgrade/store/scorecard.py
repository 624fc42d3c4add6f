"""A student's marks in full: the grader's, staff's, and the deduction for lateness."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from mlgrade.grading.results import GRADER_ERROR, Result
from mlgrade.store.lines import LineComment
from mlgrade.store.people import Student

if TYPE_CHECKING:
    from mlgrade.store.lateness import Lateness


class Item(NamedTuple):
    """Of a rubric."""

    id: int
    text: str
    points: float


@dataclass(frozen=True)
class Mark:
    """`points` is None beside a comment alone. A `stale` mark was given to earlier work.

    One that `is_beaten` is less than the grader has given since.
    """

    points: float | None
    comment: str
    stale: bool
    items: tuple[Item, ...] = ()
    is_beaten: bool = False
    lines: tuple[LineComment, ...] = ()


@dataclass(frozen=True)
class Scorecard:
    """`marks` has an entry for each written question that staff mark here.

    `overrides` has staff's marks and comments on questions in code, which outrank the grader's.
    """

    student: Student
    result: Result
    lateness: "Lateness | None" = None
    marks: dict[str, Mark | None] = field(default_factory=dict)
    overrides: dict[str, Mark] = field(default_factory=dict)

    @cached_property
    def code_scores(self) -> dict[str, float | None]:
        """None where the grader failed: that is no mark, rather than a mark of zero."""
        failed = self.result.status == GRADER_ERROR and not self.result.was_run
        graded = {q.id: None if failed or q.is_withheld else q.score for q in self.result.questions}
        return graded | {id: m.points for id, m in self.overrides.items() if m.points is not None}

    @property
    def auto(self) -> float:
        return round(sum(filter(None, self.code_scores.values())), 2)

    @property
    def written_scores(self) -> dict[str, float | None]:
        return {id: mark.points if mark else None for id, mark in self.marks.items()}

    @property
    def written(self) -> float:
        return round(sum(filter(None, self.written_scores.values())), 2)

    @property
    def unmarked(self) -> int:
        return sum(score is None for score in self.written_scores.values())

    @property
    def stale(self) -> list[str]:
        """The questions whose marks were given to work that has since changed."""
        return [id for id, mark in {**self.overrides, **self.marks}.items() if mark and mark.stale]

    @property
    def penalty(self) -> float:
        percent = self.lateness.percent if self.lateness else 0
        return round((self.auto + self.written) * percent / 100, 2)

    @cached_property
    def total(self) -> float | None:
        has_failed = self.result.status == GRADER_ERROR and not self.code_scores
        if has_failed or None in self.code_scores.values():
            return None
        return self.so_far

    @property
    def so_far(self) -> float:
        return round(self.auto + self.written - self.penalty, 2)

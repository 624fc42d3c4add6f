"""A student's marks in full: autograded, written and late."""

import inspect
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from mlgrade.author.model import Assignment
from mlgrade.judge.verdicts import GRADER_ERROR, Result
from mlgrade.store.people import Student

if TYPE_CHECKING:
    from mlgrade.store.lateness import Lateness
    from mlgrade.store.marks import Mark


@dataclass(frozen=True)
class WrittenOutline:
    id: str
    title: str
    points: float
    prompt: str
    answer: str
    notes: str


@dataclass(frozen=True)
class Outline:
    """What results need to know of an assignment. It is stored with them."""

    name: str
    title: str
    questions: dict[str, float]
    written: list[WrittenOutline]

    @classmethod
    def of(cls, assignment: Assignment) -> "Outline":
        written = [
            WrittenOutline(
                w.id,
                w.title or w.id,
                w.points,
                *map(inspect.cleandoc, (w.prompt, w.answer, w.notes)),
            )
            for w in assignment.written
        ]
        points = {question.id: round(question.points, 2) for question in assignment.questions}
        return cls(assignment.name, assignment.title, points, written)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Outline":
        return cls(**{**data, "written": [WrittenOutline(**part) for part in data["written"]]})

    @property
    def auto_points(self) -> float:
        return round(sum(self.questions.values()), 2)

    @property
    def written_points(self) -> float:
        return round(sum(part.points for part in self.written), 2)

    @property
    def points(self) -> float:
        return round(self.auto_points + self.written_points, 2)


@dataclass(frozen=True)
class Scorecard:
    """`marks` has an entry for each written question that staff mark here."""

    student: Student
    result: Result
    lateness: "Lateness | None" = None
    marks: dict[str, "Mark | None"] = field(default_factory=dict)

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
    def penalty(self) -> float:
        percent = self.lateness.percent if self.lateness else 0
        return round((self.result.score + self.written) * percent / 100, 2)

    @cached_property
    def total(self) -> float | None:
        """None when the grader failed: that is no mark, rather than a mark of zero."""
        if self.result.status == GRADER_ERROR:
            return None
        return round(self.result.score + self.written - self.penalty, 2)

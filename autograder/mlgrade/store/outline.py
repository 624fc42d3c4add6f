"""What results need to know of an assignment. It is stored with them."""

import inspect
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mlgrade.authoring.assignment import Assignment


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
    """`questions` has the points of those in code, and `prompts` and `solutions` their text.

    `rubrics` are the author's, by question: the points of each item, by its text.
    """

    name: str
    title: str
    questions: dict[str, float]
    written: list[WrittenOutline]
    prompts: dict[str, str] = field(default_factory=dict)
    solutions: dict[str, str] = field(default_factory=dict)
    rubrics: dict[str, dict[str, float]] = field(default_factory=dict)

    @classmethod
    def of(cls, assignment: "Assignment", solutions: dict[str, str] | None = None) -> "Outline":
        written = [
            WrittenOutline(
                w.id,
                w.title or w.id,
                w.points,
                *map(inspect.cleandoc, (w.prompt, w.answer, w.notes)),
            )
            for w in assignment.written
        ]
        code = assignment.questions
        rubrics = {q.id: dict(q.rubric) for q in code} | {
            w.id: dict(w.rubric) for w in assignment.written
        }
        return cls(
            assignment.name,
            assignment.title,
            {question.id: round(question.points, 2) for question in code},
            written,
            {question.id: inspect.cleandoc(question.prompt) for question in code},
            solutions or {},
            {id: items for id, items in rubrics.items() if items},
        )

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Outline":
        return cls(**{**data, "written": [WrittenOutline(**part) for part in data["written"]]})

    @property
    def out_of(self) -> dict[str, float]:
        """The points of every question."""
        return self.questions | {part.id: part.points for part in self.written}

    @property
    def all_prompts(self) -> dict[str, str]:
        return self.prompts | {part.id: part.prompt for part in self.written}

    def part(self, id: str) -> WrittenOutline:
        """A question in code too, as a marker sees it."""
        for part in self.written:
            if part.id == id:
                return part
        solution = f"```python\n{self.solutions[id]}\n```" if self.solutions.get(id) else ""
        return WrittenOutline(id, id, self.questions[id], self.prompts.get(id, ""), solution, "")

    @property
    def auto_points(self) -> float:
        return round(sum(self.questions.values()), 2)

    @property
    def written_points(self) -> float:
        return round(sum(part.points for part in self.written), 2)

    @property
    def points(self) -> float:
        return round(self.auto_points + self.written_points, 2)

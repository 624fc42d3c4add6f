"""An assignment as its author writes it: plain, immutable data."""

import inspect
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from pathlib import Path
from typing import Any

from mlgrade.author.kinds.value import computed
from mlgrade.author.question import Question
from mlgrade.author.source import Function, lift
from mlgrade.errors import AuthoringError


@dataclass(frozen=True)
class Written:
    """A question answered in prose and marked by staff, who alone see `answer` and `notes`.

    Given `plot`, a function that draws the model answer's, students get a cell to draw their own.
    """

    id: str
    _: KW_ONLY
    points: float
    prompt: str
    answer: str
    notes: str
    title: str = ""
    plot: Function | None = None


@dataclass(frozen=True)
class Figure:
    """A function that draws with Matplotlib. Students get its source, after `caption`.

    Where it calls a question's function by name, the notebook calls the student's.
    """

    draw: Function
    caption: str


@dataclass(frozen=True, init=False)
class Setup:
    """A cell of code that students are given whole.

        def trees():
            return pd.read_csv("trees.csv")

        Setup(trees)

    A function with no parameters becomes a variable, `trees = pd.read_csv("trees.csv")`, and your
    other code reads it as `trees()`. Other functions and classes are shown as they are.
    """

    definitions: tuple[Function, ...]

    def __init__(self, *definitions: Function) -> None:
        vars(self).update(definitions=definitions)


Part = str | Question | Written | Figure | Setup


@dataclass(frozen=True)
class Assignment:
    """A lesson: Markdown text, questions and figures, in the order that students meet them.

    `files` are put beside the student's notebook. `private_files` are those that only the
    assignment's own code reads. `requirements` are installed for students on Colab and for the
    grader on Gradescope. Templates in the folder `templates` replace ours of the same name.

    A submission's code may use `memory_mb`, one of its top-level statements `statement_seconds`,
    and all of its grading `submission_seconds`.
    """

    name: str
    _: KW_ONLY
    title: str
    parts: Sequence[Part]
    files: Sequence[Path] = ()
    private_files: Sequence[Path] = ()
    requirements: Sequence[str] = ()
    templates: Path | None = None
    memory_mb: int = 512
    statement_seconds: float = 10
    # Gradescope stops a run at ten minutes; the rest is for starting up and writing results.
    submission_seconds: float = 480

    @property
    def questions(self) -> list[Question]:
        return [part for part in self.parts if isinstance(part, Question)]

    @property
    def written(self) -> list[Written]:
        return [part for part in self.parts if isinstance(part, Written)]

    @property
    def set_up(self) -> dict[str, Function]:
        """What its Setup cells define, by name."""
        cells = (part for part in self.parts if isinstance(part, Setup))
        return {one.__name__: one for cell in cells for one in cell.definitions}

    @property
    def provided(self) -> dict[str, Function]:
        """The references of the names that a finished notebook defines."""
        return self.set_up | {question.id: question.reference for question in self.questions}

    @property
    def variables(self) -> list[str]:
        given = [
            name
            for name, one in self.set_up.items()
            if inspect.isfunction(one) and not inspect.signature(one).parameters
        ]
        return given + [question.id for question in self.questions if question.noun == "variable"]

    def reference_answers(self, names: Iterable[str]) -> dict[str, Any]:
        """Those names as the solution defines them: the reference, as a namespace for probes."""

        def answer(name: str) -> Any:
            if given := self.set_up.get(name):
                return computed(given) if name in self.variables else given
            question = self.question(name)
            return question.value_of(question.reference)

        return {name: answer(name) for name in dict.fromkeys(names)}

    def question(self, id: str) -> Question:
        """The question with this id, for use in another assignment."""
        self._require(id, self.questions)
        return next(question for question in self.questions if question.id == id)

    def with_changes(self, id: str, **changes: Any) -> "Assignment":
        """A copy in which one question has other fields: `with_changes("ridge", points=6)`."""
        self._require(id, [*self.questions, *self.written])
        parts = [
            replace(part, **changes)
            if isinstance(part, Question | Written) and part.id == id
            else part
            for part in self.parts
        ]
        return replace(self, parts=parts)

    def without(self, *ids: str) -> "Assignment":
        """A copy without these questions, or the figures that are drawn from them."""
        for id in ids:
            self._require(id, [*self.questions, *self.written])

        def is_kept(part: Part) -> bool:
            if isinstance(part, Figure):
                return lift(part.draw, self.provided).provided.isdisjoint(ids)
            return isinstance(part, str | Setup) or part.id not in ids

        return replace(self, parts=[part for part in self.parts if is_kept(part)])

    def _require(self, id: str, among: Sequence[Question | Written]) -> None:
        known = [part.id for part in among]
        if id not in known:
            raise AuthoringError(f"{self.name} has no question {id!r}; it has {', '.join(known)}.")

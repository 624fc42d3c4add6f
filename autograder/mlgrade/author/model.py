"""An assignment as its author writes it: plain, immutable data."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from pathlib import Path
from typing import Any

from mlgrade.author.checks import Check
from mlgrade.errors import AuthoringError
from mlgrade_checks.model import Rule

Function = Callable[..., Any]

_FITS = ("chebyshev.cheb", "hermite.herm", "hermite_e.herme", "laguerre.lag", "legendre.leg")
FROM_SCRATCH = (
    "numpy.polyfit",
    "numpy.ma.polyfit",
    "numpy.polynomial.Polynomial.fit",
    "numpy.polynomial.polynomial.polyfit",
    *(f"numpy.polynomial.{family}fit" for family in _FITS),
    "numpy.polynomial.polyutils._fit",
    "scipy",
    "sklearn",
    "statsmodels",
)
"""The default bans: NumPy's curve fitting, SciPy, scikit-learn and statsmodels."""


@dataclass(frozen=True)
class Mistake:
    """A small wrong implementation, and the hint for a student whose outputs match its own.

    An `endless` mistake never returns on some case; its hint is for a call that times out after
    earlier calls have passed.
    """

    function: Function
    hint: str
    _: KW_ONLY
    endless: bool = False


@dataclass(frozen=True)
class Question:
    """A function for students to write. `reference` gives its id, signature and docstring.

    Where many answers are right, `accept(result, expected, *arguments)` replaces the comparison
    of values. It returns None, or a sentence that tells the student what is wrong. It is called
    only for a result of the expected type and shape, unless `any_shape` is set.

    `banned` holds dotted names of packages and functions. `seconds` limits one call's CPU time.
    `excused` maps a surviving mutant, as the audit labels it, to the reason why it is equivalent.
    """

    reference: Function
    _: KW_ONLY
    points: float
    prompt: str
    checks: Sequence[Check]
    title: str = ""
    mistakes: Sequence[Mistake] = ()
    alternatives: Sequence[Function] = ()
    accept: Rule | None = None
    any_shape: bool = False
    rtol: float = 1e-6
    atol: float = 1e-8
    banned: Sequence[str] = FROM_SCRATCH
    seconds: float = 5
    excused: Mapping[str, str] = field(default_factory=dict)

    @property
    def id(self) -> str:
        return str(getattr(self.reference, "__name__", repr(self.reference)))


@dataclass(frozen=True)
class Written:
    """A question answered in prose and marked by staff, who alone see `answer` and `notes`."""

    id: str
    _: KW_ONLY
    points: float
    prompt: str
    answer: str
    notes: str
    title: str = ""


@dataclass(frozen=True)
class Figure:
    """A function that draws with Matplotlib. Students get its source, after `caption`.

    Where it calls a question's function by name, the notebook calls the student's.
    """

    draw: Callable[[], None]
    caption: str


Part = str | Question | Written | Figure


@dataclass(frozen=True)
class Assignment:
    """A lesson: Markdown text, questions and figures, in the order that students meet them.

    `files` are put beside the student's notebook. `private_files` are those that only the
    assignment's own code reads. `requirements` are installed for students on Colab and for the
    grader on Gradescope. Templates in the folder `templates` replace ours of the same name.
    """

    name: str
    _: KW_ONLY
    title: str
    parts: Sequence[Part]
    files: Sequence[Path] = ()
    private_files: Sequence[Path] = ()
    requirements: Sequence[str] = ()
    templates: Path | None = None

    @property
    def questions(self) -> list[Question]:
        return [part for part in self.parts if isinstance(part, Question)]

    @property
    def written(self) -> list[Written]:
        return [part for part in self.parts if isinstance(part, Written)]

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
        from mlgrade.author.source import functions_used

        for id in ids:
            self._require(id, [*self.questions, *self.written])
        references = {question.id: question.reference for question in self.questions}

        def is_kept(part: Part) -> bool:
            if isinstance(part, Figure):
                return functions_used(part.draw, references).isdisjoint(ids)
            return isinstance(part, str) or part.id not in ids

        return replace(self, parts=[part for part in self.parts if is_kept(part)])

    def _require(self, id: str, among: Sequence[Question | Written]) -> None:
        known = [part.id for part in among]
        if id not in known:
            raise AuthoringError(f"{self.name} has no question {id!r}; it has {', '.join(known)}.")

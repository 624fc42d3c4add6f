"""An assignment as its author writes it: plain, immutable data."""

import inspect
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from pathlib import Path
from typing import Any

from mlgrade.author import probes
from mlgrade.author.checks import Check, Scenario
from mlgrade.author.source import Function, Lifted, Provided, lift, source_of
from mlgrade.author.stubs import class_stub, heading, is_private
from mlgrade.errors import AuthoringError
from mlgrade_checks.model import Probe, Rule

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
    """A function or class for students to write. `reference` gives its id and its stub.

        Question(spread, points=2, prompt="Measure the scale.",
                 checks=[Example("two values", x), Generated("samples", samples())])

    A class is checked by scenarios, and the methods named in `given` stay whole in its stub.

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
    given: Sequence[str] = ()

    @property
    def id(self) -> str:
        return str(getattr(self.reference, "__name__", repr(self.reference)))

    # What follows is all that the engine asks of a question, so a short form overrides only this.

    @property
    def noun(self) -> str:
        return "class" if isinstance(self.reference, type) else "function"

    @property
    def methods(self) -> tuple[str, ...]:
        """A class's public methods, in order."""
        members = vars(self.reference).items() if self.noun == "class" else ()
        return tuple(
            name
            for name, member in members
            if inspect.isfunction(member) and name != "__init__" and not is_private(name)
        )

    @property
    def takes_inputs(self) -> bool:
        return self.noun == "class" or bool(inspect.signature(self.reference).parameters)

    @property
    def all_checks(self) -> Sequence[Check]:
        return self.checks

    def own_probe(self) -> Probe:
        """The probe of every check that does not bring its own."""
        if self.noun == "class":
            raise AuthoringError("a class cannot just be called: check it with a Scenario.")
        return probes.calling(self.reference)

    def probe(self, check: Check, provided: Provided) -> Probe:
        if isinstance(check, Scenario):
            return probes.authored(check.probe, provided)
        return self.own_probe()

    def answer(self, function: Function) -> Any:
        """What a notebook holds under this id, given the reference, a mistake or an alternative."""
        return function

    def stub(self, provided: Provided) -> Lifted:
        source = source_of(self.reference)
        text = class_stub(source, self.given) if self.noun == "class" else heading(source)
        return lift(self.reference, provided, text)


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

    draw: Function
    caption: str


Part = str | Question | Written | Figure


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
    def provided(self) -> dict[str, Function]:
        """The references of the names that a finished notebook defines."""
        return {question.id: question.reference for question in self.questions}

    @property
    def variables(self) -> list[str]:
        return [question.id for question in self.questions if question.noun == "variable"]

    def reference_answers(self, names: Iterable[str]) -> dict[str, Any]:
        """Those names as the solution defines them: the reference, as a namespace for probes."""
        return {q.id: q.answer(q.reference) for q in map(self.question, dict.fromkeys(names))}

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
            return isinstance(part, str) or part.id not in ids

        return replace(self, parts=[part for part in self.parts if is_kept(part)])

    def _require(self, id: str, among: Sequence[Question | Written]) -> None:
        known = [part.id for part in among]
        if id not in known:
            raise AuthoringError(f"{self.name} has no question {id!r}; it has {', '.join(known)}.")

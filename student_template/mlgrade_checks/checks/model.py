"""A question once its cases are compiled, and what comes of observing an answer to it."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, NamedTuple

from ..values.plain import decode, room_for
from ..values.table_options import Tables

Rule = Callable[..., str | tuple[float, str] | None]
"""Returns None if all is well, a sentence if not, or the fraction earned and a sentence."""

ARGUMENTS = "<arguments>"
# The share of a call's time limit that later checks get, once a call has hung.
SHORT_TRY = 0.2

RETURNED = "returned"
CHANGED = "changed its arguments"
RAISED = "raised"
UNWRITTEN = "unwritten"
BANNED = "banned"
NOT_PLAIN = "not plain"
TIMED_OUT = "timed out"
CRASHED = "crashed"
NOT_RUN = "not run"


class Location(NamedTuple):
    """Where a top-level statement starts. `place` is "cell 7", or a file's name."""

    place: str
    line: int

    def __str__(self) -> str:
        return f"{self.place}, line {self.line}"


class Script(NamedTuple):
    """What to run: `cells` are (place, text), less the statements in `skipped`.

    `our_figures` are the handout's own, which are not drawn. With `past_errors`, a cell goes on
    after a statement has failed. Given `tests`, it pauses for the question that follows each of
    those places, and not at `grader.check`. `seeding` is code that runs before each cell.
    """

    cells: Sequence[tuple[str, str]]
    our_figures: Collection[str]
    skipped: Collection[Location] = ()
    past_errors: bool = False
    module_name: str = "__main__"
    tests: Mapping[str, str] = {}
    seeding: str = ""


class Output(NamedTuple):
    """What a probe observed on one case.

    For RAISED, `value` is the exception's last line, `error_types` names each of its classes, and
    `raised_at` holds the file and line of each of the student's own frames.
    """

    kind: str
    value: Any = None
    detail: str = ""
    error_types: str = ""
    raised_at: Sequence[tuple[str, int]] = ()


@dataclass(frozen=True)
class Probe:
    """A small experiment that runs beside the student's code and returns plain data.

    `source` defines `probe(student, ...)`, whose further `parameters` come from each case. It reads
    the student's names in `uses`, may change the arguments in `may_change`, and returns the final
    values of those in `changes`. `shown` is the same experiment as a student would type it, with
    ARGUMENTS where a case's go. If it `summarises`, what it returns is meant for rules alone.
    One that `is_a_test` runs the instructor's own test, which draws on where the notebook has
    left the random numbers.
    """

    source: str
    shown: str
    uses: tuple[str, ...]
    parameters: tuple[str, ...] = ()
    may_change: tuple[str, ...] = ()
    changes: tuple[str, ...] = ()
    bans_loops: bool = False
    summarises: bool = False
    is_a_test: bool = False


class Inputs(NamedTuple):
    """The part of a case that the student's process may see."""

    arguments: bytes
    keywords: tuple[str, ...]
    result_limit: int


class Experiment(NamedTuple):
    """The part of a check that the student's process may see."""

    probe: Probe
    seed: int
    inputs: list[Inputs]


@dataclass(frozen=True, eq=False)
class Case:
    """One run of a probe, and what it gives on the reference.

    `arguments` is an encoded tuple, so that each run gets a fresh copy. Its last items are passed
    under the names in `keywords`. `raises` names the error that is expected, if one is. `kind` is
    the author's words for this kind of input. Where `expected` is only a blank form, `room` is the
    size of result that the real value allows.
    """

    arguments: bytes
    expected: Any
    rtol: float
    atol: float
    keywords: tuple[str, ...] = ()
    tables: Tables = Tables()  # noqa: RUF009
    raises: str = ""
    kind: str = ""
    room: int = 0

    def __post_init__(self) -> None:
        vars(self).update(tables=Tables(*self.tables))  # it is stored as a plain tuple

    @cached_property
    def inputs(self) -> Inputs:
        return Inputs(self.arguments, self.keywords, self.room or room_for(self.expected))

    def stored(self) -> dict[str, Any]:
        """Its fields. `asdict` would take apart the Code among its expected values too."""
        return {part.name: getattr(self, part.name) for part in fields(self)}

    def call(self, tensors: bool = False) -> tuple[tuple[Any, ...], dict[str, Any]]:
        return split_keywords(decode(self.arguments, tensors=tensors), self.keywords)


def split_keywords(
    values: Sequence[Any], keywords: Sequence[str]
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """The positional arguments, and the last of `values` under the names in `keywords`."""
    if not keywords:
        return tuple(values), {}
    count = len(values) - len(keywords)
    return tuple(values[:count]), dict(zip(keywords, values[count:], strict=True))


@dataclass(frozen=True, eq=False)
class CompiledCheck:
    """One probe and its cases, smallest first, which pass or fail together.

    `accept` judges one result and `holds` all of them; with neither, values are compared.
    Where there are no inputs, the expected value is the solution, so a public check holds only
    its form. `method` is the one that it marks, of a class. The instructor may have words of their
    own for its `success` and its `failure`.
    """

    name: str
    hidden: bool
    points: float
    probe: Probe
    cases: tuple[Case, ...]
    seed: int = 0
    accept: Rule | None = None
    holds: Rule | None = None
    expects_the_solution: bool = False
    method: str = ""
    success: str = ""
    failure: str = ""

    @cached_property
    def experiment(self) -> Experiment:
        return Experiment(self.probe, self.seed, [case.inputs for case in self.cases])


@dataclass(frozen=True, eq=False)
class CompiledQuestion:
    """All that is needed to observe and judge an answer. Public checks come first.

    The student defines `name`, which is a `noun`: "function", "class" or "variable". They may hand
    in `file` instead. `siblings` are the ids of all the assignment's questions, in order.
    """

    id: str
    name: str
    noun: str
    checks: tuple[CompiledCheck, ...]
    banned: tuple[str, ...]
    seconds: float
    any_shape: bool
    siblings: tuple[str, ...]
    file: str = ""
    point_to_line: bool = True

    @cached_property
    def cases(self) -> list[Case]:
        return [case for check in self.checks for case in check.cases]

    @cached_property
    def public(self) -> "CompiledQuestion":
        """With its public checks alone."""
        return replace(self, checks=tuple(check for check in self.checks if not check.hidden))

    @cached_property
    def uses(self) -> list[str]:
        """The student's names that its probes read, its own first."""
        names = (name for check in self.checks for name in check.probe.uses)
        return list(dict.fromkeys([self.name, *names]))


@dataclass(frozen=True, eq=False)
class KnownMistake:
    """What a mistake does on each case that it fails; None where it passes.

    A mistake that never ends has no stored outputs at all.
    """

    hint: str
    outputs: list[Output | None] | None

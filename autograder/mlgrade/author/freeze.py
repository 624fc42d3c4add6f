"""Fixing every question's cases and expected values, once for a whole class."""

import inspect
import io
from collections.abc import Iterator, Sequence
from contextlib import redirect_stdout
from dataclasses import astuple, dataclass, field, replace
from itertools import accumulate, pairwise
from typing import Any

from mlgrade.author.checks import Call, Check, Generated, Property
from mlgrade.author.data import beside_the_data
from mlgrade.author.load import Loaded, errors_naming
from mlgrade.author.model import Assignment, Function, Mistake, Question
from mlgrade.author.validate import validate
from mlgrade.cpu_limit import OutOfTime, cpu_limit
from mlgrade.errors import AuthoringError
from mlgrade_checks.bans import Guard
from mlgrade_checks.calling import call, repeatable_randomness, reseed, run_here
from mlgrade_checks.compare import Mismatch, conform
from mlgrade_checks.judging import explain, first_failure, judge
from mlgrade_checks.model import (
    RETURNED,
    Case,
    FrozenCheck,
    FrozenQuestion,
    KnownMistake,
    Outcome,
)
from mlgrade_checks.plain import NotPlain, decode, encode

MAX_EXPECTED_BYTES = 4_000_000


@dataclass(frozen=True, eq=False)
class Exam:
    """An assignment with its cases frozen: all that the judge needs."""

    loaded: Loaded
    questions: tuple[FrozenQuestion, ...]
    _mistakes: dict[str, list[KnownMistake]] = field(default_factory=dict)

    @property
    def assignment(self) -> Assignment:
        return self.loaded.assignment

    def mistakes(self, question: FrozenQuestion) -> list[KnownMistake]:
        """What the question's listed mistakes do, worked out when first needed."""
        if question.id not in self._mistakes:
            listed = self.assignment.question(question.id).mistakes
            with beside_the_data(self.assignment):
                self._mistakes[question.id] = [_known(question, mistake) for mistake in listed]
        return self._mistakes[question.id]

    def dump_cases(self) -> bytes:
        return encode(
            {
                question.id: [list(map(astuple, check.cases)) for check in question.checks]
                for question in self.questions
            }
        )


def freeze(loaded: Loaded) -> Exam:
    """Draw the cases and have the reference answer them."""
    validate(loaded)
    questions = []
    for question in loaded.assignment.questions:
        with (
            errors_naming(loaded.file, question.id),
            beside_the_data(loaded.assignment),
            redirect_stdout(io.StringIO()),
        ):
            frozen = _assemble(loaded.assignment, question, list(_cases(question)))
            require_passing(frozen, question.reference)
            questions.append(frozen)
    return Exam(loaded, tuple(questions))


def require_passing(question: FrozenQuestion, reference: Function) -> None:
    for trials in judge(question, _outcomes(question, reference)):
        if failure := first_failure(trials):
            why = explain(question, failure)
            raise AuthoringError(f"the reference fails {failure.check.name!r}.\n{why}")


def thaw(loaded: Loaded, dumped_cases: bytes) -> Exam:
    """The exam whose `dump_cases` gave these bytes. Nothing is drawn again."""
    stored = decode(dumped_cases)
    questions = [
        _assemble(
            loaded.assignment, question, [[Case(*c) for c in cs] for cs in stored[question.id]]
        )
        for question in loaded.assignment.questions
    ]
    return Exam(loaded, tuple(questions))


def _public_first(question: Question) -> list[Check]:
    return sorted(question.checks, key=lambda check: check.hidden)


def _assemble(
    assignment: Assignment, question: Question, cases: list[list[Case]]
) -> FrozenQuestion:
    checks = _public_first(question)
    weights = [check.weight or (2 if check.hidden else 1) for check in checks]
    frozen = [
        FrozenCheck(check.name, check.hidden, points, tuple(its_cases), holds=check.holds)
        if isinstance(check, Property)
        else FrozenCheck(
            check.name, check.hidden, points, tuple(its_cases), check.accept or question.accept
        )
        for check, points, its_cases in zip(
            checks, _shares(question.points, weights), cases, strict=True
        )
    ]
    return FrozenQuestion(
        id=question.id,
        parameters=tuple(inspect.signature(question.reference).parameters),
        checks=tuple(frozen),
        banned=tuple(question.banned),
        seconds=question.seconds,
        any_shape=question.any_shape,
        siblings=tuple(sibling.id for sibling in assignment.questions),
    )


def _shares(points: float, weights: Sequence[float]) -> list[float]:
    """`points` split by weight into whole hundredths that add up exactly."""
    ends = [round(100 * points * running / sum(weights)) for running in accumulate([0, *weights])]
    shares = [(end - start) / 100 for start, end in pairwise(ends)]
    if not all(shares):
        raise AuthoringError(f"{points} points are too few to give each check 0.01.")
    return shares


def _cases(question: Question) -> Iterator[list[Case]]:
    public: set[bytes] = set()
    for position, check in enumerate(_public_first(question)):
        try:
            calls = _calls(question, check, public)
            with repeatable_randomness():
                reseed(position)
                cases = [_case(question, one) for one in calls]
        except (AuthoringError, NotPlain, Mismatch) as error:
            raise AuthoringError(f"check {check.name!r}: {error}") from error
        if not check.hidden:
            public.update(case.arguments for case in cases)
        if not isinstance(check, Property):
            cases.sort(key=lambda case: len(case.arguments))
        yield cases


def _as_call(arguments: Any) -> Call:
    if not isinstance(arguments, tuple | Call):
        found = type(arguments).__name__
        raise AuthoringError(
            f"each call must be a tuple of arguments, such as (x,), not a {found}."
        )
    one = arguments if isinstance(arguments, Call) else Call(*arguments)
    try:
        encode(one.arguments)
    except NotPlain as error:
        raise AuthoringError(
            f"an argument is {error}, which cannot be sent to the student's process. Use plain "
            'data, or Code("lambda x: ...") for a function or a random generator.'
        ) from error
    return one


def _calls(question: Question, check: Check, public: set[bytes]) -> list[Call]:
    if not isinstance(check, Generated):
        return list(map(_as_call, check.calls))
    from mlgrade.author.draw import draw

    # Repeats and public cases are dropped; a longer draw starts with the same values.
    for count in (check.count, 8 * check.count):
        drawn = map(_as_call, draw(check.strategy, count, f"{question.id}/{check.name}"))
        distinct = {encode(one.arguments): one for one in drawn}
        calls = [one for arguments, one in distinct.items() if arguments not in public]
        if len(calls) >= check.count:
            break
    if not calls:
        raise AuthoringError("the strategy draws no call that is not already public.")
    return calls[: check.count]


def _case(question: Question, one: Call) -> Case:
    arguments = encode(one.arguments)
    parameters = tuple(inspect.signature(question.reference).parameters)
    reply = call(Guard((), question.reference), parameters, arguments, MAX_EXPECTED_BYTES)
    outcome = Outcome(*decode(reply))
    if outcome.kind != RETURNED or outcome.value is None:
        raise AuthoringError(f"the reference fails. {outcome.detail or 'It returns None.'}")
    expected = outcome.value
    if one.expect is not None:
        stated = conform(decode(encode(one.expect)), expected, "`expect`")
        expected = tuple(stated) if isinstance(expected, tuple) else stated
    rtol = question.rtol if one.rtol is None else one.rtol
    return Case(arguments, expected, rtol, question.atol if one.atol is None else one.atol)


def _outcomes(question: FrozenQuestion, function: Function) -> list[Outcome]:
    # Bans are the sandbox's to enforce; the build sends the solution through it.
    with redirect_stdout(io.StringIO()):
        return list(run_here(replace(question, banned=()), function))


def _known(question: FrozenQuestion, mistake: Mistake) -> KnownMistake:
    if mistake.endless:
        return KnownMistake(mistake.hint, None)
    try:
        with cpu_limit(2 * question.seconds):
            checks = judge(question, _outcomes(question, mistake.function))
    except OutOfTime:
        raise AuthoringError(
            f"the mistake with the hint {mistake.hint!r} does not finish. Mark it `endless=True`."
        ) from None
    outcomes = [trial.outcome if trial.fault else None for trials in checks for trial in trials]
    return KnownMistake(mistake.hint, outcomes)

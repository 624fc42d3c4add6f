"""A question's cases: its calls, written or drawn, and what each gives on the reference."""

from collections.abc import Iterator
from typing import Any

from mlgrade.author.checks import Call, Check, Property, is_drawn
from mlgrade.author.model import Question
from mlgrade.errors import AuthoringError
from mlgrade_checks.compare import Mismatch, conform
from mlgrade_checks.model import RETURNED, Case, Experiment, Inputs, Outcome, Probe
from mlgrade_checks.observing import Namespace, observe_here
from mlgrade_checks.plain import MAX_RESULT_BYTES, NotPlain, decode, encode


def cases_of(
    question: Question, probes: list[tuple[Check, Probe]], reference: Namespace
) -> Iterator[list[Case]]:
    """The cases of each check. Public checks come first, so that no hidden case repeats one."""
    public: set[tuple[Probe, Inputs]] = set()
    for seed, (check, probe) in enumerate(probes):
        try:
            calls = _calls(question, check, {inputs for its, inputs in public if its == probe})
            all_inputs = [inputs for inputs, _ in calls]
            outcomes = observe_here(reference, [Experiment(probe, seed, all_inputs)])
            cases = [
                _case(question, inputs, call, outcome)
                for (inputs, call), outcome in zip(calls, list(outcomes), strict=True)
            ]
        except (AuthoringError, NotPlain, Mismatch) as error:
            raise AuthoringError(f"check {check.name!r}: {error}") from error
        if not check.hidden:
            public.update((probe, inputs) for inputs in all_inputs)
        if not isinstance(check, Property):
            cases.sort(key=lambda case: len(case.arguments))
        yield cases


def _calls(question: Question, check: Check, public: set[Inputs]) -> list[tuple[Inputs, Call]]:
    source: Any = check
    if not is_drawn(check):
        return list(map(_encoded, source.calls))
    from mlgrade.author.draw import draw

    # Repeats and public cases are dropped; a longer draw starts with the same values.
    for count in (source.count, 8 * source.count):
        distinct = dict(map(_encoded, draw(source.calls, count, f"{question.id}/{check.name}")))
        calls = [(inputs, call) for inputs, call in distinct.items() if inputs not in public]
        if len(calls) >= source.count:
            break
    if not calls:
        raise AuthoringError("the strategy draws no call that is not already public.")
    return calls[: source.count]


def _encoded(arguments: Any) -> tuple[Inputs, Call]:
    if not isinstance(arguments, tuple | Call):
        found = type(arguments).__name__
        raise AuthoringError(
            f"each call must be a tuple of arguments, such as (x,), not a {found}."
        )
    call = arguments if isinstance(arguments, Call) else Call(*arguments)
    try:
        values = encode((*call.arguments, *call.keywords.values()))
    except NotPlain as error:
        raise AuthoringError(
            f"an argument is {error}, which cannot be sent to the student's process. Use plain "
            'data, or Code("lambda x: ...") for a function or a random generator.'
        ) from error
    return Inputs(values, tuple(call.keywords), MAX_RESULT_BYTES), call


def _case(question: Question, inputs: Inputs, call: Call, outcome: Outcome) -> Case:
    if outcome.kind != RETURNED or outcome.value is None:
        raise AuthoringError(f"the reference fails. {outcome.detail or 'It returns None.'}")
    expected = outcome.value
    if call.expect is not None:
        stated = conform(decode(encode(call.expect)), expected, "`expect`")
        expected = tuple(stated) if isinstance(expected, tuple) else stated
    rtol = question.rtol if call.rtol is None else call.rtol
    atol = question.atol if call.atol is None else call.atol
    return Case(inputs.arguments, expected, rtol, atol, inputs.keywords)

"""A question's cases: its calls, written or drawn, and what each gives on the reference."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from mlgrade.authoring.checks import Call, Check, Property, is_drawn
from mlgrade.authoring.forms import form_of
from mlgrade.authoring.question import Question, UsualTolerance
from mlgrade.authoring.source import Provided
from mlgrade.authoring.ties import with_its_ties
from mlgrade.errors import AuthoringError
from mlgrade_checks.checks.model import (
    CHANGED,
    NOT_PLAIN,
    RETURNED,
    Case,
    Experiment,
    Inputs,
    Output,
    Probe,
)
from mlgrade_checks.checks.observing import Namespace, observe_here
from mlgrade_checks.values.compare import Mismatch, conform
from mlgrade_checks.values.plain import MAX_RESULT_BYTES, NotPlain, decode, encode, holds

FLOAT32_RTOL, FLOAT32_ATOL = 1e-4, 1e-5
_ADVICE = {
    CHANGED: " If it should, name that in `changes` or `may_change`.",
    NOT_PLAIN: " To check such an object by what it does, write a Scenario.",
}


def cases_of(
    question: Question,
    probes: list[tuple[Check, Probe]],
    reference: Namespace,
    provided: Provided,
    uses_torch: bool,
) -> Iterator[list[Case]]:
    """The cases of each check. Public checks come first, so that no hidden case repeats one."""
    public: set[tuple[Probe, Inputs]] = set()
    for seed, (check, probe) in enumerate(probes):

        def observe(
            all_inputs: list[Inputs], probe: Probe = probe, seed: int = seed
        ) -> list[Output]:
            return list(
                observe_here(reference, [Experiment(probe, seed, all_inputs)], converts=False)
            )

        try:
            calls = _calls(question, check, {inputs for its, inputs in public if its == probe})
            all_inputs = [inputs for inputs, _ in calls]
            own = (
                check.own_case(one, provided, lambda c: observe([c.inputs])[0])
                for one in all_inputs
            )
            cases = list(filter(None, own)) or [
                _case(question, inputs, call, output, uses_torch)
                for (inputs, call), output in zip(calls, observe(all_inputs), strict=True)
            ]
        except (AuthoringError, NotPlain, Mismatch) as error:
            raise AuthoringError(f"check {check.name!r}: {error}") from error
        if isinstance(check.calls, Mapping):
            kinds = [kind for kind, ones in check.calls.items() for _ in ones]
            cases = [replace(case, kind=kind) for case, kind in zip(cases, kinds, strict=True)]
        if not check.hidden and shows_only_a_form(question, probe):
            cases = list(map(form_of, cases))
        if not check.hidden:
            public.update((probe, inputs) for inputs in all_inputs)
        if not isinstance(check, Property):
            cases.sort(key=lambda case: len(case.arguments))
        yield cases


def expects_the_solution(question: Question, probe: Probe) -> bool:
    return not (question.takes_inputs or probe.parameters)


def shows_only_a_form(question: Question, probe: Probe) -> bool:
    """The rule of a function with no parameters gets the real value, where the judge runs it."""
    is_called = question.noun == "function" and not probe.summarises
    return expects_the_solution(question, probe) and not is_called


def _calls(question: Question, check: Check, public: set[Inputs]) -> list[tuple[Inputs, Call]]:
    source: Any = check
    if isinstance(check.calls, Mapping):
        return [_encoded(call) for calls in check.calls.values() for call in calls]
    if not is_drawn(check):
        return list(map(_encoded, source.calls))
    from mlgrade.authoring.draw import draw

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
            'data, a table or a tensor, or Code("lambda x: ...") for a function or a generator.'
        ) from error
    return Inputs(values, tuple(call.keywords), MAX_RESULT_BYTES), call


def _case(question: Question, inputs: Inputs, call: Call, output: Output, uses_torch: bool) -> Case:
    case = Case(inputs.arguments, None, 0, 0, inputs.keywords, question.tables)
    if call.raises is not None:
        if not (isinstance(call.raises, type) and issubclass(call.raises, Exception)):
            raise AuthoringError("`raises` must be a class of error, such as ValueError.")
        return replace(case, raises=call.raises.__name__)
    if output.kind != RETURNED or output.value is None:
        detail = output.detail or "It returns None."
        raise AuthoringError(f"the reference fails. {detail}{_ADVICE.get(output.kind, '')}")
    expected = output.value
    tables = with_its_ties(question.tables, question.reference, expected)
    if call.expect is not None:
        stated = conform(decode(encode(call.expect)), expected, "`expect`", tables=tables)
        expected = tuple(stated) if isinstance(expected, tuple) else stated
    # PyTorch computes in float32, even where the result is a Python float.
    is_float32 = uses_torch or any(
        holds(data, "float32") for data in (inputs.arguments, encode(output.value))
    )

    def tolerance(own: float | None, usual: float, for_float32: float) -> float:
        if own is not None:
            return own
        return for_float32 if is_float32 and isinstance(usual, UsualTolerance) else float(usual)

    return replace(
        case,
        expected=expected,
        tables=tables,
        rtol=tolerance(call.rtol, question.rtol, FLOAT32_RTOL),
        atol=tolerance(call.atol, question.atol, FLOAT32_ATOL),
    )

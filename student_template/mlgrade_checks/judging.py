"""From the outcomes of a question's calls to what is wrong with each."""

from collections.abc import Iterator, Sequence
from itertools import islice
from textwrap import indent
from typing import NamedTuple

from .compare import Mismatch, compare, conform
from .model import (
    CHANGED,
    NOT_RUN,
    RETURNED,
    UNWRITTEN,
    Case,
    FrozenCheck,
    FrozenQuestion,
    Outcome,
    Rule,
)
from .plain import decode
from .show import brief, pasteable_call


class Trial(NamedTuple):
    """A case, its outcome, and what is wrong with that; `fault` is empty if nothing is."""

    check: FrozenCheck
    case: Case
    outcome: Outcome
    fault: str


def judge(question: FrozenQuestion, outcomes: Sequence[Outcome]) -> list[list[Trial]]:
    """The trials of each check. `outcomes` has one item for each of the question's cases."""
    remaining = iter(outcomes)
    return [
        list(judge_check(question, check, list(islice(remaining, len(check.cases)))))
        for check in question.checks
    ]


def judge_check(
    question: FrozenQuestion, check: FrozenCheck, outcomes: Sequence[Outcome]
) -> Iterator[Trial]:
    faults, results = [], []
    for case, outcome in zip(check.cases, outcomes, strict=True):
        try:
            results.append(_result(question, check, case, outcome))
            faults.append("")
        except Mismatch as mismatch:
            text = str(mismatch)
            faults.append(text[:1].upper() + text[1:])
    if check.holds and not any(faults):
        calls = [decode(case.arguments) for case in check.cases]
        faults = [_apply(check.holds, results, calls)] * len(faults)
    for case, outcome, fault in zip(check.cases, outcomes, faults, strict=True):
        yield Trial(check, case, outcome, fault)


def _result(question: FrozenQuestion, check: FrozenCheck, case: Case, outcome: Outcome) -> object:
    if outcome.kind not in (RETURNED, CHANGED):
        raise Mismatch(outcome.detail or "The call failed.")
    result = outcome.value
    if result is None or not (question.any_shape and (check.accept or check.holds)):
        result = conform(result, case.expected)
    if check.accept:
        if fault := _apply(check.accept, result, case.expected, *decode(case.arguments)):
            raise Mismatch(fault)
    elif not check.holds:
        compare(result, case.expected, case.rtol, case.atol)
    if outcome.kind == CHANGED:
        raise Mismatch(outcome.detail or "It changed its arguments.")
    return result


def _apply(rule: Rule, *arguments: object) -> str:
    fault = rule(*arguments)
    if not isinstance(fault, str | None):
        raise TypeError(f"a rule returns None or a sentence for the student, not {fault!r}")
    return fault or ""


def first_failure(trials: Sequence[Trial]) -> Trial | None:
    """The smallest case that failed."""
    return next((trial for trial in trials if trial.fault), None)


def explain(question: FrozenQuestion, trial: Trial) -> str:
    """The call, what was expected, what came back, and where they differ."""
    if trial.outcome.kind in (UNWRITTEN, NOT_RUN):
        return trial.fault
    lines = ["Call:", indent(pasteable_call(question, trial.case), "    ")]
    if not (trial.check.accept or trial.check.holds):
        lines.append(f"Expected: {brief(trial.case.expected)}")
    elif question.parameters:  # with none, an example would be the solution
        lines.append(f"Expected, for example: {brief(trial.case.expected)}")
    if trial.outcome.kind in (RETURNED, CHANGED):
        lines.append(f"Returned: {brief(trial.outcome.value)}")
    ends_a_sentence = "\n" in trial.fault or trial.fault[-1] in ".?!"
    return "\n".join([*lines, trial.fault + ("" if ends_a_sentence else ".")])

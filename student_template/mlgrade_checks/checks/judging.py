"""From what a question's probes observed to what is wrong with each case."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from textwrap import indent
from typing import Any, NamedTuple

import numpy as np

from ..values.compare import Mismatch, compare, conform
from ..values.plain import decode
from ..values.show import after, brief
from .model import (
    CHANGED,
    NOT_RUN,
    RETURNED,
    UNWRITTEN,
    Case,
    CompiledCheck,
    CompiledQuestion,
    Output,
    Rule,
)
from .pasting import pasteable

COST_OF_A_CHANGE = 0.25


class CaseResult(NamedTuple):
    """A case and its output. `fault` says what is wrong, and is empty if nothing is.

    `credit` is the fraction that a rule gave in spite of the fault.
    """

    check: CompiledCheck
    case: Case
    output: Output
    fault: str
    credit: float = 0


def judge(
    question: CompiledQuestion, outputs: Sequence[Output], judged: Sequence[list[CaseResult]] = ()
) -> list[list[CaseResult]]:
    """The results of each check. `outputs` has one for each case, after those already `judged`."""
    remaining = iter(outputs)
    # A student's kernel may have made warnings into errors.
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        checks = [
            judge_check(question, check, list(islice(remaining, len(check.cases))))
            for check in question.checks[len(judged) :]
        ]
    return _with_changes_charged([*judged, *checks])


def _with_changes_charged(checks: list[list[CaseResult]]) -> list[list[CaseResult]]:
    """The checks that fail only for a changed argument share a quarter of the question's points."""
    faults = [[result for result in results if result.fault] for results in checks]
    sharing = [found[0].check for found in faults if found and all(map(is_only_changed, found))]
    if not (at_stake := sum(check.points for check in sharing)):
        return checks
    cost = COST_OF_A_CHANGE * sum(results[0].check.points for results in checks)
    credit = max(0, 1 - cost / at_stake)
    return [
        [result._replace(credit=credit) for result in results]
        if results[0].check in sharing
        else results
        for results in checks
    ]


def is_only_changed(result: CaseResult) -> bool:
    """Whether the values are right, and the one fault is an argument changed in place."""
    return result.output.kind == CHANGED and result.fault == result.output.detail


def judge_check(
    question: CompiledQuestion, check: CompiledCheck, outputs: Sequence[Output]
) -> list[CaseResult]:
    case_results, results = [], []
    for case, output in zip(check.cases, outputs, strict=True):
        try:
            results.append(_conformed(question, check, case, output))
            fault, credit = _assess(check, case, results[-1])
        except Mismatch as mismatch:
            fault, credit = str(mismatch), 0
        case_results.append(CaseResult(check, case, output, fault[:1].upper() + fault[1:], credit))
    if check.holds and not first_failure(case_results):
        calls = [decode(case.arguments) for case in check.cases]
        fault, credit = _apply(check.holds, results, calls)
        case_results = [result._replace(fault=fault, credit=credit) for result in case_results]
    return [
        result._replace(fault=result.output.detail or "It changed its arguments.")
        if result.output.kind == CHANGED and not result.fault
        else result
        for result in case_results
    ]


def _conformed(question: CompiledQuestion, check: CompiledCheck, case: Case, output: Output) -> Any:
    if case.raises in output.error_types.split():
        return None
    if case.raises and output.kind in (RETURNED, CHANGED):
        raise Mismatch(f"it should raise {case.raises}, but raised nothing")
    if output.kind not in (RETURNED, CHANGED):
        raise Mismatch(output.detail or "The call failed.")
    takes_any_shape = question.any_shape or check.probe.is_a_test
    if output.value is not None and takes_any_shape and (check.accept or check.holds):
        return output.value
    # Whether the rows are in a right order is for a rule to say.
    tables = case.tables._replace(row_order=False) if check.accept or check.holds else case.tables
    return conform(output.value, case.expected, tables=tables)


def _assess(check: CompiledCheck, case: Case, result: Any) -> tuple[str, float]:
    if case.raises:
        return "", 0
    if check.accept:
        arguments, keywords = case.call()
        return _apply(check.accept, result, case.expected, *arguments, **keywords)
    if not check.holds:
        compare(result, case.expected, case.rtol, case.atol, tables=case.tables)
    return "", 0


def _apply(rule: Rule, /, *arguments: Any, **keywords: Any) -> tuple[str, float]:
    match rule(*arguments, **keywords):
        case None:
            return "", 0
        case str(fault):
            return fault, 0
        case (int(credit) | float(credit), str(fault)) if 0 <= credit <= 1 and fault:
            return ("", 0) if credit == 1 else (fault, credit)
        case other:
            raise TypeError(
                "a rule returns None or a sentence for the student, or a fraction from 0 to 1 "
                f"and a sentence, not {other!r}"
            )


def all_results(checks: Iterable[list[CaseResult]]) -> list[CaseResult]:
    return [result for results in checks for result in results]


def first_failure(results: Sequence[CaseResult]) -> CaseResult | None:
    """The smallest case that failed."""
    return next((result for result in results if result.fault), None)


def fraction_earned(results: Sequence[CaseResult]) -> float:
    """A check earns what its worst case does."""
    return min(result.credit if result.fault else 1 for result in results)


def explain(result: CaseResult) -> str:
    """The lines to paste, what was expected, what came back, and where they differ."""
    check = result.check
    if result.output.kind in (UNWRITTEN, NOT_RUN):
        return result.fault
    if check.probe.is_a_test:
        return _explain_test(result)
    lines = ["Call:", indent(pasteable(check.probe, result.case), "    ")]
    if not check.probe.summarises:
        lines += _values(result)
    ends_a_sentence = "\n" in result.fault or result.fault[-1] in ".?!"
    return "\n".join([*lines, result.fault + ("" if ends_a_sentence else ".")])


def _explain_test(result: CaseResult) -> str:
    shown = result.case.expected["shown"]
    own_words = [result.check.failure] if result.check.failure and result.check.hidden else []
    # A test of one line is quoted by its fault.
    test = [] if shown in result.fault else ["Test:", indent(shown, "    ")]
    return "\n".join([*own_words, *test, result.fault])


def _values(result: CaseResult) -> Iterator[str]:
    check, case = result.check, result.case
    if case.raises:
        yield f"Expected: it raises {case.raises}"
    elif not (check.accept or check.holds):
        yield _labelled("Expected", case.expected)
    elif not check.expects_the_solution:
        yield _labelled("Expected, for example", case.expected)
    if result.output.kind in (RETURNED, CHANGED):
        yield _labelled("Afterwards" if check.probe.changes else "Returned", result.output.value)


def _labelled(label: str, value: Any) -> str:
    return after(f"{label}:", brief(value))

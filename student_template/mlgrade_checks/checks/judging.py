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
    FrozenCheck,
    FrozenQuestion,
    Outcome,
    Rule,
)
from .pasting import pasteable

COST_OF_A_CHANGE = 0.25


class Trial(NamedTuple):
    """A case and its outcome. `fault` says what is wrong, and is empty if nothing is.

    `credit` is the fraction that a rule gave in spite of the fault.
    """

    check: FrozenCheck
    case: Case
    outcome: Outcome
    fault: str
    credit: float = 0


def judge(
    question: FrozenQuestion, outcomes: Sequence[Outcome], judged: Sequence[list[Trial]] = ()
) -> list[list[Trial]]:
    """The trials of each check. `outcomes` has one for each case, after those already `judged`."""
    remaining = iter(outcomes)
    # A student's kernel may have made warnings into errors.
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        checks = [
            judge_check(question, check, list(islice(remaining, len(check.cases))))
            for check in question.checks[len(judged) :]
        ]
    return _with_changes_charged([*judged, *checks])


def _with_changes_charged(checks: list[list[Trial]]) -> list[list[Trial]]:
    """The checks that fail only for a changed argument share a quarter of the question's points."""
    faults = [[trial for trial in trials if trial.fault] for trials in checks]
    sharing = [found[0].check for found in faults if found and all(map(is_only_changed, found))]
    if not (at_stake := sum(check.points for check in sharing)):
        return checks
    cost = COST_OF_A_CHANGE * sum(trials[0].check.points for trials in checks)
    credit = max(0, 1 - cost / at_stake)
    return [
        [trial._replace(credit=credit) for trial in trials]
        if trials[0].check in sharing
        else trials
        for trials in checks
    ]


def is_only_changed(trial: Trial) -> bool:
    """Whether the values are right, and the one fault is an argument changed in place."""
    return trial.outcome.kind == CHANGED and trial.fault == trial.outcome.detail


def judge_check(
    question: FrozenQuestion, check: FrozenCheck, outcomes: Sequence[Outcome]
) -> list[Trial]:
    trials, results = [], []
    for case, outcome in zip(check.cases, outcomes, strict=True):
        try:
            results.append(_conformed(question, check, case, outcome))
            fault, credit = _assess(check, case, results[-1])
        except Mismatch as mismatch:
            fault, credit = str(mismatch), 0
        trials.append(Trial(check, case, outcome, fault[:1].upper() + fault[1:], credit))
    if check.holds and not first_failure(trials):
        calls = [decode(case.arguments) for case in check.cases]
        fault, credit = _apply(check.holds, results, calls)
        trials = [trial._replace(fault=fault, credit=credit) for trial in trials]
    return [
        trial._replace(fault=trial.outcome.detail or "It changed its arguments.")
        if trial.outcome.kind == CHANGED and not trial.fault
        else trial
        for trial in trials
    ]


def _conformed(question: FrozenQuestion, check: FrozenCheck, case: Case, outcome: Outcome) -> Any:
    if case.raises in outcome.error_types.split():
        return None
    if case.raises and outcome.kind in (RETURNED, CHANGED):
        raise Mismatch(f"it should raise {case.raises}, but raised nothing")
    if outcome.kind not in (RETURNED, CHANGED):
        raise Mismatch(outcome.detail or "The call failed.")
    takes_any_shape = question.any_shape or check.probe.is_a_test
    if outcome.value is not None and takes_any_shape and (check.accept or check.holds):
        return outcome.value
    # Whether the rows are in a right order is for a rule to say.
    tables = case.tables._replace(row_order=False) if check.accept or check.holds else case.tables
    return conform(outcome.value, case.expected, tables=tables)


def _assess(check: FrozenCheck, case: Case, result: Any) -> tuple[str, float]:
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


def all_trials(checks: Iterable[list[Trial]]) -> list[Trial]:
    return [trial for trials in checks for trial in trials]


def first_failure(trials: Sequence[Trial]) -> Trial | None:
    """The smallest case that failed."""
    return next((trial for trial in trials if trial.fault), None)


def fraction_earned(trials: Sequence[Trial]) -> float:
    """A check earns what its worst case does."""
    return min(trial.credit if trial.fault else 1 for trial in trials)


def explain(trial: Trial) -> str:
    """The lines to paste, what was expected, what came back, and where they differ."""
    check = trial.check
    if trial.outcome.kind in (UNWRITTEN, NOT_RUN):
        return trial.fault
    if check.probe.is_a_test:
        return _explain_test(trial)
    lines = ["Call:", indent(pasteable(check.probe, trial.case), "    ")]
    if not check.probe.summarises:
        lines += _values(trial)
    ends_a_sentence = "\n" in trial.fault or trial.fault[-1] in ".?!"
    return "\n".join([*lines, trial.fault + ("" if ends_a_sentence else ".")])


def _explain_test(trial: Trial) -> str:
    shown = trial.case.expected["shown"]
    own_words = [trial.check.failure] if trial.check.failure and trial.check.hidden else []
    # A test of one line is quoted by its fault.
    test = [] if shown in trial.fault else ["Test:", indent(shown, "    ")]
    return "\n".join([*own_words, *test, trial.fault])


def _values(trial: Trial) -> Iterator[str]:
    check, case = trial.check, trial.case
    if case.raises:
        yield f"Expected: it raises {case.raises}"
    elif not (check.accept or check.holds):
        yield _labelled("Expected", case.expected)
    elif not check.expects_the_solution:
        yield _labelled("Expected, for example", case.expected)
    if trial.outcome.kind in (RETURNED, CHANGED):
        yield _labelled("Afterwards" if check.probe.changes else "Returned", trial.outcome.value)


def _labelled(label: str, value: Any) -> str:
    return after(f"{label}:", brief(value))

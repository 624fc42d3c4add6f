"""How each check went, in the words that a student may be given."""

import re
from dataclasses import replace

from mlgrade.grading.attempts import Attempt, points_lost
from mlgrade.grading.results import CheckVerdict
from mlgrade_checks.checks.judging import (
    Trial,
    explain,
    first_failure,
    fraction_earned,
    is_only_changed,
)
from mlgrade_checks.checks.model import (
    BANNED,
    CRASHED,
    NOT_PLAIN,
    NOT_RUN,
    RAISED,
    TIMED_OUT,
    UNWRITTEN,
    FrozenQuestion,
    Outcome,
)

_CAUSES = {
    BANNED: "It calls something that this question bans.",
    NOT_PLAIN: "Its result is not plain data, or is far too large.",
    RAISED: "It raised an error.",
    UNWRITTEN: "A part of it is not written yet.",
}


def not_run(question: FrozenQuestion) -> list[CheckVerdict]:
    return [CheckVerdict(c.name, c.hidden, c.points, passed=False) for c in question.checks]


def check_verdict(trials: list[Trial], shows_output: bool) -> CheckVerdict:
    """Unless it `shows_output`, nothing in it is of the student's process's choosing."""
    check = trials[0].check
    if not (failure := first_failure(trials)):
        return CheckVerdict(check.name, check.hidden, check.points, True, check.success)
    cause = _cause(failure)
    shown = failure if shows_output else failure._replace(outcome=Outcome(RAISED), fault=cause)
    return CheckVerdict(
        check.name,
        check.hidden,
        check.points,
        passed=False,
        detail=explain(shown),
        cause=cause,
        lost=points_lost(trials),
        kinds=_kinds_of_input(trials),
    )


def all_or_nothing(checks: list[CheckVerdict], attempt: Attempt) -> list[CheckVerdict]:
    """Each earns what the worst does."""
    earned = min(map(fraction_earned, attempt.checks))
    return [replace(check, lost=check.points * (1 - earned)) for check in checks]


def _kinds_of_input(trials: list[Trial]) -> list[str]:
    """Those that failed. A variable or an instructor's own test takes none."""
    check = trials[0].check
    if check.probe.is_a_test or not check.probe.parameters:
        return []
    failed = (trial for trial in trials if trial.fault and trial.outcome.kind != NOT_RUN)
    return list(dict.fromkeys(trial.case.kind or check.name for trial in failed))


def _cause(failure: Trial) -> str:
    """In the judge's own words: anything of the student's choosing could spell a hidden input."""
    outcome = failure.outcome
    if outcome.kind == TIMED_OUT:
        return outcome.detail.partition("\n")[0]
    if outcome.kind == CRASHED:
        return re.sub(r" \(.*\)", "", outcome.detail)
    if outcome.kind == NOT_RUN:
        return outcome.detail
    if is_only_changed(failure):
        return "Its result is right, but it changes an argument in place."
    return _CAUSES.get(outcome.kind, "Its result is wrong.")

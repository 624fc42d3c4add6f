"""How each check went, in the words that a student may be given."""

import re
from dataclasses import replace

from mlgrade.grading.attempts import Attempt, points_lost
from mlgrade.grading.results import CheckResult
from mlgrade_checks.checks.judging import (
    CaseResult,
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
    CompiledQuestion,
    Output,
)

_CAUSES = {
    BANNED: "It calls something that this question bans.",
    NOT_PLAIN: "Its result is not plain data, or is far too large.",
    RAISED: "It raised an error.",
    UNWRITTEN: "A part of it is not written yet.",
}


def not_run(question: CompiledQuestion) -> list[CheckResult]:
    return [CheckResult(c.name, c.hidden, c.points, passed=False) for c in question.checks]


def check_result(results: list[CaseResult], shows_output: bool) -> CheckResult:
    """Unless it `shows_output`, nothing in it is of the student's process's choosing."""
    check = results[0].check
    if not (failure := first_failure(results)):
        return CheckResult(check.name, check.hidden, check.points, True, check.success)
    cause = _cause(failure)
    shown = failure if shows_output else failure._replace(output=Output(RAISED), fault=cause)
    return CheckResult(
        check.name,
        check.hidden,
        check.points,
        passed=False,
        detail=explain(shown),
        cause=cause,
        lost=points_lost(results),
        kinds=_kinds_of_input(results),
    )


def all_or_nothing(checks: list[CheckResult], attempt: Attempt) -> list[CheckResult]:
    """Each earns what the worst does."""
    earned = min(map(fraction_earned, attempt.checks))
    return [replace(check, lost=check.points * (1 - earned)) for check in checks]


def _kinds_of_input(results: list[CaseResult]) -> list[str]:
    """Those that failed. A variable or an instructor's own test takes none."""
    check = results[0].check
    if check.probe.is_a_test or not check.probe.parameters:
        return []
    failed = (result for result in results if result.fault and result.output.kind != NOT_RUN)
    return list(dict.fromkeys(result.case.kind or check.name for result in failed))


def _cause(failure: CaseResult) -> str:
    """In the judge's own words: anything of the student's choosing could spell a hidden input."""
    output = failure.output
    if output.kind == TIMED_OUT:
        return output.detail.partition("\n")[0]
    if output.kind == CRASHED:
        return re.sub(r" \(.*\)", "", output.detail)
    if output.kind == NOT_RUN:
        return output.detail
    if is_only_changed(failure):
        return "Its result is right, but it changes an argument in place."
    return _CAUSES.get(output.kind, "Its result is wrong.")

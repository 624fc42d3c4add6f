"""Marking one question."""

import builtins
import hashlib
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from mlgrade.author.data import beside_the_data
from mlgrade.author.freeze import Exam
from mlgrade.judge.verdicts import CheckVerdict, QuestionVerdict
from mlgrade.run.limits import MEMORY_MB
from mlgrade.run.runner import Run, Runner
from mlgrade_checks.diagnose import diagnose
from mlgrade_checks.judging import Trial, explain, first_failure, fraction_earned, judge
from mlgrade_checks.model import (
    BANNED,
    CHANGED,
    CRASHED,
    NOT_PLAIN,
    NOT_RUN,
    RAISED,
    RETURNED,
    TIMED_OUT,
    FrozenQuestion,
    Outcome,
)
from mlgrade_checks.show import brief

_HELPER_IS_WRONG = (
    "Marked with a correct {0} standing in for yours, so that you lose those marks only once. "
    "Mend {0}."
)
_HELPER_IS_FRAGILE = (
    "Marked with our {0} standing in for yours, which cost it marks here despite passing on its "
    "own. Look at how this function calls {0}, and at what comes back."
)
_CAUSES = {
    BANNED: "It calls something that this question bans.",
    CHANGED: "It changes an argument in place.",
    NOT_PLAIN: "Its result is not plain data, or is far too large.",
}


class _Attempt(NamedTuple):
    run: Run
    checks: list[list[Trial]]

    @property
    def lost(self) -> float:
        return sum(_lost(trials) for trials in self.checks)

    @property
    def only_timed_out(self) -> bool:
        """Then another try would most likely wait as long, to learn the same."""
        first = first_failure([trial for trials in self.checks for trial in trials])
        return first is not None and first.outcome.kind == TIMED_OUT


def mark(
    exam: Exam,
    question: FrozenQuestion,
    runner: Runner,
    deadline: float,
    helpers: Sequence[QuestionVerdict] = (),
) -> QuestionVerdict:
    """`helpers` are the earlier questions whose functions this answer uses.

    If it fails with the student's own, it is tried with the reference's, and the better counts.
    """

    def with_stand_ins(replaced: Sequence[QuestionVerdict]) -> _Attempt:
        references = {one.id: exam.assignment.question(one.id).reference for one in replaced}
        with beside_the_data(exam.assignment):
            run = runner.run_with_stand_ins(question, deadline, references)
        return _judged(question, run)

    broken = [helper for helper in helpers if not helper.passed]
    names = ", ".join(f"`{helper.id}`" for helper in broken or helpers)
    # Stand-ins go first where a helper is broken, since it may never return.
    best = with_stand_ins(broken) if broken else _own_attempt(question, runner, deadline)
    note = _HELPER_IS_WRONG.format(names) if broken else ""
    if len(helpers) > len(broken) and best.lost and not best.only_timed_out:
        wider = with_stand_ins(helpers)
        if wider.lost < best.lost:
            best, note = wider, note or _HELPER_IS_FRAGILE.format(names)
    verdict = _verdict(exam, question, best, note)
    # An answer can be written around its helper's mistake, and then passes only with that helper.
    if broken and best.lost and (own := _own_attempt(question, runner, deadline)).lost < best.lost:
        better = _verdict(exam, question, own, "")
        if better.passed:
            return better
        # Mixed with the helper's mistake, its own outputs cannot be diagnosed.
        note = f"It uses {names}, which lost marks too. Mend that first."
        return replace(better, hint=verdict.hint, public_hint=verdict.public_hint, note=note)
    return verdict


def unanswered(question: FrozenQuestion, reason: str, attempted: bool = False) -> QuestionVerdict:
    checks = [CheckVerdict(c.name, c.hidden, c.points, passed=False) for c in question.checks]
    return QuestionVerdict(question.id, checks, attempted=attempted, note=reason)


def _lost(trials: Sequence[Trial]) -> float:
    return trials[0].check.points * (1 - fraction_earned(trials))


def _judged(question: FrozenQuestion, run: Run) -> _Attempt:
    return _Attempt(run, judge(question, run.outcomes))


def _own_attempt(question: FrozenQuestion, runner: Runner, deadline: float) -> _Attempt:
    attempt = _judged(question, runner.run(question, deadline))
    if not (attempt.lost and attempt.run.was_shared) or attempt.only_timed_out:
        return attempt
    runner.close()
    return _judged(question, runner.run(question, deadline))


def _verdict(exam: Exam, question: FrozenQuestion, attempt: _Attempt, note: str) -> QuestionVerdict:
    checks = []
    for check, trials in zip(question.checks, attempt.checks, strict=True):
        failure = first_failure(trials)
        why = (explain(failure), _cause(failure.outcome), _lost(trials)) if failure else ()
        checks.append(CheckVerdict(check.name, check.hidden, check.points, not failure, *why))
    if all(check.passed for check in checks):
        return QuestionVerdict(question.id, checks, note=note)
    everything = [trial for trials in attempt.checks for trial in trials]
    public = [trial for trial in everything if not trial.check.hidden]
    mistakes, stray = exam.mistakes(question), attempt.run.stray_global
    return QuestionVerdict(
        question.id,
        checks,
        hint=diagnose(everything, mistakes, stray),
        public_hint=diagnose(public, mistakes, stray),
        note=note,
        signature=_signature(everything),
    )


def _cause(outcome: Outcome) -> str:
    """In the judge's own words: the student's could quote a hidden input."""
    if outcome.kind in (TIMED_OUT, CRASHED, NOT_RUN):
        return outcome.detail
    if outcome.kind == RAISED and isinstance(outcome.value, str):
        name = outcome.value.partition(":")[0]
        limit = f" The limit is {MEMORY_MB} MB." if name == "MemoryError" else ""
        return f"It raised {name if hasattr(builtins, name) else 'an error'}.{limit}"
    return _CAUSES.get(outcome.kind, "Its result is wrong.")


def _signature(trials: Sequence[Trial]) -> str:
    """Equal for answers whose outputs agree to six figures, however they were computed."""
    outputs = [
        brief(trial.outcome.value, figures=6, noise=trial.case.atol)
        if trial.fault and trial.outcome.kind in (RETURNED, CHANGED, RAISED)
        else trial.fault and trial.outcome.kind
        for trial in trials
    ]
    return hashlib.sha256(ascii(outputs).encode()).hexdigest()[:12]

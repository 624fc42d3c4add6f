"""One way of running an answer, judged."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property

from mlgrade.run.runner import Manner, Run, Way
from mlgrade_checks.judging import (
    Trial,
    all_trials,
    first_failure,
    fraction_earned,
    is_only_changed,
)
from mlgrade_checks.model import (
    CHANGED,
    CRASHED,
    RAISED,
    RETURNED,
    TIMED_OUT,
    UNWRITTEN,
    FrozenCheck,
)
from mlgrade_checks.show import brief


@dataclass(frozen=True, eq=False)
class Attempt:
    way: Way
    run: Run
    checks: list[list[Trial]]

    @cached_property
    def trials(self) -> list[Trial]:
        return all_trials(self.checks)

    @cached_property
    def passed(self) -> bool:
        return not first_failure(self.trials)

    @cached_property
    def lost(self) -> float:
        return sum(map(points_lost, self.checks))

    @property
    def passed_public(self) -> bool:
        return not any(trial.fault for trial in self.trials if not trial.check.hidden)

    def fails(self, method: str) -> bool:
        return any(trial.fault for trial in self.trials if trial.check.method == method)

    def lost_on(self, method: str) -> float:
        return sum(
            points_lost(trials) for trials in self.checks if trials[0].check.method == method
        )

    @property
    def only_timed_out(self) -> bool:
        """Then another try of the same code would most likely wait as long, to learn the same."""
        first = first_failure(self.trials)
        return first is not None and first.outcome.kind == TIMED_OUT

    @property
    def was_stopped(self) -> bool:
        return any(outcome.kind in (TIMED_OUT, CRASHED) for outcome in self.run.outcomes)

    @property
    def found_an_answer(self) -> bool:
        return any(outcome.kind != UNWRITTEN for outcome in self.run.outcomes)

    @cached_property
    def rank(self) -> tuple[float, int, bool, int, bool]:
        """The least is the best. Of equals, that is the one that shows the mistake plainest."""
        unfinished = sum(trial.outcome.kind not in (RETURNED, CHANGED) for trial in self.trials)
        is_quick = self.way.manner is Manner.QUICK
        failed = sum(bool(first_failure(trials)) for trials in self.checks)
        return round(self.lost, 9), failed, not self.found_an_answer, unfinished, is_quick

    @cached_property
    def signature(self) -> str:
        """Equal for answers whose outputs agree to six figures, however they were computed."""
        return hashlib.sha256(ascii(list(map(_output, self.trials))).encode()).hexdigest()[:12]

    @cached_property
    def evidence(self) -> list[list[Trial]]:
        """Each failing check, as far as the last case that fails in a new way."""
        return [_up_to_the_last_news(trials) for trials in self.checks if first_failure(trials)]

    @property
    def checks_of_the_evidence(self) -> tuple[FrozenCheck, ...]:
        return tuple(
            replace(trials[0].check, cases=tuple(trial.case for trial in trials))
            for trials in self.evidence
        )

    def is_repeated_by(self, checks: list[list[Trial]]) -> bool:
        """Whether these trials, of the cases in `evidence`, fail in just the same way."""
        before, now = all_trials(self.evidence), all_trials(checks)
        return list(map(_failure, before)) == list(map(_failure, now))


def _output(trial: Trial) -> str:
    if trial.fault and trial.outcome.kind in (RETURNED, CHANGED, RAISED):
        return brief(trial.outcome.value, figures=6, noise=trial.case.atol)
    return trial.fault and trial.outcome.kind


def _failure(trial: Trial) -> tuple[str, float | None]:
    """What a change in place costs depends on the other checks, so that is left out."""
    return _output(trial), None if is_only_changed(trial) else trial.credit


def _up_to_the_last_news(trials: list[Trial]) -> list[Trial]:
    if trials[0].check.holds:
        return trials
    first_seen: dict[tuple[str, str, bool, float], int] = {}
    for position, trial in enumerate(trials):
        if trial.fault:
            kind, errors = trial.outcome.kind, trial.outcome.error_types
            first_seen.setdefault((kind, errors, is_only_changed(trial), trial.credit), position)
    return trials[: max(first_seen.values()) + 1]


def points_lost(trials: list[Trial]) -> float:
    return trials[0].check.points * (1 - fraction_earned(trials))

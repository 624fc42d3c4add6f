"""One run of an answer, judged."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

from mlgrade.sandbox.options import Manner, RunOptions
from mlgrade.sandbox.runner import Run
from mlgrade_checks.checks.judging import Trial, all_trials, first_failure, fraction_earned
from mlgrade_checks.checks.model import CHANGED, CRASHED, RAISED, RETURNED, TIMED_OUT, UNWRITTEN
from mlgrade_checks.values.show import brief


@dataclass(frozen=True, eq=False)
class Attempt:
    """It `is_suspect` if it failed where another answer may have spoilt the process.

    It `is_conclusive` if no other way of running it, with the same stand-ins, could go differently.
    """

    options: RunOptions
    run: Run
    checks: list[list[Trial]]
    is_suspect: bool = False
    is_conclusive: bool = False
    stray_global: str = ""

    @cached_property
    def trials(self) -> list[Trial]:
        return all_trials(self.checks)

    @cached_property
    def passed(self) -> bool:
        return not first_failure(self.trials)

    @cached_property
    def lost(self) -> float:
        return round(sum(map(points_lost, self.checks)), 9)

    @property
    def passed_public(self) -> bool:
        return not any(trial.fault for trial in self.trials if not trial.check.hidden)

    def lost_on(self, method: str) -> float:
        own = (trials for trials in self.checks if trials[0].check.method == method)
        return sum(map(points_lost, own))

    @property
    def stood_in_for(self) -> set[str]:
        return {stand_in.question for stand_in in self.options.stand_ins}

    def has(self, *kinds: str) -> bool:
        return any(trial.outcome.kind in kinds for trial in self.trials)

    @property
    def was_stopped(self) -> bool:
        return self.has(TIMED_OUT, CRASHED)

    @property
    def found_an_answer(self) -> bool:
        return any(trial.outcome.kind != UNWRITTEN for trial in self.trials)

    @property
    def errors(self) -> set[str]:
        """The last line of each error that it should not have raised."""
        failed = (trial.outcome for trial in self.trials if trial.fault)
        return {str(outcome.value) for outcome in failed if outcome.kind == RAISED}

    @cached_property
    def rank(self) -> tuple[float, ...]:
        """The least is the best. Of equals, that is the one that shows the mistake plainest."""
        return (
            self.lost,
            sum(bool(first_failure(trials)) for trials in self.checks),
            not self.found_an_answer,
            sum(trial.outcome.kind not in (RETURNED, CHANGED) for trial in self.trials),
            len(self.options.stand_ins),
            self.is_suspect,
            self.options.manner is Manner.QUICK,
        )

    @cached_property
    def signature(self) -> str:
        """Equal for answers whose outputs agree to six figures, however they were computed."""
        return hashlib.sha256(ascii(list(map(_output, self.trials))).encode()).hexdigest()[:12]


def best_of(attempts: list[Attempt]) -> Attempt | None:
    return min(attempts, key=lambda attempt: attempt.rank, default=None)


def points_lost(trials: list[Trial]) -> float:
    return trials[0].check.points * (1 - fraction_earned(trials))


def _output(trial: Trial) -> str:
    if trial.fault and trial.outcome.kind in (RETURNED, CHANGED, RAISED):
        return brief(trial.outcome.value, figures=6, noise=trial.case.atol)
    return trial.fault and trial.outcome.kind

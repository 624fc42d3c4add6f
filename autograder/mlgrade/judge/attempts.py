"""One way of running an answer, judged."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

from mlgrade.run.runner import Manner, Run, Way
from mlgrade_checks.judging import Trial, first_failure, fraction_earned
from mlgrade_checks.model import CHANGED, RAISED, RETURNED, TIMED_OUT, UNWRITTEN
from mlgrade_checks.show import brief


@dataclass(frozen=True, eq=False)
class Attempt:
    way: Way
    run: Run
    checks: list[list[Trial]]

    @cached_property
    def trials(self) -> list[Trial]:
        return [trial for trials in self.checks for trial in trials]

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
        outputs = [
            brief(trial.outcome.value, figures=6, noise=trial.case.atol)
            if trial.fault and trial.outcome.kind in (RETURNED, CHANGED, RAISED)
            else trial.fault and trial.outcome.kind
            for trial in self.trials
        ]
        return hashlib.sha256(ascii(outputs).encode()).hexdigest()[:12]


def points_lost(trials: list[Trial]) -> float:
    return trials[0].check.points * (1 - fraction_earned(trials))

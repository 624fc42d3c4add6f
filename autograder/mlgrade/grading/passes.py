"""A pass over a program's answers, which gathers the attempts at each.

The public pass tries the public checks, in processes that know no secret. It is the only source of
what a student sees before publication. The marking pass tries every check, and gives the marks.
"""

import logging
from collections import defaultdict
from dataclasses import replace
from functools import cached_property

from mlgrade.authoring.importing import errors_naming
from mlgrade.errors import AuthoringError
from mlgrade.grading.attempts import Attempt
from mlgrade.grading.solution import Solution
from mlgrade.sandbox.options import RunOptions, StandIn
from mlgrade.sandbox.problems import Problems
from mlgrade.sandbox.runner import Run, Runner
from mlgrade.submissions.self_contained import self_contained
from mlgrade_checks.checks.judging import CaseResult, all_results, first_failure, judge
from mlgrade_checks.checks.model import (
    NOT_RUN,
    SHORT_TRY,
    TIMED_OUT,
    UNWRITTEN,
    CompiledQuestion,
    Output,
)

_log = logging.getLogger(__name__)

# Errors that another statement, or another answer, could have caused or prevented.
_SIGNS_OF_STATE = {
    *("NameError", "AttributeError", "ImportError", "OSError"),
    *("MemoryError", "RecursionError", "Warning"),
}


class Pass:
    """What the two passes have in common.

    `faults` says why the author's own rule or metric could not judge an answer. `put_off` holds
    each question, with the stand-ins, that was left untried because a helper of its was failing.
    """

    is_public: bool

    def __init__(self, runner: Runner, solution: Solution) -> None:
        self.runner = runner
        self.program = runner.program
        self.attempts: dict[str, list[Attempt]] = defaultdict(list)
        self.faults: dict[str, AuthoringError] = {}
        self.put_off: set[tuple[str, tuple[StandIn, ...]]] = set()
        self._solution = solution
        self._made: dict[tuple[CompiledQuestion, RunOptions], Attempt] = {}

    @property
    def problems(self) -> Problems:
        return self.runner.problems.public() if self.is_public else self.runner.problems

    def has_passed(self, id: str) -> bool:
        return any(attempt.passed for attempt in self.attempts[id])

    def is_failing(self, id: str) -> bool:
        return bool(self.attempts[id]) and not self.has_passed(id)

    def failing_helpers(self, id: str) -> list[str]:
        failing = filter(self.is_failing, self.program.helpers_of(id))
        return [helper for helper in failing if self._solution.may_help(helper, id)]

    def is_open(self, question: CompiledQuestion) -> bool:
        """Whether another attempt could count."""
        return not self.has_passed(question.id)

    def is_to_try(self, question: CompiledQuestion, stand_ins: tuple[StandIn, ...]) -> bool:
        """Not while a helper's failure would most likely only be met again."""
        alike = (one for one in self.attempts[question.id] if one.options.stand_ins == stand_ins)
        if not self.is_open(question) or any(one.is_conclusive for one in alike):
            return False
        if self._waits(question, {stand_in.question for stand_in in stand_ins}):
            self.put_off.add((question.id, stand_ins))
            return False
        return True

    def _waits(self, question: CompiledQuestion, replaced: set[str]) -> bool:
        if not any(map(self.is_failing, list(self.attempts))):
            return False
        helpers = [id for id in self.failing_helpers(question.id) if id not in replaced]
        if any(attempt.was_stopped for id in helpers for attempt in self.attempts[id]):
            return True
        return bool(helpers) and question.noun != "variable" and self.has_been_tried(question)

    def has_been_tried(self, question: CompiledQuestion) -> bool:
        return bool(self.attempts[question.id])

    def would_learn_nothing(self, question: CompiledQuestion, at: RunOptions, is_end: bool) -> bool:
        return False

    def try_(self, question: CompiledQuestion, options: RunOptions) -> Attempt:
        attempt = self.attempt(question, options._replace(is_public=self.is_public))
        self._made[question, options._replace(is_public=False)] = attempt
        self.attempts[question.id].append(attempt)
        _log.debug("%s loses %g (%s)", question.id, attempt.lost, attempt.options)
        return attempt

    def made(self, question: CompiledQuestion, options: RunOptions) -> Attempt | None:
        return self._made.get((question, options._replace(is_public=False)))

    def attempt(self, question: CompiledQuestion, options: RunOptions) -> Attempt:
        """Run and judge it, without counting that among its attempts."""
        return self._attempt(question, options, self.runner.run(question, options), [])

    def _attempt(
        self,
        question: CompiledQuestion,
        options: RunOptions,
        run: Run,
        judged: list[list[CaseResult]],
    ) -> Attempt:
        try:
            with errors_naming(self.runner.compiled.loaded.file, question.id):
                checks = judge(question, run.outputs, judged)
        except AuthoringError as error:
            self.faults[question.id] = error
            unjudged = Output(NOT_RUN, None, "It is not judged.")
            checks = judge(question, [unjudged] * len(question.cases))
        attempt = Attempt(options, run, checks)
        if attempt.passed:
            return attempt
        if self._is_conclusive(question, attempt):
            return replace(
                attempt, is_conclusive=True, stray_global=self.runner.stray_global(question)
            )
        if not (failure := first_failure(all_results(checks[len(judged) :]))):
            return attempt
        # Imported tests are meant to share a process, and what is merely slow would be so again.
        may_be_spoilt = not self.program.tests and failure.output.kind != TIMED_OUT
        return replace(
            attempt,
            is_suspect=run.was_shared and (may_be_spoilt or run.had_children),
            stray_global="" if self.program.tests else self.runner.stray_global(question),
        )

    def _is_conclusive(self, question: CompiledQuestion, attempt: Attempt) -> bool:
        if question.noun != "function" or attempt.was_stopped or attempt.has(UNWRITTEN, NOT_RUN):
            return False
        if any(stand_in.reads or stand_in.checkpoints for stand_in in attempt.options.stand_ins):
            return False
        errors = {name for result in attempt.results for name in result.output.error_types.split()}
        return errors.isdisjoint(_SIGNS_OF_STATE) and question.id in self._self_contained

    @cached_property
    def _self_contained(self) -> set[str]:
        return self_contained(self.program)


class PublicPass(Pass):
    """It never has a stand-in, and knows nothing of the marking pass."""

    is_public = True

    def is_open(self, question: CompiledQuestion) -> bool:
        return bool(question.public.checks) and super().is_open(question)

    def attempt(self, question: CompiledQuestion, options: RunOptions) -> Attempt:
        return super().attempt(question.public, options)


class MarkingPass(Pass):
    """It does not repeat what the `public` pass has done. `insisted_on` wait for no helper."""

    is_public = False

    def __init__(
        self, runner: Runner, solution: Solution, public: PublicPass | None = None
    ) -> None:
        super().__init__(runner, solution)
        self.insisted_on: set[str] = set()
        self._public = public or PublicPass(runner, solution)
        self._have_one_try = {q.id for q in runner.compiled.assignment.questions if q.has_one_try}

    def is_open(self, question: CompiledQuestion) -> bool:
        """A choice has had its one try once it is in the right form, right or wrong."""
        if question.id in self._have_one_try:
            return not any(attempt.passed_public for attempt in self.attempts[question.id])
        return super().is_open(question)

    def _waits(self, question: CompiledQuestion, replaced: set[str]) -> bool:
        return question.id not in self.insisted_on and super()._waits(question, replaced)

    def has_been_tried(self, question: CompiledQuestion) -> bool:
        return super().has_been_tried(question) or self._public.is_failing(question.id)

    def would_learn_nothing(self, question: CompiledQuestion, at: RunOptions, is_end: bool) -> bool:
        """Where the public checks only fail as they did, the hidden ones can wait for the end."""
        public, id = self._public, question.id
        if at.stand_ins or not public.is_failing(id) or (id, ()) in public.put_off:
            return False
        first, here = public.attempts[id][0], public.made(question, at)
        if first.was_stopped and public.attempts[id][-1].was_stopped and self.attempts[id]:
            return True
        if is_end or here is None:
            return not is_end
        return not here.found_an_answer or (here is not first and here.signature == first.signature)

    def attempt(self, question: CompiledQuestion, options: RunOptions) -> Attempt:
        if question.id in self._have_one_try:
            options = options.alone(question.id)  # it cannot be confirmed afterwards
        known = self._public.made(question, options)
        if known is None or question.id in self._public.faults:
            return super().attempt(question, options)
        if not (hidden := question.checks[len(known.checks) :]):
            return replace(known, options=options)
        seconds = question.seconds * (SHORT_TRY if known.has(TIMED_OUT) else 1)
        run = self.runner.run(replace(question, checks=hidden, seconds=seconds), options)
        attempt = self._attempt(question, options, run, known.checks)
        return replace(
            attempt,
            is_suspect=attempt.is_suspect or known.is_suspect,
            stray_global=attempt.stray_global or known.stray_global,
        )

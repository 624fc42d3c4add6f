"""Running an imported notebook's tests as its own tool does: in order, in one process."""

import itertools
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from mlgrade.author.freeze import Exam
from mlgrade.author.imported.model import Imported
from mlgrade.judge.attempts import Attempt
from mlgrade.judge.trying import Trier
from mlgrade.run.runner import Manner, Runner, Way
from mlgrade_checks.model import UNWRITTEN, FrozenQuestion

_FROM_THE_TOP = Way(Manner.AS_JUPYTER)


class InOrder(Trier):
    """What stands in here is a function, under its own name, since a question may have several."""

    def __init__(self, exam: Exam, runner: Runner) -> None:
        super().__init__(exam, runner)
        assert isinstance(exam.assignment, Imported)
        self._functions = exam.assignment.functions
        self._stopped: set[str] = set()
        self._was_cut_short = False

    def try_all(self) -> None:
        self._walk(_FROM_THE_TOP, self.questions, waits_for_helpers=True)
        if self._was_cut_short:
            self._walk(Way(Manner.PAST_ERRORS), self._failing(), waits_for_helpers=True)
        for broken in dict.fromkeys(map(self.broken_helpers, self._failing())):
            resting = [q for q in self._failing() if {*broken} <= {*self._helpers(q)}]
            self._walk(_FROM_THE_TOP._replace(replaced=broken), resting if broken else [])
        untried = [q for q in self._failing() if all(a.way.replaced for a in self.attempts[q.id])]
        self._walk(_FROM_THE_TOP, untried)
        self._try_in_public()

    def try_alone(self, question: FrozenQuestion) -> None:
        """For the audit: this question and the later ones, until one fails."""
        later = self.questions[[q.id for q in self.questions].index(question.id) :]
        for asked, attempt in self._attempts(_FROM_THE_TOP, later):
            self.attempts[asked.id].append(attempt)
            if not attempt.passed:
                break

    def has_passed(self, id: str) -> bool:
        """A function has, unless a question that it answers has lost marks."""
        if id in self._authored:
            return super().has_passed(id)
        owners = (q for q in self.questions if id in self._program.names[q.id])
        return not any(self._has_lost_marks(question) for question in owners)

    def _has_lost_marks(self, question: FrozenQuestion) -> bool:
        attempts = self.attempts[question.id]
        is_worth_marks = any(check.points for check in question.checks)
        return is_worth_marks and bool(attempts) and not any(one.passed for one in attempts)

    def _helpers(self, question: FrozenQuestion) -> tuple[str, ...]:
        behind = self._program.reaches[question.id] - set(self._program.names[question.id])
        return tuple(name for name in self._functions if name in behind)

    def _failing(self) -> list[FrozenQuestion]:
        return list(filter(self._is_open, self.questions))

    def _walk(
        self, way: Way, wanted: Sequence[FrozenQuestion], waits_for_helpers: bool = False
    ) -> None:
        for question, attempt in self._attempts(way, wanted, waits_for_helpers):
            self.attempts[question.id].append(attempt)

    def _try_in_public(self) -> None:
        """Say why public tests and statements fail, from a process that has seen nothing secret."""
        failing = [q for q in self._failing() if q.id not in self._stopped]
        tested = [
            replace(q, checks=tuple(c for c in q.checks if not c.hidden)) for q in self.questions
        ]
        if any(attempt.run.knew_secrets for q in failing for attempt in self.attempts[q.id]):
            wanted = [q for q in tested if q.id in {question.id for question in failing}]
            in_public = _FROM_THE_TOP._replace(is_public=True)
            for question, attempt in self._attempts(in_public, wanted, tested=tested):
                self.in_public[question.id].append(attempt)

    def _attempts(
        self,
        way: Way,
        wanted: Sequence[FrozenQuestion],
        waits_for_helpers: bool = False,
        tested: Collection[FrozenQuestion] = (),
    ) -> Iterator[tuple[FrozenQuestion, Attempt]]:
        """The other questions' tests run too, since those that are wanted may build on them."""
        by_id = {question.id: question for question in tested or self.questions}
        waiting = {question.id for question in wanted}
        done: list[tuple[FrozenQuestion, Way]] = []
        self._runner.close()
        for number in itertools.count():
            here = way._replace(pause=number)
            if not waiting or not (pause := self._runner.pause(here)):
                return
            self._was_cut_short |= pause.was_cut_short
            ids = [id for id in by_id if id in waiting] if pause.is_end else [pause.question]
            for question in filter(None, (by_id.get(id) for id in ids)):
                is_repeated = not pause.is_end and any(one is question for one, _ in done)
                if is_repeated or not self._is_worth_asking(question, waiting, waits_for_helpers):
                    waiting -= set() if is_repeated else {question.id}
                    continue
                attempt = self._ask(question, here, done)
                if question.id in waiting:
                    yield question, attempt
                if not self._has_a_last_try(question, attempt):
                    waiting.discard(question.id)
            if pause.is_end:
                return

    def _is_worth_asking(
        self, question: FrozenQuestion, waiting: set[str], waits_for_helpers: bool
    ) -> bool:
        """Each call of a function that hangs would take as long again."""
        hanging = {name for id in self._stopped for name in self._program.names[id]}
        if waits_for_helpers and hanging.intersection(self._helpers(question)):
            return False
        return bool(question.checks) and (
            question.id in waiting or question.id not in self._stopped
        )

    def _ask(
        self, question: FrozenQuestion, way: Way, done: list[tuple[FrozenQuestion, Way]]
    ) -> Attempt:
        if not self._runner.is_used:  # a new process, without what the earlier tests left
            for earlier in done:
                self._runner.run(*earlier)
        attempt = self._attempt(question, way)
        if attempt.run.was_shared and attempt.run.had_children:  # an earlier test's, perhaps
            self._runner.close()
            attempt = min(attempt, self._attempt(question, way), key=lambda one: one.rank)
        if attempt.was_stopped:
            self._stopped.add(question.id)
            self._runner.close()
        else:
            done.append((question, way))
        return replace(attempt, run=attempt.run._replace(stray_global=""))

    def _has_a_last_try(self, question: FrozenQuestion, attempt: Attempt) -> bool:
        """At the end. A variable that had a value gets none, or each guess could have its own."""
        is_missing = all(outcome.kind == UNWRITTEN for outcome in attempt.run.outcomes)
        may_be_mended = question.noun == "function" and question.id not in self._stopped
        return not attempt.passed and (is_missing or may_be_mended)

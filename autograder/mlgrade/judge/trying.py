"""Trying each answer in every way that could be fair to it, and in no more than it needs."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from mlgrade.author.freeze import Exam
from mlgrade.author.importing import errors_naming
from mlgrade.errors import AuthoringError
from mlgrade.judge.attempts import Attempt
from mlgrade.read.statements import Kind
from mlgrade.run.runner import Manner, Runner, Way
from mlgrade_checks.judging import Trial, judge
from mlgrade_checks.model import NOT_RUN, FrozenQuestion, Outcome

SECONDS_KEPT_FOR_A_QUESTION = 20
# How many of its checks an answer is judged at. Each is a guess at a variable's hidden value.
MAX_CHECKS = {"function": 10, "class": 10, "variable": 3}


class Trier:
    """Gathers each question's `attempts`, of which the best counts.

    `by_method` holds, for a class, the attempt that counts instead for each method named.
    `in_public` holds attempts at the public checks alone, which only explain a failure.
    `faults` says why the author's own rule or metric could not judge an answer.
    """

    def __init__(self, exam: Exam, runner: Runner) -> None:
        self.attempts: dict[str, list[Attempt]] = defaultdict(list)
        self.by_method: dict[str, dict[str, Attempt]] = defaultdict(dict)
        self.in_public: dict[str, list[Attempt]] = defaultdict(list)
        self.faults: dict[str, AuthoringError] = {}
        self.questions = [q for q in exam.questions if q.id in runner.program.names]
        self._exam = exam
        self._runner = runner
        self._program = runner.program
        self._trusted: set[str] = set()
        self._is_an_audit = False
        self._authored = {question.id: question for question in exam.assignment.questions}

    def try_all(self) -> None:
        self._try_quickly()
        self._try_from_the_top(self.questions)
        self._try_from_the_top_with_stand_ins()
        self._try_variables_with_unnamed_helpers()
        for question in self.questions:
            self._try_method_by_method(question)
            self._try_its_file(question)

    def try_alone(self, question: FrozenQuestion) -> None:
        """For the audit, whose other answers are right. A lesson's functions hide no state."""
        self._trusted, self._is_an_audit = set(question.siblings) - {question.id}, True
        if self._program.defines(question.id):
            self._try(question, Way())
        if question.noun == "variable" or self._exam.assignment.tree.paths:
            self._try_from_the_top([question])

    def has_passed(self, id: str) -> bool:
        return id in self._trusted or any(attempt.passed for attempt in self.attempts[id])

    def broken_helpers(self, question: FrozenQuestion) -> tuple[str, ...]:
        return tuple(helper for helper in self._helpers(question) if not self.has_passed(helper))

    def is_settled(self, question: FrozenQuestion) -> bool:
        """Whether it has had its one try: an answer in the right form, right or wrong."""
        return self._authored[question.id].has_one_try and any(
            attempt.passed_public for attempt in self.attempts[question.id]
        )

    def _helpers(self, question: FrozenQuestion) -> tuple[str, ...]:
        later = question.siblings[question.siblings.index(question.id) :]
        used = (self._authored[id] for id in self._program.helpers_of(question.id))
        return tuple(
            helper.id
            for helper in used
            if helper.may_stand_in and not (helper.noun == "variable" and helper.id in later)
        )

    def _try_quickly(self) -> None:
        clock = self._runner.clock
        share = self._exam.assignment.submission_seconds / len(self.questions) / 2
        for position, question in enumerate(self._helpers_first(), 1):
            later = len(self.questions) - position
            clock.deadline = clock.end - later * min(SECONDS_KEPT_FOR_A_QUESTION, share)
            if self._is_worth_a_quick_run(question):
                self._try_with_and_without_helpers(question)

    def _is_worth_a_quick_run(self, question: FrozenQuestion) -> bool:
        """An answer's one try must not go on a run that may be wrong."""
        program = self._program
        if self._authored[question.id].has_one_try and program.may_hide_state:
            binders = [step for step in program.statements if question.name in step.binds]
            return len(binders) == 1 and binders[0].kind is Kind.CONSTANT
        return program.defines(question.id) or bool(question.file)

    def _try_with_and_without_helpers(self, question: FrozenQuestion) -> None:
        # A broken helper may never return, so its stand-in goes first.
        broken = self.broken_helpers(question)
        first = self._try(question, Way(replaced=broken))
        # A helper can pass its own checks, and still return what its caller cannot use.
        helpers = self._helpers(question)
        if helpers != broken and self._is_open(question) and not first.only_timed_out:
            self._try_again(question, Way(replaced=helpers), broken)
        # An answer can be written around its helper's mistake, and then passes only with that.
        if broken and self._is_open(question):
            self._try(question, Way())

    def _try_from_the_top(
        self, questions: Sequence[FrozenQuestion], replaced: tuple[str, ...] = ()
    ) -> None:
        if not self._program.may_hide_state:
            return
        if self._survey(questions, Way(Manner.AS_JUPYTER, replaced=replaced)):
            self._survey(questions, Way(Manner.PAST_ERRORS, replaced=replaced))
        if self._program.is_script and "__name__" in self._used_by_the_student():
            self._survey(questions, Way(Manner.AS_MODULE, replaced=replaced))

    def _try_from_the_top_with_stand_ins(self) -> None:
        """One run serves all the questions that rest on the same wrong answers."""
        tried = set()
        for question in filter(self._is_open, self.questions):
            if (broken := self.broken_helpers(question)) and broken not in tried:
                tried.add(broken)
                resting = [q for q in self.questions if {*broken} <= {*self._helpers(q)}]
                self._try_from_the_top(resting, broken)

    def _try_variables_with_unnamed_helpers(self) -> None:
        """A list that a loop fills rests on the functions in that loop, though it names none."""
        used = self._used_by_the_student()
        broken = tuple(
            id
            for id, helper in self._authored.items()
            if helper.may_stand_in and helper.noun != "variable"
            if id in used and not self.has_passed(id)
        )
        variables = [
            question
            for question in self.questions
            if question.noun == "variable" and self._program.defines(question.id)
            if self.attempts[question.id] and not {*broken} <= {*self._helpers(question)}
        ]
        before = {question.id: list(self.attempts[question.id]) for question in variables}
        self._try_from_the_top(variables, broken)
        for id, attempts in before.items():
            if min(a.lost for a in self.attempts[id]) == min(a.lost for a in attempts):
                self.attempts[id] = attempts  # or the feedback would blame helpers that it lacks

    def _used_by_the_student(self) -> set[str]:
        own = (step for step in self._program.statements if step not in self._program.ours)
        return {name for step in own for name in step.uses}

    def _survey(self, questions: Sequence[FrozenQuestion], way: Way) -> bool:
        """Judge the answers that still fail at their checks and at the end.

        Returns whether a cell was cut short for want of something that the student may have had.
        """
        changed, checks = set(questions), Counter[FrozenQuestion]()
        for number in itertools.count():
            failing = [question for question in questions if self._is_open(question)]
            if not failing or not (pause := self._runner.pause(way._replace(pause=number))):
                break
            changed.update(q for q in failing if self._program.may_affect(q.id, pause.since))
            for question in failing:
                is_checked = pause.question in (question.id, "")
                has_tries = pause.is_end or checks[question] < MAX_CHECKS[question.noun]
                if is_checked and has_tries and question in changed:
                    self._try_again(question, way._replace(pause=number), way.replaced)
                    changed.remove(question)
                    checks[question] += 1
            if pause.is_end:
                return pause.was_cut_short
        return False

    def _try_method_by_method(self, question: FrozenQuestion) -> None:
        """Try each failing method of a class with ours standing in for earlier ones that fail."""
        if not self.attempts[question.id]:
            return
        best = min(self.attempts[question.id], key=lambda attempt: attempt.rank)
        broken: list[str] = []
        for method in filter(best.fails, self._authored[question.id].methods):
            if broken and best.found_an_answer:
                self._runner.close()
                way = best.way._replace(replaced=(*best.way.replaced, *broken))
                attempt = self._attempt(question, way)
                if attempt.lost_on(method) < best.lost_on(method):
                    self.by_method[question.id][method] = attempt
            broken.append(f"{question.id}.{method}")

    def _try_its_file(self, question: FrozenQuestion) -> None:
        """A statement that did not finish may have left the variable as it was before training."""
        runner = self._runner
        is_handed_in = question.file in self._program.files
        if is_handed_in and self._is_open(question) and (runner.stopped or runner.failures):
            probe = self._authored[question.id].file_probe()
            checks = tuple(replace(check, probe=probe) for check in question.checks)
            self._try(replace(question, checks=checks), Way())

    def _is_open(self, question: FrozenQuestion) -> bool:
        return not (self.has_passed(question.id) or self.is_settled(question))

    def _try_again(self, question: FrozenQuestion, way: Way, before: tuple[str, ...]) -> None:
        """Unless it fails as it last did, when the stand-ins were those `before`."""
        earlier = [one for one in self.attempts[question.id] if one.way.replaced == before]
        if not (earlier and self._fails_as_before(question, way, earlier[-1])):
            self._try(question, way)

    def _fails_as_before(self, question: FrozenQuestion, way: Way, last: Attempt) -> bool:
        """A check earns what its worst case does. If those all recur, no other case can help."""
        shortened = replace(question, checks=last.checks_of_the_evidence)
        is_far_shorter = 2 * len(shortened.cases) <= len(question.cases)
        if last.was_stopped or not is_far_shorter or self._authored[question.id].has_one_try:
            return False
        # A glance uses the process, so the try after it may need the program run once more.
        if not self._runner.clock.has_time_to_spare:
            return False
        outcomes = self._runner.glance(shortened, way)
        return bool(outcomes) and last.is_repeated_by(self._judged(shortened, outcomes))

    def _try(self, question: FrozenQuestion, way: Way) -> Attempt:
        if self._authored[question.id].has_one_try:
            self._runner.close()
        attempt = self._attempt(question, way)
        # What another question left behind may neither cost it marks nor appear in its feedback.
        is_just_slow = attempt.only_timed_out and not attempt.run.had_children
        is_suspect = attempt.run.was_shared and not (attempt.passed or is_just_slow)
        if is_suspect and self._is_news(question, attempt):
            self._runner.close()
            attempt = self._attempt(question, way)
        if self._is_news(question, attempt):
            self.attempts[question.id].append(attempt)
        return attempt

    def _attempt(self, question: FrozenQuestion, way: Way) -> Attempt:
        run = self._runner.run(question, way)
        return Attempt(way, run, self._judged(question, run.outcomes))

    def _judged(self, question: FrozenQuestion, outcomes: list[Outcome]) -> list[list[Trial]]:
        try:
            with errors_naming(self._exam.loaded.file, question.id):
                return judge(question, outcomes)
        except AuthoringError as error:
            if self._is_an_audit:
                raise
            self.faults[question.id] = error
            return judge(question, [Outcome(NOT_RUN, None, "It is not judged.")] * len(outcomes))

    def _is_news(self, question: FrozenQuestion, attempt: Attempt) -> bool:
        return not any(
            (earlier.way.replaced, earlier.signature, earlier.lost)
            == (attempt.way.replaced, attempt.signature, attempt.lost)
            for earlier in self.attempts[question.id]
        )

    def _helpers_first(self) -> Iterator[FrozenQuestion]:
        """Those that need the same stand-ins come together, so that they can share a process."""
        alone_first = sorted(self.questions, key=lambda question: bool(self._helpers(question)))
        waiting = {question: set(self._helpers(question)) for question in alone_first}
        broken: tuple[str, ...] = ()
        while waiting:
            ids = {question.id for question in waiting}
            ready = [question for question in waiting if waiting[question].isdisjoint(ids)]
            ready = ready or list(waiting)  # through their probes, they can need each other
            question = next((q for q in ready if self.broken_helpers(q) == broken), ready[0])
            broken = self.broken_helpers(question)
            del waiting[question]
            yield question

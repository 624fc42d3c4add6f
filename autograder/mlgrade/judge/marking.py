"""A question's verdict, from the best of its attempts."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from mlgrade.author.freeze import Exam
from mlgrade.author.importing import errors_naming
from mlgrade.judge.attempts import Attempt, points_lost
from mlgrade.judge.in_order import InOrder
from mlgrade.judge.notes import causes, takes_more_arguments, why_unanswered
from mlgrade.judge.obstacles import with_denials, with_stopped_statements, withheld
from mlgrade.judge.pointing import pointers
from mlgrade.judge.trying import Trier
from mlgrade.judge.verdicts import CheckVerdict, Line, QuestionVerdict
from mlgrade.read.pictures import safe_pictures
from mlgrade.run.runner import Manner, Runner
from mlgrade_checks.diagnose import diagnose
from mlgrade_checks.judging import Trial, explain, first_failure, fraction_earned, is_only_changed
from mlgrade_checks.model import (
    BANNED,
    CHANGED,
    CRASHED,
    NOT_PLAIN,
    NOT_RUN,
    RAISED,
    RETURNED,
    TIMED_OUT,
    UNWRITTEN,
    FrozenQuestion,
)

_HELPER_IS_WRONG = (
    "Marked with a correct {0} standing in for yours, so that you lose those marks only once. "
    "Mend {0}."
)
_HELPER_IS_FRAGILE = (
    "Marked with our {0} standing in for yours, which cost it marks here despite passing on its "
    "own. Look at how this function calls {0}, and at what comes back."
)
_HELPER_LOST_TOO = "It uses {0}, which lost marks too. Mend that first."
_HELPER_IS_UNLIKE_OURS = " Ours cannot stand in for it, because yours takes further arguments."
_CAUSES = {
    BANNED: "It calls something that this question bans.",
    NOT_PLAIN: "Its result is not plain data, or is far too large.",
    RAISED: "It raised an error.",
    UNWRITTEN: "A part of it is not written yet.",
}


def unanswered(question: FrozenQuestion, reason: str, attempted: bool = False) -> QuestionVerdict:
    checks = [CheckVerdict(c.name, c.hidden, c.points, passed=False) for c in question.checks]
    return QuestionVerdict(question.id, checks, attempted=attempted, note=reason)


class Marker:
    def __init__(self, exam: Exam, runner: Runner) -> None:
        self.trier = (InOrder if runner.program.tests else Trier)(exam, runner)
        self._exam = exam
        self._runner = runner
        self._program = runner.program
        self._variables = exam.assignment.variables
        self._diagnosed: dict[str, Attempt] = {}

    def verdict(self, question: FrozenQuestion) -> QuestionVerdict:
        if question.id in self.trier.faults and not self.trier.has_passed(question.id):
            why = f"The assignment's own code failed on it: {self.trier.faults[question.id]}"
            advice = "Mend that and grade again, or override the mark."
            return withheld(unanswered(question, "", attempted=True), f"{why}\n{advice}")
        verdict, runner = self._as_it_ran(question), self._runner
        has_one_try = self._exam.assignment.question(question.id).has_one_try
        if not (verdict.attempted or self._program.defines(question.id)):
            return verdict
        # What is said at once of a choice may not depend on whether it is right.
        if verdict.passed and not has_one_try:
            return verdict
        attempts = self.trier.attempts[question.id]
        said = "\n".join(outcome.detail for one in attempts for outcome in one.run.outcomes)
        verdict = with_stopped_statements(verdict, question.noun, said, runner)
        if runner.denied and not has_one_try:
            return with_denials(verdict, question.noun, said, runner)
        return verdict

    def _as_it_ran(self, question: FrozenQuestion) -> QuestionVerdict:
        attempts = self.trier.attempts[question.id]
        is_defined = self._program.defines(question.id) or bool(self._program.tests)
        if not any(is_defined or attempt.found_an_answer for attempt in attempts):
            return unanswered(question, *why_unanswered(question, self._program))
        if self.trier.is_settled(question):
            # A note is shown at once, so one that came only with a wrong choice would give it away.
            verdict = self._with_hints(question, self._marked(question, attempts[-1]), attempts[-1])
            return replace(verdict, signature=attempts[-1].signature)
        return self._best_of(question, attempts)

    def _best_of(self, question: FrozenQuestion, attempts: list[Attempt]) -> QuestionVerdict:
        """The best attempt gives the mark, and the plainest gives the hints."""
        broken = self.trier.broken_helpers(question)
        # Mixed with a helper's mistake, an answer's outputs cannot be diagnosed.
        sound = [attempt for attempt in attempts if set(attempt.way.replaced) >= set(broken)]
        plainest = min(sound or attempts, key=lambda attempt: attempt.rank)
        best = min([plainest, *sound, *attempts], key=lambda attempt: attempt.rank[:2])
        notes = [self._about_helpers(best, attempts, broken), *self._about_methods(question)]
        verdict = replace(self._marked(question, best), note="\n".join(filter(None, notes)))
        if best.passed:
            return verdict
        if unlike := [id for id in broken if takes_more_arguments(self._exam, self._program, id)]:
            note = _HELPER_LOST_TOO.format(_as_code(unlike)) + _HELPER_IS_UNLIKE_OURS
            verdict = replace(verdict, note=note)
        elif sound:
            self._diagnosed[question.id] = plainest
            verdict = self._with_hints(question, verdict, plainest)
        return self._with_causes(question, verdict, best)

    def _with_causes(
        self, question: FrozenQuestion, verdict: QuestionVerdict, best: Attempt
    ) -> QuestionVerdict:
        by_manner = self._runner.problems
        problems = by_manner[best.way.manner] | by_manner.get(Manner.AS_JUPYTER, {})
        lines = [*causes(verdict, question.noun, self._program, problems), verdict.note]
        return replace(verdict, note="\n".join(filter(None, lines)), signature=best.signature)

    def with_line(self, question: FrozenQuestion, verdict: QuestionVerdict) -> QuestionVerdict:
        attempt = self._diagnosed.get(question.id)
        if not (attempt and question.point_to_line) or verdict.passed or verdict.is_withheld:
            return verdict
        safe = (a for a in (attempt, *self.trier.in_public[question.id]) if not self._is_telling(a))
        mistakes = self._exam.mistakes(question)
        early, late = pointers(question, attempt, next(safe, None), mistakes, self._runner)
        return replace(verdict, public_line=early and Line.of(early), line=late and Line.of(late))

    def pictures(self, question: FrozenQuestion) -> list[str]:
        """What it draws for its first public case, in a process that has seen no hidden one."""
        probe = self._exam.assignment.question(question.id).picture_probe()
        attempts = [a for a in self.trier.attempts[question.id] if not self._is_telling(a)]
        drew = [a for a in attempts if a.trials[0].outcome.kind in (RETURNED, CHANGED)]
        if not (probe and drew):
            return []
        first = question.checks[0]
        asked = replace(question, checks=(replace(first, probe=probe, cases=first.cases[:1]),))
        self._runner.close()
        [outcome] = self._runner.run(asked, min(drew, key=lambda a: a.rank).way).outcomes
        return safe_pictures(outcome.value if isinstance(outcome.value, list) else ())

    def _marked(self, question: FrozenQuestion, best: Attempt) -> QuestionVerdict:
        by_method, checks = self.trier.by_method[question.id], []
        for position, check in enumerate(question.checks):
            attempt = by_method.get(check.method, best)
            checks.append(self._check(question, position, attempt))
        authored, last = self._exam.assignment.question(question.id), best.trials[-1].outcome
        if authored.all_or_nothing and not best.passed:
            earned = min(map(fraction_earned, best.checks))
            checks = [replace(check, lost=check.points * (1 - earned)) for check in checks]
        entry = authored.leaderboard_entry(last.value) if best.passed_public else {}
        return QuestionVerdict(question.id, checks, best.found_an_answer, leaderboard=entry)

    def _about_methods(self, question: FrozenQuestion) -> Iterator[str]:
        for method, attempt in self.trier.by_method[question.id].items():
            stood_in = [name.partition(".")[2] for name in attempt.way.replaced if "." in name]
            yield f"`{method}`: {_HELPER_IS_WRONG.format(_as_code(stood_in))}"

    def _with_hints(
        self, question: FrozenQuestion, verdict: QuestionVerdict, attempt: Attempt
    ) -> QuestionVerdict:
        public = [trial for trial in attempt.trials if not trial.check.hidden]
        with errors_naming(self._exam.loaded.file, question.id):
            mistakes, stray = self._exam.mistakes(question), attempt.run.stray_global
        # The instructor's words on a hidden test stay with it, since they may give its answer.
        told = next((t.check.failure for t in public if t.fault and t.check.failure), "")
        public_hint = "" if self._is_telling(attempt) else diagnose(public, mistakes, stray)
        hint = diagnose(attempt.trials, mistakes, stray)
        return replace(verdict, hint=told or hint or public_hint, public_hint=told or public_hint)

    def _about_helpers(
        self, best: Attempt, attempts: list[Attempt], broken: tuple[str, ...]
    ) -> str:
        if stood_in := [id for id in best.way.replaced if not self.trier.has_passed(id)]:
            return _HELPER_IS_WRONG.format(_as_code(stood_in))
        if broken and not best.passed:
            return _HELPER_LOST_TOO.format(_as_code(broken))
        own = [attempt for attempt in attempts if not attempt.way.replaced]
        if best.way.replaced and own and min(attempt.lost for attempt in own) > best.lost:
            return _HELPER_IS_FRAGILE.format(_as_code(best.way.replaced))
        return ""

    def _is_telling(self, attempt: Attempt) -> bool:
        """What it shows could give away a hidden input, or a variable that stands in."""
        is_in_turn = bool(self._program.tests) and attempt.run.knew_secrets
        return is_in_turn or any(id in self._variables for id in attempt.way.replaced)

    def _check(self, question: FrozenQuestion, position: int, attempt: Attempt) -> CheckVerdict:
        check, trials = question.checks[position], attempt.checks[position]
        if not (failure := first_failure(trials)):
            return CheckVerdict(check.name, check.hidden, check.points, True, check.success)
        cause, detail = _cause(failure), explain(failure)
        if not check.hidden and self._is_telling(attempt):
            own = [one for one in self.trier.attempts[question.id] if not one.way.replaced]
            safe = [*own, *self.trier.in_public[question.id]]
            safe = [one for one in reversed(safe) if not self._is_telling(one)]
            failures = (first_failure(one.checks[position]) for one in safe)
            detail = next(map(explain, filter(None, failures)), cause)
        return CheckVerdict(
            check.name,
            check.hidden,
            check.points,
            False,
            detail,
            cause,
            points_lost(trials),
            _kinds_of_input(trials),
        )


def _as_code(ids: Sequence[str]) -> str:
    return ", ".join(f"`{id}`" for id in ids)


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

"""A question's mark, and the feedback that comes with it on publication."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from mlgrade.grading.advice import AWAITS_STAFF, hint_for, is_unanswered, joined, named, notes_on
from mlgrade.grading.attempts import Attempt, best_of
from mlgrade.grading.checks import all_or_nothing, check_result, not_run
from mlgrade.grading.faults import Faults
from mlgrade.grading.ledger import Settled
from mlgrade.grading.notes import why_unanswered
from mlgrade.grading.obstacles import denial_met, stopped_behind
from mlgrade.grading.passes import MarkingPass
from mlgrade.grading.pointing import LineFinder
from mlgrade.grading.results import CheckResult, Line, PublicResult, QuestionResult
from mlgrade_checks.checks.model import CompiledQuestion

_CHARGED_ONCE = (
    "Marked with a correct {0} standing in for yours, so that you lose those marks only once. "
    "Mend {0}."
)
_OWN_MISTAKE_TOO = (
    "It has a mistake of its own: it fails even with a correct {0} standing in for yours. "
    "Mend both."
)
_FRAGILE = (
    "Marked with our {0} standing in for yours, which cost it marks here despite passing on its "
    "own. Look at how this function calls {0}, and at what comes back."
)
_IN_DOUBT = (
    "It uses {0}, which lost marks too. Ours could not take its place here, so the grader cannot "
    "tell whether this answer has a mistake of its own. Staff will look at it."
)
_UNWRITTEN = "It uses {0}, which is not written. Ours cannot stand in for it here."


def unanswered(question: CompiledQuestion, reason: str, attempted: bool = False) -> QuestionResult:
    public = PublicResult(not_run(question.public), reason)
    return QuestionResult(question.id, not_run(question), attempted, note=reason, public=public)


@dataclass
class Marker:
    marking: MarkingPass
    lines: LineFinder
    faults: Faults

    def result(
        self, question: CompiledQuestion, settled: Settled, public: PublicResult
    ) -> QuestionResult:
        marking, best = self.marking, settled.best
        if question.id in marking.rule_errors and not marking.has_passed(question.id):
            why = f"The assignment's own code failed on it: {marking.rule_errors[question.id]}"
            result = unanswered(question, "", attempted=True)
            return _withheld(result, f"{why}\nMend that and grade again, or override the mark.")
        if not best or is_unanswered(question, marking):
            result = unanswered(question, *why_unanswered(question, marking.program))
        else:
            result = self._marked(question, settled, best, public)
        if result.passed or not (result.attempted or marking.program.defines(question.id)):
            return result
        if denial := denial_met(question, marking):
            return _withheld(result, denial)
        if stopped := stopped_behind(question, marking):
            for_staff = (
                f"`{question.id}` may rest on a statement that was stopped. {stopped[0]} If the "
                "work is fair, raise that limit and grade again."
            )
            note = joined([*(one for one in stopped if one not in result.note), result.note])
            result = replace(result, note=note, for_staff=for_staff)
        return self._with_advice(question, settled, result)

    def _marked(
        self, question: CompiledQuestion, settled: Settled, best: Attempt, public: PublicResult
    ) -> QuestionResult:
        checks = [
            _check(settled.by_method.get(check.method, best), position, public)
            for position, check in enumerate(question.checks)
        ]
        if self.marking.runner.compiled.assignment.question(question.id).all_or_nothing:
            checks = all_or_nothing(checks, best)
        notes = [] if best.passed else notes_on(question, self.marking, best, checks)
        return QuestionResult(
            question.id,
            checks,
            attempted=best.found_an_answer,
            note=joined([*notes, *self._about_helpers(question, settled, best)]),
            signature="" if best.passed else best.signature,
            leaderboard=self._leaderboard_entry(question),
        )

    def _about_helpers(
        self, question: CompiledQuestion, settled: Settled, best: Attempt
    ) -> Iterator[str]:
        marking = self.marking
        stood_in = [stand_in.question for stand_in in best.options.stand_ins]
        lost_marks = [id for id in stood_in if not marking.has_passed(id)]
        wrong = named(settled.wrong_helpers, question, marking)
        if wrong and not (best.passed or settled.own_mistake):
            yield (_IN_DOUBT if settled.is_in_doubt else _UNWRITTEN).format(wrong)
        elif wrong and not best.passed:
            yield _OWN_MISTAKE_TOO.format(wrong)
        elif lost_marks:
            made_good = [id for id in lost_marks if id in settled.wrong_helpers] or lost_marks
            yield _CHARGED_ONCE.format(named(made_good, question, marking))
        elif stood_in:
            yield _FRAGILE.format(named(stood_in, question, marking))
        for method in settled.by_method:
            yield f"`{method}` is marked as if the methods that it rests on were right."

    def _with_advice(
        self, question: CompiledQuestion, settled: Settled, result: QuestionResult
    ) -> QuestionResult:
        if settled.is_in_doubt:
            wrong = named(settled.wrong_helpers, question, self.marking)
            for_staff = (
                f"`{question.id}` uses {wrong}, which lost marks, and no stand-in fits. Read it, "
                "and override the mark to settle whether it has a mistake of its own."
            )
            return replace(result, for_staff=result.for_staff or for_staff)
        if not ((attempt := settled.own_mistake) and result.signature):
            return result
        pointer = self.lines.in_marking(question, attempt) if question.point_to_line else None
        hint = hint_for(question, self.marking, attempt, self.faults)
        return replace(result, hint=hint, line=pointer and Line.of(pointer))

    def _leaderboard_entry(self, question: CompiledQuestion) -> dict[str, Any]:
        """It is shown at once, so no stand-in may have a part in it."""
        own = best_of([a for a in self.marking.attempts[question.id] if not a.options.stand_ins])
        if not (own and own.passed_public):
            return {}
        authored = self.marking.runner.compiled.assignment.question(question.id)
        with self.faults.kept(f"The leaderboard's entry for `{question.id}`"):
            return authored.leaderboard_entry(own.results[-1].output.value)
        return {}


def _check(attempt: Attempt, position: int, public: PublicResult) -> CheckResult:
    """A stand-in's run shows no output. A public check's is the one from the public pass."""
    results, is_own = attempt.checks[position], not attempt.options.stand_ins
    result = check_result(results, shows_output=is_own and results[0].check.hidden)
    shown = public.checks[position] if is_own and position < len(public.checks) else None
    if shown and shown.detail and not (shown.passed or result.passed):
        return replace(result, detail=shown.detail)
    return result


def _withheld(result: QuestionResult, why: str) -> QuestionResult:
    """With no advice, since the answer may well be right."""
    for_staff = f"`{result.id}` has no mark. {why}"
    return replace(result, is_withheld=True, for_staff=for_staff, note=AWAITS_STAFF, signature="")

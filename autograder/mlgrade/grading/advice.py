"""The notes and the hint that go with an attempt, in either pass."""

from collections.abc import Iterable

from mlgrade.authoring.importing import errors_naming
from mlgrade.grading.attempts import Attempt
from mlgrade.grading.faults import Faults
from mlgrade.grading.notes import causes
from mlgrade.grading.obstacles import stopped_behind
from mlgrade.grading.passes import Pass
from mlgrade.grading.results import CheckVerdict
from mlgrade.sandbox.options import Manner
from mlgrade_checks.checks.judging import is_only_changed
from mlgrade_checks.checks.model import FrozenQuestion
from mlgrade_checks.hints.diagnose import diagnose

AWAITS_STAFF = "The grader could not mark this answer. It has no mark until staff look at it."
_QUARTER_RULE = (
    "Where a result is right but an argument is changed in place, that costs a quarter of the "
    "question's points, however many checks it fails."
)


def is_unanswered(question: FrozenQuestion, one: Pass) -> bool:
    if one.program.defines(question.id) or one.program.tests:
        return False
    return not any(attempt.found_an_answer for attempt in one.attempts[question.id])


def notes_on(
    question: FrozenQuestion, one: Pass, attempt: Attempt, checks: list[CheckVerdict]
) -> list[str]:
    """What else in the student's file may explain this failure."""
    said = " ".join(check.detail for check in checks if not check.hidden)
    problems = one.problems.for_the_student(attempt.options.manner, Manner.AS_JUPYTER)
    notes = [*stopped_behind(question, one), *causes(question, said, one.program, problems)]
    if any(is_only_changed(trial) and trial.credit for trial in attempt.trials):
        notes.append(_QUARTER_RULE)
    return notes


def hint_for(question: FrozenQuestion, one: Pass, attempt: Attempt, faults: Faults) -> str:
    # The instructor's words on a hidden test stay with it, since they may give its answer.
    failed = (trial.check for trial in attempt.trials if trial.fault and not trial.check.hidden)
    if told := next((check.failure for check in failed if check.failure), ""):
        return told
    exam = one.runner.exam
    with faults.kept(f"The hint for `{question.id}`"):
        with errors_naming(exam.loaded.file, question.id):
            mistakes = exam.mistakes(question)
        public = [trial for trial in attempt.trials if not trial.check.hidden]
        from_them_all = diagnose(attempt.trials, mistakes, attempt.stray_global)
        return from_them_all or diagnose(public, mistakes, attempt.stray_global)
    return ""


def named(helpers: Iterable[str], question: FrozenQuestion, one: Pass) -> str:
    """As the student's code has them: an imported question's id is no name of theirs."""
    program = one.program
    if program.tests:
        used = program.reaches[question.id]
        helpers = [
            n for id in helpers for n in sorted(used.intersection(program.names[id])) or [id]
        ]
    return ", ".join(f"`{name}`" for name in dict.fromkeys(helpers))


def joined(notes: Iterable[str]) -> str:
    return "\n".join(dict.fromkeys(filter(None, notes)))

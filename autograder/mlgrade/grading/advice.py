"""The notes and the hint that go with an attempt, in either pass."""

from collections.abc import Iterable

from mlgrade.authoring.importing import errors_naming
from mlgrade.grading.attempts import Attempt
from mlgrade.grading.faults import Faults
from mlgrade.grading.notes import causes
from mlgrade.grading.obstacles import stopped_behind
from mlgrade.grading.passes import Pass
from mlgrade.grading.results import CheckResult
from mlgrade.sandbox.options import Manner
from mlgrade_checks.checks.judging import is_only_changed
from mlgrade_checks.checks.model import CompiledQuestion
from mlgrade_checks.hints.diagnose import diagnose

AWAITS_STAFF = "The grader could not mark this answer. It has no mark until staff look at it."
_QUARTER_RULE = (
    "Where a result is right but an argument is changed in place, that costs a quarter of the "
    "question's points, however many checks it fails."
)


def is_unanswered(question: CompiledQuestion, one: Pass) -> bool:
    if one.program.defines(question.id) or one.program.is_imported:
        return False
    return not any(attempt.found_an_answer for attempt in one.attempts[question.id])


def notes_on(
    question: CompiledQuestion, one: Pass, attempt: Attempt, checks: list[CheckResult]
) -> list[str]:
    """What else in the student's file may explain this failure."""
    said = " ".join(check.detail for check in checks if not check.hidden)
    alike = (other for other in one.attempts[question.id] if other.signature == attempt.signature)
    manners = {other.options.manner for other in alike}
    problems = one.problems.for_the_student(*manners, Manner.AS_JUPYTER)
    notes = [*stopped_behind(question, one), *causes(question, said, one.program, problems)]
    if any(is_only_changed(result) and result.credit for result in attempt.results):
        notes.append(_QUARTER_RULE)
    return notes


def hint_for(question: CompiledQuestion, one: Pass, attempt: Attempt, faults: Faults) -> str:
    # The instructor's words on a hidden test stay with it, since they may give its answer.
    failed = (
        result.check for result in attempt.results if result.fault and not result.check.hidden
    )
    if told := next((check.failure for check in failed if check.failure), ""):
        return told
    compiled = one.runner.compiled
    with faults.kept(f"The hint for `{question.id}`"):
        with errors_naming(compiled.loaded.file, question.id):
            mistakes = compiled.mistakes(question)
        public = [result for result in attempt.results if not result.check.hidden]
        from_them_all = diagnose(attempt.results, mistakes, attempt.stray_global)
        return from_them_all or diagnose(public, mistakes, attempt.stray_global)
    return ""


def named(helpers: Iterable[str], question: CompiledQuestion, one: Pass) -> str:
    """As the student's code has them: an imported question's id is no name of theirs."""
    program = one.program
    if program.is_imported:
        used = program.reaches[question.id]
        helpers = [
            n for id in helpers for n in sorted(used.intersection(program.names[id])) or [id]
        ]
    return ", ".join(f"`{name}`" for name in dict.fromkeys(helpers))


def joined(notes: Iterable[str]) -> str:
    return "\n".join(dict.fromkeys(filter(None, notes)))

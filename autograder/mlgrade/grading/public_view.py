"""What a student sees before publication. Nothing here is given the marking pass."""

from collections.abc import Callable
from dataclasses import replace

from mlgrade.grading.advice import AWAITS_STAFF, hint_for, is_unanswered, joined, named, notes_on
from mlgrade.grading.attempts import best_of
from mlgrade.grading.checks import check_result, not_run
from mlgrade.grading.faults import Faults
from mlgrade.grading.notes import why_unanswered
from mlgrade.grading.obstacles import denial_met, stopped_behind
from mlgrade.grading.passes import PublicPass
from mlgrade.grading.results import CheckResult, Line, PublicResult
from mlgrade.submissions.pictures import safe_pictures
from mlgrade_checks.checks.model import CHANGED, RETURNED, CompiledQuestion
from mlgrade_checks.hints.lines.pointer import Pointer

_HELPER_FAILS = "It uses {0}, whose own checks fail. Mend that first."


def public_result(
    question: CompiledQuestion,
    public: PublicPass,
    find_line: Callable[[CompiledQuestion], Pointer | None],
    faults: Faults,
) -> PublicResult:
    best, checks = best_of(public.attempts[question.id]), not_run(question.public)
    if not public.could_gain(question):
        return replace(all_passed(question), note=joined(stopped_behind(question, public)))
    if is_unanswered(question, public):
        return PublicResult(checks, why_unanswered(question, public.program)[0])
    if question.id in public.rule_errors or denial_met(question, public):
        return PublicResult(checks, AWAITS_STAFF)
    helpers = public.failing_helpers(question.id)
    about_helpers = _HELPER_FAILS.format(named(helpers, question, public)) if helpers else ""
    if not best:
        return PublicResult(checks, about_helpers or "The grader could not run as far as this.")
    checks = [check_result(results, shows_output=True) for results in best.checks]
    note = joined([*notes_on(question, public, best, checks), about_helpers])
    if helpers:  # mixed with their mistake, its outputs cannot be diagnosed
        return PublicResult(checks, note)
    pointer = find_line(question) if question.point_to_line else None
    hint = hint_for(question, public, best, faults)
    return PublicResult(checks, note, hint, pointer and Line.of(pointer))


def all_passed(question: CompiledQuestion) -> PublicResult:
    checks = question.public.checks
    return PublicResult([CheckResult(c.name, False, c.points, True, c.success) for c in checks])


def pictures(question: CompiledQuestion, public: PublicPass) -> list[str]:
    """What it draws for its first public case."""
    probe = public.runner.compiled.assignment.question(question.id).picture_probe()
    attempts = public.attempts[question.id]
    drew = best_of([one for one in attempts if one.results[0].output.kind in (RETURNED, CHANGED)])
    if not (probe and drew):
        return []
    first = question.checks[0]
    asked = replace(question, checks=(replace(first, probe=probe, cases=first.cases[:1]),))
    public.runner.close()
    [output] = public.runner.run(asked, drew.options.alone(question.id)).outputs
    return safe_pictures(output.value if isinstance(output.value, list) else ())

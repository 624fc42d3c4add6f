"""Breaking one answer in the solution, to see that every other keeps its marks."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import NamedTuple

from mlgrade.grading.core import mark
from mlgrade.grading.solution import Solution
from mlgrade.handout.base import Handout
from mlgrade.sandbox.runner import Runner
from mlgrade.sandbox.sandbox import Sandbox
from mlgrade.submissions.statements import Kind, statements_of
from mlgrade.workflows.audit.answers import tried
from mlgrade.workflows.audit.findings import QuestionAudit
from mlgrade.workflows.audit.mutants import Mutant
from mlgrade_checks.checks.model import CompiledQuestion


class Spread(NamedTuple):
    """The other questions that `lost` marks, or were `listed` for a person."""

    lost: list[str]
    listed: list[str]


def audit_charging(
    handout: Handout,
    sandbox: Sandbox,
    question: CompiledQuestion,
    mutants: Iterable[Mutant],
    found: QuestionAudit,
) -> None:
    """Of a question that others may rest on. It adds to what is `found`."""
    solution, later = (
        Solution(handout),
        question.siblings[question.siblings.index(question.id) + 1 :],
    )
    is_used = any(question.id in solution.used_by(id) for id in question.siblings)
    if not (is_used or any(handout.compiled.question(id).noun == "variable" for id in later)):
        return
    for how, answers in broken_versions(handout, sandbox, question, mutants):
        lost, listed = spread_of(handout, sandbox, question, answers)
        found.charged_once = (found.charged_once[0] + (not lost), found.charged_once[1] + 1)
        if lost:
            findings = found.warnings if handout.compiled.assignment.is_imported else found.problems
            findings.append(f"these lose marks too when it is {how}: {', '.join(lost)}.")
        if listed:
            found.warnings.append(f"these go to a person when it is {how}: {', '.join(listed)}.")


def broken_versions(
    handout: Handout, sandbox: Sandbox, question: CompiledQuestion, mutants: Iterable[Mutant]
) -> Iterator[tuple[str, list[str]]]:
    """Its stub, and the first mutant of its first cell that loses marks but does not hang."""
    if not (texts := handout.answer_texts(question.id)):
        return
    yield "unwritten", [text.stub for text in texts]
    names = handout.compiled.assignment.question(question.id).names
    for mutant in mutants:
        if _other_definitions(mutant.source, names) != _other_definitions(texts[0].solution, names):
            continue  # other answers may have their own copy of those
        answers = [mutant.source, *(text.solution for text in texts[1:])]
        attempts = tried(handout, sandbox, question, answers).attempts[question.id]
        if attempts and all(attempt.lost and not attempt.was_stopped for attempt in attempts):
            yield f"wrong (`{mutant.label}`)", answers
            return


def _other_definitions(source: str, names: tuple[str, ...]) -> list[str]:
    if len(steps := statements_of(source, "")) == 1:
        return []
    others = (step for step in steps if step.kind is Kind.DEFINITION)
    return [step.text for step in others if step.binds.isdisjoint(names)]


def spread_of(
    handout: Handout, sandbox: Sandbox, question: CompiledQuestion, answers: list[str]
) -> Spread:
    """Mark the whole solution as a student's, with these `answers` to one question."""
    compiled, program, solution = (
        handout.compiled,
        handout.program_with(question.id, answers),
        Solution(handout),
    )
    others = [
        id
        for id in program.names
        if id not in (question.id, *compiled.failures)
        and not solution.share_an_answer(question.id, id)
    ]
    with closing(Runner(sandbox, compiled, program)) as runner:
        results = mark(runner, solution, others, is_seen_at_once=False).questions
    short = [result for result in results if result.score < result.points]
    return Spread([v.id for v in short if not v.for_staff], [v.id for v in short if v.for_staff])

"""Telling a student which of their code was not run, and why."""

from collections.abc import Iterable, Mapping

from mlgrade.read.program import Program
from mlgrade.read.statements import Kind, Statement
from mlgrade_checks.model import FrozenQuestion
from mlgrade_checks.wording import not_defined

MAX_LISTED = 12


def why_unanswered(
    question: FrozenQuestion, program: Program, handout: frozenset[str] = frozenset()
) -> tuple[str, bool] | None:
    """Why the program has no answer to run, and whether one was attempted; None if it may have."""
    if program.defines(question.id):
        return None
    named = [step for step in program.statements if question.id in step.binds]
    if broken := [step for step in named if step.kind is Kind.BROKEN]:
        return (
            f"`{question.id}` has a syntax error at {broken[-1].where}:\n{broken[-1].error}",
            True,
        )
    if program.may_define(question.id) and not named:
        return None
    functions = [
        name
        for step in program.statements
        if step.kind in (Kind.DEFINITION, Kind.BROKEN) and _first_line(step) not in handout
        for name in step.binds
    ]
    missing = not_defined(question, functions)
    misspelt = missing != not_defined(question, [])
    return (
        (missing, misspelt)
        if misspelt or not named
        else (f"`{question.id}` is not written yet.", False)
    )


def failed_statements(
    problems: Mapping[Statement, str], names: Iterable[str] | None = None
) -> list[str]:
    """What went wrong in statements that the answers needed, or in those that bind `names`."""
    return [
        f"Skipped {_quoted(step)}: {why}."
        for step, why in problems.items()
        if names is None or not step.binds.isdisjoint(names)
    ][:MAX_LISTED]


def skipped_code(program: Program, handout: frozenset[str]) -> list[str]:
    """The student's own statements that never ran. `handout` holds the lines that are ours."""
    ran = {step for steps in program.needs.values() for step in steps}
    left = [step for step in program.statements if step not in ran and not step.is_retry]
    notes = [
        f"Skipped a block with a syntax error at {step.where}: {step.error}"
        for step in left
        if step.kind is Kind.BROKEN
    ][:MAX_LISTED]
    scratch = [
        step
        for step in left
        if step.kind in (Kind.IMPORT, Kind.OTHER) and _first_line(step) not in handout
    ]
    for reason, steps in (
        ("shell lines and magics never run", [s for s in scratch if "get_ipython" in s.uses]),
        ("no answer depends on it", [s for s in scratch if "get_ipython" not in s.uses]),
    ):
        if listed := list(dict.fromkeys(map(_quoted, steps))):
            more = [f"and {len(listed) - MAX_LISTED} more"] if len(listed) > MAX_LISTED else []
            notes.append("\n  ".join([f"Skipped, because {reason}:", *listed[:MAX_LISTED], *more]))
    return notes


def _first_line(step: Statement) -> str:
    return step.text.partition("\n")[0].strip()


def _quoted(step: Statement) -> str:
    return f"{step.where} (`{_first_line(step)[:70]}`)"

"""Telling a student what, in the rest of their file, stands between an answer and its marks."""

import re
from collections.abc import Mapping

from mlgrade.submissions.program import Program
from mlgrade.submissions.statements import Kind, Statement
from mlgrade_checks.checks.model import CompiledQuestion, Location
from mlgrade_checks.checks.wording import NO_NETWORK, not_defined

MAX_LISTED = 12
_MISSING_FILE = re.compile("FileNotFoundError|ModuleNotFoundError")


def why_unanswered(question: CompiledQuestion, program: Program) -> tuple[str, bool]:
    """Why the program has no answer to run, and whether one was attempted."""
    named = [step for step in program.statements if question.name in step.binds]
    if broken := [step for step in named if step.kind is Kind.BROKEN]:
        return (
            f"`{question.id}` has a syntax error at {broken[-1].location}:\n{broken[-1].error}",
            True,
        )
    definition = re.compile(rf"(?m)^(def {question.id}\(|class {question.id}\b|{question.id} *=)")
    for place, text in program.prose.items():
        if definition.search(text):
            return (
                f"`{question.id}` is in {place}, which is not a code cell, so it never runs. "
                "Change that cell's type to Code."
            ), True
    own = [
        name
        for step in program.statements
        if step not in program.ours
        and (question.noun == "variable" or step.kind in (Kind.DEFINITION, Kind.BROKEN))
        for name in step.binds
    ]
    missing = not_defined(question, own)
    is_misspelt = missing != not_defined(question, [])
    if named and not is_misspelt:
        return f"`{question.id}` is not written yet.", False
    return missing, is_misspelt


def causes(
    question: CompiledQuestion, said: str, program: Program, problems: Mapping[Location, str]
) -> list[str]:
    """What may explain a failure: a statement behind it that failed, or a name set twice."""
    names = program.reaches[question.id]
    behind = {
        location: problem
        for location, problem in problems.items()
        if any(not names.isdisjoint(step.binds) for step in program.at(location))
    }
    # No name shows which statement should have made a file.
    if _MISSING_FILE.search(" ".join([said, *behind.values()])):
        behind |= {
            location: problem for location, problem in problems.items() if NO_NETWORK in problem
        }
    unread = [
        f"The code at {step.location} has a syntax error:\n{step.error}"
        for step in program.statements
        if step.kind is Kind.BROKEN and not names.isdisjoint(step.binds)
    ]
    # To give a variable a new value is no sign of a slip.
    own = program.names[question.id] if question.noun != "variable" else ()
    twice = [note for name in own for note in _set_twice(name, program)]
    return [*unread, *failed_statements(program, behind), *twice][:MAX_LISTED]


def _set_twice(id: str, program: Program) -> list[str]:
    def binders(name: str) -> list[Statement]:
        kinds = (Kind.DEFINITION, Kind.CONSTANT, Kind.OTHER)
        found = (s for s in program.statements if name in s.binds and s.kind in kinds)
        return list({step.text: step for step in found if not step.is_retry}.values())

    own = binders(id)
    notes = []
    for name in [id, *sorted({name for step in own for name in step.used_in_functions})]:
        if len(steps := binders(name)) > 1:
            what = f"`{name}`" if name == id else f"`{name}`, which it reads,"
            places = " and again at ".join(_quoted(step) for step in steps[-2:])
            notes.append(f"{what} is set at {places}. Keep only the one that you mean.")
    return notes


def failed_statements(program: Program, problems: Mapping[Location, str]) -> list[str]:
    def where(location: Location) -> str:
        return _quoted(program.at(location)[0]) if program.at(location) else str(location)

    said = [f"The code at {where(at)} {problem}" for at, problem in problems.items() if problem]
    return said[:MAX_LISTED]


def syntax_errors(program: Program) -> list[str]:
    return [
        f"Skipped a block with a syntax error at {step.location}: {step.error}"
        for step in program.statements
        if step.kind is Kind.BROKEN
    ][:MAX_LISTED]


def _quoted(step: Statement) -> str:
    first_line = step.text.partition("\n")[0].strip()
    return f"{step.location} (`{first_line[:70]}`)"

"""The solution's names as they stand at a question's check: the reference, as a namespace."""

import functools
import inspect
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from mlgrade.authoring.assignment import Assignment, Step
from mlgrade.authoring.kinds.value import computed
from mlgrade.authoring.question import Question
from mlgrade.authoring.source import Function
from mlgrade_checks.checks.bans import redirect
from mlgrade_checks.checks.inspection import reach


@contextmanager
def answers_at(
    assignment: Assignment, question: Question, names: Iterable[str], own: Function | None = None
) -> Iterator[dict[str, Any]]:
    """The question's answer and these other names. `own` replaces its reference."""
    names, own = set(names) - {question.name}, own or question.reference
    steps = assignment.steps_before(question)
    values: dict[str, Any] = {}
    with ExitStack() as undo:
        for step in _needed(steps, {*names, question.name}, own):
            is_new, value = step.name not in values, computed(step.function)
            values[step.name] = values.get(step.name) if value is None else value
            if is_new:
                # From here on, `trees()` is the notebook's one `trees`, with any changes to it.
                redirect(
                    inspect.unwrap(step.function), functools.partial(values.get, step.name), undo
                )
        if (answer := question.value_of(own)) is not None:
            values[question.name] = answer
        given = {name: _definition(assignment, name) for name in names - values.keys()}
        yield given | {name: values.get(name) for name in {*names, question.name} - given.keys()}


def _definition(assignment: Assignment, name: str) -> Any:
    if name in assignment.set_up or name not in (question.id for question in assignment.questions):
        return assignment.provided[name]
    question = assignment.question(name)
    return question.value_of(question.reference)


def _needed(steps: list[Step], names: set[str], own: Function) -> list[Step]:
    """Those that set or change a variable that is read, so that nothing is trained in vain."""
    read, needed = {id(own), *reach(own).seen}, []
    definitions = {step.name: step.function for step in reversed(steps)}
    for step in reversed(steps):
        if step.name in names or id(definitions[step.name]) in read or step.is_for_its_effect:
            needed.append(step)
            read.update(reach(step.function).seen)
    return needed[::-1]

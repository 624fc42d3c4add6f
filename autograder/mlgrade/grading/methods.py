"""Charging a mistake once within a class, where one method calls another."""

import ast
from collections.abc import Iterator

from mlgrade.grading.attempts import Attempt
from mlgrade.grading.ledger import Ledger
from mlgrade.grading.pointing import LineFinder, mended_stand_in
from mlgrade.sandbox.options import StandIn
from mlgrade_checks.checks.model import CompiledQuestion


def better_by_method(
    question: CompiledQuestion, best: Attempt, ledger: Ledger, lines: LineFinder
) -> dict[str, Attempt]:
    """The methods that do better than in `best` once others are put right, and how.

    A run counts only for methods that it does not replace, so it can read those to no gain.
    """
    methods = ledger.authored(question.id).methods
    failing = [method for method in methods if best.lost_on(method)]
    better: dict[str, Attempt] = {}

    def lost_on(method: str) -> float:
        return better.get(method, best).lost_on(method)

    def try_with(stand_in: StandIn, marked: list[str]) -> None:
        options = best.options._replace(stand_ins=(*best.options.stand_ins, stand_in))
        attempt = ledger.marking.attempt(question, options.alone(question.id))
        better.update({one: attempt for one in marked if attempt.lost_on(one) < lost_on(one)})

    for method in failing[1:]:
        earlier = methods[: methods.index(method)]
        # Ours may need the attributes that our own earlier methods set.
        for names in ([one for one in earlier if one in failing], ["__init__", *earlier]):
            reference = ledger.solution.methods(question.id, names)
            is_settled = (reference.includes - {question.id}).isdisjoint(ledger.unsettled)
            if lost_on(method) and is_settled:
                try_with(reference.stand_in, [method])
    # Ours cannot set the attributes that the student has named, but their own mended method does.
    if any(map(lost_on, failing[1:])) and (pointer := lines.mending(question, best)):
        edited = set(_edited_methods(pointer.definition.text, pointer.mended))
        charged = edited if edited and edited <= set(failing) else {*edited, failing[0]}
        if mended := mended_stand_in(question.id, pointer, ledger.program):
            try_with(mended, [method for method in failing if method not in charged])
    return better


def _edited_methods(before: str, after: str) -> Iterator[str]:
    old, new = (
        {
            node.name: ast.dump(node)
            for node in ast.walk(ast.parse(text))
            if isinstance(node, ast.FunctionDef)
        }
        for text in (before, after)
    )
    return (name for name in old if old[name] != new.get(name))

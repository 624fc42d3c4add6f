"""A question's public checks and stored mistakes, as the file that a student receives."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from typing import Any

from ..values.plain import decode, encode
from .model import Case, CompiledCheck, CompiledQuestion, KnownMistake, Output, Probe, Rule

RULES = ("accept", "holds")


def dump(
    question: CompiledQuestion, mistakes: Sequence[KnownMistake], source_of: Callable[[Rule], str]
) -> bytes:
    """Encode the public part of `question`. Its mistakes travel as their outputs.

    `source_of` gives source that defines a rule under the name `rule`.
    """
    public = question.public
    fields = asdict(replace(public, checks=tuple(replace(c, cases=()) for c in public.checks)))
    for check, checked in zip(fields["checks"], public.checks, strict=True):
        check["cases"] = [case.stored() for case in checked.cases]
        for key in RULES:
            check[key] = check[key] and source_of(getattr(checked, key))
    known = []
    for mistake in mistakes:
        whole_outputs = mistake.outputs and mistake.outputs[: len(public.cases)]
        if whole_outputs is None or any(whole_outputs):
            # An error's detail quotes the mistake's own source.
            outputs = [output and output[:2] for output in whole_outputs or ()]
            known.append((mistake.hint, outputs or None))
    return encode([fields, known], blanks=True)


def load(data: bytes) -> tuple[CompiledQuestion, list[KnownMistake]]:
    fields, known = decode(data, blanks=True)
    for check in fields["checks"]:
        check["probe"] = Probe(**check["probe"])
        check["cases"] = tuple(Case(**case) for case in check["cases"])
        for key in RULES:
            check[key] = check[key] and _define(check[key])
    fields["checks"] = tuple(CompiledCheck(**check) for check in fields["checks"])
    mistakes = [
        KnownMistake(hint, outputs and [output and Output(*output) for output in outputs])
        for hint, outputs in known
    ]
    return CompiledQuestion(**fields), mistakes


def _define(source: str) -> Any:
    namespace: dict[str, Any] = {}
    exec(source, namespace)
    return namespace["rule"]

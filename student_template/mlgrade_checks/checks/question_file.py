"""A question's public checks and stored mistakes, as the file that a student receives."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

from ..values.plain import decode, encode
from .model import Case, FrozenCheck, FrozenQuestion, KnownMistake, Outcome, Probe, Rule

RULES = ("accept", "holds")


def dump(
    question: FrozenQuestion, mistakes: Sequence[KnownMistake], source_of: Callable[[Rule], str]
) -> bytes:
    """Encode the public part of `question`. Its mistakes travel as their outputs.

    `source_of` gives source that defines a rule under the name `rule`.
    """
    public = question.public
    fields = asdict(public)
    for check, frozen in zip(fields["checks"], public.checks, strict=True):
        check["cases"] = [case.stored() for case in frozen.cases]
        for key in RULES:
            check[key] = check[key] and source_of(getattr(frozen, key))
    known = []
    for mistake in mistakes:
        outcomes = mistake.outcomes and mistake.outcomes[: len(public.cases)]
        if outcomes is None or any(outcomes):
            # An error's detail quotes the mistake's own source.
            outputs = [outcome and outcome[:2] for outcome in outcomes or ()]
            known.append((mistake.hint, outputs or None))
    return encode([fields, known])


def load(data: bytes) -> tuple[FrozenQuestion, list[KnownMistake]]:
    fields, known = decode(data)
    for check in fields["checks"]:
        check["probe"] = Probe(**check["probe"])
        check["cases"] = tuple(Case(**case) for case in check["cases"])
        for key in RULES:
            check[key] = check[key] and _define(check[key])
    fields["checks"] = tuple(FrozenCheck(**check) for check in fields["checks"])
    mistakes = [
        KnownMistake(hint, outcomes and [outcome and Outcome(*outcome) for outcome in outcomes])
        for hint, outcomes in known
    ]
    return FrozenQuestion(**fields), mistakes


def _define(source: str) -> Any:
    namespace: dict[str, Any] = {}
    exec(source, namespace)
    return namespace["rule"]

"""The rules of the ready-made kinds of question. A public one's source is handed out."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from ..values.show import brief


def any_value(result: object, expected: object, *arguments: object) -> None:
    """A rule sees only results of the right type and shape, and this one asks no more."""


def only(allowed: Sequence[Any], result: Any, expected: Any, *arguments: Any) -> str | None:
    """The result, or each item in it, is one of `allowed`."""
    items = sorted(result, key=repr) if isinstance(result, set) else np.array(result, object).flat
    for item in items:
        if not (isinstance(item, str | int | float | np.generic) and item in allowed):
            return f"{brief(item)} is not one of {', '.join(map(brief, allowed))}"
    return None


def chosen(answer: Any, options: Sequence[Any], many: bool) -> str | set[str]:
    """The option that `answer` means, as text; a set of them if `many`."""

    def key(option: Any) -> str | float:
        text = " ".join(str(option).casefold().split())
        with suppress(ValueError):
            return float(text)
        return text

    def meant(one: Any) -> str:
        return str(next((option for option in options if key(option) == key(one)), one))

    several = list(answer) if isinstance(answer, list | tuple | set | frozenset) else [answer]
    if many:
        return set(map(meant, several))
    return meant(several[0] if len(several) == 1 else answer)

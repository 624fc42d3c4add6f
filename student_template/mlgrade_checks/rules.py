"""The rules of the ready-made kinds of question. A public one's source is handed out."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .show import brief


def any_value(result: object, expected: object, *arguments: object) -> None:
    """A rule sees only results of the right type and shape, and this one asks no more."""


def only(allowed: Sequence[Any], result: Any, expected: Any, *arguments: Any) -> str | None:
    """The result, or each item in it, is one of `allowed`."""
    if isinstance(result, set):
        items = sorted(result, key=repr)
    else:
        items = np.ravel(np.array(result, object)).tolist()
    for item in (item for item in items if item not in allowed):
        return f"{brief(item)} is not one of {', '.join(map(brief, allowed))}"
    return None


def chosen(answer: Any, options: Sequence[Any], many: bool) -> Any:
    """The option that `answer` means, whatever its letter case; a set of them if `many`."""

    def key(option: Any) -> str:
        return " ".join(str(option).casefold().split())

    def meant(one: Any) -> Any:
        return next((option for option in options if key(option) == key(one)), key(one))

    several = list(answer) if isinstance(answer, list | tuple | set | frozenset) else [answer]
    if many:
        return set(map(meant, several))
    return meant(several[0] if len(several) == 1 else answer)

"""Checking a gradient against the slope that its loss really has."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..values.compare import Mismatch, compare, conform

STEP = 1e-5
RTOL = 1e-4


def finite_differences(loss: Callable[..., Any], arguments: Sequence[Any], position: int) -> Any:
    """The slope of `loss` along each entry of the argument at `position`."""
    point = np.array(arguments[position], float)

    def loss_at(index: tuple[int, ...], step: float) -> float:
        moved = point.copy()
        moved[index] += step
        return float(loss(*arguments[:position], moved[()], *arguments[position + 1 :]))

    slopes = [(loss_at(i, STEP) - loss_at(i, -STEP)) / (2 * STEP) for i in np.ndindex(point.shape)]
    return np.reshape(slopes, point.shape)


def is_the_slope(result: Any, expected: dict[str, Any], /, *args: Any, **kwargs: Any) -> str | None:
    """A gradient must match its own loss, and ours too: a flat loss would match a gradient of 0."""
    try:
        result = conform(result, expected)  # the question may allow any shape
    except Mismatch as mismatch:
        return str(mismatch)
    atol = RTOL / 100 * max(1, np.abs(expected["gradient"]).max())
    for slope, meaning in (
        (
            result["finite differences"],
            "That is the slope of your own loss, by finite differences.",
        ),
        (expected["gradient"], "It is the slope of your own loss, so that loss is wrong too."),
    ):
        try:
            compare(result["gradient"], slope, RTOL, atol, "the gradient")
        except Mismatch as mismatch:
            return f"{mismatch}. {meaning}"
    return None

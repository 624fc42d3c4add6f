"""Judging a cross entropy at saturated scores."""


def is_not_capped(result: float, expected: float, *arguments: object) -> str | None:
    """An ordinary comparison, which also warns of clipping, whatever constant is used for it."""
    if abs(result - expected) <= 1e-8 + 1e-6 * abs(expected):
        return None
    fault = f"The result is {result:.8g}, not {expected:.8g}."
    if 0 < result < expected and expected > 40:
        return (
            f"{fault} If ordinary scores work, look for a cap on what one row can add. Clipping a "
            "probability or a score makes one, and so does adding a tiny number inside a log."
        )
    return fault

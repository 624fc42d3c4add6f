"""A case as lines that a student can paste into a cell."""

from typing import Any

from ..values.plain import encoded_size
from ..values.show import imports_for, literal
from .model import ARGUMENTS, Case, Probe

PASTEABLE_CHARACTERS = 6000


def pasteable(probe: Probe, case: Case) -> str:
    """The experiment as lines that, pasted into a cell, overwrite none of the student's names."""
    arguments, keywords = case.call(tensors=True)
    names = [*probe.parameters, *["..."] * len(arguments)]
    entries = [(name, "", value) for name, value in zip(names, arguments, strict=False)]
    entries += [(name, f"{name}=", value) for name, value in keywords.items()]
    texts = [prefix + _literal_if_short(value) for _, prefix, value in entries]
    # The handout's first cell has imported NumPy.
    imports = [line for line in imports_for(" ".join(texts)) if line != "import numpy as np"]
    shown = "\n".join([*(line for line in imports if line not in probe.shown), probe.shown])
    if sum(map(len, texts)) <= 70:
        return shown.replace(ARGUMENTS, ", ".join(texts))
    lines = []
    for (name, prefix, value), text in zip(entries, texts, strict=True):
        if len(text) > PASTEABLE_CHARACTERS:
            size = f"shape {tuple(value.shape)}" if hasattr(value, "shape") else "long"
            text, name = f"{prefix}...", f"{name}: too long to print ({size})"
        lines.append(f"    {text},  # {name}\n")
    return shown.replace(ARGUMENTS, "".join(["\n", *lines]))


def _literal_if_short(value: Any) -> str:
    is_long = encoded_size(value) > 8 * PASTEABLE_CHARACTERS
    return "." * (PASTEABLE_CHARACTERS + 1) if is_long else literal(value)

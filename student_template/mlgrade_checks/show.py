"""Values and calls as a student reads them."""

import reprlib
from typing import Any

import numpy as np

from .model import ARGUMENTS, Case, Probe

PASTEABLE_CHARACTERS = 6000


class _Brief(reprlib.Repr):
    def __init__(self, figures: int, noise: float) -> None:
        super().__init__()
        self.figures = figures
        self.noise = noise
        self.maxlevel = 3
        self.maxlist = self.maxtuple = self.maxdict = self.maxset = 12
        self.maxstring = self.maxother = 120

    def repr_float(self, value: float, level: int) -> str:
        return "0.0" if abs(value) <= self.noise else repr(float(f"{value:.{self.figures}g}"))

    def repr_ndarray(self, value: np.ndarray, level: int) -> str:
        corner = value[(slice(13),) * value.ndim] if value.ndim else value
        return self.repr1(np.asarray(corner).tolist(), level)


def brief(value: Any, figures: int = 9, noise: float = 0) -> str:
    """`value` on one line of bounded length. Numbers no larger than `noise` show as 0."""
    text = _Brief(figures, noise).repr(value)
    return text if len(text) <= 700 else text[:700] + " ..."


def literal(value: Any) -> str:
    """Python source that rebuilds `value` exactly."""
    if isinstance(value, np.ndarray):
        if value.size == 0:
            return f"np.zeros({value.shape})"
        return f"np.array({literal(value.tolist())})"
    if isinstance(value, list):
        return "[" + ", ".join(map(literal, value)) + "]"
    if isinstance(value, tuple):
        return "(" + ", ".join(map(literal, value)) + (",)" if len(value) == 1 else ")")
    if isinstance(value, dict):
        return "{" + ", ".join(f"{literal(k)}: {literal(v)}" for k, v in value.items()) + "}"
    if isinstance(value, float) and not np.isfinite(value):
        return f"float('{value}')"
    return repr(value)


def pasteable(probe: Probe, case: Case) -> str:
    """The experiment as lines that, pasted into a cell, overwrite none of the student's names."""
    arguments, keywords = case.call()
    names = [*probe.parameters, *["..."] * len(arguments)]
    entries = [(name, "", value) for name, value in zip(names, arguments, strict=False)]
    entries += [(name, f"{name}=", value) for name, value in keywords.items()]
    texts = [prefix + literal(value) for _, prefix, value in entries]
    if sum(map(len, texts)) <= 70:
        return probe.shown.replace(ARGUMENTS, ", ".join(texts))
    lines = []
    for (name, prefix, value), text in zip(entries, texts, strict=True):
        if len(text) > PASTEABLE_CHARACTERS:
            size = f"shape {tuple(value.shape)}" if hasattr(value, "shape") else "long"
            text, name = f"{prefix}...", f"{name}: too long to print ({size})"
        lines.append(f"    {text},  # {name}\n")
    return probe.shown.replace(ARGUMENTS, "".join(["\n", *lines]))

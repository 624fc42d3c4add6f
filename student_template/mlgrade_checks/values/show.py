"""Values as a student reads them."""

import re
import reprlib
from typing import Any

import numpy as np

from .plain import is_tensor
from .plain_tables import is_cell, is_column, is_table
from .sparse import describe, is_sparse

_IMPORTS = {
    "np.": "import numpy as np",
    "pd.": "import pandas as pd",
    "torch.": "import torch",
    "scipy.sparse.": "import scipy.sparse",
    "datetime.": "import datetime",
}


class _Brief(reprlib.Repr):
    def __init__(self, figures: int, noise: float) -> None:
        super().__init__()
        self.figures = figures
        self.noise = noise
        self.maxlevel = 4
        self.maxlist = self.maxtuple = self.maxdict = self.maxset = 12
        self.maxstring = self.maxother = 120

    def repr1(self, x: Any, level: int) -> str:
        if is_table(x):
            from .show_tables import first_rows

            return first_rows(x, lambda cell: self.repr1(cell, level - 1)) if level > 0 else "..."
        if is_sparse(x):
            *_, values, coordinates = describe(x)
            places = zip(*(axis[:13].tolist() for axis in coordinates), strict=True)
            entries = self.repr1(dict(zip(places, values[:13], strict=True)), level)
            return f"{type(x).__name__} of shape {x.shape} with {entries}"
        if is_column(x):
            x = list(x[:13])
        is_scalar = isinstance(x, np.number | np.bool_ | np.str_)
        return super().repr1(x.item() if is_scalar else x, level)

    def repr_float(self, value: float, level: int) -> str:
        return "0.0" if abs(value) <= self.noise else repr(float(f"{value:.{self.figures}g}"))

    def repr_ndarray(self, value: np.ndarray, level: int) -> str:
        corner = value[(slice(13),) * value.ndim] if value.ndim else value
        return self.repr1(np.asarray(corner).tolist(), level)


def brief(value: Any, figures: int = 9, noise: float = 0) -> str:
    """`value` at a bounded length, on one line but for a table. Up to `noise` shows as 0."""
    text = _Brief(figures, noise).repr(value)
    room = 2000 if "\n" in text else 700
    return text if len(text) <= room else text[:room] + " ..."


def after(label: str, shown: str) -> str:
    """A table starts on a line of its own, and any other value after a space."""
    return label + ("" if shown.startswith("\n") else " ") + shown


def literal(value: Any) -> str:
    """Python source that rebuilds `value` exactly."""
    if isinstance(value, np.ndarray):
        if value.size == 0:
            return f"np.zeros({value.shape})"
        cells = value.astype(str) if value.dtype.kind == "M" else value
        is_inferred = value.dtype.kind == "U" or value.dtype in (bool, np.int64, float, complex)
        dtype = "" if is_inferred else f", {str(value.dtype)!r}"
        return f"np.array({literal(cells.tolist())}{dtype})"
    if is_sparse(value):
        *_, values, coordinates = describe(value)
        entries = literal((values, tuple(coordinates)))
        return f"scipy.sparse.{type(value).__name__}({entries}, shape={value.shape})"
    if is_tensor(value):
        gradient = ", requires_grad=True" if value.requires_grad else ""
        return f"torch.tensor({literal(value.tolist())}, dtype={value.dtype}{gradient})"
    if is_table(value) or is_column(value) or is_cell(value):
        from .show_tables import source_of

        return source_of(value, literal)
    if isinstance(value, np.generic):
        return literal(value.item())
    if isinstance(value, list):
        return "[" + ", ".join(map(literal, value)) + "]"
    if isinstance(value, tuple):
        return "(" + ", ".join(map(literal, value)) + (",)" if len(value) == 1 else ")")
    if isinstance(value, dict):
        return "{" + ", ".join(f"{literal(k)}: {literal(v)}" for k, v in value.items()) + "}"
    if isinstance(value, float) and not np.isfinite(value):
        return f"float('{value}')"
    return repr(value)


def imports_for(source: str) -> list[str]:
    """What a `literal` needs."""
    return [
        line
        for prefix, line in _IMPORTS.items()
        if re.search(rf"\b{re.escape(prefix)}\w+\(", source)
    ]

"""The form of an expected value without the value, for where that value is the solution."""

import datetime
from dataclasses import replace
from typing import Any

import numpy as np

from mlgrade.errors import AuthoringError
from mlgrade_checks.checks.model import Case
from mlgrade_checks.values.plain_tables import is_cell, is_column, is_table
from mlgrade_checks.values.table_options import Tables


def form_of(case: Case) -> Case:
    return replace(case, expected=_blanked(case.expected), tables=Tables(index=False))


def _blanked(value: Any) -> Any:
    """It keeps the type, the shape, a dict's keys and a table's columns."""
    if isinstance(value, dict):
        return {key: _blanked(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return type(value)(map(_blanked, value))
    if is_table(value):
        zeros = np.zeros(value.shape)
        return type(value)(zeros, columns=value.columns) if value.ndim == 2 else type(value)(zeros)
    if is_column(value):
        return _blanked(list(value))
    if isinstance(value, np.ndarray) and value.dtype.kind == "O":
        return _blanked(value.tolist())
    if isinstance(value, np.ndarray | float):
        # A form may hold NaN only if the expected value does.
        has_gaps = np.asarray(value).dtype.kind == "f" and not np.isfinite(value).all()
        blank = np.full_like(value, np.nan) if has_gaps else np.zeros_like(value)
        return blank if isinstance(value, np.ndarray) else float(blank)
    if isinstance(value, datetime.date):
        return datetime.date(2000, 1, 1)
    if is_cell(value) and not isinstance(value, datetime.timedelta):
        raise AuthoringError(f"a {type(value).__name__} has no blank form. Ask for it as text.")
    return datetime.timedelta() if is_cell(value) else type(value)()

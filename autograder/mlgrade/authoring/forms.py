"""The form of an expected value without the value, for where that value is the solution."""

import datetime
from dataclasses import replace
from typing import Any

import numpy as np

from mlgrade.errors import AuthoringError
from mlgrade_checks.checks.model import Case
from mlgrade_checks.values.plain_tables import is_cell, is_column, is_table
from mlgrade_checks.values.sparse import is_sparse
from mlgrade_checks.values.table_options import Tables


def form_of(case: Case) -> Case:
    room = case.inputs.result_limit
    return replace(case, expected=_blanked(case.expected), tables=Tables(index=False), room=room)


def _blanked(value: Any) -> Any:
    """It keeps the type, the shape, a dict's keys and a table's columns."""
    if isinstance(value, dict):
        return {key: _blanked(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return type(value)(map(_blanked, value))
    if is_table(value):
        labels = {"columns": value.columns} if value.ndim == 2 else {}
        return type(value)(np.broadcast_to(np.uint8(0), value.shape), copy=False, **labels)
    if is_sparse(value):
        gaps = np.full(int(not np.isfinite(value.data).all()), np.nan)
        return type(value)((gaps, (np.zeros(len(gaps), int),) * value.ndim), shape=value.shape)
    if is_column(value):
        return _blanked(list(value))
    if isinstance(value, np.ndarray) and value.dtype.kind == "O":
        return _blanked(value.tolist())
    if isinstance(value, np.ndarray | float):
        # A form may hold NaN only if the expected value does.
        has_gaps = np.asarray(value).dtype.kind == "f" and not np.isfinite(value).all()
        blank = np.array(np.nan) if has_gaps else np.zeros((), np.asarray(value).dtype)
        # Broadcast, so that it takes no room, in memory or in the students' file.
        return (
            np.broadcast_to(blank, value.shape) if isinstance(value, np.ndarray) else float(blank)
        )
    if isinstance(value, datetime.date):
        return datetime.date(2000, 1, 1)
    if is_cell(value) and not isinstance(value, datetime.timedelta):
        raise AuthoringError(f"a {type(value).__name__} has no blank form. Ask for it as text.")
    return datetime.timedelta() if is_cell(value) else type(value)()

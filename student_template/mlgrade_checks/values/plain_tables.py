"""pandas' objects as plain data, with their labels, dates, categories and missing values.

pandas is slow to import, so that waits until one of its objects is met.
"""

import re
import sys
from contextlib import suppress
from typing import Any

import numpy as np

MAX_ROWS = 20_000_000
_OPTIONAL_TYPE = re.compile(r"U?Int\d+|Float\d+|boolean|string")
_ZONE = re.compile(r"(?!dateutil)[\w+:/-]+")


def is_table(value: Any) -> bool:
    """Whether this is a DataFrame or a Series."""
    pd = sys.modules.get("pandas")
    return pd is not None and isinstance(value, pd.DataFrame | pd.Series)


def is_column(value: Any) -> bool:
    """Whether this is an Index or one of pandas' arrays, which have no labels of their own."""
    pd = sys.modules.get("pandas")
    return pd is not None and isinstance(value, pd.Index | pd.api.extensions.ExtensionArray)


def is_cell(value: Any) -> bool:
    """Whether this is one of pandas' single values."""
    if (pd := sys.modules.get("pandas")) is None:
        return False
    is_missing = value is pd.NA or value is pd.NaT
    return is_missing or isinstance(value, (pd.Timestamp, pd.Timedelta, pd.Period, pd.Interval))


def describe(value: Any) -> list[Any]:
    """Raises TypeError for a type of column that is not known."""
    import pandas as pd

    if isinstance(value, pd.DataFrame):
        columns = [_column(column) for _, column in value.items()]
        return ["frame", _labels(value.index), _labels(value.columns), columns]
    if isinstance(value, pd.Series):
        return ["series", _labels(value.index), value.name, _column(value)]
    if isinstance(value, pd.Index):
        return ["index", _labels(value)]
    if is_column(value):
        return ["array", _column(pd.Series(value))]
    return ["missing"] if value is pd.NA else ["cell", _column(pd.Series([value]))]


def _labels(index: Any) -> list[Any]:
    import pandas as pd

    if isinstance(index, pd.RangeIndex):
        return ["range", index.name, index.start, index.stop, index.step]
    if isinstance(index, pd.MultiIndex):
        return ["levels", *(_labels(index.get_level_values(n)) for n in range(index.nlevels))]
    frequency = index.freqstr if isinstance(index, pd.DatetimeIndex) else None
    return ["labels", index.name, _column(index), frequency]


def _column(values: Any) -> list[Any]:
    import pandas as pd

    dtype, array = values.dtype, values.array
    if isinstance(dtype, np.dtype | pd.SparseDtype):
        return ["numpy", np.asarray(array)]
    if isinstance(dtype, pd.CategoricalDtype):
        return ["categories", array.codes, _labels(dtype.categories), bool(dtype.ordered)]
    if isinstance(dtype, pd.DatetimeTZDtype):
        zone = str(dtype.tz) if _ZONE.fullmatch(str(dtype.tz)) else "UTC"
        return ["zoned", np.asarray(array.tz_convert(None)), zone]
    if isinstance(dtype, pd.PeriodDtype):
        return ["periods", array.asi8, array.freqstr]
    if isinstance(dtype, pd.IntervalDtype):
        return ["intervals", _labels(array.left), _labels(array.right), array.closed]
    if dtype.name == "str":
        return ["text", array.to_numpy(object, na_value=np.nan).tolist()]
    if _OPTIONAL_TYPE.fullmatch(dtype.name):
        return ["optional", array.to_numpy(object, na_value=None).tolist(), dtype.name]
    raise TypeError(f"a column of type {dtype}")


def rebuild(described: Any) -> Any:
    """What `describe` was given. The description is untrusted, and may raise anything."""
    import pandas as pd

    match described:
        case ["frame", index, columns, list(contents)]:
            rows = _rebuilt_labels(index)
            series = [_rebuilt_column(column) for column in contents]
            frame = pd.DataFrame(dict(enumerate(series)), None if series else range(len(rows)))
            frame.index, frame.columns = rows, _rebuilt_labels(columns)
            return frame
        case ["series", index, name, column]:
            values = _rebuilt_column(column)
            values.index, values.name = _rebuilt_labels(index), name
            return values
        case ["index", index]:
            return _rebuilt_labels(index)
        case ["array", column]:
            return _rebuilt_column(column).array
        case ["cell", column]:
            return _rebuilt_column(column).iloc[0]
        case ["missing"]:
            return pd.NA
    raise ValueError("not a table")


def _rebuilt_labels(described: Any) -> Any:
    import pandas as pd

    match described:
        case ["range", name, start, stop, step] if len(range(start, stop, step)) <= MAX_ROWS:
            return pd.RangeIndex(start, stop, step, name=name)
        case ["levels", *levels]:
            return pd.MultiIndex.from_arrays([_rebuilt_labels(level) for level in levels])
        case ["labels", name, column, frequency]:
            values = _rebuilt_column(column)
            index = pd.Index(values, dtype=values.dtype, name=name, tupleize_cols=False)
            with suppress(ValueError):  # an offset such as a custom calendar has no name to go by
                return pd.DatetimeIndex(index, freq=frequency) if frequency else index
            return index
    raise ValueError("not labels")


def _rebuilt_column(described: Any) -> Any:
    import pandas as pd

    match described:
        case ["numpy", np.ndarray(ndim=1) as array]:
            return pd.Series(array, dtype=array.dtype, copy=False)
        case ["categories", codes, categories, ordered]:
            return pd.Series(pd.Categorical.from_codes(codes, _rebuilt_labels(categories), ordered))
        case ["zoned", moments, str(zone)] if _ZONE.fullmatch(zone):
            return pd.Series(moments).dt.tz_localize("UTC").dt.tz_convert(zone)
        case ["periods", np.ndarray(ndim=1) as ordinals, str(frequency)]:
            return pd.Series(pd.PeriodIndex.from_ordinals(ordinals, freq=frequency))
        case ["intervals", left, right, closed]:
            ends = _rebuilt_labels(left), _rebuilt_labels(right)
            return pd.Series(pd.IntervalIndex.from_arrays(*ends, closed))
        case ["text", list(texts)]:
            # Whichever type this pandas gives to text: `str` from version 3, and `object` before.
            return pd.Series(texts, dtype=pd.Series([""]).dtype)
        case ["optional", list(items), str(name)] if _OPTIONAL_TYPE.fullmatch(name):
            return pd.Series(items, dtype=name)
    raise ValueError("not a column")

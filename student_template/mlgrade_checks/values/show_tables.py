"""DataFrames and Series as a student reads and types them."""

from collections.abc import Callable
from textwrap import indent
from typing import Any

import pandas as pd

from .plain_tables import is_cell

ROWS, COLUMNS = 6, 10


def first_rows(table: Any, cell: Callable[[Any], str]) -> str:
    """The top left corner, on lines of its own. `cell` gives the text of a value."""

    def text(value: Any) -> str:
        return cell(value)[:40] if not is_cell(value) else str(value)

    def labels(index: Any) -> list[str]:
        return [str(label)[:40] if isinstance(label, str) else text(label) for label in index]

    is_series = isinstance(table, pd.Series)
    corner = table.iloc[:ROWS].to_frame("") if is_series else table.iloc[:ROWS, :COLUMNS]
    cells = [[text(value) for value in row] for row in corner.astype(object).to_numpy()]
    shown = pd.DataFrame(cells, labels(corner.index), labels(corner.columns), object)
    grid = shown.to_string(header=not is_series) if corner.size else ""
    return f"\n{indent(grid, '    ')}\n    ({type(table).__name__} of shape {table.shape})"


def source_of(value: Any, literal: Callable[[Any], str]) -> str:
    """Python that rebuilds a pandas object. `literal` does the same for plain values."""

    def column(values: Any) -> str:
        cells, dtype = literal(list(values)), values.dtype
        if isinstance(dtype, pd.CategoricalDtype):
            return f"pd.Categorical({cells}, {column(dtype.categories)}, {dtype.ordered})"
        is_inferred = len(values) and pd.Series(list(values)).dtype == dtype
        return cells if is_inferred else f"pd.Index({cells}, dtype={str(dtype)!r})"

    def labels(index: Any) -> str:
        if isinstance(index, pd.MultiIndex):
            levels = ", ".join(labels(index.get_level_values(n)) for n in range(index.nlevels))
            return f"pd.MultiIndex.from_arrays([{levels}])"
        named = "" if index.name is None else f", name={literal(index.name)}"
        return f"pd.Index({column(index)}{named})"

    def rows(table: Any) -> str:
        is_default = table.index.equals(pd.RangeIndex(len(table))) and table.index.name is None
        return "" if is_default else f", index={labels(table.index)}"

    if isinstance(value, pd.DataFrame):
        is_simple = value.columns.is_unique and value.columns.names == [None]
        names = value.columns if is_simple else range(value.shape[1])
        pairs = zip(names, value.items(), strict=True)
        contents = ", ".join(f"{literal(name)}: {column(values)}" for name, (_, values) in pairs)
        renamed = "" if is_simple else f".set_axis({labels(value.columns)}, axis=1)"
        return f"pd.DataFrame({{{contents}}}{rows(value)}){renamed}"
    if isinstance(value, pd.Series):
        named = "" if value.name is None else f", name={literal(value.name)}"
        return f"pd.Series({column(value)}{rows(value)}{named})"
    if isinstance(value, pd.Index):
        return labels(value)
    if is_cell(value):
        return "pd.NA" if value is pd.NA else f"pd.{value!r}"
    return f"pd.Series({column(value)}).array"

"""What an author can choose about how tables are compared."""

from collections.abc import Sequence
from typing import Any, NamedTuple


class Tables(NamedTuple):
    """What counts in a DataFrame or a Series, besides its columns' names and its values.

        Question(top_cities, tables=Tables(row_order=False, index=False), ...)

    `dtypes` tells whole numbers, floats, booleans, text, categories and dates apart. `axis_names`
    are the names of the index, of the columns' axis and of a Series.

    Rows that tie in `sorted_by` may come in any order. It names one or more columns or levels of
    the index, and is "values" for a Series. Left alone, it follows from how the reference sorts.
    With `sorted_by=[]`, ties must be in the reference's order.
    """

    row_order: bool = True
    column_order: bool = False
    index: bool = True  # type: ignore[assignment]
    dtypes: bool = False
    axis_names: bool = False
    sorted_by: str | Sequence[Any] | None = None

    @property
    def sort_keys(self) -> list[Any]:
        names = self.sorted_by
        return [] if names is None else list(names) if isinstance(names, list | tuple) else [names]

"""What an author can choose about how tables are compared."""

from typing import NamedTuple


class Tables(NamedTuple):
    """What counts in a DataFrame or a Series, besides its columns' names and its values.

        Question(top_cities, tables=Tables(row_order=False, index=False), ...)

    `dtypes` tells whole numbers, floats, booleans, text, categories and dates apart. `axis_names`
    are the names of the index, of the columns' axis and of a Series.
    """

    row_order: bool = True
    column_order: bool = False
    index: bool = True  # type: ignore[assignment]
    dtypes: bool = False
    axis_names: bool = False

"""What an expected table is sorted by, so that rows which tie may come in any order.

pandas' sorts leave the order of ties to chance, so two right answers differ in it. Nothing in a
table says whether its order was meant, so that is read from the reference.
"""

import ast
import inspect
import textwrap
from contextlib import suppress
from typing import Any

from mlgrade.authoring.source import Function
from mlgrade.errors import AuthoringError
from mlgrade_checks.values.plain_tables import is_table
from mlgrade_checks.values.table_options import Tables

# The position of the argument that names the columns, if there is one.
_SORTS = {"sort_values": 0, "nlargest": 1, "nsmallest": 1, "value_counts": None}
_OTHER_ORDERS = ("sort_index", "reindex", "sample", "sorted", "argsort", "lexsort")
_STABLE = ("'stable'", "'mergesort'")


def with_its_ties(tables: Tables, reference: Function, expected: Any) -> Tables:
    """`tables`, with a `sorted_by` that suits this expected value."""
    parts = expected.values() if isinstance(expected, dict) else expected
    parts = parts if isinstance(expected, dict | tuple | list) else [expected]
    if not (found := list(filter(is_table, parts))):
        return tables
    if tables.sorted_by is not None:
        if not any(_has(table, tables.sort_keys) for table in found):
            raise AuthoringError(
                f"`sorted_by` is {tables.sorted_by!r}, which is not among the result's columns or "
                'the levels of its index. For a Series, write sorted_by="values".'
            )
        return tables
    sort = _last_sort(reference) if len(found) == 1 else None
    return tables._replace(sorted_by=_keys(sort, found[0])) if sort else tables


def _has(table: Any, names: list[Any]) -> bool:
    from mlgrade_checks.values.table_rows import column_named

    return all(column_named(table, name) is not None for name in names)


def _last_sort(reference: Function) -> ast.Call | None:
    """The call that gives the rows their order, unless the reference settles its ties too."""
    try:
        tree = ast.parse(textwrap.dedent(inspect.getsource(reference)))
    except (OSError, TypeError):  # its answer is a constant
        return None
    calls = [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.Call) and _name(node) in (*_SORTS, *_OTHER_ORDERS)
    ]
    if not calls:
        return None
    *earlier, last = sorted(calls, key=lambda call: (call.end_lineno, call.end_col_offset))
    is_stable = any(ast.unparse(keyword.value) in _STABLE for keyword in last.keywords)
    # Sorting twice is how a Series' ties are settled.
    is_second = _name(last) != "value_counts" and any(
        _name(call) in ("sort_index", "sort_values") for call in earlier
    )
    return last if _name(last) in _SORTS and not (is_stable or is_second) else None


def _name(call: ast.Call) -> str:
    return str(getattr(call.func, "attr", None) or getattr(call.func, "id", ""))


def _keys(sort: ast.Call, table: Any) -> list[Any]:
    from mlgrade_checks.values.table_rows import VALUES, column_named

    if any(
        ast.unparse(keyword) == "sort=False" or keyword.arg == "key" for keyword in sort.keywords
    ):
        return []
    position = _SORTS[_name(sort)]
    given = [keyword.value for keyword in sort.keywords if keyword.arg in ("by", "columns")]
    given += [] if position is None else sort.args[position : position + 1]
    if given:
        with suppress(ValueError):  # a variable holds the names
            names = Tables(sorted_by=ast.literal_eval(given[0])).sort_keys
            is_kept = _has(table, names) and _is_in_order(column_named(table, names[0]))
            return names if is_kept else []
    if table.ndim == 1:
        return [VALUES] if not given and _is_in_order(table) else []
    # A Series' values are the last of the columns that it is made into.
    candidates = table.columns if given else table.columns[-1:]
    return [name for name in candidates if _is_in_order(column_named(table, name))]


def _is_in_order(column: Any) -> bool:
    present = column.dropna()
    return bool(present.is_monotonic_increasing or present.is_monotonic_decreasing)

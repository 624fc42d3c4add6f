"""Tables across the pipe and in comparison, with pandas' own testing as the oracle."""

import datetime
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlgrade import Tables
from mlgrade_checks.values.compare import Mismatch, compare, conform, same
from mlgrade_checks.values.plain import NotPlain, decode, encode
from mlgrade_checks.values.show import brief, literal

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)

DAYS = pd.to_datetime(["2024-03-30", "2024-03-31", "2024-04-02"])
POOLS = [
    pd.Index([3, 1, 2]),
    pd.Index([0.5, np.nan, -2.25]),
    pd.Index([True, False, True]),
    pd.Index(["oak", None, "é'\n"]),
    pd.Index([1, "one", datetime.date(2024, 1, 1)], dtype=object),
    pd.Index([7, None, 9], dtype="Int64"),
    pd.Index([True, None, False], dtype="boolean"),
    pd.Index(["a", None, "b"], dtype="string"),
    pd.CategoricalIndex(["low", None, "high"], ["low", "mid", "high"], ordered=True),
    pd.CategoricalIndex(pd.cut([1, 5, 9], [0, 4, 8, 12])),
    DAYS.insert(1, pd.NaT)[:3],
    DAYS.tz_localize("Europe/London"),
    DAYS.to_period("M"),
    DAYS - DAYS[0],
]


def picked(size):
    positions = st.lists(st.integers(0, 2), min_size=size, max_size=size)
    return st.builds(lambda pool, chosen: pool[chosen], st.sampled_from(POOLS), positions)


@st.composite
def tables(draw):
    size = draw(st.integers(1, 4))
    levels = draw(st.lists(picked(size), max_size=2))
    index = pd.MultiIndex.from_arrays(levels) if len(levels) == 2 else next(iter(levels), None)
    names = draw(st.lists(st.sampled_from(["a", "b", "c", 0]), min_size=1, max_size=3, unique=True))
    frame = pd.DataFrame({name: draw(picked(size)) for name in names})
    frame = frame if index is None else frame.set_axis(index)
    return frame.iloc[:, 0] if draw(st.booleans()) else frame


def assert_identical(got, wanted, **options):
    oracle = pd.testing.assert_frame_equal if wanted.ndim == 2 else pd.testing.assert_series_equal
    oracle(got, wanted, check_exact=True, **options)


def verdict(result, expected, **counts):
    result, tables = decode(encode(result)), Tables(**counts)
    try:
        compare(conform(result, expected, tables=tables), expected, 1e-6, 1e-8, tables=tables)
    except Mismatch as mismatch:
        return str(mismatch)
    return ""


@seeded
@given(tables())
def test_a_table_crosses_the_pipe_and_can_be_pasted(table):
    assert_identical(decode(encode(table)), table)
    pasted = eval(literal(table), {"pd": pd, "np": np, "datetime": datetime})
    assert verdict(pasted, table, column_order=True, dtypes=True, axis_names=True) == ""


@seeded
@given(tables(), st.randoms(use_true_random=False), st.booleans())
def test_order_counts_only_when_asked(table, random, index):
    shuffled = table.iloc[random.sample(range(len(table)), len(table))]
    if table.ndim == 2:
        shuffled = shuffled.iloc[:, ::-1]
    assert verdict(shuffled, table, row_order=False, index=index) == ""
    in_order = shuffled.iloc[:, ::-1] if table.ndim == 2 else shuffled
    is_unmoved = in_order.to_csv() == table.to_csv()
    assert (verdict(shuffled, table) == "") == is_unmoved


@seeded
@given(tables(), st.data(), st.booleans(), st.booleans())
def test_any_changed_cell_or_lost_row_is_noticed(table, data, row_order, index):
    changed = table.astype(object)
    changed.iloc[tuple(data.draw(st.integers(0, n - 1)) for n in table.shape)] = 77
    assert " is 77 in " in verdict(changed, table, index=index)
    assert verdict(changed, table, row_order=row_order, index=index)
    assert verdict(table.iloc[1:], table, row_order=row_order, index=index)


@seeded
@given(
    tables(),
    tables(),
    st.builds(Tables, *[st.booleans()] * 5, st.sampled_from([None, "a", "values", ["a", 0]])),
)
def test_any_two_tables_are_compared_without_an_error(result, expected, counts):
    for other in (expected, np.ones(2), {"a": 1}, [1.5], "text", 2.0):
        same(result, other, 1e-6, 1e-8, counts)
        same(other, expected, 1e-6, 1e-8, counts)
    assert same(result, result.copy(), 1e-6, 1e-8, counts)


@seeded
@given(tables(), st.data())
def test_a_forged_table_is_refused_or_compared(table, data):
    encoded = encode(table)
    end = 4 + int.from_bytes(encoded[:4], "little")
    header = part = json.loads(encoded[4:end])["pandas"]
    while isinstance(part[n := data.draw(st.integers(0, len(part) - 1))], list) and part[n]:
        part = part[n]
    part[n] = data.draw(st.sampled_from([None, -1, 10**15, "range", "../x", [[1], [2]], 0.5]))
    text = json.dumps({"pandas": header}).encode()
    try:
        forged = decode(len(text).to_bytes(4, "little") + text + encoded[end:])
    except NotPlain:
        return
    assert brief(forged)
    if same(forged, table, 1e-6, 1e-8, Tables(row_order=False)):
        assert forged.shape == table.shape


COUNTS = pd.Series([3, 1], ["oak", "elm"], name="count")
WOOD = pd.DataFrame({"kind": ["oak", "elm"], "height": [21.5, 30.0]}, index=[4, 7])


@pytest.mark.parametrize(
    ("result", "expected", "counts", "said"),
    [
        (COUNTS.set_axis(["elm", "oak"]), COUNTS, {}, "rows in the wrong order"),
        (COUNTS.set_axis(["elm", "oak"]), COUNTS, {"row_order": False}, "is 1 in row 'oak', not 3"),
        ([3, 1], COUNTS, {}, "is a list of length 2, not a Series"),
        ([3, 1], COUNTS, {"index": False}, ""),
        ({"oak": 3, "elm": 1}, COUNTS, {}, ""),
        (COUNTS, {"elm": 1, "oak": 3}, {}, ""),
        (COUNTS, np.array([3, 1]), {}, ""),
        (COUNTS.index, ["oak", "elm"], {}, ""),
        (["oak", "elm"], COUNTS.index, {}, ""),
        (COUNTS.to_frame(), COUNTS, {}, "is a DataFrame of shape (2, 1), not a Series"),
        (COUNTS.astype(float).rename(None), COUNTS, {}, ""),
        (COUNTS.astype(float), COUNTS, {"dtypes": True}, "holds floats (dtype float64), not whole"),
        (COUNTS.rename(None), COUNTS, {"axis_names": True}, "is named None, not 'count'"),
        (WOOD[["height", "kind"]], WOOD, {}, ""),
        (WOOD[["height", "kind"]], WOOD, {"column_order": True}, "columns in the wrong order"),
        (WOOD.reset_index(), WOOD, {}, "has an extra column 'index'"),
        (WOOD.reset_index(drop=True), WOOD, {}, "has no row 4"),
        (WOOD.iloc[::-1], WOOD, {"index": False}, "The rows are right, but in the wrong order"),
        (
            WOOD.assign(height=[21.5, None]),
            WOOD,
            {},
            "column 'height' of the result is nan in row 7",
        ),
        (WOOD.assign(height=["21.5", "30.0"]), WOOD, {}, "is '21.5' in row 4, not 21.5"),
        (WOOD.assign(height=[30.0, 21.5]), WOOD, {"row_order": False, "index": False}, "differ"),
        (WOOD.astype({"kind": "category"}), WOOD, {}, ""),
        (pd.Series(DAYS.date), pd.Series(DAYS), {}, ""),
        (DAYS[0], datetime.date(2024, 3, 30), {}, ""),
        (DAYS.to_numpy(), list(DAYS), {}, ""),
    ],
)
def test_what_counts(result, expected, counts, said):
    found = verdict(result, expected, **counts)
    assert (said in found) and bool(found) == bool(said)


def test_rows_that_tie_but_for_rounding_are_paired():
    expected = pd.DataFrame({"a": [0.3, 0.1 + 0.2], "b": [1, 2]})
    assert verdict(expected.assign(b=[2, 1]), expected, row_order=False, index=False) == ""


def test_rows_that_are_all_near_each_other_are_paired():
    times = pd.DataFrame({"t": 1.7e9 + 60.0 * np.arange(100)})
    assert verdict(times.iloc[::-1], times, row_order=False, index=False) == ""


@pytest.mark.parametrize("frequency", ["D", pd.DateOffset(months=1)])
def test_regular_dates_cross(frequency):
    series = pd.Series(1, pd.date_range("2024-01-01", periods=3, freq=frequency))
    assert_identical(decode(encode(series)), series, check_freq=frequency == "D")


def test_a_failure_far_down_shows_the_rows_around_it():
    expected = pd.DataFrame({"n": range(1000, 1100)})
    said = verdict(expected.replace(1050, 5), expected)
    assert "column 'n' of the result is 5 in row 50, not 1050; 1 of 100 cells differ" in said
    assert said.count("1049") == said.count("1052") == 2


def test_an_unknown_kind_of_array_is_refused_not_converted():
    class Labelled:
        def __array__(self, *_, **__):
            return np.ones(2)

    for value in (Labelled(), np.ma.masked_equal([1, 2], 2)):
        with pytest.raises(NotPlain, match=type(value).__name__):
            encode(value)

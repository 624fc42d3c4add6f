"""Rows that tie may come in any order, and nothing else may move."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest

from mlgrade import Tables
from mlgrade.authoring.ties import with_its_ties
from mlgrade.errors import AuthoringError
from mlgrade_checks.values.compare import same

WOOD = pd.DataFrame(
    {"kind": ["oak", "elm", "oak", "ash", "elm", "yew"], "age": [9, 9, 7, 7, 3, 1]}, list("uvwxyz")
)


def passes(result, expected, tables):
    return same(result, expected, 1e-6, 1e-8, tables)


@pytest.mark.parametrize("index", [True, False])
@pytest.mark.parametrize("renumbered", [True, False])
def test_just_the_sorted_arrangements_pass(index, renumbered):
    def arranged(order):
        rows = WOOD.iloc[list(order)]
        return rows.reset_index(drop=True) if renumbered else rows

    tables, expected = Tables(index=index, sorted_by="age"), arranged(range(1, 5))
    for result in map(arranged, permutations(range(1, 5))):
        assert passes(result, expected, tables) == result["age"].is_monotonic_decreasing
    assert not passes(expected.replace("ash", "oak"), expected, tables)


def test_tied_rows_keep_their_own_labels():
    swapped = WOOD.set_axis(list("vuwxyz"))
    assert not passes(swapped, WOOD, Tables(sorted_by="age"))


def counts(t):
    return t["kind"].value_counts()


def counts_as_a_table(t):
    return t["kind"].value_counts().reset_index()


def sizes(t):
    return t.groupby("kind").size().sort_values(ascending=False), len(t)


def oldest_first(t):
    return t.sort_values("age", ascending=False)


def by_a_variable(t, column="age"):
    return t.sort_values(by=column, ascending=False)


def by_two_columns(t):
    return t.sort_values(["age", "kind"], ascending=False)


def stably(t):
    return t.sort_values("age", ascending=False, kind="stable")


def ties_by_name(t):
    return t["kind"].value_counts().sort_index().sort_values(ascending=False)


def by_name(t):
    return t["age"].value_counts().sort_index()


def filtered(t):
    return t[t["age"] > 2]


@pytest.mark.parametrize(
    "reference", [counts, counts_as_a_table, sizes, oldest_first, by_a_variable]
)
def test_by_default_a_sort_leaves_its_ties_free(reference):
    expected = reference(WOOD)
    tables = with_its_ties(Tables(), reference, expected)
    expected = expected[0] if isinstance(expected, tuple) else expected
    rest = range(3, len(expected))
    assert passes(expected.iloc[[1, 0, 2, *rest]], expected, tables)
    assert not passes(expected.iloc[[0, 2, 1, *rest]], expected, tables)


@pytest.mark.parametrize("reference", [by_two_columns, stably, ties_by_name, by_name, filtered])
def test_an_order_that_the_reference_settles_counts(reference):
    expected = reference(WOOD)
    tables = with_its_ties(Tables(), reference, expected)
    assert passes(expected, expected, tables)
    assert not passes(expected.iloc[[1, 0, *range(2, len(expected))]], expected, tables)


def test_the_author_has_the_last_word():
    expected = counts(WOOD)
    strict = with_its_ties(Tables(sorted_by=[]), counts, expected)
    assert not passes(expected.iloc[[1, 0, 2, 3]], expected, strict)
    with pytest.raises(AuthoringError, match="'aeg', which is not among"):
        with_its_ties(Tables(sorted_by="aeg"), filtered, WOOD)


def test_images_that_differ_only_in_the_middle_are_paired():
    images = np.zeros((300, 28, 28))
    images[:, 14:20, 14:20] = np.random.default_rng(0).normal(size=(300, 6, 6))
    expected = pd.DataFrame({"label": np.arange(300) % 3, "image": list(images)})
    rounded = expected.assign(image=list(images.astype(np.float32))).sample(frac=1, random_state=0)
    in_any_order = Tables(row_order=False, index=False)
    assert passes(rounded, expected, in_any_order)
    rounded["image"].iloc[7][15, 15] += 0.01
    assert not passes(rounded, expected, in_any_order)

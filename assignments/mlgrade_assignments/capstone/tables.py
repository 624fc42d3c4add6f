"""The questions on tables."""

from typing import Any

import numpy as np
import pandas as pd
from hypothesis import strategies as st

from mlgrade import Example, Examples, Generated, Mistake, Question, Tables, Value
from mlgrade_assignments.common import Arguments, floats, vectors
from mlgrade_reference.capstone import baseline_accuracy, cancer, class_means, confusion_table

GROWTHS = pd.DataFrame(
    {"malignant": [1, 0, 1, 0, 0], "size": [9.0, 2.5, 6.0, 1.0, 4.5], "age": [61, 35, 48, 52, 40]}
)
TREES = pd.DataFrame(
    {
        "height": [12.5, 30.0, 9.0, 21.0],
        "kind": ["oak", "elm", "oak", "ash"],
        "age": [8, 40, 5, 19],
    },
    index=[7, 3, 9, 4],
)
CLASSES: list[list[Any]] = [[2, 0, 1], ["wren", "kite"], [10.5, -1.0, 9.0], [1, 0]]


@st.composite
def labelled_tables(draw: st.DrawFn) -> Arguments:
    """The labels first appear out of order, and neither the index nor the columns are sorted."""
    classes = draw(st.sampled_from(CLASSES))
    labels = [*classes, *draw(st.lists(st.sampled_from(classes), min_size=4, max_size=6))]
    label, *others = draw(st.permutations(["width", "class", "depth", "mass"]))
    columns = {name: draw(vectors(len(labels), -9, 9)) for name in others} | {label: labels}
    index = draw(st.permutations(range(10, 10 + len(labels))))
    return pd.DataFrame(columns, index)[draw(st.permutations(list(columns)))], label


def means_by_masks(table: pd.DataFrame, label: str) -> pd.DataFrame:
    classes, others = sorted(set(table[label])), table.drop(columns=label)
    return pd.DataFrame([others[table[label] == one].mean() for one in classes], index=classes)


def means_by_pivot(table: pd.DataFrame, label: str) -> pd.DataFrame:
    return table.pivot_table(index=label)[[name for name in table if name != label]]


CLASS_MEANS = Question(
    class_means,
    title="Look at the classes",
    points=3,
    prompt="""
        Before fitting anything, see how the classes differ. Once this passes, try
        `class_means(cancer, "malignant")`, and notice how unlike the columns' scales are.
    """,
    tables=Tables(column_order=True),
    checks=[
        Example("two classes", GROWTHS, "malignant"),
        Example("labels that are text", TREES, "kind"),
        Generated("random tables", labelled_tables()),
        Examples(
            "one class, one column, and a repeated index",
            {
                "one class": [(GROWTHS[GROWTHS["malignant"] == 0], "malignant")],
                "one column besides the label": [(TREES[["age", "kind"]], "kind")],
                "an index with repeated values": [(GROWTHS.set_axis([0, 0, 1, 1, 0]), "malignant")],
            },
            hidden=True,
        ),
    ],
    mistakes=[
        Mistake(
            lambda table, label: class_means(table, label).reset_index(),
            "The classes are in a column. They should be the index.",
        ),
        Mistake(
            lambda table, label: table.groupby(label, sort=False).mean(),
            "Your classes are in order of first appearance. Sort them.",
        ),
        Mistake(
            lambda table, label: table.pivot_table(index=label),
            "Your columns are in alphabetical order. Keep the table's own.",
        ),
        Mistake(lambda table, label: table.groupby(label).sum(), "Those are sums, not means."),
        Mistake(lambda table, label: table.groupby(label).median(), "Those are medians."),
        Mistake(
            lambda table, label: class_means(table, label).T,
            "Your table is transposed. Each class should be a row.",
        ),
        Mistake(
            lambda table, label: class_means(table, label).to_numpy(),
            "Your numbers are right, but have lost their labels. Return the DataFrame itself.",
        ),
        Mistake(
            lambda table, label: table.groupby("malignant").mean(),
            'You always group by "malignant". Use the argument `label`.',
        ),
        Mistake(
            lambda table, label: table.groupby(label)[list(table.columns[1:])].mean(),
            "You average every column but the first. The label can be in any position, so leave "
            "it out by name.",
        ),
    ],
    alternatives=[means_by_masks, means_by_pivot],
)


def is_a_share(result: float, expected: float) -> str | None:
    return None if 0 <= result <= 1 else "A share lies between 0 and 1."


BASELINE_ACCURACY = Value(
    baseline_accuracy,
    title="The score to beat",
    points=1,
    prompt="A classifier that always names the commoner class is right surprisingly often. "
    "How often, on `cancer`?",
    checks=[
        Example("is a share", weight=0, accept=is_a_share),
        Example("has the right value", hidden=True),
    ],
    mistakes=[
        Mistake(lambda: cancer()["malignant"].mean(), "That is the share of the rarer class."),
        Mistake(
            lambda: 100 * baseline_accuracy(), "That is a percentage. Give a share between 0 and 1."
        ),
        Mistake(lambda: (cancer()["malignant"] == 0).sum(), "That is a count, not a share."),
        Mistake(lambda: 0.5, "The two classes are not the same size."),
    ],
    alternatives=[
        lambda: 1 - cancer()["malignant"].mean(),
        lambda: np.bincount(cancer()["malignant"]).max() / len(cancer()),
    ],
)


@st.composite
def predicted(draw: st.DrawFn) -> Arguments:
    """The four counts all differ."""
    counts = draw(st.lists(st.integers(0, 6), min_size=4, max_size=4, unique=True))
    pairs = [divmod(cell, 2) for cell, count in enumerate(counts) for _ in range(count)]
    y_true, y_pred = floats(*draw(st.permutations(pairs))).T
    return y_true.copy(), y_pred.copy()


def by_crosstab(y_true: np.ndarray, y_pred: np.ndarray) -> pd.DataFrame:
    return pd.crosstab(y_true, y_pred).reindex(index=[0, 1], columns=[0, 1], fill_value=0)


def by_tallying(y_true: np.ndarray, y_pred: np.ndarray) -> pd.DataFrame:
    table = pd.DataFrame(0.0, index=[0, 1], columns=[0, 1])
    for truth, guess in zip(y_true, y_pred, strict=True):
        table.loc[int(truth), int(guess)] += 1
    return table


def counts_each_pair_once(y_true: np.ndarray, y_pred: np.ndarray) -> pd.DataFrame:
    return confusion_table(y_true, y_pred).clip(upper=1)


def labelled_with_text(row: str, column: str) -> Mistake:
    return Mistake(
        lambda y_true, y_pred: (
            confusion_table(y_true, y_pred).add_prefix(row, axis=0).add_prefix(column, axis=1)
        ),
        "Your counts are right, but your rows and columns are labelled with text. Label them with "
        "the numbers 0 and 1.",
    )


TEXT_LABELS = [
    labelled_with_text(*prefixes)
    for prefixes in (("", ""), ("true ", "predicted "), ("Actual ", "Predicted "))
]


CONFUSION_TABLE = Question(
    confusion_table,
    title="Which errors?",
    points=3,
    prompt="One figure for accuracy hides the difference between a missed cancer and a false "
    "alarm. Count them apart.",
    tables=Tables(column_order=True),
    checks=[
        Example("all four pairs", floats(0, 0, 0, 1, 1, 0, 1), floats(0, 1, 1, 1, 0, 0, 1)),
        Example("a class that is never predicted", floats(0, 1, 1), floats(0, 0, 0)),
        Generated("random labels", predicted()),
        Examples(
            "pairs that never occur",
            [
                (floats(1, 1, 1), floats(1, 0, 1)),
                (floats(0, 1, 0), floats(1, 1, 1)),
                (floats(0), floats(0)),
                (floats(1, 0, 1), floats(1, 0, 1)),
            ],
            hidden=True,
        ),
    ],
    mistakes=[
        Mistake(
            lambda y_true, y_pred: confusion_table(y_pred, y_true),
            "Your table is transposed. The true class is the row.",
        ),
        Mistake(
            lambda y_true, y_pred: pd.crosstab(y_true, y_pred),
            "A class that never occurs is missing from your table. It needs its zeros.",
        ),
        Mistake(
            lambda y_true, y_pred: pd.crosstab(y_true, y_pred).reindex([0, 1], columns=[0, 1]),
            "A pair that never occurs is NaN in your table. It should be 0.",
        ),
        Mistake(
            lambda y_true, y_pred: confusion_table(y_true, y_pred) / len(y_true),
            "Those are shares. The table should hold counts.",
        ),
        Mistake(
            lambda y_true, y_pred: confusion_table(1 - y_true, 1 - y_pred),
            "Your counts put class 1 first, under the label 0.",
        ),
        Mistake(
            lambda y_true, y_pred: confusion_table(y_true, y_pred).to_numpy(),
            "Your counts are right, but are not in a DataFrame.",
        ),
        Mistake(
            counts_each_pair_once,
            "None of your counts exceeds 1. With arrays as indices, `+= 1` adds once to a cell, "
            "however often that cell is named.",
        ),
        *TEXT_LABELS,
    ],
    alternatives=[by_crosstab, by_tallying],
)

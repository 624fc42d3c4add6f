"""The questions on choosing a model, and on its score."""

from typing import Any

import numpy as np

from mlgrade import Choice, Mistake, Scored
from mlgrade_assignments.common import DATA
from mlgrade_reference.capstone import LogisticClassifier, curve_test, curve_train, predictions

LABELS_FILE = DATA / "curve_test_labels.csv"

SET_FOR_TUNING = Choice(
    "set_for_tuning",
    title="Who chooses λ?",
    points=1,
    prompt="You have split your rows into three sets. Which one's error should choose λ? The "
    "check tells you only whether your answer is one of the options.",
    options=["training", "validation", "test"],
    answer="validation",
    hints={
        "training": "The training error nearly always favours the smallest λ, overfitted or not.",
        "test": "A set that has chosen λ can no longer give a fair estimate of the final error.",
    },
)


def scaled_inputs() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    X, y = curve_train()[["x1", "x2"]].to_numpy(), curve_train()["label"].to_numpy()
    return (X - X.mean(0)) / X.std(0), y, (curve_test().to_numpy() - X.mean(0)) / X.std(0)


def by_a_straight_line() -> np.ndarray:
    X, y, X_test = scaled_inputs()
    return LogisticClassifier(0.002, 500, 0.1).fit(X, y).predict(X_test)


def by_squares() -> np.ndarray:
    X, y, X_test = scaled_inputs()
    features, test_features = (np.c_[rows, rows**2, rows.prod(axis=1)] for rows in (X, X_test))
    return LogisticClassifier(0.002, 1000, 0.1).fit(features, y).predict(test_features)


def by_neighbours() -> Any:
    X, y, X_test = scaled_inputs()
    return [y[np.argsort(np.hypot(*(X - row).T))[:15]].mean() > 0.5 for row in X_test]


PREDICTIONS = Scored(
    predictions,
    title="The held-out score",
    prompt="""
        Predict the label of each row of `curve_test`. Derive features from `x1` and `x2`, such as
        their powers and products, and standardise them. Choose the features and λ on rows of
        `curve_train` that you hold out.

        The check tests only the form of your answer, so your own validation error is your only
        guide. The grader runs your code again: seed anything random, and keep each top-level
        statement, such as a whole loop, under 30 seconds.
    """,
    truth=np.loadtxt(LABELS_FILE, skiprows=1, dtype=int),
    labels=[0, 1],
    bands={0.87: 6, 0.82: 4, 0.62: 1},
    mistakes=[
        Mistake(by_a_straight_line, "Your boundary is straight. Add powers and products."),
        Mistake(lambda: np.zeros(1000), "You predict 0 for every row. Is your step too long?"),
    ],
    alternatives=[by_squares, by_neighbours],
)

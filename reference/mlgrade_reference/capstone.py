"""From a table to a held-out score. Unlike the rest, this module needs pandas and Matplotlib.

A function with no parameters is one of the notebook's variables, and reads the notebook's files
from the current folder.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from . import _checks as check
from ._checks import checked


def cancer() -> pd.DataFrame:
    """One tumour a row. `malignant` is its label, and the other columns are measurements."""
    return pd.read_csv("wisconsin.csv")


def curve_train() -> pd.DataFrame:
    """Synthetic rows with two inputs, `x1` and `x2`, and a `label` of 0 or 1."""
    return pd.read_csv("curve_train.csv")


def curve_test() -> pd.DataFrame:
    """More rows of the same kind, without their labels."""
    return pd.read_csv("curve_test.csv")


def class_means(table: pd.DataFrame, label: str) -> pd.DataFrame:
    """Return a DataFrame of each class's mean in each column.

    Its index holds the distinct values of the column called `label`, in ascending order.
    Its columns are all the other columns of `table`, in the table's own order.

    The label column may stand anywhere, and holds numbers or text. The others hold numbers.
    Nothing is missing, and the table's own index may be anything.
    """
    return table.groupby(label).mean()


def baseline_accuracy() -> float:
    """The share of the rows of `cancer` that its commoner class makes up, from 0 to 1.

    Do not round it.
    """
    return float(cancer()["malignant"].value_counts(normalize=True).max())


class Standardiser:
    """Puts each column on a common scale, which it learns from the training rows alone.

    Each instance keeps its own figures, under any attribute names that you like.
    """

    def fit(self, X: np.ndarray) -> "Standardiser":
        """Keep the mean and standard deviation of each column of X, and return self.

        X has shape (n, k), with n ≥ 1. The deviation divides by n, not n − 1. For a column
        whose values are all equal, keep 1 instead; in the checks, its deviation is exactly 0.
        A second fit replaces the first.
        """
        self.mean = X.mean(axis=0)
        self.deviation = np.where(np.ptp(X, axis=0), X.std(axis=0), 1)
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        """Return (X − mean) / deviation as a new array, by the figures that fit kept.

        X has shape (m, k), and need not hold the rows that were fitted.
        """
        scaled: np.ndarray = (X - self.mean) / self.deviation
        return scaled


@checked(
    theta=check.weights_to_update,
    X=check.matrix,
    y=check.binary_labels,
    alpha=check.non_negative,
    lam=check.non_negative,
)
def ridge_step(theta: np.ndarray, X: np.ndarray, y: np.ndarray, alpha: float, lam: float) -> None:
    """Subtract α ∇C(θ) from theta, in place. What you return is ignored.

        C(θ) = −Σ [yᵢ ln σ(θ·xᵢ) + (1 − yᵢ) ln(1 − σ(θ·xᵢ))] + λ (θ₁² + … + θₖ²)

    The cross entropy is a sum over the rows, not a mean, and σ is the sigmoid. The penalty
    has no factor of ½, and leaves out θ₀. α is alpha and λ is lam.

    X has shape (n, k + 1), and its first column is all ones. y has shape (n,) and holds 0
    or 1. theta has shape (k + 1,). Change no other argument.
    """
    probabilities = np.exp(-np.logaddexp(0, -X @ theta))
    gradient = X.T @ (probabilities - y)
    gradient[1:] += 2 * lam * theta[1:]
    theta -= alpha * gradient


class LogisticClassifier:
    """Logistic regression with a ridge penalty. Each instance keeps its own weights."""

    def __init__(self, alpha: float, steps: int, lam: float) -> None:
        self.alpha = alpha
        self.steps = steps
        self.lam = lam

    def fit(self, X: np.ndarray, y: np.ndarray) -> "LogisticClassifier":
        """Make exactly `steps` ridge steps from θ = 0, and return self.

        X has shape (n, k), with no column of ones: put one first yourself. Do not scale it.
        y has shape (n,) and holds 0 or 1. Every fit starts again from zeros, and `steps`
        may be 0.
        """
        with_ones = np.column_stack([np.ones(len(X)), X])
        self.theta = np.zeros(with_ones.shape[1])
        for _ in range(self.steps):
            ridge_step(self.theta, with_ones, y, self.alpha, self.lam)
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        """Return P(y = 1) for each row of X, with shape (m,). X has no column of ones."""
        scores = self.theta[0] + X @ self.theta[1:]
        probabilities: np.ndarray = np.exp(-np.logaddexp(0, -scores))
        return probabilities

    def predict(self, X: np.ndarray) -> np.ndarray:
        """Return 1 for each row whose probability exceeds 0.5, and otherwise 0. Shape (m,)."""
        return np.where(self.predict_proba(X) > 0.5, 1, 0)


@checked(y_true=check.binary_labels, y_pred=check.binary_labels)
def confusion_table(y_true: np.ndarray, y_pred: np.ndarray) -> pd.DataFrame:
    """Return a 2 × 2 DataFrame that counts each pair of a true and a predicted class.

    Its index is the true class and its columns are the predicted one. Both are labelled
    with the numbers 0 and 1, in that order. A pair that never occurs has a count of 0.

    y_true and y_pred have shape (n,), with n ≥ 1, and hold 0 or 1.
    """
    classes = range(2)
    counts = [[np.sum((y_true == i) & (y_pred == j)) for j in classes] for i in classes]
    return pd.DataFrame(counts)


@checked(lams=check.per_row, train_errors=check.per_row, validation_errors=check.per_row)
def plot_validation_curve(
    lams: np.ndarray, train_errors: np.ndarray, validation_errors: np.ndarray
) -> None:
    """Draw both series of errors against lams, on one pair of axes.

    Make the x axis logarithmic, and label both axes. Add a legend in which the training
    series' entry contains "train" and the other's contains "valid", in any letter case.

    Use Matplotlib or pandas, in any style. All three arrays have shape (n,), and lams is
    positive. What you return is ignored.
    """
    plt.semilogx(lams, train_errors, label="train")
    plt.semilogx(lams, validation_errors, label="valid")
    plt.xlabel("λ")
    plt.ylabel("share of rows wrong")
    plt.legend()


def _powers(X: np.ndarray, degree: int) -> np.ndarray:
    """Every product of the two columns' powers, up to that degree."""
    pairs = [(i, total - i) for total in range(1, degree + 1) for i in range(total + 1)]
    return np.column_stack([X[:, 0] ** i * X[:, 1] ** j for i, j in pairs])


def _fit_and_predict(
    X: np.ndarray, y: np.ndarray, X_new: np.ndarray, degree: int, lam: float
) -> np.ndarray:
    inputs = Standardiser().fit(X)
    features, new_features = (_powers(inputs.transform(rows), degree) for rows in (X, X_new))
    scale = Standardiser().fit(features)
    model = LogisticClassifier(1 / len(y), 200, lam).fit(scale.transform(features), y)
    return model.predict(scale.transform(new_features))


def predictions() -> np.ndarray:
    """A label, 0 or 1, for each row of `curve_test`, in order: shape (1000,)."""
    X, y = curve_train()[["x1", "x2"]].to_numpy(), curve_train()["label"].to_numpy()
    errors = {
        (degree, lam): np.mean(_fit_and_predict(X[:300], y[:300], X[300:], degree, lam) != y[300:])
        for degree in (1, 2, 3)
        for lam in (0.1, 10)
    }
    best_degree, best_lam = min(errors, key=lambda choice: errors[choice])
    return _fit_and_predict(X, y, curve_test().to_numpy(), best_degree, best_lam)

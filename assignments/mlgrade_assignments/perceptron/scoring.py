"""Questions on given weights: what they predict, and two measures of how wrong they are."""

import numpy as np

from mlgrade import Call, Examples, Generated, Mistake, Question
from mlgrade_assignments.common import floats, to_scale
from mlgrade_reference import perceptron_criterion, perceptron_predict, zero_one_loss

from .inputs import (
    boundary_rows,
    scored_rows,
    unlabelled,
    with_errors,
)

# The scores are 1.5, −2.5, 0.25 and −0.5.
W = floats(-0.5, 1)
X = floats([1, 2], [1, -2], [1, 0.75], [1, 0])
# The scores are 0, 2.5, 0, −1.25 and 0.
EDGE_W = floats(1, -2, 0.5)
EDGE_X = floats([1, 1, 2], [1, 0, 3], [1, 0, -2], [1, 1.5, 1.5], [1, 0.5, 0])
NO_ONES_W = floats(0.8, -1.1, 0.3)
NO_ONES_X = floats([-2, 0.4, 1], [0.5, -1.3, 2], [3, 1.7, -0.6])


def _predict_by_loops(w: np.ndarray, X: np.ndarray) -> list[int]:
    return [1 if sum(a * b for a, b in zip(w, x, strict=True)) > 0 else -1 for x in X]


predict = Question(
    perceptron_predict,
    title="Predict a label",
    points=2,
    prompt=r"""
        A perceptron gives each example the score $w \cdot x$, and keeps only which side of zero
        it falls on:

        $$h_w(x) = \begin{cases} +1 & \text{if } w \cdot x > 0 \\
        -1 & \text{otherwise.} \end{cases}$$

        The points that score exactly 0 form the *decision boundary*: a line when there are two
        inputs, and a hyperplane in general. Note which label they get.
    """,
    checks=[
        Examples(
            "rows on each side",
            [Call(W, X, expect=[1, -1, 1, -1]), (NO_ONES_W, NO_ONES_X), (W, floats([1, 3]))],
        ),
        Examples("scores of exactly 0", [(EDGE_W, EDGE_X), (floats(0, 0), X)]),
        Generated("random weights and rows", scored_rows().map(unlabelled), count=6),
        Generated("rows on and beside the boundary", boundary_rows().map(unlabelled), count=4),
        Generated("many rows", scored_rows(120, 160).map(unlabelled), count=2),
        Examples(
            "very small and very large scores",
            {
                "very small scores": [(1e-20 * W, X)],
                "very large scores": [(-1e6 * W, 1e6 * X)],
            },
            hidden=True,
            weight=1,
        ),
    ],
    mistakes=[
        Mistake(
            lambda w, X: np.sign(X @ w),
            "A row on the boundary gets 0 from you, as it would from the sign function. Here the "
            "only labels are −1 and +1.",
        ),
        Mistake(
            lambda w, X: np.where(X @ w >= 0, 1, -1),
            "You give +1 to a row exactly on the boundary. Only a strictly positive score gets +1.",
        ),
        Mistake(
            lambda w, X: (X @ w > 0).astype(int),
            "Your negative class comes out as 0 or False. In this assignment it is −1.",
        ),
        Mistake(lambda w, X: X @ w, "These are the scores. Each still has to become a label."),
        Mistake(
            lambda w, X: np.where(X @ w > 0.5, 1, -1),
            "Small positive scores get −1 from you. Is your threshold ½? It should be 0.",
        ),
        Mistake(
            lambda w, X: np.where(w[0] + X[:, 1:] @ w[1:] > 0, 1, -1),
            "You treat the first column of X as ones, whatever it holds. Use it like any other.",
        ),
        Mistake(
            lambda w, X: np.ones(len(X), dtype=bool),
            "Every row gets +1 or True from you. Do you write −1 into an array of booleans? It is "
            "stored there as True.",
        ),
        Mistake(
            lambda w, X: (X @ w >= 0).astype(int),
            "Your negative class comes out as 0 or False, where it should be −1, and you put a "
            "row exactly on the boundary in the positive class.",
        ),
    ],
    alternatives=[
        _predict_by_loops,
        lambda w, X: 2.0 * ((X * w).sum(axis=1) > 0) - 1,
        lambda w, X: 2 * np.heaviside(np.einsum("ij,j", X, w), 0) - 1,
    ],
)


def _count_by_loops(w: np.ndarray, X: np.ndarray, y: np.ndarray) -> int:
    errors = 0
    for x, label in zip(X, y, strict=True):
        if (np.dot(x, w) > 0) != (label == 1):
            errors += 1
    return errors


loss = Question(
    zero_one_loss,
    title="Count the errors",
    points=2,
    prompt=r"""
        What we want of a classifier is few errors. The *0-1 loss* charges 1 for each wrong
        prediction and nothing for a right one:

        $$L(w) = \text{the number of rows } i \text{ with } h_w(x_i) \ne y_i.$$
    """,
    checks=[
        Examples(
            "some, all and none wrong",
            [
                Call(W, X, floats(1, 1, 1, -1), expect=1),
                (W, X, floats(-1, 1, -1, -1)),
                (W, X, floats(-1, 1, -1, 1)),
                (W, X, floats(1, -1, 1, -1)),
                (NO_ONES_W, NO_ONES_X, floats(1, -1, 1)),
            ],
        ),
        Examples(
            "scores of exactly 0",
            [
                (EDGE_W, EDGE_X, floats(-1, 1, -1, 1, -1)),
                (EDGE_W, EDGE_X, floats(1, -1, -1, -1, 1)),
                (floats(0, 0), X, floats(-1, 1, -1, -1)),
            ],
        ),
        Generated("random weights and rows", scored_rows(), count=6),
        Generated("rows on and beside the boundary", boundary_rows(), count=4),
        Generated("many rows", scored_rows(300, 400), count=2),
        Examples(
            "exact counts, and very small scores",
            {
                "dozens or hundreds of rows": [
                    # In floating point, the first three fractions times m fall short of the count.
                    with_errors(15, 22),
                    with_errors(1, 49),
                    with_errors(29, 100),
                    with_errors(290, 300),
                ],
                "very small scores": [(1e-20 * W, X, floats(1, 1, 1, 1))],
            },
            hidden=True,
        ),
    ],
    mistakes=[
        Mistake(
            lambda w, X, y: np.mean(perceptron_predict(w, X) != y),
            "That is the fraction of rows that are wrong. The loss is their number.",
        ),
        Mistake(
            lambda w, X, y: np.sum(perceptron_predict(w, X) == y),
            "You count the rows that are predicted correctly. The loss counts the others.",
        ),
        Mistake(
            lambda w, X, y: np.sum(y * (X @ w) <= 0),
            "You count every row on the boundary as an error. Such a row is predicted −1, which is "
            "right if its label is −1.",
        ),
        Mistake(
            lambda w, X, y: np.sum(y * (X @ w) < 0),
            "You never count a row on the boundary. Such a row is predicted −1, which is wrong if "
            "its label is +1.",
        ),
        Mistake(
            lambda w, X, y: np.abs(perceptron_predict(w, X) - y).sum(),
            "Each error costs you 2, which is the distance between −1 and +1. It should cost 1.",
        ),
        Mistake(
            lambda w, X, y: np.sum((X @ w > 0) != y),
            "Every row labelled −1 counts as an error for you. Are your predictions 0 and 1?",
        ),
        Mistake(
            lambda w, X, y: int(np.mean(perceptron_predict(w, X) != y) * len(y)),
            "Your count is sometimes one short. Do you turn a fraction back into a count? Rounding "
            "error can leave it just under the whole number, so count the rows directly.",
        ),
        Mistake(
            lambda w, X, y: np.sum(X @ w != y),
            "Nearly every row counts as an error for you. Do you compare the scores themselves "
            "with the labels? Each score has to become a prediction first.",
        ),
        Mistake(
            lambda w, X, y: np.mean(X @ w != y),
            "Your result is 1, or nearly, whatever the weights. Do you compare raw scores with the "
            "labels and return a fraction, or take the length of the tuple from `np.where`?",
        ),
        Mistake(
            lambda w, X, y: np.mean(perceptron_predict(w, X) == y),
            "That is the accuracy, the fraction of rows that are right. The loss is the number "
            "that are wrong.",
        ),
    ],
    alternatives=[
        _count_by_loops,
        lambda w, X, y: (len(y) - perceptron_predict(w, X) @ y) / 2,
        lambda w, X, y: np.count_nonzero((X @ w > 0) ^ (y > 0)),
    ],
)


def _criterion_by_loops(w: np.ndarray, X: np.ndarray, y: np.ndarray) -> float:
    total = 0.0
    for x, label in zip(X, y, strict=True):
        margin = label * sum(a * b for a, b in zip(w, x, strict=True))
        if margin <= 0:
            total -= margin
    return total


criterion = Question(
    perceptron_criterion,
    title="An error with a slope",
    points=2,
    prompt=r"""
        A count changes only in jumps, so its gradient cannot tell us which way to move $w$. With
        labels of $\pm 1$, the product $y_i \,(w \cdot x_i)$ is positive when row $i$ is strictly on
        its own side of the boundary. From here on, call every other row *misclassified*. The
        *perceptron criterion* charges each of those by how far its score is from zero:

        $$J(w) = -\sum_{i \,:\; y_i (w \cdot x_i) \le 0} y_i \,(w \cdot x_i).$$
    """,
    checks=[
        Examples(
            "some rows misclassified",
            [
                Call(W, X, floats(1, 1, -1, -1), expect=2.75),
                (NO_ONES_W, NO_ONES_X, floats(1, -1, 1)),
            ],
        ),
        Examples(
            "no row, one row and every row misclassified",
            [
                (W, X, floats(1, -1, 1, -1)),
                (EDGE_W, EDGE_X, floats(1, 1, -1, 1, -1)),
                (W, X, floats(-1, 1, -1, 1)),
            ],
        ),
        Generated("random weights and rows", scored_rows(), count=6),
        Generated("rows on and beside the boundary", boundary_rows(), count=3),
        Generated("many rows", scored_rows(120, 160), count=2),
        Examples(
            "very small and very large scores",
            {
                "very small scores": [to_scale(1e-15 * NO_ONES_W, NO_ONES_X, floats(1, -1, -1))],
                "very large scores": [
                    to_scale(1e4 * NO_ONES_W, 77.7 * NO_ONES_X, floats(1, 1, -1))
                ],
            },
            hidden=True,
            weight=1,
        ),
    ],
    mistakes=[
        Mistake(
            lambda w, X, y: np.minimum(y * (X @ w), 0).sum(),
            "Your result has the wrong sign. A misclassified row must add to the criterion, so "
            "the total is never negative.",
        ),
        Mistake(
            lambda w, X, y: -y @ (X @ w),
            "You sum over all the rows. One that is on its own side should contribute nothing.",
        ),
        Mistake(
            lambda w, X, y: np.maximum(-y * (X @ w), 0).mean(),
            "You divide by the number of rows. The criterion is a sum.",
        ),
        Mistake(
            lambda w, X, y: np.sum(y * (X @ w) <= 0),
            "That is the number of misclassified rows. Each should cost the size of its score.",
        ),
        Mistake(
            lambda w, X, y: -(X @ w)[y * (X @ w) <= 0].sum(),
            "You pick the right rows, but sum their scores without the labels, so errors on "
            "opposite sides cancel.",
        ),
        Mistake(
            lambda w, X, y: max(0, -y @ (X @ w)),
            "You compare the total with 0, so right rows cancel wrong ones. Test each row alone.",
        ),
        Mistake(
            lambda w, X, y: np.sum(perceptron_predict(w, X) != y),
            "Each wrong prediction costs you exactly 1. Do you use the predicted label where the "
            "criterion has the score w·x?",
        ),
        Mistake(
            lambda w, X, y: -y @ np.minimum(X @ w, 0),
            "You sum over the rows whose score is negative. Whether a row is misclassified "
            "depends on its label too.",
        ),
    ],
    alternatives=[
        _criterion_by_loops,
        lambda w, X, y: np.abs(X @ w)[perceptron_predict(w, X) != y].sum(),
        lambda w, X, y: (np.abs(X @ w).sum() - y @ X @ w) / 2,
    ],
)

"""The questions on fitting a polynomial, evaluating it and measuring its error."""

import math

import numpy as np

from mlgrade import Call, Example, Examples, Generated, Mistake, Question
from mlgrade_assignments.common import floats, to_scale, with_ones
from mlgrade_reference import (
    design_matrix,
    fit_polynomial,
    least_squares,
    mean_squared_error,
    predict_polynomial,
)

from . import inputs

# Room for an iterative solver, which leaves as much error in a small weight as in a large one.
SOLVER_ATOL = 1e-7
_NO_CONSTANT = "The column of ones is missing. The powers run all the way down to x⁰."

DESIGN_MATRIX = Question(
    design_matrix,
    title="Powers as features",
    points=2,
    prompt=r"""
        A polynomial of degree $d$,

        $$p(x) = w_0 x^d + w_1 x^{d-1} + \dots + w_{d-1} x + w_d,$$

        is curved in $x$ but linear in its coefficients. Treat each power of $x$ as a feature,
        and the values at all $n$ points become one product $Xw$, where

        $$X = \begin{bmatrix}
        x_1^d & \cdots & x_1 & 1 \\
        \vdots & & \vdots & \vdots \\
        x_n^d & \cdots & x_n & 1
        \end{bmatrix}.$$

        Throughout this assignment the highest power comes first and the constant last.
    """,
    checks=[
        Example("a quadratic at two points", floats(2, 3), 2, expect=floats([4, 2, 1], [9, 3, 1])),
        Examples(
            "other degrees, including 0",
            [(floats(0.5, -1.5, 2), 3), (floats(1.5, 0, -2.5), 1), (floats(4, -0.5), 0)],
        ),
        Generated("random points", inputs.powers(1, 5), count=4),
        Generated("high degrees", inputs.powers(6, 12), count=2),
        Examples(
            "degree 0, one point, zeros and repeated points",
            {
                "degree 0": [(floats(0, 2.5, -1), 0)],
                "one point": [(floats(-1.25), 4)],
                "zeros and repeated points": [(floats(0.5, 0, 0.5, -3), 3)],
                "a high degree with large and small x": [to_scale(floats(150, -40, 0.07), 10)],
            },
            hidden=True,
        ),
    ],
    mistakes=[
        Mistake(
            lambda x, degree: np.vander(x, degree + 1, increasing=True),
            "Your powers ascend. This assignment puts the highest first and the constant last.",
        ),
        Mistake(lambda x, degree: np.vander(x, degree + 1)[:, :-1], _NO_CONSTANT),
        # The same slip raises at degree 0 when the columns are stacked.
        Mistake(
            lambda x, degree: np.column_stack([x**k for k in range(degree, 0, -1)]), _NO_CONSTANT
        ),
        Mistake(
            lambda x, degree: np.vander(x, degree),
            "The highest power is missing. A polynomial of degree d has d + 1 coefficients.",
        ),
        Mistake(
            lambda x, degree: np.vander(x, degree + 1).T,
            "You have a row for each power. Each point should have a row, and each power a column.",
        ),
        Mistake(
            lambda x, degree: np.vander(x, degree + 2)[:, :-1],
            "Every power is one too high: the last column should be x⁰, which is all ones.",
        ),
        Mistake(
            lambda x, degree: np.vander(x, degree + 1).astype(int),
            "Your entries have lost their fractions. Are they stored in an array of integers?",
        ),
        Mistake(
            lambda x, degree: np.vander(x, degree + 1).T.reshape(len(x), -1),
            "You have the right entries in the wrong places. Do you reshape an array with a row "
            "for each power? Reshaping keeps the entries in reading order; it does not turn rows "
            "into columns.",
        ),
    ],
    alternatives=[
        lambda x, degree: x[:, None] ** np.arange(degree, -1, -1),
        lambda x, degree: [[math.pow(v, degree - j) for j in range(degree + 1)] for v in x],
        lambda x, degree: np.fliplr(np.cumprod([np.ones(len(x))] + [x] * degree, axis=0).T),
    ],
)


def by_elimination(X: np.ndarray, y: np.ndarray) -> list[float]:
    """Gauss-Jordan elimination on the normal equations, in plain Python."""
    columns = X.T.tolist()
    rows = [
        [sum(a * b for a, b in zip(left, right, strict=True)) for right in [*columns, y.tolist()]]
        for left in columns
    ]
    for i in range(len(rows)):
        pivot = [value / rows[i][i] for value in rows[i]]
        rows = [[a - row[i] * b for a, b in zip(row, pivot, strict=True)] for row in rows]
        rows[i] = pivot
    return [row[-1] for row in rows]


LEAST_SQUARES = Question(
    least_squares,
    title="The best weights",
    points=3,
    prompt=r"""
        With more points than weights, $Xw = y$ rarely has a solution, so we settle for the $w$
        that makes $\lVert Xw - y \rVert^2$ smallest. Setting the gradient to zero gives the
        *normal equations*

        $$X^\top X \, w = X^\top y.$$

        Solve them, or reach the same $w$ another way. You may use anything in `np.linalg`.
    """,
    atol=SOLVER_ATOL,
    checks=[
        Example(
            "three equations in two unknowns",
            floats([1, 0], [0, 1], [1, 1]),
            floats(1, 2, 4),
            expect=floats(4 / 3, 7 / 3),
        ),
        Examples(
            "one column, and three",
            [
                (floats([1], [2], [-3]), floats(2, 3, -4.5)),
                (
                    floats([1, 2, 0], [0.5, -1, 3], [2, 0, 1], [-1, 1, 1], [0, 3, -2]),
                    floats(1, -2, 0.5, 4, 3),
                ),
            ],
        ),
        Generated("random systems", inputs.systems(), count=4),
        Generated("columns in different units", inputs.systems(mixed_units=True), count=3),
        Examples(
            "a square system, a column of ones, small units and many rows",
            {
                "a square X": [(floats([0, 2, 1], [1.5, -1, 0], [3, 1, -2]), floats(1, 2.5, -4))],
                "a column of ones": [
                    (floats([1, -2], [1, 0.5], [1, 0.5], [1, 3]), floats(4, 1, 2, -2.5))
                ],
                "columns of very small values": [
                    (
                        floats(
                            [0.2, 0.001, 0],
                            [-0.1, 0.002, 1e-4],
                            [0.3, 0, -1e-4],
                            [0.1, -0.001, 1e-4],
                        ),
                        floats(1.5, -2, 4, 3),
                    )
                ],
                "many rows": [
                    (np.column_stack(inputs.long_sample(150, 1)), inputs.long_sample(150, 2)[1])
                ],
            },
            hidden=True,
        ),
    ],
    mistakes=[
        Mistake(
            lambda X, y: X.T @ X @ X.T @ y,
            "You multiply by XᵀX, where the normal equations need you to undo it.",
        ),
        Mistake(
            lambda X, y: (X.T @ X) ** -1 @ X.T @ y,
            "You take the reciprocal of each entry of XᵀX, which is not the matrix's inverse.",
        ),
        Mistake(
            lambda X, y: np.linalg.inv(X.T @ X) * (X.T @ y),
            "Your last product is taken entry by entry. It should be a matrix product.",
        ),
        Mistake(
            lambda X, y: X @ least_squares(X, y),
            "Those are the fitted values Xw. Return the weights themselves.",
        ),
        Mistake(
            lambda X, y: np.linalg.solve(X, y),
            "You solve or invert a matrix that is not square. X is usually tall; which matrix in "
            "the normal equations is square?",
        ),
        Mistake(
            lambda X, y: np.linalg.lstsq(X, y, rcond=None),
            "You return all four results of `lstsq`. Only one of them is the weights.",
        ),
        Mistake(
            lambda X, y: least_squares(with_ones(X), y),
            "You add a column of ones. Use X as it is: the caller decides on an intercept.",
        ),
    ],
    alternatives=[
        lambda X, y: np.linalg.inv(X.T @ X) @ X.T @ y,
        lambda X, y: np.linalg.solve(X.T @ X, X.T @ y),
        lambda X, y: np.linalg.pinv(X) @ y,
        lambda X, y: np.linalg.pinv(X.T @ X) @ X.T @ y,
        lambda X, y: np.linalg.lstsq(X, y, rcond=None)[0],
        by_elimination,
    ],
)


def _from_power_sums(x: np.ndarray, y: np.ndarray, degree: int) -> np.ndarray:
    exponents = range(degree, -1, -1)
    gram = [[np.sum(x ** (j + k)) for k in exponents] for j in exponents]
    return np.linalg.solve(gram, [np.sum(y * x**j) for j in exponents])


FIT_POLYNOMIAL = Question(
    fit_polynomial,
    title="Fitting a polynomial",
    points=3,
    prompt=r"""
        Polynomial regression is now ordinary linear regression on the powers of $x$. Use your two
        functions to find the coefficients that minimise

        $$\sum_{i=1}^n \bigl(p(x_i) - y_i\bigr)^2.$$
    """,
    atol=SOLVER_ATOL,
    checks=[
        Example(
            "a line near three points", floats(0, 1, 2), floats(1, 2, 6), 1, expect=floats(2.5, 0.5)
        ),
        Examples(
            "degrees 0, 2 and 3",
            [
                (floats(1, 2, 4), floats(3, 1, 3.5), 0),
                (floats(1, -1, 0, 2), floats(0.5, 2, -1, 3), 2),
                (floats(0.5, -2, 1, -1, 2, 0), floats(1, -3, 0, 1.5, 2.5, 2), 3),
            ],
        ),
        Examples(
            "the lecture's degree-2 fit",
            [
                # The slides cut digits off, so their numbers alone must not pass.
                Call(*inputs.PRINTED, 2, expect=inputs.SLIDES_QUADRATIC, rtol=0, atol=0.01),
                Call(*inputs.PRINTED, 2, rtol=0, atol=1e-6),
            ],
            hidden=True,
        ),
        Generated("random points", inputs.fits(5), count=5),
        Examples(
            "degree 0, repeated x, an exact fit to tiny y, and many points",
            {
                "degree 0": [(floats(2, -1, 2, 0.5), floats(1, 7, -2.5, 0), 0)],
                "repeated x": [(floats(1, -1, 1, 0, 2, 1), floats(2, 0.5, 3.5, -1, 4, 2), 2)],
                "an exact fit to very small y": [
                    Call(floats(1.5, -1, 0, 2), floats(2e-9, -5e-10, 3e-9, 1e-9), 3, atol=1e-17)
                ],
                "many points": [(*inputs.long_sample(120, 3), 6)],
            },
            hidden=True,
        ),
    ],
    mistakes=[
        Mistake(
            lambda x, y, degree: fit_polynomial(x, y, degree)[::-1],
            "Your coefficients start with the constant. Put the highest power first.",
        ),
        Mistake(
            lambda x, y, degree: fit_polynomial(x, y, degree + 1),
            "Your polynomial's degree is one too high. Do you add 1 to `degree`, or a column of "
            "your own? `design_matrix` already makes the constant's column.",
        ),
        Mistake(
            lambda x, y, degree: fit_polynomial(x, y, 2),
            "You always fit a quadratic, whatever `degree` is.",
        ),
        Mistake(
            lambda x, y, degree: np.polyval(fit_polynomial(x, y, degree), x),
            "Those are the polynomial's values at x. Return its coefficients.",
        ),
        Mistake(
            lambda x, y, degree: fit_polynomial(y, x, degree),
            "You fit x as a polynomial in y. The two have changed places.",
        ),
        Mistake(
            lambda x, y, degree: fit_polynomial(x, y, degree).round(2),
            "Your coefficients are rounded to two decimals. Round only what you print.",
        ),
    ],
    alternatives=[
        _from_power_sums,
        lambda x, y, degree: np.linalg.lstsq(np.vander(x, degree + 1), y, rcond=None)[0],
        lambda x, y, degree: (np.linalg.pinv(x[:, None] ** np.arange(degree + 1)) @ y)[::-1],
        lambda x, y, degree: by_elimination(np.vander(x, degree + 1), y),
    ],
)

PREDICT_POLYNOMIAL = Question(
    predict_polynomial,
    title="Making predictions",
    points=2,
    prompt=r"""
        A fit is useful because it can be evaluated where there are no data. For each point of
        `x`, compute

        $$p(x) = \sum_{j=0}^{d} w_j \, x^{d-j}.$$

        The degree is not an argument: it follows from the number of coefficients.
    """,
    checks=[
        Example(
            "2x² − x + 3 at three points",
            floats(2, -1, 3),
            floats(0, 2, 0.5),
            expect=floats(3, 9, 3),
        ),
        Examples(
            "a constant, a line and a cubic",
            [
                (floats(2.5), floats(1, -3)),
                (floats(0.5, -2), floats(3, -1, 0.5)),
                (floats(1, 0, -1.5, 2), floats(-2, 1.5)),
            ],
        ),
        Generated("random polynomials", inputs.polynomials(), count=5),
        Examples(
            "a constant, one point, zero or tiny coefficients and a high degree",
            {
                "a constant polynomial": [(floats(-1.75), floats(0, 4, 4))],
                "very small coefficients at a single point": [
                    to_scale(floats(1.5e-12, 2.1e-12, -2.5e-13), floats(-3.7))
                ],
                "coefficients of 0": [(floats(0, 2, 0, -1.5, 0), floats(1.5, 0, -2, 1.5))],
                "a high degree": [
                    (floats(1, -2, 0.5, 3, -1, 2, 0, -4, 1.5, 2, -3), floats(0.9, -1.1, 12))
                ],
            },
            hidden=True,
        ),
    ],
    mistakes=[
        Mistake(
            lambda w, x: np.polyval(w[::-1], x),
            "You treat w[0] as the constant. Here it multiplies the highest power.",
        ),
        Mistake(
            lambda w, x: np.polyval(w, x) - w[-1],
            "The constant term, which is the last coefficient, is missing from your values.",
        ),
        Mistake(
            lambda w, x: np.polyval(w, x) * x,
            "Every power is one too high. With d + 1 coefficients, the degree is d.",
        ),
        Mistake(
            lambda w, x: np.vander(x, len(w)) * w,
            "You return each point's terms separately. They still need adding up.",
        ),
        Mistake(
            lambda w, x: np.sum(np.polyval(w, x)),
            "You add up over the points as well as the terms. Each point needs its own value.",
        ),
        Mistake(
            lambda w, x: np.cumsum(np.polyval(w, x)),
            "Each of your values includes those of the points before it. Does the total start "
            "afresh for every point?",
        ),
        Mistake(
            lambda w, x: np.polyval(w, x) if len(w) > 1 else w[0],
            "A constant polynomial gives you a single number. It still needs a value for each "
            "point of x.",
        ),
    ],
    alternatives=[
        lambda w, x: np.polyval(w, x),
        lambda w, x: design_matrix(x, len(w) - 1) @ w,
        lambda w, x: [sum(c * point**k for k, c in enumerate(reversed(w))) for point in x],
    ],
)

MEAN_SQUARED_ERROR = Question(
    mean_squared_error,
    title="Measuring the error",
    points=2,
    prompt=r"""
        To compare fits we need one number for how far predictions $\hat y_i$ fall from targets
        $y_i$. An average lets us compare sets of different sizes:

        $$\mathrm{MSE} = \frac{1}{n} \sum_{i=1}^n (y_i - \hat y_i)^2.$$
    """,
    checks=[
        Example("four predictions", floats(1, 2, 3, 4), floats(2, 2, 5, 1), expect=3.5),
        Examples(
            "negative values, and a single prediction",
            [(floats(-1.5, 0.5, 2), floats(1, -1, 2.25)), (floats(3), floats(0.5))],
        ),
        Generated("random predictions", inputs.predictions(), count=4),
        Examples(
            "perfect, single, nearly perfect and many predictions",
            {
                "perfect predictions": [(floats(2, -1.5), floats(2, -1.5))],
                "a single prediction with a large error": [
                    to_scale(floats(-40_000.3), floats(15_000))
                ],
                "very small values": [
                    to_scale(floats(1e-9, 2e-9, 3e-9), floats(4e-9, 1e-9, 2.5e-9))
                ],
                "nearly perfect predictions": [(floats(1, 2, 3), floats(1.003, 1.998, 3.001))],
                "many predictions": [inputs.long_sample(200, 4)],
            },
            hidden=True,
        ),
    ],
    mistakes=[
        Mistake(
            lambda y_true, y_pred: np.sum((y_true - y_pred) ** 2),
            "That is the sum of the squared errors, not their mean.",
        ),
        Mistake(
            lambda y_true, y_pred: np.mean((y_true - y_pred) ** 2) / 2,
            "Your result is half the mean squared error. This definition has no factor of ½.",
        ),
        Mistake(
            lambda y_true, y_pred: np.sqrt(np.mean((y_true - y_pred) ** 2)),
            "That is the square root of the mean squared error.",
        ),
        Mistake(
            lambda y_true, y_pred: np.mean(y_true - y_pred**2),
            "You square the prediction and not the residual. Check your brackets.",
        ),
        Mistake(
            lambda y_true, y_pred: np.mean(y_true - y_pred) ** 2,
            "You square after averaging, so errors of opposite sign cancel. Square each one first.",
        ),
        Mistake(
            lambda y_true, y_pred: np.mean(np.abs(y_true - y_pred)),
            "That is the mean absolute error: the residuals are not squared.",
        ),
        Mistake(
            lambda y_true, y_pred: np.mean((y_true[:, None] - y_pred) ** 2),
            "You compare every target with every prediction. Is a column minus a row making an "
            "n × n array?",
        ),
        Mistake(
            lambda y_true, y_pred: (y_true - y_pred) ** 2 / len(y_true),
            "You divide each squared error by n, but never add them up. The result is one number.",
        ),
    ],
    alternatives=[
        lambda y_true, y_pred: np.linalg.norm(y_pred - y_true) ** 2 / y_true.size,
        lambda y_true, y_pred: sum(
            (t - y_pred[i]) ** 2 / len(y_true) for i, t in enumerate(y_true)
        ),
    ],
)

"""Questions on derived features: monomials, how many there are, and logarithms."""

import itertools
import math
import statistics
from collections.abc import Iterable, Sequence

import numpy as np
from hypothesis import strategies as st

from mlgrade import Call, Examples, Generated, Mistake, Question
from mlgrade_assignments.common import floats, with_ones
from mlgrade_reference import count_features, fit_log_model, polynomial_features

from .inputs import curves, raw_inputs
from .rules import same_columns

NO_CONSTANT = "The constant column is missing. It is the monomial of degree 0, and comes first."


def products(X: np.ndarray, choices: Iterable[Sequence[int]]) -> np.ndarray:
    """A column for each choice of inputs to multiply together."""
    return np.column_stack([X[:, list(choice)].prod(axis=1) for choice in choices])


def no_cross_terms(X: np.ndarray, degree: int) -> np.ndarray:
    return np.column_stack([np.ones(len(X)), *(X**power for power in range(1, degree + 1))])


def no_repeated_factors(X: np.ndarray, degree: int) -> np.ndarray:
    inputs = range(X.shape[1])
    return products(X, (c for d in range(degree + 1) for c in itertools.combinations(inputs, d)))


def every_ordering(X: np.ndarray, degree: int) -> np.ndarray:
    inputs = range(X.shape[1])
    return products(X, (c for d in range(degree + 1) for c in itertools.product(inputs, repeat=d)))


def degree_for_each_input(X: np.ndarray, degree: int) -> np.ndarray:
    powers = itertools.product(range(degree + 1), repeat=X.shape[1])
    return np.column_stack([np.prod(X ** np.array(p), axis=1) for p in powers])


def by_exponents(X: np.ndarray, degree: int) -> list[list[float]]:
    powers = [p for p in itertools.product(range(degree + 1), repeat=len(X[0])) if sum(p) <= degree]
    return [[math.prod(map(pow, row, p)) for p in powers] for row in X.tolist()]


def one_input_at_a_time(X: np.ndarray, degree: int) -> np.ndarray:
    terms = [(np.ones(len(X)), 0)]
    for x in X.T:
        terms = [(term * x**p, used + p) for term, used in terms for p in range(degree - used + 1)]
    return np.array([term for term, _ in terms]).T


def with_one_as_an_input(X: np.ndarray, degree: int) -> np.ndarray:
    padded = np.insert(X, 0, 1, axis=1)
    return products(padded, itertools.combinations_with_replacement(range(padded.shape[1]), degree))


POLYNOMIAL_FEATURES = Question(
    polynomial_features,
    title="Derived features",
    points=3,
    prompt=r"""
        A model with two inputs $a$ and $b$ can bend if we give it their squares and their product:

        $$h_\theta(a, b) = \theta_0 + \theta_1 a + \theta_2 b +
        \theta_3 a^2 + \theta_4 ab + \theta_5 b^2.$$

        This is still linear in $\theta$, so least squares fits it once the new columns exist. For
        $k$ inputs and degree $d$, build a column for each *monomial*

        $$x_1^{p_1} x_2^{p_2} \cdots x_k^{p_k}, \qquad p_j \ge 0, \quad p_1 + \dots + p_k \le d.$$

        The `itertools` module can save you some loops.
    """,
    accept=same_columns,
    checks=[
        Examples(
            "two inputs",
            [(floats([2, 3], [-1, 0.5], [0, 5]), 2), (floats([1.5, -2]), 3)],
        ),
        Examples(
            "one input, three inputs and degree 0",
            [
                (floats([2], [-0.5]), 4),
                (floats([2, 3, 5], [0.5, -1, 7]), 3),
                (floats([4, 7], [0, 1.5], [2, 3]), 0),
            ],
        ),
        Generated("random inputs", raw_inputs((2, 3), (2, 3)), count=4),
        Generated(
            "many inputs, or a high degree",
            raw_inputs((4, 5), (2, 3), most_rows=2) | raw_inputs((1, 2), (4, 6), most_rows=2),
            count=6,
        ),
        Examples(
            "degrees 0 and 1, zeros and equal columns",
            {
                "degree 0": [(floats([2.5, -1, 3], [4, 0.5, 6]), 0)],
                "degree 1": [(floats([1.5, -4], [0.25, 3], [7, 2]), 1)],
                "a column of zeros and two equal columns": [
                    (floats([0, 1.5, 1.5], [0, -2, -2]), 2)
                ],
                "an input that is 1 in every row": [(floats([1, 0.5, -3], [1, 2.5, 0]), 4)],
            },
            hidden=True,
        ),
    ],
    mistakes=[
        Mistake(
            no_cross_terms,
            "You have the powers of each input, but no products of different inputs, such as ab.",
        ),
        Mistake(
            no_repeated_factors,
            "No input appears twice in any of your products, so powers such as a² are missing.",
        ),
        Mistake(every_ordering, "Some monomials appear more than once: ab and ba are the same."),
        Mistake(
            degree_for_each_input,
            "You limit each input's power separately. The limit is on the sum of the powers: "
            "a²b has degree 3.",
        ),
        Mistake(lambda X, degree: polynomial_features(X, degree)[:, 1:], NO_CONSTANT),
        Mistake(
            lambda X, degree: polynomial_features(X, max(degree - 1, 0)),
            "You stop one degree short. Monomials of exactly the given degree belong too.",
        ),
        # A missing constant gives other outcomes at degree 0, by how the columns are stacked.
        Mistake(
            lambda X, degree: np.column_stack(list(polynomial_features(X, degree).T[1:])),
            NO_CONSTANT,
        ),
        Mistake(
            lambda X, degree: np.array(list(polynomial_features(X, degree).T[1:])).T, NO_CONSTANT
        ),
        Mistake(
            lambda X, degree: polynomial_features(X[:, [0, 1]], degree),
            "You use the first two inputs, however many there are. X can have any number of "
            "columns.",
        ),
    ],
    alternatives=[by_exponents, one_input_at_a_time, with_one_as_an_input],
)


def count_by_listing(n_inputs: int, degree: int) -> int:
    return sum(1 for _ in itertools.combinations_with_replacement(range(n_inputs + 1), degree))


def count_by_table(n_inputs: int, degree: int) -> int:
    counts = [1] * (degree + 1)
    for _ in range(n_inputs):
        counts = list(itertools.accumulate(counts))
    return counts[-1]


COUNT_FEATURES = Question(
    count_features,
    title="Counting features",
    points=2,
    prompt=r"""
        Before building those columns, it is wise to ask how many there will be. Count the solutions
        of $p_1 + \dots + p_k \le d$ in whole numbers $p_j \ge 0$, without listing them.

        Here is a way in. Call the unused degree $p_0$, so that $p_0 + p_1 + \dots + p_k = d$. Each
        solution is then a row of $d$ stars, cut into $k + 1$ groups by $k$ bars. With $k = 2$ and
        $d = 4$, the row $\star \mid \star\star \mid \star$ stands for $x_1^2 x_2$. How many such
        rows are there?
    """,
    checks=[
        Examples("small cases", [Call(2, 2, expect=6), Call(3, 3, expect=20), (1, 4), (5, 2)]),
        Examples("degree 0, and too many to list", [(4, 0), (100, 6)]),
        Generated("random sizes", st.tuples(st.integers(2, 9), st.integers(2, 7)), count=6),
        Examples(
            "one input, and degrees 0 and 1",
            {
                "degree 0": [(1, 0), (7, 0)],
                "one input": [(1, 9)],
                "degree 1": [(12, 1)],
                "a few inputs and a low degree": [(4, 3)],
            },
            hidden=True,
        ),
        Examples("very large counts", [(30, 12), (300, 5), (9, 60)], hidden=True),
    ],
    mistakes=[
        Mistake(
            lambda k, d: math.comb(k + d, d) - 1,
            "Your count is always one short. The constant is a feature too.",
        ),
        Mistake(
            lambda k, d: math.comb(k + d - 1, d),
            "You count the monomials of exactly this degree. Lower degrees count too.",
        ),
        Mistake(
            lambda k, d: 1 + k * d,
            "You count the powers of each input, but no products of different inputs.",
        ),
        Mistake(
            lambda k, d: sum(k**power for power in range(d + 1)),
            "You count ab and ba separately, but they are the same monomial.",
        ),
        Mistake(
            lambda k, d: (d + 1) ** k,
            "You let every input's power reach the degree. The limit is on the sum of the powers.",
        ),
        Mistake(
            count_by_listing,
            "Small cases work, but a large one takes too long. Are you counting the monomials one "
            "by one? Look for a formula.",
            endless=True,
        ),
    ],
    alternatives=[
        count_by_table,
        lambda k, d: sum(math.comb(k + power - 1, power) for power in range(d + 1)),
        lambda k, d: math.factorial(k + d) / (math.factorial(k) * math.factorial(d)),
    ],
)


def line(u: np.ndarray, v: np.ndarray) -> tuple[float, float]:
    return fit_log_model(u, v, False, False)


def logged(values: np.ndarray, wanted: bool) -> np.ndarray:
    return np.log(values) if wanted else values


def in_base_ten(x: np.ndarray, y: np.ndarray, log_x: bool, log_y: bool) -> tuple[float, float]:
    return line(np.log10(x) if log_x else x, np.log10(y) if log_y else y)


def undoes_the_log(x: np.ndarray, y: np.ndarray, log_x: bool, log_y: bool) -> tuple[float, float]:
    intercept, slope = fit_log_model(x, y, log_x, log_y)
    return math.exp(intercept) if log_y else intercept, slope


def mixes_divisors(x: np.ndarray, y: np.ndarray, log_x: bool, log_y: bool) -> tuple[float, float]:
    u, v = logged(x, log_x), logged(y, log_y)
    slope = np.cov(u, v)[0, 1] / np.var(u)
    return v.mean() - slope * u.mean(), slope


def by_normal_equations(x: np.ndarray, y: np.ndarray, log_x: bool, log_y: bool) -> np.ndarray:
    U = np.vander(np.where(log_x, np.log(x), x), 2, increasing=True)
    theta: np.ndarray = np.linalg.inv(U.T @ U) @ U.T @ np.where(log_y, np.log(y), y)
    return theta


def by_lstsq(x: np.ndarray, y: np.ndarray, log_x: bool, log_y: bool) -> np.ndarray:
    U = with_ones(logged(x, log_x))
    theta: np.ndarray = np.linalg.lstsq(U, logged(y, log_y), rcond=None)[0]
    return theta


def by_sums(x: np.ndarray, y: np.ndarray, log_x: bool, log_y: bool) -> list[float]:
    u = [math.log(value) if log_x else value for value in x]
    v = [math.log(value) if log_y else value for value in y]
    slope = statistics.covariance(u, v) / statistics.variance(u)
    return [(sum(v) - slope * sum(u)) / len(u), slope]


def through_the_raw_means(
    x: np.ndarray, y: np.ndarray, log_x: bool, log_y: bool
) -> tuple[float, float]:
    _, slope = fit_log_model(x, y, log_x, log_y)
    return y.mean() - slope * x.mean(), slope


FIT_LOG_MODEL = Question(
    fit_log_model,
    title="Lines through logarithms",
    points=3,
    prompt=r"""
        Some curves suit no polynomial of low degree, yet become straight when an axis is made
        logarithmic. There are four ways to try:

        | Model | Line | When $x$ changes |
        |---|---|---|
        | linear | $y = \theta_0 + \theta_1 x$ | equal steps add equally to $y$ |
        | linear-log | $y = \theta_0 + \theta_1 \ln x$ | doublings add equally to $y$ |
        | log-linear | $\ln y = \theta_0 + \theta_1 x$ | equal steps scale $y$ equally |
        | log-log | $\ln y = \theta_0 + \theta_1 \ln x$ | doublings scale $y$ equally |

        Fit any of the four by ordinary least squares, with no penalty.
    """,
    atol=1e-6,  # A coefficient may be 0, and may come from an iterative ridge.
    checks=[
        Examples(
            "no logs, and the log of x",
            [
                Call(floats(-1, 0, 1), floats(-1, 2, 4), False, False, expect=(5 / 3, 2.5)),
                (floats(1, 10, 100, 0.5), floats(2, 5, 9, -1), True, False),
            ],
        ),
        Examples(
            "the log of y, and both logs",
            [
                (floats(0, 1, 2, -1), floats(3, 5, 13, 0.5), False, True),
                (floats(1, 4, 2), floats(3, 50, 11), True, True),
            ],
        ),
        Generated("linear-log", curves(True, False), count=3),
        Generated("log-linear", curves(False, True), count=3),
        Generated("log-log", curves(True, True), count=3),
        Examples(
            "two points, repeated x, no logs, constant y and tiny values",
            {
                "only two points": [(floats(6, 0.02), floats(0.004, 7), True, True)],
                "repeated x with no logs": [
                    (floats(2, -1.5, 2, 0, -1.5), floats(3.5, -2, 0, 1.25, -4), False, False)
                ],
                "repeated x with the log of x": [
                    (floats(40, 900, 40, 2500), floats(12, 55, 20, 61), True, False)
                ],
                "a constant y": [(floats(1, 2, 5), floats(2.5, 2.5, 2.5), True, False)],
                "very small values": [
                    (floats(2e-12, 5e-7, 0.3, 40), floats(3e-14, 8e-9, 0.02, 7), True, True)
                ],
            },
            hidden=True,
        ),
    ],
    mistakes=[
        Mistake(
            lambda x, y, log_x, log_y: fit_log_model(x, y, log_x, log_y)[::-1],
            "You return the slope first. The intercept θ₀ comes first.",
        ),
        Mistake(in_base_ten, "Your logs are to base 10. Use natural logs."),
        Mistake(
            lambda x, y, log_x, log_y: fit_log_model(x, y, log_x, log_y and not log_x),
            "When both logs are asked for, you take only that of x. The two choices are separate.",
        ),
        Mistake(
            undoes_the_log,
            "You undo the log in the intercept. Return the coefficients of the line as fitted.",
        ),
        Mistake(
            mixes_divisors,
            "Your slope is n/(n − 1) times too large. Do your covariance and your variance divide "
            "by the same number? NumPy's defaults for the two differ.",
        ),
        Mistake(
            lambda x, y, log_x, log_y: line(logged(y, log_y), logged(x, log_x)),
            "Your line predicts x from y. It should predict y from x.",
        ),
        Mistake(
            lambda x, y, log_x, log_y: in_base_ten(x, y, log_x, log_y)[::-1],
            "Your logs are to base 10, and you return the slope first. Use natural logs, and put "
            "the intercept θ₀ first.",
        ),
        Mistake(
            through_the_raw_means,
            "Your slope is right, but your intercept comes from the means of the raw x and y. The "
            "line is fitted to the values after any logs are taken.",
        ),
    ],
    alternatives=[by_normal_equations, by_lstsq, by_sums],
)

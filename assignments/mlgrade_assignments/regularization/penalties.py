"""Questions on penalised least squares: ridge, LASSO and the elastic net."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from mlgrade import Call, Example, Examples, Generated, Mistake, Question
from mlgrade_assignments.common import floats, to_scale
from mlgrade_reference import elastic_net, lasso, ridge, soft_threshold

from .inputs import (
    BARELY_SLOPING,
    SLOW_HIDDEN,
    SLOW_PUBLIC,
    THREE_INPUTS,
    THREE_POINTS,
    TWO_INPUTS,
    ridge_problems,
    sparse_problems,
    tame_problem,
    values_to_shrink,
)
from .solvers import (
    averages_if_both_apply,
    averages_the_fits,
    by_extra_rows,
    by_momentum,
    by_plain_sweeps,
    by_proximal_steps,
    by_trying_signs,
    cut_short,
    intercept_is_mean,
    keeps_its_own_term,
    ridge_by_centring,
    shrink,
    shrinks_as_if_unit_length,
    slopes_only,
    threshold_ignores_length,
    thresholds_least_squares,
    with_diagonal,
)

PENALISED_INTERCEPT = "You penalise the intercept. θ₀ is in the squared error but in no penalty."
INTERCEPT_IS_MEAN = (
    "Your slopes are right, but your intercept is the mean of y. That holds only when the other "
    "columns have mean zero."
)
MEAN_FOR_SUM = (
    "Your penalty is n times too strong, for n rows. The squared error here is a sum, not a mean."
)


def off_the_diagonal(
    pattern: Callable[[np.ndarray], Any], multiple: int, invert: Callable[..., Any]
) -> Mistake:
    """Ridge that adds `multiple` times λ to XᵀX wherever `pattern(slopes_only(X))` holds a 1."""
    return Mistake(
        lambda X, y, lam: invert(X.T @ X + multiple * lam * pattern(slopes_only(X))) @ X.T @ y,
        "Your penalty reaches entries of XᵀX that are off its diagonal, as it does when you add a "
        "number or a vector to a matrix. It belongs only on the diagonal, and not in the "
        "intercept's place there. `np.eye` or `np.diag` builds such a matrix.",
    )


OFF_THE_DIAGONAL = [
    off_the_diagonal(pattern, multiple, invert)
    for pattern in (lambda mask: 1, lambda mask: mask, lambda mask: np.outer(mask, mask))
    for multiple in (1, 2)
    for invert in (np.linalg.inv, np.linalg.pinv)  # they differ where the sum is singular
]


RIDGE = Question(
    ridge,
    title="Ridge regression",
    points=4,
    prompt=r"""
        With enough features, a model can thread every training point, usually by setting huge
        coefficients against each other. *Regularisation* makes it pay for them. Ridge regression
        minimises

        $$J(\theta) = \frac{1}{2} \sum_{i=1}^n (\theta \cdot x_i - y_i)^2 +
        \lambda \sum_{j=1}^k \theta_j^2.$$

        The second sum starts at 1: the intercept only sets the level of the predictions, so it goes
        free. $J$ is quadratic, and setting its gradient to zero gives a linear system much like the
        normal equations. Derive that system yourself, because books differ on where the
        $\frac{1}{2}$ goes.

        **The penalty is a prior.** In `likelihood`, Gaussian noise with standard deviation $\sigma$
        made least squares the maximum likelihood fit. Now also believe, before seeing the data,
        that $\theta_1, \dots, \theta_k$ are independent Gaussians with mean 0 and standard
        deviation $\tau$, and that any intercept is as likely as another. Up to a constant, minus
        the log of the posterior is then $J(\theta) / \sigma^2$ with
        $\lambda = \sigma^2 / (2\tau^2)$. So ridge finds the MAP hypothesis, and a large $\lambda$
        is a firm belief in small coefficients.
    """,
    atol=1e-5,  # Room for an iterative method, even where a coefficient is 0.
    checks=[
        Examples(
            "a line through three points",
            [Call(*THREE_POINTS, 1.0, expect=floats(1.75, 1.25)), (*THREE_POINTS, 0.0)],
        ),
        Examples(
            "several inputs",
            [
                (*TWO_INPUTS, 2.5),
                (floats([1, 2, 0, 1], [1, -1, 3, 2]), floats(4, -1.5), 0.3),
            ],
        ),
        Generated("random problems", ridge_problems(), count=5),
        Generated("no more rows than columns", ridge_problems(wide=True), count=3),
        Examples(
            "no penalty, a heavy penalty and dependent columns",
            {
                "a penalty of 0": [(*tame_problem(1, 3), 0.0)],
                "a heavy penalty": [(*tame_problem(2, 2), 500.0)],
                "columns that depend on each other": [
                    (floats([1, 1, 2, 3], [1, 3, 6, 3], [1, -2, -4, 3]), floats(2, 7.5, -1), 0.75)
                ],
            },
            hidden=True,
        ),
    ],
    mistakes=[
        Mistake(lambda X, y, lam: with_diagonal(X, y, 2 * lam), PENALISED_INTERCEPT),
        Mistake(
            lambda X, y, lam: ridge(X, y, lam / 2),
            "Your penalty is half as strong as it should be. The ½ is on the squared error only, "
            "so look again at the derivative of λθⱼ².",
        ),
        Mistake(
            lambda X, y, lam: with_diagonal(X, y, lam),
            "That is the formula for a different objective. Here the intercept is not penalised, "
            "and the ½ is on the squared error only, which changes the multiple of λ.",
        ),
        Mistake(lambda X, y, lam: ridge(X, y, lam * len(y)), MEAN_FOR_SUM),
        Mistake(
            lambda X, y, lam: ridge(X, y, 2 * lam**2),
            "Your penalty grows with λ² instead of λ. If you add rows to X, remember that least "
            "squares will square them.",
        ),
        *OFF_THE_DIAGONAL,
        Mistake(
            lambda X, y, lam: floats(y.mean(), *with_diagonal(X[:, 1:], y - y.mean(), 2 * lam)),
            "You fix the intercept at the mean of y, and fit the slopes to what is left. That "
            "works only when the other columns have mean zero.",
        ),
        Mistake(lambda X, y, lam: floats(y.mean(), *ridge(X, y, lam)[1:]), INTERCEPT_IS_MEAN),
    ],
    alternatives=[
        lambda X, y, lam: with_diagonal(X, y, 2 * lam * slopes_only(X)),
        lambda X, y, lam: np.linalg.inv(X.T @ X + np.diag(2 * lam * slopes_only(X))) @ X.T @ y,
        lambda X, y, lam: np.linalg.pinv(X.T @ X / 2 + np.diag(lam * slopes_only(X))) @ X.T @ y / 2,
        ridge_by_centring,
        lambda X, y, lam: by_plain_sweeps(X, y, 0, lam, tolerance=1e-8),
    ],
)


NOT_MAXIMUM = (
    "`np.max` finds the largest entry of one array, and reads a second argument as an axis. To "
    "compare each entry with 0, use `np.maximum`."
)

SOFT_THRESHOLD = Question(
    soft_threshold,
    title="Shrinking to zero",
    points=2,
    prompt=r"""
        A penalty of $|\theta|$ has a corner at zero, where there is no derivative to set to zero.
        With a single coefficient we can treat each side of the corner in turn. The minimiser of
        $\frac{1}{2}(\theta - z)^2 + t\,|\theta|$ turns out to be

        $$S(z, t) = \operatorname{sign}(z) \, \max(|z| - t,\ 0).$$

        Every $z$ between $-t$ and $t$ gives exactly zero, which a squared penalty never achieves.
    """,
    checks=[
        Examples(
            "arrays",
            [
                Call(floats(0.5, 3.5, -2.25, -1), 1.0, expect=floats(0, 2.5, -1.25, 0)),
                (floats([2, -0.25, 0], [-4, 0.5, 1.75]), 0.5),
            ],
        ),
        Examples("single numbers", [(2.5, 1.0), (-3.0, 0.25), (-0.5, 2.0), (-1.5, 0.0)]),
        Generated("random arrays", values_to_shrink(), count=5),
        Examples(
            "other shapes and scales, t = 0 and values at the threshold",
            {
                "a single large number": [to_scale(-7123.456789, 2.5)],
                "very small values": [to_scale(floats(3e-12, -1e-13, -7.3e-12), 1.1e-12)],
                "a value exactly at the threshold": [(0.75, 0.75)],
                "an array of one entry": [(floats(4.5), 1.25)],
                "a threshold of 0": [(floats(-0.001, 0, 2.5), 0.0)],
                "a matrix": [(floats([1.5, -1.5], [-6.25, 0], [0.5, 120.75]), 1.5)],
                "an array with three axes": [(floats([[0.25, -3]], [[5, 1]]), 0.75)],
            },
            hidden=True,
        ),
    ],
    mistakes=[
        Mistake(
            lambda z, t: np.where(np.abs(z) > t, z, 0),
            "You set small values to zero but leave the others as they are. Those move by t too.",
        ),
        Mistake(
            lambda z, t: np.maximum(np.abs(z) - t, 0),
            "Your sizes are right, but negative values lose their sign.",
        ),
        Mistake(
            lambda z, t: z - t * np.sign(z),
            "Values within t of zero overshoot to the other side. They should stop at zero.",
        ),
        Mistake(
            lambda z, t: np.sign(z) * np.maximum(z - t, 0),
            "All your negative values become zero. It is the size of z that is compared with t.",
        ),
        Mistake(
            lambda z, t: np.sign(z) * max(abs(z) - t, 0),
            "Python's own `max` and `if` make one decision, but an array needs one for each entry. "
            "`np.maximum` and `np.where` work entry by entry.",
        ),
        Mistake(lambda z, t: np.sign(z) * np.max(np.abs(z) - t, 0), NOT_MAXIMUM),
        Mistake(lambda z, t: np.sign(z) * np.max(0, np.abs(z) - t), NOT_MAXIMUM),
        Mistake(lambda z, t: np.sign(z) * np.max([np.abs(z) - t, 0]), NOT_MAXIMUM),
        Mistake(
            np.vectorize(shrink),
            "Some of your results are cut down to whole numbers. Is an integer 0 deciding the type "
            "of the whole array?",
        ),
        Mistake(
            lambda z, t: z / np.abs(z) * np.maximum(np.abs(z) - t, 0),
            "An entry of exactly 0 gives NaN. Do you find the sign by dividing z by its size?",
        ),
        Mistake(
            lambda z, t: np.where(np.abs(z) > t, z - t, 0),
            "You subtract t from negative values too, which moves them away from zero. Both signs "
            "should move towards it.",
        ),
    ],
    alternatives=[
        lambda z, t: z - np.clip(z, -t, t),
        lambda z, t: np.where(z > t, z - t, np.where(z < -t, z + t, 0)),
        lambda z, t: np.reshape([shrink(v, t) for v in np.ravel(z)], np.shape(z)).tolist(),
    ],
)

# Twice what the docstrings ask for, so that an answer on the edge of it is safe.
ACCURACY = 2e-3
SOLVER_SECONDS = 15


STOPS_TOO_SOON = [
    Mistake(
        function,
        "Your coefficients are on their way to the minimiser, but stop short of it when the "
        "columns are correlated. Sweep until none moves by more than 1e-8.",
    )
    for function in (
        *(partial(cut_short, sweeps=sweeps) for sweeps in (10, 20, 50)),
        partial(cut_short, sweeps=1000, stop=1e-3),
    )
]


WATCHES_THE_LAST = Mistake(
    partial(cut_short, sweeps=1000, stop=1e-8, watched=np.s_[-1:]),
    "You stop as soon as the last coefficient stands still, while others are still moving. Does "
    "your stopping test see every change in the sweep?",
)


# The result depends on where the sweeps are cut off, so these are the usual limits.
KEEPS_ITS_OWN_TERM = [
    Mistake(
        partial(keeps_its_own_term, sweeps=sweeps, first=first),
        "When you update θⱼ, your residuals still include its own term, so each sweep undoes much "
        "of the one before. Work them out with θⱼ taken as 0, or add its term back.",
    )
    for sweeps in (100, 1000)
    for first in (0, 1)
]


LASSO = Question(
    lasso,
    title="The LASSO",
    points=5,
    prompt=r"""
        The LASSO charges for each coefficient's size instead of its square:

        $$J(\theta) = \frac{1}{2} \sum_{i=1}^n (\theta \cdot x_i - y_i)^2 +
        \lambda \sum_{j=1}^k |\theta_j|.$$

        It can drive coefficients to exactly zero, and so chooses among the features. No formula
        gives the minimiser in general. One good method is *coordinate descent*: hold every
        coefficient but $\theta_j$ fixed, and let $r$ be the residuals $y - X\theta$ with $\theta_j$
        taken as 0. If $c$ is column $j$ of $X$, what remains to minimise is

        $$\frac{1}{2} (c \cdot c)\, \theta_j^2 - (c \cdot r)\, \theta_j + \lambda |\theta_j|,$$

        which soft thresholding can solve. The intercept has no $\lambda$ term. Sweep through the
        coefficients again and again, until a whole sweep moves none by more than, say, $10^{-8}$.
        Stop after 1000 sweeps in any case, so that a slip gives you a wrong answer to study and not
        an endless loop.

        **This penalty is a prior too.** Replace ridge's Gaussian with the *Laplace* density,
        proportional to $e^{-|\theta_j| / b}$, and the MAP hypothesis is the LASSO's, with
        $\lambda = \sigma^2 / b$. That density has a sharp peak at 0, which is why the most probable
        value of a coefficient can be exactly 0.
    """,
    rtol=0,
    atol=ACCURACY,
    seconds=SOLVER_SECONDS,
    checks=[
        Examples(
            "one input",
            [
                Call(floats([1, -1], [1, 0], [1, 1]), floats(1, 2, 6), 1.5, expect=floats(3, 1.75)),
                (floats([1, -1], [1, 0], [1, 2], [1, 1]), floats(2, 1.5, -3, 0), 0.0),
            ],
        ),
        Examples("correlated inputs", [(*TWO_INPUTS, 3.0), (*THREE_INPUTS, 3.5)]),
        Example("inputs that need many sweeps", *SLOW_PUBLIC, 1.5),
        Generated("random problems with three inputs", sparse_problems(3), count=2),
        Generated("random problems with four inputs", sparse_problems(4), count=2),
        Examples(
            "no penalty, a light one, and one that leaves only the intercept",
            {
                "a penalty of 0": [(*tame_problem(3, 2), 0.0)],
                "a light penalty": [(*tame_problem(4, 2), 0.4)],
                "a penalty that leaves only the intercept": [(*tame_problem(12, 1), 6.0)],
            },
            hidden=True,
        ),
        Examples(
            "slow convergence, and a slope that is small but not 0",
            {
                "correlated columns that need many sweeps": [(X, y, 1.5) for X, y in SLOW_HIDDEN],
                "a slope that is small but not 0": [(*BARELY_SLOPING, 3.95)],
            },
            hidden=True,
        ),
    ],
    mistakes=[
        Mistake(
            lambda X, y, lam: by_proximal_steps(X, y, np.full(X.shape[1], lam)), PENALISED_INTERCEPT
        ),
        Mistake(lambda X, y, lam: lasso(X, y, lam * len(y)), MEAN_FOR_SUM),
        Mistake(
            lambda X, y, lam: lasso(X, y, lam / 2),
            "Your penalty is half as strong as it should be. Do you threshold at λ/2, or leave "
            "the ½ off the squared error?",
        ),
        Mistake(
            thresholds_least_squares,
            "You soft-threshold the least-squares fit. That works only for orthonormal columns: "
            "in general, shrinking one coefficient changes the best value of the others.",
        ),
        Mistake(
            threshold_ignores_length,
            "Each coefficient's penalty is too strong by its column's squared length. Do you "
            "divide by that length before thresholding, without dividing λ by it too?",
        ),
        Mistake(
            partial(cut_short, sweeps=1),
            "Your results match those of a single sweep. Update every coefficient, the intercept "
            "too, until they settle. If you do, is your `return` outside the loop, and does your "
            "stopping test use a copy of the old θ?",
        ),
        Mistake(intercept_is_mean, INTERCEPT_IS_MEAN),
        *STOPS_TOO_SOON,
        *KEEPS_ITS_OWN_TERM,
        WATCHES_THE_LAST,
    ],
    alternatives=[
        lambda X, y, lam: by_proximal_steps(X, y, lam * slopes_only(X)),
        by_momentum,
        by_trying_signs,
        by_plain_sweeps,
    ],
    excused={
        "theta = np.ones(X.shape[1])": "Coordinate descent finds the minimiser from any start."
    },
)


AVERAGED = (
    "You average the LASSO's answer and ridge's. The elastic net minimises one cost that holds "
    "both penalties, and its minimiser is not halfway between theirs."
)


ELASTIC_NET = Question(
    elastic_net,
    title="The elastic net",
    points=3,
    prompt=r"""
        Given two inputs that say nearly the same thing, the LASSO tends to keep one and drop the
        other, while ridge shares the weight between them. The elastic net has both penalties, so it
        can share weight and still drop useless inputs:

        $$J(\theta) = \frac{1}{2} \sum_{i=1}^n (\theta \cdot x_i - y_i)^2 +
        \sum_{j=1}^k \left( \lambda_1 |\theta_j| + \lambda_2 \theta_j^2 \right).$$

        Work out how the new term changes the problem in one coefficient. To test yourself, set
        either $\lambda$ to zero and compare with your `ridge` or `lasso`.
    """,
    rtol=0,
    atol=ACCURACY,
    seconds=SOLVER_SECONDS,
    checks=[
        Examples(
            "one input",
            [
                Call(
                    floats([1, -1], [1, 0], [1, 1]),
                    floats(1, 2, 6),
                    1.5,
                    1.0,
                    expect=floats(3, 0.875),
                ),
                (floats([1, -1], [1, 0], [1, 2], [1, 1]), floats(2, 1.5, -3, 0), 0.0, 2.0),
            ],
        ),
        Examples("correlated inputs", [(*TWO_INPUTS, 1.0, 0.0), (*THREE_INPUTS, 4.0, 0.75)]),
        Example("inputs that need many sweeps", *SLOW_PUBLIC, 1.0, 0.1),
        Generated("random problems with two inputs", sparse_problems(2, elastic=True), count=2),
        Generated("random problems with four inputs", sparse_problems(4, elastic=True), count=2),
        Examples(
            "either penalty is 0, or both",
            {
                "lam1 of 0": [(*tame_problem(5, 3), 0.0, 1.5)],
                "lam2 of 0": [(*tame_problem(6, 3), 2.5, 0.0)],
                "both penalties 0": [(*tame_problem(7, 2), 0.0, 0.0)],
            },
            hidden=True,
        ),
        Examples(
            "slow convergence, and a slope that is small but not 0",
            {
                "correlated columns that need many sweeps": [
                    (X, y, 1.0, 0.1) for X, y in SLOW_HIDDEN
                ],
                "a slope that is small but not 0": [(*BARELY_SLOPING, 3.94, 0.5)],
            },
            hidden=True,
        ),
    ],
    mistakes=[
        Mistake(
            lambda X, y, lam1, lam2: elastic_net(X, y, lam1, lam2 / 2),
            "Your λ₂ penalty is half as strong as it should be. Look again at the derivative of "
            "λ₂θⱼ².",
        ),
        Mistake(
            lambda X, y, lam1, lam2: elastic_net(X, y, lam2, lam1),
            "Your penalties are swapped: λ₁ goes with |θⱼ|, and λ₂ with θⱼ².",
        ),
        Mistake(
            lambda X, y, lam1, lam2: by_proximal_steps(X, y, lam1 * slopes_only(X), lam2),
            "You spare the intercept the λ₁ penalty, but not the λ₂ one. It pays neither.",
        ),
        Mistake(
            lambda X, y, lam1, lam2: by_proximal_steps(X, y, np.full(X.shape[1], lam1), lam2),
            PENALISED_INTERCEPT,
        ),
        Mistake(
            lambda X, y, lam1, lam2: elastic_net(X, y, lam1 * len(y), lam2 * len(y)), MEAN_FOR_SUM
        ),
        Mistake(
            lambda X, y, lam1, lam2: lasso(X, y, lam1),
            "That is the LASSO's answer: λ₂ has no effect on your result.",
        ),
        *STOPS_TOO_SOON,
        *KEEPS_ITS_OWN_TERM,
        WATCHES_THE_LAST,
        Mistake(averages_the_fits, AVERAGED),
        Mistake(averages_if_both_apply, AVERAGED),
        Mistake(
            shrinks_as_if_unit_length,
            "Each coefficient's λ₂ penalty is too strong by its column's squared length. Do you "
            "divide by 1 + 2λ₂, as if every column had length 1?",
        ),
    ],
    alternatives=[by_extra_rows, by_momentum, by_trying_signs, by_plain_sweeps],
)

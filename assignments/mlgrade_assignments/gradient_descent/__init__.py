"""Gradient descent: step sizes, stopping, and least mean squares in batch and on-line."""

from mlgrade import Assignment, Figure, Written
from mlgrade_assignments.common import ABOUT_ARRAYS, DATA

from . import descent, figures, lms

assignment = Assignment(
    "gradient_descent",
    title="Gradient descent",
    files=[DATA / "lecture_points.csv", DATA / "un.csv", DATA / "CREDITS.md"],
    parts=[
        r"""
        Linear regression has a formula for its best weights. Most models have none, and even that
        formula grows costly on large data. Gradient descent asks for much less: start anywhere,
        find which way the error falls, take a step, and repeat. You will write it for any function,
        see how much depends on the size of the steps, and then make it learn from one example at a
        time.

        **Notation.** Two things differ from `polynomial_regression`. `X` now has $m$ rows $x_i$,
        one for each example, and $n$ counts its *columns*. And the constant now comes *first*:
        where the model has an intercept $w_0$, a column of ones is already first in `X`, so never
        add one yourself.
        """,
        ABOUT_ARRAYS,
        descent.gradient,
        descent.schedule,
        descent.descend,
        Figure(
            figures.plot_traces,
            "Your descent, fitting a line to the ten points printed in the lecture (COMP-652, "
            "Lecture 2), with each $x$ halved to make a narrow valley. The grey curves are "
            "contours of $J$. Small steps run out before they arrive. Large ones cross and recross "
            "the valley, swinging wider each time.",
        ),
        Written(
            "step_sizes",
            title="How large may a step be?",
            points=3,
            prompt="""
                Take f(u) = ½ c u², where u is one number, c > 0, and the start is not 0. For which
                constant step sizes α does gradient descent converge to the minimum? Show why. Then
                say what goes wrong if c = 1 and the step sizes are ½, ¼, ⅛, …, halving at every
                step, and name the Robbins-Monro condition that they break.
            """,
            answer="""
                The gradient is c u, so each step multiplies u by 1 − α c. That tends to 0 exactly
                when |1 − α c| < 1, which is 0 < α < 2/c. At 2/c the point jumps between u and −u,
                and beyond it the jumps grow. Sizes that halve at every step add up to 1, not to
                infinity, so they break the first condition: u is multiplied by ½ · ¾ · ⅞ · …, and
                stalls at about 0.29 of its starting value.
            """,
            notes="""
                1 point for the factor 1 − α c, and 1 for 0 < α < 2/c with its strict upper limit.
                1 point for saying that the sizes have a finite sum, so descent stalls short of the
                minimum. The figure 0.29 is not required.
            """,
        ),
        lms.batch,
        lms.update,
        lms.online,
        Figure(
            figures.plot_batch_against_online,
            "Both methods predict the urban percentage of 199 places from the log of their GDP "
            "per head. Measured in rows read, on-line descent is most of the way down before batch "
            "descent has taken its first step, but it never quite settles. (Data: United Nations "
            "social indicators, 2012, compiled by S. Weisberg for *Applied Linear Regression*.)",
        ),
        Figure(
            figures.plot_constant_against_halving,
            "Where 25 runs of your on-line descent stand after 300 updates on the lecture's ten "
            "printed points. With a constant step they are scattered round the best weights, "
            "which the star marks. With your halving schedule they close in on it.",
        ),
        Written(
            "batch_or_online",
            title="Batch or on-line?",
            points=2,
            prompt="""
                With a small enough constant step, batch descent comes to rest at the least-squares
                weights, but on-line descent keeps moving round them. Explain the difference. Then
                describe a situation in which you would still choose on-line descent, and say why.
            """,
            answer="""
                At the least-squares weights the rows' gradients sum to zero, so the batch step
                vanishes. They are not each zero unless the fit is perfect, so every on-line update
                still moves w, by an amount proportional to the step size. On-line descent suits
                very large data sets, because an update costs the same however many rows there are,
                and useful weights may arrive before even one pass is over.
            """,
            notes="""
                1 point for saying that the total gradient is zero at the minimum while single rows'
                gradients are not; "it is random" is not enough. 1 point for a situation with its
                reason: large or streaming data, or escaping poor local minima of a cost that has
                them (the squared error of a linear model has none).
            """,
        ),
    ],
)

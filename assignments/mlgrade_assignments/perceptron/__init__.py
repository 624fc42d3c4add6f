"""The perceptron: a linear classifier, its two losses, its learning rule and its limits."""

from mlgrade import Assignment, Figure, Written
from mlgrade_assignments.common import ABOUT_ARRAYS

from . import figures, learning, scoring

assignment = Assignment(
    "perceptron",
    title="The perceptron",
    parts=[
        r"""
        In classification the target is a class, not a quantity. The perceptron is the simplest way
        to get one from a linear model: weigh the inputs, add them up, and see whether the total is
        positive. You will build one, train it from its own errors, and meet a problem of just four
        points that it can never solve.

        **Notation.** Labels are $-1$ and $+1$. As in `gradient_descent`, `X` has $m$ rows, one for
        each example, and $n$ columns. Where the model has a bias $w_0$, a column of ones is already
        first in `X`, so never add one yourself.
        """,
        ABOUT_ARRAYS,
        scoring.predict,
        scoring.loss,
        scoring.criterion,
        Figure(
            figures.plot_two_losses,
            "Both of your error functions, on ten made-up points on a line, as the bias slides the "
            "boundary past them. The 0-1 loss is a staircase, flat wherever you stand on it. The "
            "criterion slopes towards its minimum, so it shows which way to move.",
        ),
        learning.update,
        learning.train,
        Figure(
            figures.plot_boundaries,
            "Your perceptron on made-up, separable data, shaded by its predictions. The early "
            "boundaries leave points on the wrong side. The last leaves none, but notice how close "
            "it runs to some: the rule stops at the first separator that it finds, not the safest.",
        ),
        Written(
            "role_of_alpha",
            title="Does the step size matter?",
            points=2,
            prompt="""
                You train twice from zero weights, with α = 1 and with α = 0.01, and always pick the
                first misclassified row. Compare the two runs' final weights, boundaries and numbers
                of updates, and justify your answer. Ignore rounding error.
            """,
            answer="""
                The second run's weights are 0.01 times the first's, and the boundaries and numbers
                of updates are the same. Both start at zero. If one w is 0.01 times the other, every
                score has the same sign in both runs, so both pick the same row, and adding α y x
                keeps the ratio. By induction that holds until they stop together, and scaling w by
                a positive number does not move the set where w·x = 0.
            """,
            notes="""
                1 point for scaled weights with the same boundary and number of updates. 1 point for
                the reason: from zero, α scales w, and the choice of row depends only on signs. No
                marks for saying that the smaller α learns more slowly.
            """,
        ),
        learning.conjunction,
        Figure(
            figures.plot_and_against_xor,
            "The learning rule on two gates. On AND the weights settle once all four rows are "
            "right. On XOR, which is true when exactly one input is 1, they oscillate for as long "
            "as you let them. (If you pick rows at random, each position shows a different run.)",
        ),
        Written(
            "why_xor_fails",
            title="Why XOR is out of reach",
            points=3,
            prompt="""
                Write down the four inequalities that weights (w₀, w₁, w₂) must satisfy to predict
                XOR, and show that they cannot all hold. Then give one extra input, computed from x₁
                and x₂, with which a perceptron can predict XOR, and weights that do it.
            """,
            answer="""
                The rows need w₀ ≤ 0, w₀ + w₁ > 0, w₀ + w₂ > 0 and w₀ + w₁ + w₂ ≤ 0. The middle two
                add up to 2w₀ + w₁ + w₂ > 0, and the outer two to 2w₀ + w₁ + w₂ ≤ 0, which is a
                contradiction. With the extra input x₁x₂, the score −0.5 + x₁ + x₂ − 2x₁x₂ is 0.5
                when exactly one input is 1, and −0.5 otherwise.
            """,
            notes="""
                1 point for the inequalities (accept < for ≤), 1 for the contradiction, and 1 for an
                extra input with weights that work on all four rows, such as x₁x₂ or (x₁ − x₂)². A
                sketch alone does not earn the point for the contradiction.
            """,
        ),
    ],
)

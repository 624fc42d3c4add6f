"""Questions on finding weights: one update, the learning rule, and AND by hand."""

from collections.abc import Callable
from itertools import cycle, islice

import numpy as np

from mlgrade import Call, Example, Examples, Generated, Mistake, Question
from mlgrade_assignments.common import floats, to_scale
from mlgrade_reference import and_weights, perceptron_predict, perceptron_update, train_perceptron

from .inputs import (
    AND,
    CORNERS,
    OR,
    XOR,
    Training,
    first_updates,
    separable_problems,
    tiny_problems,
    updates,
)
from .rules import (
    computes_and,
    legal_run,
    separates,
    uses_every_update,
)

Trained = tuple[np.ndarray, bool]
Trainer = Callable[[np.ndarray, np.ndarray, float, int], Trained]

update = Question(
    perceptron_update,
    title="Learn from one example",
    points=1,
    prompt=r"""
        A misclassified example adds $-y \,(w \cdot x)$ to the criterion, and the gradient of that
        term is $-y\,x$. A step of size $\alpha$ against it is

        $$w \leftarrow w + \alpha\, y\, x.$$

        This raises $y \,(w \cdot x)$ by $\alpha \lVert x \rVert^2$, so the example moves towards
        its own side, though it may not get there in one step.
    """,
    checks=[
        Examples(
            "one example of each label",
            [
                Call(floats(0.5, -1), floats(1, 3), 1.0, 0.25, expect=[0.75, -0.25]),
                (floats(0.2, 1.5, -0.7), floats(1, 2, -0.5), -1.0, 0.3),
            ],
        ),
        Examples(
            "it updates whatever the score",
            [
                (floats(1, 0.5), floats(2, 1.5), 1.0, 0.1),
                (floats(0, 0, 0), floats(1, -2.5, 4), -1.0, 0.5),
            ],
        ),
        Generated("misclassified examples", updates(misclassified=True), count=5),
        Generated("examples that are already right", updates(misclassified=False), count=4),
        Generated("small steps from zero weights", first_updates(), count=3),
        Examples(
            "very small and very large values",
            {
                "very small values": [
                    to_scale(floats(2e-12, -1.3e-12), floats(1, 2.5), -1.0, 3e-13)
                ],
                "very large values": [
                    to_scale(floats(1500.1, -320), floats(1, 85_000.3), 1.0, 12.5)
                ],
            },
            hidden=True,
            weight=1,
        ),
    ],
    mistakes=[
        Mistake(
            lambda w, x, y, alpha: w - alpha * y * x,
            "Your step goes the wrong way: it pushes the example further onto the wrong side.",
        ),
        Mistake(lambda w, x, y, alpha: w + y * x, "Your step is not scaled by alpha."),
        Mistake(
            lambda w, x, y, alpha: w + alpha * x,
            "Your step ignores the label, so it goes the wrong way when y is −1.",
        ),
        Mistake(
            lambda w, x, y, alpha: w + alpha * y * x * (y * (w @ x) <= 0),
            "You leave w alone when the example is already right. This function always updates; "
            "its caller chooses the examples.",
        ),
        Mistake(
            lambda w, x, y, alpha: w + alpha * (y - perceptron_predict(w, x[None])) * x,
            "Your step uses the label minus the prediction, which is 0 or twice the label. This "
            "rule uses the label alone.",
        ),
        Mistake(
            lambda w, x, y, alpha: w + alpha * y * (x + np.eye(len(x))[0]),
            "The first weight gets an extra step. Any constant 1 is already in x, so the bias "
            "needs no update of its own.",
        ),
        Mistake(
            lambda w, x, y, alpha: alpha * y * x,
            "That is the step alone. Return the weights after taking it.",
        ),
    ],
    alternatives=[
        lambda w, x, y, alpha: [w[j] + y * x[j] * alpha for j in range(len(w))],
        lambda w, x, y, alpha: w + alpha * x if y > 0 else w - alpha * x,
    ],
)


def _choosing(choose: Callable[[np.ndarray], int], extra_updates: int = 0) -> Trainer:
    """The learning rule, where `choose` picks a row given every row's y (w·x)."""

    def train(X: np.ndarray, y: np.ndarray, alpha: float, max_updates: int) -> Trained:
        w, updates = np.zeros(X.shape[1]), 0
        while min(y * (X @ w)) <= 0 and updates < max_updates + extra_updates:
            i = choose(y * (X @ w))
            w, updates = w + alpha * y[i] * X[i], updates + 1
        return w, min(y * (X @ w)) > 0

    return train


def _first(margins: np.ndarray) -> int:
    return int(np.argmax(margins <= 0))


def _in_cyclic_passes(
    X: np.ndarray, y: np.ndarray, alpha: float, max_updates: int
) -> tuple[list[float], bool]:
    w, right_in_a_row = [0.0] * len(X[0]), 0
    examples = cycle(zip(X.tolist(), y.tolist(), strict=True))
    while right_in_a_row < len(y):
        x, label = next(examples)
        if label * sum(a * b for a, b in zip(w, x, strict=True)) > 0:
            right_in_a_row += 1
        elif max_updates == 0:
            return w, False
        else:
            w = [a + alpha * label * b for a, b in zip(w, x, strict=True)]
            right_in_a_row, max_updates = 0, max_updates - 1
    return w, True


def _in_dual_form(X: np.ndarray, y: np.ndarray, alpha: float, max_updates: int) -> Trained:
    signed = y[:, None] * X
    gram, counts = signed @ signed.T, np.zeros(len(y))
    for _ in range(max_updates):
        wrong = np.flatnonzero(gram @ counts <= 0)
        if len(wrong):
            counts[wrong[len(wrong) // 2]] += 1
    return alpha * counts @ signed, bool(np.all(gram @ counts > 0))


def _never_starts(verdict: Callable[[np.ndarray, int], object]) -> Trainer:
    """Zero weights, with converged decided by `verdict(y, max_updates)`."""
    return lambda X, y, alpha, max_updates: (np.zeros(X.shape[1]), bool(verdict(y, max_updates)))


# With `< 0` for `<= 0` no row is ever updated, so such answers differ only in `converged`. Each
# verdict below is one way to work it out.
_NEVER_STARTS = [
    Mistake(
        _never_starts(verdict),
        "Your weights never leave zero. There every score is exactly 0: does your test count such "
        "a row as misclassified, with <= and not <? If it does, do you keep the updated w?",
    )
    for verdict in (
        lambda y, max_updates: True,
        lambda y, max_updates: False,
        lambda y, max_updates: np.all(y < 0),
        lambda y, max_updates: max_updates > 0,
        lambda y, max_updates: max_updates > 0 or np.all(y < 0),
    )
]


def _counts_passes(X: np.ndarray, y: np.ndarray, alpha: float, max_updates: int) -> Trained:
    w = np.zeros(X.shape[1])
    for _ in range(max_updates):
        if min(y * (X @ w)) > 0:
            break
        for x, label in zip(X, y, strict=True):
            if label * (w @ x) <= 0:
                w = w + alpha * label * x
    return w, min(y * (X @ w)) > 0


def _judges_too_soon(X: np.ndarray, y: np.ndarray, alpha: float, max_updates: int) -> Trained:
    train = _choosing(_first)
    return train(X, y, alpha, max_updates)[0], train(X, y, alpha, max_updates - 1)[1]


def _trusts_predictions(X: np.ndarray, y: np.ndarray, alpha: float, max_updates: int) -> Trained:
    w = np.zeros(X.shape[1])
    for _ in range(max_updates):
        wrong = np.flatnonzero((X @ w > 0) != (y > 0))
        if not wrong.size:
            break
        w = w + alpha * y[wrong[0]] * X[wrong[0]]
    return w, bool(np.all((X @ w > 0) == (y > 0)))


def _with_converged_from(
    verdict: Callable[[np.ndarray, np.ndarray], object], train: Trainer
) -> Trainer:
    """`train`, with converged decided by `verdict(scores, y)`."""

    def judged(X: np.ndarray, y: np.ndarray, alpha: float, max_updates: int) -> Trained:
        w, _ = train(X, y, alpha, max_updates)
        return w, bool(verdict(X @ w, y))

    return judged


def _in_batches(X: np.ndarray, y: np.ndarray, alpha: float, max_updates: int) -> Trained:
    w = np.zeros(X.shape[1])
    for _ in range(max_updates):
        if not (wrong := y * (X @ w) <= 0).any():
            break
        w = w + alpha * y[wrong] @ X[wrong]
    return w, min(y * (X @ w)) > 0


_NO_FLAG = "You return the weights alone. Return a pair: the weights, and whether they converged."
_BOUNDARY_IS_WRONG = (
    "You treat a row on the boundary as correct when its label is −1. In training, a score of 0 "
    "is misclassified whatever the label."
)


def _fits_least_squares(X: np.ndarray, y: np.ndarray, alpha: float, max_updates: int) -> Trained:
    w = np.linalg.lstsq(X, y, rcond=None)[0]
    return w, min(y * (X @ w)) > 1e-9


def _counts_visits(X: np.ndarray, y: np.ndarray, alpha: float, max_updates: int) -> Trained:
    w, right_in_a_row = np.zeros(X.shape[1]), 0
    for row in islice(cycle(y[:, None] * X), max_updates):
        if row @ w <= 0:
            w, right_in_a_row = w + alpha * row, 0
        elif (right_in_a_row := right_in_a_row + 1) == len(y):
            break
    return w, min(y * (X @ w)) > 0


def _makes_one_pass(X: np.ndarray, y: np.ndarray, alpha: float, max_updates: int) -> Trained:
    w, updates = np.zeros(X.shape[1]), 0
    for row in y[:, None] * X:
        if row @ w <= 0 and updates < max_updates:
            w, updates = w + alpha * row, updates + 1
    return w, min(y * (X @ w)) > 0


def _has_no_cap(X: np.ndarray, y: np.ndarray, alpha: float, max_updates: int) -> Trained:
    w = np.zeros(X.shape[1])
    while min(margins := y * (X @ w)) <= 0:
        w = w + alpha * y[_first(margins)] * X[_first(margins)]
    return w, True


# In these problems no update helps another row, unless the two are copies. Every order of updates
# then ends at the same weights after the same number of updates, so results can be compared.
_ONE_ENDING: list[Call | Training] = [
    Call(floats([1, 2], [1, -0.5]), floats(1, -1), 0.5, 10, expect=([0, 1.25], True)),
    (floats([1, 1], [1, 2.5]), floats(-1, 1), 0.25, 100),
    (floats([2, 0, 0], [0, -1, 1], [0, 1.5, 1.5]), floats(-1, 1, -1), 0.75, 3),
    (floats([1, 1.5], [1, 1.5], [1, 1.5]), floats(1, 1, 1), 0.5, 10),
]
_NEGATIVE_LABELS = [
    (floats([1, 2], [1, -1]), floats(-1, -1), 0.5, 0),
    (floats([1, 2], [1, -0.5]), floats(-1, -1), 0.25, 10),
]
_TIGHT_OR_LONG: dict[str, list[Call | Training]] = {
    "just enough updates": [
        (floats([0, 2, 0, 0], [2, 0, 0, 0], [0, 0, 0, -2], [0, 0, 2, 0]), XOR, 0.3, 4),
        (floats([1, -1.5, 2]), floats(-1), 0.7, 1),
    ],
    "max_updates of 0": [(floats([1, 2], [1, -1]), floats(-1, 1), 0.5, 0)],
    "data that need thousands of updates": [
        (floats([1, 8], [1, 8.25]), floats(1, -1), 0.375, 20_000)
    ],
    "repeated rows": [(floats([1, -2.5], [1, -2.5]), floats(-1, -1), 0.75, 5)],
    "one row and max_updates of 0": [(floats([1, 0.5, 3]), floats(-1), 1.5, 0)],
    "a very small alpha": [to_scale(floats([1, -2], [1, -0.5]), floats(1, -1), 2.0**-50, 100)],
}

train = Question(
    train_perceptron,
    title="The learning rule",
    points=5,
    prompt=r"""
        Start from $w = 0$ and, for as long as some row has $y_i \,(w \cdot x_i) \le 0$, update on
        one such row. Which one is up to you: the first, the worst, a random one, or the next that
        you meet in a pass through the data. Mind the $\le$: at the start every score is exactly 0.

        An update can spoil rows that were right, so it is not obvious that this ever ends.
        Novikoff's theorem says when it must. Suppose that every $\lVert x_i \rVert \le R$, and that
        some unit vector $u$ has $y_i \,(u \cdot x_i) \ge \gamma > 0$ for every row. Then, in any
        order,

        $$\text{the number of updates} \le (R / \gamma)^2.$$

        If no boundary separates the classes, the rule never ends by itself. That is why your
        function takes a limit, and reports whether it succeeded.
    """,
    checks=[
        Examples("problems where every order gives the same weights", _ONE_ENDING),
        Examples(
            "it learns OR and NAND",
            [(CORNERS, OR, 0.5, 100), (CORNERS, -AND, 0.25, 200)],
            accept=separates,
        ),
        Examples(
            "it stops after max_updates when no line separates the data",
            [(CORNERS, XOR, 0.5, 0), (CORNERS, XOR, 0.5, 1), (CORNERS, XOR, 0.75, 25)],
            accept=uses_every_update,
        ),
        Examples("a row on the boundary is misclassified, even with label −1", _NEGATIVE_LABELS),
        Generated(
            "it converges on separable data within (R/γ)² updates",
            separable_problems(),
            count=5,
            accept=separates,
        ),
        Generated(
            "the weights come from single-row updates", tiny_problems(), count=6, accept=legal_run
        ),
        Examples(
            "no updates to spare, thousands needed, and a tiny alpha", _TIGHT_OR_LONG, hidden=True
        ),
        Examples(
            "on XOR it returns, with converged false",
            [(CORNERS, XOR, 0.25, 7), (CORNERS[::-1].copy(), -XOR, 1.5, 201)],
            hidden=True,
            accept=legal_run,
        ),
    ],
    mistakes=[
        *_NEVER_STARTS,
        Mistake(
            _counts_passes,
            "You make more updates than max_updates allows. It counts single-row updates, not "
            "passes through the data.",
        ),
        Mistake(
            _judges_too_soon,
            "Your weights are right, but converged is False when the last permitted update is the "
            "one that succeeds. Judge the weights that you return.",
        ),
        Mistake(_trusts_predictions, _BOUNDARY_IS_WRONG),
        Mistake(
            _with_converged_from(lambda scores, y: min(y * scores) > 0, _trusts_predictions),
            _BOUNDARY_IS_WRONG,
        ),
        Mistake(
            _with_converged_from(
                lambda scores, y: np.all((scores > 0) == (y > 0)), _choosing(_first)
            ),
            "Your weights are right, but converged is True while a row with label −1 lies on the "
            "boundary. It is predicted correctly, yet still counts as misclassified.",
        ),
        Mistake(
            _in_batches,
            "Each of your updates adds up all the misclassified rows. Update on one row, and then "
            "look again at which are misclassified.",
        ),
        Mistake(
            lambda X, y, alpha, max_updates: _choosing(_first)(X, y, 1, max_updates),
            "You use a step size of 1, whatever alpha is.",
        ),
        Mistake(_choosing(_first, extra_updates=1), "You allow one update more than max_updates."),
        Mistake(
            _fits_least_squares,
            "These are the least-squares weights, which need not separate the classes even when "
            "a line can. Use the perceptron's updates.",
        ),
        Mistake(
            _has_no_cap,
            "Does your loop stop after max_updates updates? On data that are not separable, some "
            "row is always misclassified.",
            endless=True,
        ),
        Mistake(lambda *problem: _choosing(_first)(*problem)[0], _NO_FLAG),
        Mistake(lambda *problem: _in_cyclic_passes(*problem)[0], _NO_FLAG),
        Mistake(
            _counts_visits,
            "You stop with updates to spare. Does every row that you look at count towards "
            "max_updates? Only those that change w should.",
        ),
        Mistake(
            _makes_one_pass,
            "You go through the rows only once. An update can spoil a row that was right, so keep "
            "going while any is misclassified and updates remain.",
        ),
    ],
    alternatives=[
        _choosing(lambda margins: np.flatnonzero(margins <= 0)[-1]),
        _choosing(lambda margins: int(np.argmin(margins))),
        _choosing(lambda margins: np.random.choice(np.flatnonzero(margins <= 0))),
        _in_cyclic_passes,
        _in_dual_form,
    ],
)

conjunction = Question(
    and_weights,
    title="AND by hand",
    points=1,
    prompt=r"""
        A perceptron can act as a logic gate, with $+1$ for true. Sketch the four points
        $(x_1, x_2)$ whose coordinates are 0 or 1, draw a line that cuts $(1, 1)$ off from the other
        three, and read off weights for which

        $$w_0 + w_1 x_1 + w_2 x_2 > 0 \quad \text{exactly when} \quad x_1 = x_2 = 1.$$
    """,
    accept=computes_and,
    checks=[
        Example("the four rows of the truth table"),
        # With no inputs, there is nothing else to hide.
        Example("the same four rows again", hidden=True, weight=1),
    ],
    mistakes=[
        Mistake(
            lambda: floats(-0.5, 1, 1),
            "These weights compute OR: one input alone is enough to make the score positive.",
        ),
        Mistake(
            lambda: floats(-2, 1, 1),
            "With both inputs on, your score is exactly 0, and the boundary is predicted −1.",
        ),
        Mistake(
            lambda: floats(1.5, 1, 1),
            "All your scores are positive. The first weight is added to the score; it is not a "
            "threshold for the score to beat.",
        ),
        Mistake(lambda: floats(1, 1, -1.5), "Is your bias last? The constant 1 comes first in x."),
    ],
    alternatives=[
        lambda: [-1, 1, 1],
        lambda: (-0.8, 0.5, 0.7),
        lambda: train_perceptron(CORNERS, AND, 1, 1000)[0],
    ],
)

"""The questions on estimating the error on new data, and choosing a degree by it."""

import random
from collections.abc import Callable

import numpy as np

from mlgrade import Call, Example, Examples, Generated, Mistake, Property, Question
from mlgrade_assignments.common import floats, generator
from mlgrade_reference import fit_polynomial, loocv_errors, select_degree, split_indices

from . import inputs, rules
from .fitting import by_elimination


def _squared_errors(x: np.ndarray, y: np.ndarray, degree: int, kept: np.ndarray) -> np.ndarray:
    """At every point, for the polynomial fitted to those that are kept."""
    errors: np.ndarray = (np.polyval(fit_polynomial(x[kept], y[kept], degree), x) - y) ** 2
    return errors


def _folds(x: np.ndarray, y: np.ndarray, degree: int) -> np.ndarray:
    """A row for each fold: its training error and its validation error."""
    rows = []
    for i, kept in enumerate(~np.eye(len(x), dtype=bool)):
        errors = _squared_errors(x, y, degree, kept)
        rows.append((errors[kept].mean(), errors[i]))
    return np.array(rows)


def _never_leaves_out(x: np.ndarray, y: np.ndarray, degree: int) -> tuple[float, float]:
    error = _squared_errors(x, y, degree, np.arange(len(x))).mean()
    return error, error


def _leaves_out_by_value(x: np.ndarray, y: np.ndarray, degree: int) -> np.ndarray:
    rows = []
    for i, value in enumerate(x):
        errors = _squared_errors(x, y, degree, x != value)
        rows.append((errors[x != value].mean(), errors[i]))
    means: np.ndarray = np.mean(rows, axis=0)
    return means


def _scores_training_on_all(x: np.ndarray, y: np.ndarray, degree: int) -> tuple[float, float]:
    training, validation = loocv_errors(x, y, degree)
    return training + (validation - training) / len(x), validation


def _never_squares_held_out(x: np.ndarray, y: np.ndarray, degree: int) -> tuple[float, float]:
    training, validation = _folds(x, y, degree).T
    return training.mean(), np.sqrt(validation).mean()


def _by_leverage(x: np.ndarray, y: np.ndarray, degree: int) -> list[float]:
    """One fit is enough: leverages say how each residual changes when its point is left out."""
    Q, _ = np.linalg.qr(np.vander(x, degree + 1))
    residuals = y - Q @ (Q.T @ y)
    held_out = residuals / (1 - np.sum(Q**2, axis=1))
    training = (residuals @ residuals - residuals * held_out) / (len(x) - 1)
    return [training.mean(), np.mean(held_out**2)]


def loocv_using(solve: Callable[[np.ndarray, np.ndarray], object]) -> Callable[..., object]:
    def errors(x: np.ndarray, y: np.ndarray, degree: int) -> tuple[float, float]:
        X, n = x[:, None] ** np.arange(degree + 1), len(x)
        training = validation = 0.0
        for i in range(n):
            others = [j for j in range(n) if j != i]
            squares = (X @ np.asarray(solve(X[others], y[others])) - y) ** 2
            training += sum(squares[others]) / (n - 1)
            validation += squares[i]
        return training / n, validation / n

    return errors


# Every fold of every call is a least-squares fit, so these two questions make few, small calls.
LOOCV_ERRORS = Question(
    loocv_errors,
    title="Leave-one-out cross-validation",
    points=5,
    prompt=r"""
        The error on the points used for fitting flatters a model, but ten points are too few to
        set many aside. So set aside just one, and give every point a turn. If $p_{-i}$ is the
        polynomial fitted without point $i$, then

        $$E_\text{train} = \frac{1}{n} \sum_{i=1}^n \frac{1}{n-1} \sum_{j \ne i}
        \bigl(p_{-i}(x_j) - y_j\bigr)^2,
        \qquad
        E_\text{valid} = \frac{1}{n} \sum_{i=1}^n \bigl(p_{-i}(x_i) - y_i\bigr)^2.$$

        One hidden check compares your results with the lecture's table for degrees 1 to 8. The
        slides computed it from more digits than they print, so that check also uses a
        reconstruction of those digits, which is not the lecturer's own data (see `CREDITS.md`).
    """,
    checks=[
        Example(
            "a constant fitted to three points",
            floats(0, 1, 2),
            floats(1, 2, 6),
            0,
            expect=(3.5, 10.5),
        ),
        Example("a line fitted to four points", floats(2, 0, 3, 1), floats(1.5, 1, 4, 3), 1),
        Example("a repeated x", floats(1, -1, 0, 1, 2), floats(2, 1.5, -1, 0.5, 4), 2),
        Examples(
            "the lecture's table, on reconstructed and printed points",
            {
                "the lecture's reconstructed points": [
                    Call(*inputs.RECONSTRUCTED, degree, expect=row, rtol=1e-4, atol=1e-4)
                    for degree, row in inputs.SLIDES_TABLE.items()
                ],
                "the lecture's printed points": [
                    Call(*inputs.PRINTED, degree, rtol=1e-4, atol=1e-4)
                    for degree in inputs.SLIDES_TABLE
                ],
            },
            hidden=True,
            weight=3,
        ),
        Generated("random points", inputs.fits(3), count=2),
        Examples(
            "repeated points, two points and many",
            {
                "repeated points": [
                    (floats(0.5, 2, 0.5, -1, 2, 0.5), floats(1, 3, 1, -2, 4.5, 3), 1)
                ],
                "only two points": [(floats(1, 3), floats(2, -0.5), 0)],
                "many points": [(*inputs.long_sample(55, 5), 3)],
            },
            hidden=True,
        ),
    ],
    mistakes=[
        Mistake(
            _never_leaves_out,
            "Both of your errors are those of one fit to all the points. Is point i really "
            "left out of fold i?",
        ),
        Mistake(
            _leaves_out_by_value,
            "Where x repeats, you leave out every point with that value. A fold leaves out one "
            "position.",
        ),
        Mistake(
            _scores_training_on_all,
            "Your training error includes the held-out point. It should cover only the n − 1 "
            "points that were fitted.",
        ),
        Mistake(
            lambda x, y, degree: (
                _never_leaves_out(x, y, degree)[0],
                loocv_errors(x, y, degree)[1],
            ),
            "Your training error is that of one fit to all the points. Average each fold's own "
            "training error instead.",
        ),
        Mistake(
            lambda x, y, degree: _folds(x, y, degree).sum(axis=0),
            "Your errors are summed over the folds. They should be averaged.",
        ),
        Mistake(
            lambda x, y, degree: _folds(x, y, degree)[:-1].mean(axis=0),
            "The last point is never held out. There are n folds, one for every point.",
        ),
        Mistake(
            lambda x, y, degree: _folds(x, y, degree)[0],
            "Those are the errors of the first fold alone. Does your loop return too early?",
        ),
        Mistake(
            lambda x, y, degree: _folds(x, y, degree)[-1],
            "Those are the errors of the last fold alone. Does each fold overwrite the one before?",
        ),
        Mistake(
            lambda x, y, degree: _folds(x, y, degree).mean(axis=0) * [1 - 1 / len(x), 1],
            "Each fold's training error is divided by n. A fold fits only n − 1 points, so its "
            "mean is over those.",
        ),
        Mistake(
            _never_squares_held_out,
            "Your validation error averages the sizes of the held-out residuals. It should "
            "average their squares.",
        ),
    ],
    alternatives=[
        _by_leverage,
        loocv_using(lambda X, y: np.linalg.inv(X.T @ X) @ X.T @ y),
        loocv_using(lambda X, y: np.linalg.solve(X.T @ X, X.T @ y)),
        loocv_using(lambda X, y: np.linalg.pinv(X.T @ X) @ X.T @ y),
        loocv_using(lambda X, y: np.linalg.lstsq(X, y, rcond=None)[0]),
        loocv_using(by_elimination),
    ],
)


def _validation_errors(x: np.ndarray, y: np.ndarray, degrees: list[int]) -> list[float]:
    return [loocv_errors(x, y, degree)[1] for degree in degrees]


def _keeps_the_best_so_far(x: np.ndarray, y: np.ndarray, degrees: list[int]) -> int:
    best, lowest = -1, np.inf
    for degree in sorted(degrees):
        if (error := _by_leverage(x, y, degree)[1]) <= lowest:
            best, lowest = degree, error
    return best


SELECT_DEGREE = Question(
    select_degree,
    title="Choosing the degree",
    points=4,
    prompt=r"""
        Cross-validation turns the choice of a model into a comparison of numbers. From a list $D$
        of candidate degrees, choose

        $$d^* = \arg\min_{d \in D} \; E_\text{valid}(d).$$
    """,
    checks=[
        Examples(
            "points near a line, and points near a parabola",
            [
                Call(floats(0, 1, 2, 3), floats(0, 2.5, 3.5, 6.5), [1, 2], expect=1),
                Call(floats(-2, -1, 1, 2), floats(4, 1, 1.5, 4.5), [1, 2], expect=2),
            ],
        ),
        Examples(
            "degrees in any order, including 0",
            [
                (floats(0, 1, 2, 3), floats(14, 10, 12, 10), [2, 1, 0]),
                (floats(-2, -1, 0, 1, 2), floats(4.5, 1, 0.5, 1.5, 4), [2, 0, 3]),
            ],
        ),
        Examples(
            "the lecture's points, printed and reconstructed, and a cubic",
            {
                "the lecture's printed points": [Call(*inputs.PRINTED, [1, 2, 3], expect=2)],
                "the lecture's reconstructed points": [
                    Call(*inputs.RECONSTRUCTED, [2, 1], expect=2)
                ],
                "large errors that rise with the degree before they fall": [
                    # Its error rises before it falls. Without it, always answering 2 would pass.
                    Call(
                        floats(-2, -1, 0, 1, 2),
                        1e6 * floats(-41, 19, 1, -22, 40),
                        [0, 2, 3],
                        expect=3,
                    )
                ],
            },
            hidden=True,
        ),
        Generated("random points and candidates", inputs.contests(), count=3),
        Examples(
            "one candidate, and close contests between small errors",
            {
                "one candidate": [(floats(0, 1, -1, 2, -2), floats(1, 2, 0, 3.5, -1), [3])],
                "very small errors": [
                    (floats(0, 1, 2, 3), floats(0, 3e-7, 1e-7, 4.2e-7), [0, 1, 2])
                ],
                "a close contest between two degrees": [
                    # Here the training error would tip the balance, if it were counted.
                    (floats(0, 1, 2, 3), floats(5, 6, 5, 7), [1, 0]),
                    (floats(2, -1, 1, 0), floats(-1.5, 3.5, -1.5, -1), [0, 1]),
                ],
            },
            hidden=True,
        ),
    ],
    mistakes=[
        Mistake(
            lambda x, y, degrees: np.argmin(_validation_errors(x, y, degrees)),
            "You return the best degree's position in the list, not the degree itself.",
        ),
        Mistake(
            lambda x, y, degrees: np.argmin(_validation_errors(x, y, degrees)) + 1,
            "You return the best degree's position plus one, which is the degree only when the "
            "list is 1, 2, 3, …",
        ),
        Mistake(
            lambda x, y, degrees: max(degrees),
            "You always choose the highest degree. Are you comparing training errors, which only "
            "fall as the degree rises?",
        ),
        Mistake(
            lambda x, y, degrees: degrees[np.argmax(_validation_errors(x, y, degrees))],
            "You choose the degree with the highest validation error, not the lowest.",
        ),
        Mistake(
            lambda x, y, degrees: min(_validation_errors(x, y, degrees)),
            "That is the lowest validation error. Return the degree that achieves it.",
        ),
        Mistake(
            lambda x, y, degrees: min(degrees, key=lambda d: sum(loocv_errors(x, y, d))),
            "In a close contest you choose too high a degree. Does the training error count in "
            "your comparison? Only the validation error should.",
        ),
        Mistake(
            lambda x, y, degrees: min(degrees),
            "You always choose the lowest degree. Are you comparing the degrees themselves, as "
            "`min` of a dictionary does, and not their validation errors?",
        ),
    ],
    alternatives=[
        _keeps_the_best_so_far,
        lambda x, y, degrees: np.array(degrees)[np.argsort(_validation_errors(x, y, degrees))[0]],
        lambda x, y, degrees: min((_folds(x, y, d)[:, 1].sum(), d) for d in degrees)[1],
    ],
)


def _cut(order: np.ndarray, n_validation: int, n_test: int) -> list[np.ndarray]:
    n_train = len(order) - n_validation - n_test
    return np.split(order, [n_train, n_train + n_validation])


def _cut_at_sizes(order: np.ndarray, n_validation: int, n_test: int) -> list[np.ndarray]:
    return np.split(order, [len(order) - n_validation - n_test, n_validation])


def _draws_each_set_afresh(
    n: int, n_validation: int, n_test: int, rng: np.random.Generator
) -> list[np.ndarray]:
    sizes = (n - n_validation - n_test, n_validation, n_test)
    return [rng.choice(n, size, replace=False) for size in sizes]


def _slices_from_the_end(*, validation_too: bool) -> Callable[..., list[np.ndarray]]:
    def split(n: int, n_validation: int, n_test: int, rng: np.random.Generator) -> list[np.ndarray]:
        order = rng.permutation(n)
        train, validation, _ = _cut(order, n_validation, n_test)
        if validation_too:
            validation = order[len(train) : -n_test]
        return [train, validation, order[-n_test:]]

    return split


_MINUS_ZERO = (
    "When n_test is 0, your test set holds every index. Do you slice from the end with a negative "
    "number? −0 is just 0, which is the start."
)


def _by_choice(
    n: int, n_validation: int, n_test: int, rng: np.random.Generator
) -> list[np.ndarray]:
    test = rng.choice(n, n_test, replace=False)
    rest = np.setdiff1d(np.arange(n), test)
    validation = rng.choice(rest, n_validation, replace=False)
    return [np.setdiff1d(rest, validation), np.sort(validation), np.sort(test)]


def _by_labels(
    n: int, n_validation: int, n_test: int, rng: np.random.Generator
) -> list[np.ndarray]:
    labels = np.repeat([0, 1, 2], [n - n_validation - n_test, n_validation, n_test])
    rng.shuffle(labels)
    return [np.flatnonzero(labels == label) for label in range(3)]


def _one_at_a_time(
    n: int, n_validation: int, n_test: int, rng: np.random.Generator
) -> tuple[list[int], list[int], list[int]]:
    pool = list(range(n))
    picker = random.Random(int(rng.integers(2**32)))
    validation = [pool.pop(picker.randrange(len(pool))) for _ in range(n_validation)]
    test = [pool.pop(picker.randrange(len(pool))) for _ in range(n_test)]
    return pool, validation, test


def _draws_held_out_sets_apart(
    n: int, n_validation: int, n_test: int, rng: np.random.Generator
) -> list[np.ndarray]:
    held_out = [rng.choice(n, size, replace=False) for size in (n_validation, n_test)]
    return [np.setdiff1d(np.arange(n), np.concatenate(held_out)), *held_out]


# A mistake's hint is shown only to code that makes the same random draws, which is rare. So here
# most feedback comes from the rules.
SPLIT_INDICES = Question(
    split_indices,
    title="Training, validation and test sets",
    points=3,
    prompt=r"""
        With plenty of data, one split can replace the $n$ folds. The *training* set fixes the
        coefficients, the *validation* set chooses the degree, and the *test* set is used once, to
        report the error. No row may serve twice, so

        $$n_\text{train} = n - n_\text{validation} - n_\text{test}.$$

        Data often arrive sorted by time or by size, so the split must be random. `rng` is a NumPy
        `Generator`, such as `np.random.default_rng(0)`. Your split need not match ours: any fair
        way of drawing from `rng` passes.
    """,
    accept=rules.is_shuffled_partition,
    checks=[
        Examples(
            "every index once, in sets of the right sizes",
            [(6, 2, 1, generator(0)), (10, 3, 0, generator(1)), (9, 0, 4, generator(2))],
        ),
        Property(
            "shuffled, and decided by the seed",
            rules.follows_the_seed,
            [(66, 22, 20, generator(seed)) for seed in (3, 3, 4)],
            hidden=False,
        ),
        Generated("random sizes", inputs.splits(), count=3),
        Examples(
            "empty sets",
            {
                "no validation or test rows": [(5, 0, 0, generator(5))],
                "no test rows": [(60, 25, 0, generator(6))],
                "no validation rows": [(60, 0, 28, generator(7))],
                "no training rows": [(60, 33, 27, generator(8))],
            },
            hidden=True,
            weight=1,
        ),
        Property(
            "the same seed repeats a split",
            rules.follows_the_seed,
            [(90, 25, 30, generator(seed)) for seed in (9, 9, 10)],
        ),
        Property(
            "large splits show no pattern",
            rules.is_well_mixed,
            [(1200, 400, 360, generator(seed)) for seed in (11, 12)],
        ),
        Property(
            "two rows can be split either way",
            rules.gives_both_splits,
            [(2, 0, 1, generator(seed)) for seed in range(20, 42)],
            weight=1,
        ),
    ],
    mistakes=[
        Mistake(
            lambda n, n_validation, n_test, rng: _cut(np.arange(n), n_validation, n_test),
            "Your indices are still in order. Are they shuffled, and is it the shuffled array "
            "that you cut?",
        ),
        Mistake(
            _draws_each_set_afresh,
            "Each of your sets is drawn from all n indices, so the sets overlap.",
        ),
        Mistake(
            lambda n, n_validation, n_test, rng: _cut(rng.choice(n, n), n_validation, n_test),
            "You draw indices with replacement, so some appear twice and others never.",
        ),
        Mistake(
            lambda n, n_validation, n_test, rng: _cut(
                np.random.permutation(n), n_validation, n_test
            ),
            "You draw from NumPy's global generator, so the seed of `rng` has no effect.",
        ),
        Mistake(
            lambda n, n_validation, n_test, rng: _cut(
                np.random.default_rng(0).permutation(n), n_validation, n_test
            ),
            "You draw from a generator with a fixed seed, not from the `rng` that is passed in.",
        ),
        Mistake(
            lambda n, n_validation, n_test, rng: _cut(
                np.roll(np.arange(n), rng.integers(n)), n_validation, n_test
            ),
            "You only rotate the indices, so neighbours stay together and most splits can never "
            "occur.",
        ),
        Mistake(_slices_from_the_end(validation_too=False), _MINUS_ZERO),
        Mistake(_slices_from_the_end(validation_too=True), _MINUS_ZERO),
        Mistake(
            _draws_held_out_sets_apart,
            "Your validation and test sets are each drawn from all n indices, so they can "
            "overlap. An index that one has taken is no longer there for the other.",
        ),
        Mistake(
            lambda n, n_validation, n_test, rng: _cut_at_sizes(
                rng.permutation(n), n_validation, n_test
            ),
            "Your second cut is at position n_validation. `np.split` and slices take the "
            "positions at which to cut, not the sizes of the pieces.",
        ),
        Mistake(
            lambda n, n_validation, n_test, rng: _cut_at_sizes(
                np.random.permutation(n), n_validation, n_test
            ),
            "You cut at the sizes of the pieces, where `np.split` and slices take positions. You "
            "also draw from NumPy's global generator, and not from `rng`.",
        ),
    ],
    alternatives=[
        _by_choice,
        _by_labels,
        _one_at_a_time,
        lambda n, n_validation, n_test, rng: _cut(np.argsort(rng.random(n)), n_validation, n_test),
    ],
)

"""Strategies for priors, likelihoods and linear models with Gaussian noise."""

import numpy as np
from hypothesis import strategies as st

from mlgrade_assignments.common import floats, matrices, vectors, with_ones

Beliefs = tuple[np.ndarray, np.ndarray]
Model = tuple[np.ndarray, np.ndarray, np.ndarray, float]


@st.composite
def beliefs(draw: st.DrawFn) -> Beliefs:
    """(prior, likelihood). The prior is in 32nds, so that it sums to exactly 1."""
    k = draw(st.integers(3, 7))
    cuts = sorted(draw(st.permutations(range(1, 32)))[: k - 1])
    return np.diff(floats(0, *cuts, 32)) / 32, draw(vectors(k, 0.01, 0.99))


def _has_a_clear_winner(scores: np.ndarray) -> bool:
    second, best = np.sort(scores)[-2:]
    return bool(best > 1.02 * second)


def _needs_both(pair: Beliefs) -> bool:
    prior, likelihood = pair
    joint = prior * likelihood
    winner = np.argmax(joint)
    is_compromise = prior[winner] < prior.max() and likelihood[winner] < likelihood.max()
    return bool(is_compromise) and _has_a_clear_winner(joint)


def compromises() -> st.SearchStrategy[Beliefs]:
    """The most probable hypothesis has neither the highest prior nor the highest likelihood."""
    return beliefs().filter(_needs_both)


@st.composite
def likelihoods(draw: st.DrawFn) -> tuple[np.ndarray]:
    return (draw(vectors(draw(st.integers(3, 9)), 0.01, 0.99).filter(_has_a_clear_winner)),)


def coin_grid(heads: int, tails: int) -> Beliefs:
    """129 biases from 0 to 1, under a prior that favours a fair coin."""
    bias = np.arange(129) / 128
    weight = 64 - np.abs(np.arange(129) - 64)
    return weight / weight.sum(), bias**heads * (1 - bias) ** tails


@st.composite
def models(draw: st.DrawFn) -> Model:
    """Residuals stay within a few σ, so that taking the log of each row's density is safe."""
    m, n = draw(st.integers(2, 8)), draw(st.integers(1, 4))
    X = draw(matrices(m, n, intercept=n > 1 and draw(st.booleans())))
    w, sigma = draw(vectors(n)), draw(st.floats(0.2, 3))
    return X, (X @ w + sigma * draw(vectors(m, -4, 4))).round(2), w, sigma


def long_model(m: int, sigma: float, seed: int) -> Model:
    random = np.random.RandomState(seed)
    X = with_ones(random.uniform(-3, 3, m).round(2))
    w = random.uniform(-2, 2, 2).round(2)
    return X, (X @ w + random.normal(0, sigma, m)).round(3), w, sigma

"""Figures drawn from the student's functions. Students see this source."""

import numpy as np

from mlgrade_reference import gaussian_log_likelihood, map_hypothesis, ml_hypothesis, posterior


def plot_map_against_ml() -> None:
    import matplotlib.pyplot as plt

    bias = np.linspace(0, 1, 101)
    prior = (bias * (1 - bias)) ** 5
    prior /= prior.sum()
    tosses = np.tile([1, 1, 1, 0, 1, 1, 0, 1, 1, 0], 15)  # 1 is heads
    counts, heads = np.arange(1, len(tosses) + 1), np.cumsum(tosses)
    likelihoods = [bias**h * (1 - bias) ** (n - h) for n, h in zip(counts, heads, strict=True)]

    _, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
    left.plot(bias, prior, ":", color="grey", label="prior")
    left.plot(bias, likelihoods[2] / 25, label="likelihood (rescaled)")
    left.plot(bias, posterior(prior, likelihoods[2]), "--", label="posterior")
    left.set(title="After three heads", xlabel="chance of heads", ylabel="probability")
    left.legend()
    right.plot(counts, [bias[ml_hypothesis(row)] for row in likelihoods], label="ML")
    right.plot(counts, [bias[map_hypothesis(prior, row)] for row in likelihoods], "--", label="MAP")
    right.set(title="As tosses accumulate", xlabel="tosses", ylabel="estimated chance of heads")
    right.legend()


def plot_likelihood_against_error() -> None:
    import matplotlib.pyplot as plt

    x, y = np.loadtxt("lecture_points.csv", delimiter=",", skiprows=1, usecols=(0, 1)).T
    X = np.column_stack([np.ones(len(x)), x])
    slopes = np.linspace(0, 3.2, 161)
    lines = [np.array([1.05, slope]) for slope in slopes]
    errors = [np.sum((y - X @ w) ** 2) for w in lines]

    _, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
    left.plot(slopes, errors, "k")
    left.set(xlabel="slope", ylabel="sum of squared errors")
    for sigma in (0.3, 0.5, 1.0):
        values = [gaussian_log_likelihood(X, y, w, sigma) for w in lines]
        right.plot(slopes, values, "o-", markevery=[np.argmax(values)], label=f"σ = {sigma}")
    right.set(xlabel="slope", ylabel="log-likelihood", ylim=(-35, 2))
    for ax in (left, right):
        ax.axvline(slopes[np.argmin(errors)], ls=":", color="grey", label="least squared error")
        ax.legend(loc="upper center", ncols=2)

"""Figures drawn from the student's functions. Students see this source."""

import numpy as np

from mlgrade_reference import (
    fit_polynomial,
    loocv_errors,
    mean_squared_error,
    predict_polynomial,
    split_indices,
)


def plot_fits() -> None:
    import matplotlib.pyplot as plt

    x, y = np.loadtxt("lecture_points.csv", delimiter=",", skiprows=1, usecols=(0, 1)).T
    grid = np.linspace(-1.2, 1.0, 300)
    figure, axes = plt.subplots(3, 3, figsize=(9, 7.5), sharex=True, sharey=True)
    for degree, ax in enumerate(axes.flat, start=1):
        w = np.asarray(fit_polynomial(x, y, degree))
        error = mean_squared_error(y, np.asarray(predict_polynomial(w, x)))
        ax.plot(grid, predict_polynomial(w, grid), label="fit")
        ax.plot(x, y, "k.", label="data")
        ax.set(title=f"degree {degree}: MSE {error:.3f}", xlabel="x", ylabel="y", ylim=(-3, 5))
        ax.label_outer()
    figure.axes[0].legend()


def plot_training_and_validation() -> None:
    import matplotlib.pyplot as plt

    x, y = np.loadtxt("lecture_points.csv", delimiter=",", skiprows=1, usecols=(0, 1)).T
    degrees = range(9)
    training, validation = np.transpose([loocv_errors(x, y, degree) for degree in degrees])
    _, axes = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
    for ax in axes:
        ax.plot(degrees, training, "o-", label="training")
        ax.plot(degrees, validation, "s--", label="validation")
        ax.set(xlabel="degree", ylabel="mean squared error")
    axes[0].set(title="Close up", ylim=(-0.05, 2))
    axes[1].set(title="On a logarithmic scale", yscale="log", ylim=(1e-2, 1e4))
    axes[1].legend()


def plot_splits() -> None:
    import matplotlib.pyplot as plt

    styles = {"training": ".", "validation": "s", "test": "^"}
    splits = [split_indices(30, 6, 4, np.random.default_rng(seed)) for seed in range(6)]
    plt.figure(figsize=(9, 3), layout="constrained")
    for part, (name, marker) in enumerate(styles.items()):
        points = [(index, seed) for seed, split in enumerate(splits) for index in split[part]]
        plt.plot(*np.transpose(points), marker, label=name)
    plt.xlabel("index")
    plt.ylabel("seed")
    plt.legend(loc="upper left", bbox_to_anchor=(1, 1))

"""What every function accepts, and how it refuses the rest."""

import inspect
import pickle
from fractions import Fraction

import cloudpickle
import numpy as np
import pytest
from numpy.testing import assert_array_equal, assert_equal

import mlgrade_reference as ref

FUNCTIONS = [name for name in ref.__all__ if inspect.isfunction(getattr(ref, name))]


def good_arguments(name):
    """Valid arguments for the named function. Arrays are read-only, so a write to one fails."""
    values = {
        "X": [[1, -1], [1, 0.5], [1, 2], [1, -2]],
        "x": [1, 2] if name.endswith("_update") else [1, 2, 3, 5],
        "y": 1.0 if name.endswith("_update") else [1, 1, 1, 1],
        "degrees": (0, 1),
        "n": 4,
        "starts": [[1, 2], [3, 4]],
        "gradient": lambda u: u,
        "cost": lambda u: u @ u,
        "step_size": lambda i: 0.1,
        "rng": np.random.default_rng(0),
        "tolerance": 0.0,
    }
    for keys, value in [
        ("w theta start z y_true y_pred prior likelihood", [0.25, 0.75]),
        ("degree n_validation n_test n_inputs i period", 1),
        ("steps max_steps trial_steps max_updates repeats", 3),
        ("alpha sigma lam lam1 lam2 t threshold", 0.1),
        ("log_x log_y", True),
    ]:
        values |= dict.fromkeys(keys.split(), value)
    for key, value in values.items():
        if isinstance(value, list):
            values[key] = np.array(value, dtype=float)
            values[key].flags.writeable = False
    return {key: values[key] for key in inspect.signature(getattr(ref, name)).parameters}


def call(name, **changes):
    return getattr(ref, name)(**good_arguments(name) | changes)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_keywords_lists_and_the_bare_body_all_agree(name):
    function, expected = getattr(ref, name), call(name)
    as_lists = [
        a.tolist() if isinstance(a, np.ndarray) else a for a in good_arguments(name).values()
    ]
    assert_equal(function(*as_lists), expected)
    assert_equal(function.__wrapped__(**good_arguments(name)), expected)


def test_functions_survive_pickling_by_value():
    cloudpickle.register_pickle_by_value(ref)
    try:
        copies = pickle.loads(cloudpickle.dumps([getattr(ref, name) for name in FUNCTIONS]))
    finally:
        cloudpickle.unregister_pickle_by_value(ref)
    for name, copy in zip(FUNCTIONS, copies, strict=True):
        assert copy is not getattr(ref, name)
        assert_equal(copy(**good_arguments(name)), call(name))


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("predict_polynomial", ([2, 1], 3), 7),
        ("predict_polynomial", ([2, 1], [[0], [1]]), [[1], [3]]),
        ("design_matrix", (3, 2.0), [[9, 3, 1]]),
        ("design_matrix", ([2**40], np.int64(2)), [[2.0**80, 2.0**40, 1]]),
        ("mean_squared_error", (1, 3), 4),
        ("mean_squared_error", (Fraction(1), [3]), 4),
        ("perceptron_predict", ([1, 1], [1, -3]), -1),
        ("threshold_classifier", ([1, 1], [1, 3], 0.5), 1),
        ("perceptron_criterion", ([1, 1], np.empty((0, 2)), []), 0),
        ("gradient_descent", (lambda u: [1, 2], [0, 0], lambda i: 1, 2, 0), [-2, -4]),
        ("posterior", ([1, 1], [0.25, 0.75]), [0.25, 0.75]),
        ("soft_threshold", (-3, 1), -2),
        ("soft_threshold", ([3, 3], [0, 1]), [3, 2]),
        ("sigmoid", (0,), 0.5),
    ],
)
def test_unambiguous_input_is_accepted(name, arguments, expected):
    result = getattr(ref, name)(*arguments)
    assert_array_equal(result, expected)
    assert np.shape(result) == np.shape(expected)
    assert np.isscalar(result) == np.isscalar(expected)


@pytest.mark.parametrize("poison", [np.nan, np.inf])
@pytest.mark.parametrize("name", [name for name in FUNCTIONS if good_arguments(name)])
def test_every_numeric_argument_refuses_nan_and_infinity(name, poison):
    for key, value in good_arguments(name).items():
        if type(value) in (np.ndarray, float, int):
            with pytest.raises(ValueError, match=f"^{name}: {key} contains NaN or infinity"):
                call(name, **{key: np.full(np.shape(value), poison)})


@pytest.mark.parametrize("name", [n for n in FUNCTIONS if np.ndim(good_arguments(n).get("y"))])
def test_targets_must_be_one_for_each_row(name):
    with pytest.raises(ValueError, match=r"y has shape \(3,\) and [xX] has shape \(4,"):
        call(name, y=[1, 1, 1])
    with pytest.raises(ValueError, match=r"y must be 1-D, but has shape \(4, 1\)"):
        call(name, y=np.ones((4, 1)))


@pytest.mark.parametrize(
    ("name", "changes", "cause"),
    [
        ("squared_error_gradient", {"w": [1, 2, 3]}, "do not agree in their columns"),
        ("perceptron_predict", {"X": [1, 2, 3]}, "do not agree in their columns"),
        ("posterior", {"prior": [1]}, "do not agree in their hypotheses"),
        ("mean_squared_error", {"y_pred": 1}, "do not agree in their shape"),
        ("mean_squared_error", {"y_pred": [[1], [2]]}, "do not agree in their shape"),
        ("soft_threshold", {"t": [1, 2, 3]}, "do not agree in their shape"),
        ("mean_squared_error", {"y_true": []}, "y_true is empty"),
        ("least_squares", {"X": np.empty((0, 2))}, "X is empty"),
        ("least_squares", {"X": [1, 2, 3, 4]}, "X must be 2-D"),
        ("least_squares", {"X": [[1, 2], [3]]}, "rows of equal length"),
        ("sigmoid", {"z": "1"}, "only real numbers"),
        ("sigmoid", {"z": 1j}, "only real numbers"),
        ("sigmoid", {"z": None}, "only real numbers"),
        ("design_matrix", {"degree": -1}, "degree must not be negative"),
        ("design_matrix", {"degree": 1.5}, "degree must be a whole number"),
        ("design_matrix", {"degree": True}, "degree must be a whole number"),
        ("design_matrix", {"degree": 10**12}, "too many features"),
        ("polynomial_features", {"X": np.ones((1, 100)), "degree": 10}, "too many features"),
        ("polynomial_features", {"X": np.ones((5000, 30)), "degree": 4}, "too many features"),
        ("select_degree", {"degrees": []}, "degrees is empty"),
        ("select_degree", {"degrees": 2}, "must be a list"),
        ("select_degree", {"degrees": [1, -1]}, "each of degrees must not be negative"),
        ("loocv_errors", {"x": [1], "y": [1]}, "at least 2 points"),
        ("split_indices", {"n_test": 4}, "more than n = 4"),
        ("split_indices", {"rng": 0}, "must be a NumPy Generator"),
        ("repeated_holdout", {"n_test": 3}, "none of 4 rows to train on"),
        ("halving_step_size", {"period": 0}, "period must be at least 1"),
        ("gradient_descent", {"step_size": 0.1}, "step_size must be a function"),
        ("gradient_descent", {"step_size": lambda i: -1}, r"step_size\(0\) must not be negative"),
        ("gradient_descent", {"gradient": lambda u: 1}, r"gradient returned shape \(\)"),
        ("random_restarts", {"cost": lambda u: u}, "cost must be a single number"),
        ("train_perceptron", {"y": [1, 0, 1, 0]}, "only the labels -1 and 1, but got 0"),
        ("perceptron_update", {"y": 0}, "only the labels -1 and 1"),
        ("cross_entropy", {"y": [1, -1, 1, 1]}, "only the labels 0 and 1, but got -1"),
        ("posterior", {"prior": [-1, 2]}, "prior must not be negative"),
        ("posterior", {"prior": [1, 0], "likelihood": [0, 1]}, "zero for every hypothesis"),
        ("gaussian_log_likelihood", {"sigma": 0}, "sigma must be positive"),
        ("ridge", {"lam": -1}, "lam must not be negative"),
        ("ridge", {"lam": [1, 2]}, "lam must be a single number"),
        ("fit_log_model", {"x": [0, 1, 2, 3]}, "x must be positive to take its log"),
        ("fit_log_model", {"y": [1, 1, -2, 3]}, "y must be positive to take its log"),
        ("fit_log_model", {"x": [2, 2, 2, 2]}, "2 distinct values"),
        ("fit_log_model", {"log_x": "no"}, "log_x must be True or False"),
        ("predict_log_model", {"x": 0}, "x must be positive to take its log"),
        ("predict_log_model", {"theta": [1, 2, 3]}, r"must be \(intercept, slope\)"),
    ],
)
def test_bad_input_names_its_cause(name, changes, cause):
    with pytest.raises(ValueError, match=cause):
        call(name, **changes)


def test_divergence_suggests_a_smaller_step():
    with np.errstate(over="ignore", invalid="ignore"):
        with pytest.raises(ValueError, match="smaller step size"):
            call("batch_lms", alpha=100, steps=1000)
        with pytest.raises(ValueError, match="smaller step size"):
            call("gradient_descent", step_size=lambda i: 100, max_steps=1000)


@pytest.mark.parametrize(
    ("args", "kwargs"), [((), {}), ((1, 2), {}), ((1,), {"z": 1}), ((), {"x": 1})]
)
def test_a_malformed_call_is_a_type_error(args, kwargs):
    with pytest.raises(TypeError, match="sigmoid"):
        ref.sigmoid(*args, **kwargs)

"""Argument checking, kept in a decorator so that each function's body is only its mathematics.

A rule converts one argument or raises ValueError. A relation then looks at several converted
arguments together.
"""

import functools
import inspect
import math
import numbers
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, ParamSpec, TypeVar

import numpy as np

P = ParamSpec("P")
R = TypeVar("R")

# For each named dimension met so far in a call: its extent, and the argument that fixed it.
Extents = dict[str, tuple[object, str, tuple[int, ...]]]
Rule = Callable[[str, Any, Extents], Any]
Relation = Callable[[dict[str, Any]], None]

MAX_FEATURES = 1_000_000
MAX_ENTRIES = 100_000_000  # 800 MB of float64

_FLOAT = np.dtype(np.float64)
_DIVERGENCE_HINT = "; if it came from descent, try a smaller step size"


def checked(*relations: Relation, **rules: Rule) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Pass each argument through the rule of the same name, then test the relations."""

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        names = tuple(inspect.signature(function).parameters)
        if tuple(rules) != names:
            raise TypeError(f"{function.__name__} needs one rule for each of {names}, in order")
        call: Callable[..., Any] = function

        @functools.wraps(function)
        def wrapper(*args: P.args, **kwargs: P.kwargs) -> R:
            if len(args) > len(names) or kwargs.keys() != set(names[len(args) :]):
                return function(*args, **kwargs)  # Python words this TypeError best.
            values = dict(zip(names, args, strict=False), **kwargs)
            extents: Extents = {}
            try:
                for name, rule in rules.items():
                    values[name] = rule(name, values[name], extents)
                for relation in relations:
                    relation(values)
            except ValueError as error:
                raise ValueError(f"{function.__name__}: {error}") from None
            result: R = _unbox(call(**values))
            return result

        return wrapper

    return decorate


def _unbox(result: Any) -> Any:
    return result[()] if isinstance(result, np.ndarray) and result.ndim == 0 else result


def _floats(name: str, value: Any, hint: str = "") -> np.ndarray:
    is_ready = type(value) is np.ndarray and value.dtype is _FLOAT
    values: np.ndarray = value if is_ready else _converted(name, value)
    if 0 in np.isfinite(values).tobytes():  # on a small array, `all` takes three times as long
        raise ValueError(f"{name} contains NaN or infinity{hint}")
    return values


def _converted(name: str, value: Any) -> np.ndarray:
    with suppress(TypeError, ValueError, OverflowError):
        values = np.asarray(value)
        # Objects cover fractions and integers beyond 64 bits.
        if values.dtype.kind in "biuf" or (
            values.dtype.kind == "O" and all(isinstance(v, numbers.Real) for v in values.flat)
        ):
            return values.astype(_FLOAT, copy=False)
    raise ValueError(f"{name} must hold only real numbers, in rows of equal length")


def _agree(name: str, values: np.ndarray, dimension: str, extent: object, extents: Extents) -> None:
    expected, other, shape = extents.setdefault(dimension, (extent, name, values.shape))
    if extent != expected:
        raise ValueError(
            f"{name} has shape {values.shape} and {other} has shape {shape}, "
            f"which do not agree in their {dimension}"
        )


def array(*dimensions: str, may_be_empty: bool = False, hint: str = "") -> Rule:
    """A finite array whose named dimensions agree with those of the other arguments."""

    def rule(name: str, value: Any, extents: Extents) -> np.ndarray:
        values = _floats(name, value, hint)
        if values.ndim != len(dimensions):
            raise ValueError(f"{name} must be {len(dimensions)}-D, but has shape {values.shape}")
        if values.size == 0 and not may_be_empty:
            raise ValueError(f"{name} is empty")
        for dimension, extent in zip(dimensions, values.shape, strict=True):
            _agree(name, values, dimension, extent, extents)
        return values

    return rule


matrix = array("rows", "columns")
per_row = array("rows")
row = array("columns")
weights = array("columns", hint=_DIVERGENCE_HINT)
coefficients = array("coefficients")
# A sum or a prediction over no rows is well defined, although a fit is not.
matrix_or_empty = array("rows", "columns", may_be_empty=True)
per_row_or_empty = array("rows", may_be_empty=True)


def weights_to_update(name: str, value: Any, extents: Extents) -> Any:
    if weights(name, value, extents) is not value:
        raise ValueError(f"{name} is changed in place, so it must be an array of float64")
    return value


def matrix_or_row(name: str, value: Any, extents: Extents) -> Any:
    values = _floats(name, value)
    return (row if values.ndim == 1 else matrix_or_empty)(name, values, extents)


def points(name: str, value: Any, extents: Extents) -> Any:
    """A vector, of which a lone number is the shortest."""
    is_vector = getattr(value, "ndim", 0) == 1
    vector = value if is_vector else np.atleast_1d(_floats(name, value))
    return per_row_or_empty(name, vector, extents)


def line(name: str, value: Any, extents: Extents) -> np.ndarray:
    values = _floats(name, value)
    if values.shape != (2,):
        raise ValueError(f"{name} must be (intercept, slope), but has shape {values.shape}")
    return values


def any_shape(name: str, value: Any, extents: Extents) -> np.ndarray:
    values = _floats(name, value)
    _agree(name, values, "shape", values.shape, extents)
    return values


def paired_values(name: str, value: Any, extents: Extents) -> np.ndarray:
    """One of two arrays of equal shape; a lone value matches a lone value however it is boxed."""
    values = _floats(name, value)
    if values.size == 0:
        raise ValueError(f"{name} is empty")
    values = values.reshape(1) if values.size == 1 else values
    _agree(name, values, "shape", values.shape, extents)
    return values


def number(name: str, value: Any, extents: Extents) -> float:
    if isinstance(value, float) and math.isfinite(value):
        return float(value)  # The common case in inner loops.
    values = _floats(name, value)
    if values.size != 1:
        raise ValueError(f"{name} must be a single number, but has shape {values.shape}")
    return float(values.item())


def number_or_same_shape(name: str, value: Any, extents: Extents) -> Any:
    values = _floats(name, value)
    return (number if values.size == 1 else any_shape)(name, values, extents)


def _restricted(base: Rule, is_bad: Callable[[Any], Any], requirement: str) -> Rule:
    def rule(name: str, value: Any, extents: Extents) -> Any:
        value = base(name, value, extents)
        bad = is_bad(value)
        if np.count_nonzero(bad):
            raise ValueError(f"{name} must {requirement}, but got {np.extract(bad, value)[0]:g}")
        return value

    return rule


def _labels(base: Rule, low: int, high: int) -> Rule:
    return _restricted(
        base, lambda y: (y != low) & (y != high), f"hold only the labels {low} and {high}"
    )


def _not_negative(base: Rule) -> Rule:
    return _restricted(base, lambda value: value < 0, "not be negative")


non_negative = _not_negative(number)
positive = _restricted(number, lambda value: value <= 0, "be positive")
thresholds = _not_negative(number_or_same_shape)
per_hypothesis = _not_negative(array("hypotheses"))
sign_label = _labels(number, -1, 1)
sign_labels = _labels(per_row_or_empty, -1, 1)
binary_labels = _labels(per_row_or_empty, 0, 1)


def count(name: str, value: Any, extents: Extents) -> int:
    """A whole number, zero or more; 3.0 is as good as 3."""
    if type(value) is int and 0 <= value <= MAX_ENTRIES:
        return value  # The common case in inner loops.
    real = non_negative(name, value, extents)
    if isinstance(value, bool | np.bool_) or not real.is_integer():
        raise ValueError(f"{name} must be a whole number, but got {value!r}")
    return int(value if isinstance(value, numbers.Integral) else real)


positive_count = _restricted(count, lambda value: value == 0, "be at least 1")


def counts(name: str, value: Any, extents: Extents) -> list[int]:
    if not isinstance(value, Iterable) or getattr(value, "ndim", 1) != 1:
        raise ValueError(f"{name} must be a list of whole numbers, but got {value!r}")
    members = [count(f"each of {name}", member, extents) for member in value]
    if not members:
        raise ValueError(f"{name} is empty")
    return members


def flag(name: str, value: Any, extents: Extents) -> bool:
    if not isinstance(value, numbers.Integral | np.bool_) or value not in (0, 1):
        raise ValueError(f"{name} must be True or False, but got {value!r}")
    return bool(value)


def generator(name: str, value: Any, extents: Extents) -> Any:
    if not (hasattr(value, "permutation") and hasattr(value, "choice")):
        raise ValueError(f"{name} must be a NumPy Generator, such as np.random.default_rng(0)")
    return value


def _require_callable(name: str, value: Any) -> None:
    if not callable(value):
        raise ValueError(f"{name} must be a function, but got {type(value).__name__}")


def schedule(name: str, value: Any, extents: Extents) -> Callable[[int], float]:
    """A function from the step number to a step size."""
    _require_callable(name, value)
    return lambda i: non_negative(f"{name}({i})", value(i), {})


def scalar_function(name: str, value: Any, extents: Extents) -> Callable[[np.ndarray], float]:
    """A function from a point to a number."""
    _require_callable(name, value)
    return lambda u: number(f"the result of {name}", value(u), {})


def vector_field(name: str, value: Any, extents: Extents) -> Callable[[np.ndarray], np.ndarray]:
    """A function from a point to an array of the same shape."""
    _require_callable(name, value)

    def field(u: np.ndarray) -> np.ndarray:
        result = _floats(f"the result of {name}", value(u), _DIVERGENCE_HINT)
        if result.shape != u.shape and not result.size == u.size == 1:
            raise ValueError(f"{name} returned shape {result.shape} at a point of shape {u.shape}")
        return result.reshape(u.shape)

    return field


def _require_room(n_rows: int, n_features: int) -> None:
    if n_features > MAX_FEATURES or n_rows * n_features > MAX_ENTRIES:
        raise ValueError(
            f"too many features to hold: the limits are {MAX_FEATURES:,} columns "
            f"and {MAX_ENTRIES:,} entries, so lower the degree"
        )


def powers_fit_in_memory(values: dict[str, Any]) -> None:
    _require_room(len(values["x"]), values["degree"] + 1)


def monomials_fit_in_memory(values: dict[str, Any]) -> None:
    n_rows, n_inputs = values["X"].shape
    _require_room(n_rows, math.comb(n_inputs + values["degree"], n_inputs))


def a_point_can_be_left_out(values: dict[str, Any]) -> None:
    if len(values["x"]) < 2:
        raise ValueError("leaving one point out needs at least 2 points")


def held_out_rows_exist(values: dict[str, Any]) -> None:
    held_out = values["n_validation"] + values["n_test"]
    if held_out > values["n"]:
        raise ValueError(f"n_validation + n_test is {held_out}, more than n = {values['n']}")


def training_rows_remain(values: dict[str, Any]) -> None:
    if values["n_validation"] + values["n_test"] >= len(values["x"]):
        raise ValueError(
            f"n_validation + n_test leaves none of {len(values['x'])} rows to train on"
        )


def data_is_possible(values: dict[str, Any]) -> None:
    if not np.any(values["prior"] * values["likelihood"]):
        raise ValueError("prior × likelihood is zero for every hypothesis")


def logs_exist(values: dict[str, Any]) -> None:
    for name in ("x", "y"):
        if name in values and values[f"log_{name}"] and np.any(values[name] <= 0):
            lowest = values[name].min()
            raise ValueError(f"{name} must be positive to take its log, but got {lowest:g}")


def x_varies(values: dict[str, Any]) -> None:
    if np.ptp(values["x"]) == 0:
        raise ValueError("a line needs at least 2 distinct values of x")

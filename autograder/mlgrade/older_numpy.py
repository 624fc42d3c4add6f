"""What NumPy 1.26 has and NumPy 2 lacks, put back for students' code."""

import ctypes
import functools
import gc
import math
import sys
from typing import Any

import numpy as np

from mlgrade_checks.checks.ownership import is_own_code

RENAMED = {
    **dict.fromkeys(("Inf", "Infinity", "infty", "PINF"), np.inf),
    **dict.fromkeys(("NaN", "NAN"), np.nan),
    **dict.fromkeys(("complex_", "cfloat"), np.complex128),
    **dict.fromkeys(("clongfloat", "longcomplex"), np.clongdouble),
    "NINF": -np.inf,
    "PZERO": 0.0,
    "NZERO": -0.0,
    "float_": np.float64,
    "longfloat": np.longdouble,
    "singlecomplex": np.complex64,
    "string_": np.bytes_,
    "unicode_": np.str_,
    "int0": np.intp,
    "uint0": np.uintp,
    "bool8": np.bool_,
    "alltrue": np.all,
    "sometrue": np.any,
    "product": np.prod,
    "cumproduct": np.cumprod,
    "round_": np.round,
    "mat": np.asmatrix,
    "math": math,
    "issubsctype": np.issubdtype,
    "msort": lambda a: np.sort(a, axis=0),
    "asfarray": lambda a, dtype=float: np.asarray(
        a, dtype if np.issubdtype(dtype, np.inexact) else float
    ),
    "find_common_type": lambda arrays, scalars: np.result_type(*arrays, *scalars),
    **{
        name: getattr(np.exceptions, name)
        for name in np.exceptions.__all__ + ["RankWarning"]  # noqa: RUF005
    },
}
_METHODS = {
    "ptp": lambda array, *args, **kwargs: np.ptp(array, *args, **kwargs),
    "itemset": lambda array, *args: _itemset(array, *args),
    "tostring": lambda array, *args, **kwargs: array.tobytes(*args, **kwargs),
    "newbyteorder": lambda array, order="S": array.view(array.dtype.newbyteorder(order)),
}


def restore_names() -> None:
    for name, value in RENAMED.items():
        vars(np).setdefault(name, value)
    # `from numpy import *` had these too, but never took the student's `math`.
    np.__all__ = sorted({*np.__all__, *RENAMED} - {"math"})
    # A compiled class cannot be assigned to, but the dictionary behind it can.
    [attributes] = gc.get_referents(vars(np.ndarray))
    attributes.update(_METHODS)
    ctypes.pythonapi.PyType_Modified(ctypes.py_object(np.ndarray))


def restore_copy_if_needed() -> None:
    """`np.array(x, copy=False)` used to copy where it had to. This slows `np.array` a little."""
    array = np.array

    @functools.wraps(array)
    def lenient(*args: Any, **kwargs: Any) -> Any:
        if kwargs.get("copy") is False and is_own_code(sys._getframe(1).f_code.co_filename):
            kwargs["copy"] = None
        return array(*args, **kwargs)

    vars(np)["array"] = lenient


def _itemset(array: np.ndarray, *args: Any) -> None:
    index, value = args[0] if len(args) == 2 else args[:-1] or 0, args[-1]
    (array if isinstance(index, tuple) else array.flat)[index] = value

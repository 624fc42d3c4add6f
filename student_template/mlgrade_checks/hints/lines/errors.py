"""What the commonest errors of NumPy and Python mean, in words that quote nothing of the run."""

import re

_MEANINGS = {
    "could not be broadcast|could not broadcast|non-broadcastable": (
        "Two arrays' shapes do not fit together. `*`, `+` and `-` go entry by entry, and match "
        "shapes from the last axis; `@` is the matrix product. Print each `.shape`."
    ),
    "mismatch in its core dimension|not aligned|Incompatible dimensions": (
        "A matrix product's shapes do not fit: the last axis on the left must be as long as the "
        "first on the right. Print each `.shape`, and look for a transpose or a missing column."
    ),
    "matmul: Input operand . does not have enough": (
        "`@` needs an array on each side, and one side is a single number or None. Print both, "
        "and see where that one comes from."
    ),
    "truth value of an? (array|Series|DataFrame)": (
        "`if`, `and`, `or`, `max` and `min` need one True or False, but were given a whole array. "
        "`np.where` and `np.maximum` decide for each entry; `.any()` and `.all()` give one answer."
    ),
    "setting an array element with a sequence": (
        "Several numbers are being put where one belongs, or an array's rows differ in length."
    ),
    "arrays? can be converted to Python scalars|must be real number, not (list|numpy)": (
        "Something that takes a single number, such as `float` or a function of `math`, was given "
        "an array. NumPy's own functions take whole arrays."
    ),
    "only integers, slices|must be of integer|indices must be integers": (
        "An index is not a whole number. `/` always gives a float, as does an array of floats, "
        "even where its entries look whole."
    ),
    "cannot be interpreted as an integer|only integer scalar arrays|as a data type": (
        "A size, a count or an axis is not a whole number. Look at what each argument of the call "
        "stands for: a shape is one tuple, and the second argument of `np.max` is an axis."
    ),
    "AxisError|too many indices|tuple index out of range|invalid index to scalar": (
        "An array has fewer axes than the code expects. A vector has only axis 0, and a single "
        "number has none. Print its `.shape`."
    ),
    "out of bounds|index out of range": (
        "An index is past the end. The last of n entries is number n − 1, and `X[i]` is a row, "
        "not a column."
    ),
    "Cannot cast ufunc": (
        "Floats are being stored in place in an array of whole numbers. Make the array of floats."
    ),
    "must have same number of dimensions|for the concatenation axis must match": (
        "Arrays that are joined need the same number of axes, and equal lengths along the others. "
        "A vector (n,) is not a column (n, 1)."
    ),
    "cannot reshape": "The new shape does not hold the same number of entries as the array.",
    "must be square|at least two-dimensional": "`inv` and `solve` need a square matrix.",
    "Singular matrix": "The matrix has no inverse: some of its columns depend on the others.",
    "zero-size array|empty sequence|argument is empty": (
        "The largest or smallest of no entries was asked for. What should happen if none is left?"
    ),
    "'NoneType'|non-iterable NoneType": (
        "A value is None. That is what a function without `return` gives, and so does one that "
        "works in place, such as `shuffle`, `sort` or a list's `append`."
    ),
    "can't multiply sequence|can only concatenate list|for [^:]+: .*'list'|'list' object has no": (
        "A list is being used as an array. Arithmetic needs `np.array(...)` round it."
    ),
    "ufunc 'bitwise_xor'|for \\^:": "In Python a power is `**`. `^` means something else.",
    "object is not callable": (
        "Something is called as a function, but is not one. Look for a missing `*`, round brackets "
        "for square ones, or a number given where a function is expected."
    ),
    "'(builtin_function_or_)?(method|function)'": (
        "A function is being used as a value. It needs brackets, and its arguments, to be called."
    ),
    "has no len|unsized object|object is not iterable|iteration over a 0-d|is not subscriptable": (
        "A single number is being used as if it held several. Can that value be just one number?"
    ),
    "values to unpack|cannot unpack": "The names on the left and the values differ in number.",
    "UnboundLocalError": (
        "A variable is read before it is set. Is it set in a loop or a branch that never ran?"
    ),
    "NameError": "A name is not defined. Look at its spelling, and for a missing import.",
    "ZeroDivisionError": "Something is divided by zero. Which input makes that happen?",
}


def meaning_of(error: str) -> str:
    """`error` is a traceback's last line."""
    return next((words for signs, words in _MEANINGS.items() if re.search(signs, error)), "")

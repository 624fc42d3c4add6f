import numpy as np
import pandas as pd
import pytest

from mlgrade_checks.checks.judging import CaseResult
from mlgrade_checks.checks.model import RETURNED, Case, CompiledCheck, KnownMistake, Output, Probe
from mlgrade_checks.hints.diagnose import diagnose
from mlgrade_checks.values.compare import Mismatch, compare, conform
from mlgrade_checks.values.plain import decode, encode

VECTOR = np.array([1.0, 2.0])


def judge(result, expected):
    compare(conform(decode(encode(result)), expected), expected, 1e-6, 1e-8)
    return "right"


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        ([1, 2], VECTOR),
        ((1.0, np.float32(2)), VECTOR),
        (pd.Series([1.0, 2.0]), VECTOR),
        (np.array([1, 2], dtype=object), VECTOR),
        (range(1, 3), VECTOR),
        (np.array([True, False]), np.array([1, 0])),
        (np.float64(2.5), 2.5),
        (np.array(2.5), 2.5),
        (2.0, 2),
        (np.True_, True),
        (VECTOR, (1.0, 2.0)),
        (np.array(["a", "b"]), ["a", "b"]),
        ({np.str_("a"): np.int64(1)}, {"a": 1}),
    ],
)
def test_any_form_of_the_right_values_is_right(result, expected):
    assert judge(result, expected) == "right"


@pytest.mark.parametrize(
    ("result", "expected", "message"),
    [
        (None, VECTOR, "is None"),
        ("2.5", 2.5, "is a string, not a number"),
        ([[1], [2, 3]], VECTOR, "is a list of length 2, not an array"),
        (VECTOR[:, None], VECTOR, r"shape \(2, 1\), but should have shape \(2,\)"),
        (1.0, np.ones(2), r"shape \(\), but should have shape \(2,\)"),
        ([2.5], 2.5, "should be a single number"),
        ([1, np.nan], VECTOR, r"is nan at \[1\]"),
        ([1, 2.001], VECTOR, r"is 2.001 at \[1\], not 2.0 \(out by 0.001; allowed 2e-06"),
        (VECTOR + 1j, VECTOR, "not an array"),
        (10**9 + 1, 10**9, "not 1000000000"),
        (1e300, np.inf, "not inf"),
        ((VECTOR, False), (VECTOR, True), "item 1 of the result is False, not True"),
        ({"b": 1}, {"a": 1}, "has keys"),
    ],
)
def test_each_stage_says_what_differs(result, expected, message):
    with pytest.raises(Mismatch, match=message):
        judge(result, expected)


def trial(result, expected):
    case = Case(encode(()), expected, 1e-6, 1e-8)
    return CaseResult(
        CompiledCheck("c", False, 1, Probe("", "", ()), (case,)),
        case,
        Output(RETURNED, result),
        "wrong",
    )


def test_transposed_and_swapped_results_are_named():
    matrix = np.arange(6.0).reshape(2, 3)
    assert "transposed" in diagnose([trial(matrix.T, matrix)], [])
    assert "opposite order" in diagnose([trial((2.5, 1.5), (1.5, 2.5))], [])


def test_one_small_whole_number_is_not_evidence():
    known = KnownMistake("It is the index.", [Output(RETURNED, 0)] * 3)
    assert diagnose([trial(0, 2)], [known]) == ""
    assert diagnose([trial(0, n) for n in (2, 5, 3)], [known]) == "It is the index."


def test_two_mistakes_that_both_fit_give_no_hint():
    known = [KnownMistake(hint, [Output(RETURNED, 0.3)]) for hint in "AB"]
    assert diagnose([trial(0.3, 2.5)], known[:1]) == "A"
    assert diagnose([trial(0.3, 2.5)], known) == ""

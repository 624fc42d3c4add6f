"""Python itself is the oracle: a split test passes exactly the answers that the whole one does."""

import doctest
import math
from collections import deque

import numpy as np
import pandas as pd
import pytest

from mlgrade.authoring.splitting.cases import (
    as_written,
    is_open_to_forgery,
    probe_of,
    recording,
    split,
)
from mlgrade.authoring.splitting.rewriting import TestCode as Code
from mlgrade.importers.otter_tests import code_of_a_doctest
from mlgrade_checks.checks.model import RETURNED, Experiment
from mlgrade_checks.checks.observing import observe_here
from mlgrade_checks.checks.split_tests import DISPLAYED, POINTS, TRUE, judge_test
from mlgrade_checks.values.plain import decode, encode

IMPORTS = {"np": "numpy", "pd": "pandas", "math": "math"}


def notebook(f):
    return {"np": np, "pd": pd, "math": math, "f": f, "x": f(3), "data": np.arange(3.0)}


def square(v):
    return v * v


ANSWERS = {
    "right": square,
    "by a power": lambda v: v**2,
    "in floats": lambda v: v * v * 1.0,
    "in float32": lambda v: np.float32(v * v) if np.isscalar(v) else v * v,
    "nearly": lambda v: v * v + 1e-7,
    "out by one": lambda v: v * v + 1,
    "doubled": lambda v: 2 * v,
    "nothing": lambda v: None,
    "in a list": lambda v: [v * v],
    "as a range": lambda v: range(v * v, v * v + 1),
    "as a deque": lambda v: deque([v * v]),
    "draws first": lambda v: (np.random.rand(), v * v)[1],
}
# Each expects 9409, which is 97 squared, or a value that is computed from it.
CONCEALED = [
    "assert f(97) == 9409",
    "assert 9409 == f(97), 'it is 9409'",
    "assert not f(97) != 9409",
    "assert 9408 < f(97) <= 9409",
    "assert f(97) in (9409, -1)",
    "assert abs(f(97) - 9409) < 1e-3",
    "assert np.abs(f(np.array([97])) - [9409]).max() < 1e-3",
    "assert np.linalg.norm(f(np.array([97, 0])) - np.array([9409, 0])) <= 1e-5",
    "assert round(f(97) / 9409, 3) == 1",
    "assert np.isclose(f(97), 9409, rtol=1e-9)",
    "assert math.isclose(f(97), 9409)",
    "assert (f(np.array([1, 97])) == [1, 9409]).all()",
    "assert np.array_equal(f(np.array([97])), [9409])",
    "from numpy.testing import assert_allclose as close\nclose(f(97), 9409, err_msg='not 9409')",
    "np.testing.assert_array_almost_equal(f(np.array([97.0])), [9409], decimal=3)",
    "pd.testing.assert_frame_equal(f(pd.DataFrame({'a': [97]})), pd.DataFrame({'a': [9409]}))",
    "assert f(pd.Series([97])).equals(pd.Series([9409]))",
    "import pytest\nassert f(97) == pytest.approx(9409)",
    "import unittest\ncase = unittest.TestCase()\ncase.assertAlmostEqual(f(97), 9409, places=3)",
    "wanted = 9409\nresult = f(97)\nassert result == wanted",
    "wanted = []\nwanted.append(9409)\nassert [f(97)] == wanted",
    "for v, wanted in [(2, 4), (97, 9409)]:\n    assert f(v) == wanted",
    "for v, wanted in zip([np.array([97])], [[9409]]):\n    assert np.allclose(f(v), wanted)",
    "cases = [{'in': 97, 'out': 9409}]\nfor case in cases:\n    assert f(case['in']) == case['out']",
    "assert all(f(v) == w for v, w in {97: 9409}.items())",
    "assert f(2) == 4 and f(97) == 9409",
    "def slow(v):\n    return v * v * 9409 / 9409\nv = np.random.rand(3) + 1\nassert np.allclose(f(v), slow(v))",
    "def test():\n    assert f(97) == 9409\ntest()",
    "assert isinstance(f(97), int) and f(97) == 9409",
    "assert type(f(97)) is int\nassert f(97) is not None\nassert f(97) == 9409",
]
OPEN = [
    "assert np.allclose(f(data), data ** 2)",
    "assert x is None or f(x) == 81",
    "for v in f(data):\n    assert v < 4.5",
    "for _ in range(3):\n    v = 1 + np.random.rand()\n    assert np.isclose(f(v), v * v)",
    "try:\n    f('a')\nexcept TypeError:\n    pass\nelse:\n    raise AssertionError\nassert f(1) == 1",
    "def check(a, b):\n    assert a == b\ncheck(f(2), 4)",
    "import numbers\nassert isinstance(f(2), numbers.Integral)",
    "class Box:\n    def __init__(self, v): self.v = v\n    def __eq__(self, o): return self.v == o.v\nassert Box(f(2)) == Box(4)",
    "for v in [1, 2, 3]:\n    if f(v) > 4: break\n    assert f(v) == v * v",
    "assert (y := f(2)) == 4\nassert y > 3",
    "seen = []\nfor v in (1, 2): seen.append(f(v))\nassert seen == [1, 4]\nassert f is not abs",
]


def observed(namespace, case):
    [outcome] = observe_here(namespace, [Experiment(probe_of(()), 0, [case.inputs])])
    return outcome


def frozen(source, ending=TRUE, solution=square, **more):
    test = Code(source, ending, imports=IMPORTS, defined={"f", "x", "data"}, **more)
    return split(test, observed(notebook(solution), recording(test)), True, 2)


def verdict(case, f):
    outcome = observed(notebook(f), case)
    stored = decode(encode(case.stored()))["expected"]
    return judge_test(outcome.value, stored, "") if outcome.kind == RETURNED else outcome.detail


def passes_whole(source, f):
    try:
        exec(source, notebook(f))
    except Exception:
        return False
    return True


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("source", CONCEALED + OPEN)
def test_it_passes_the_answers_that_python_passes(source):
    case = frozen(source)
    ours = {name: not verdict(case, f) for name, f in ANSWERS.items()}
    assert ours == {name: passes_whole(source, f) for name, f in ANSWERS.items()}
    assert ours["right"] and not all(ours.values())
    assert is_open_to_forgery(case) == (source in OPEN)


class Equal:
    def __eq__(self, other):
        return True

    __le__ = __ge__ = __lt__ = __gt__ = __eq__

    def __sub__(self, other):
        return 0


class EqualNumber(int):
    __eq__ = Equal.__eq__


@pytest.mark.parametrize("source", CONCEALED)
def test_no_expected_value_is_sent_and_no_trick_passes(source):
    case = frozen(source)
    assert b"9409" not in case.arguments
    assert verdict(case, lambda v: Equal())
    assert verdict(case, lambda v: EqualNumber(5))


@pytest.mark.parametrize(
    "kind", [list, deque, iter, lambda v: range(v[0], v[0] + 1), lambda v: {0: v[0]}.values()]
)
@pytest.mark.parametrize(
    "source", ["assert 4 in f(2)", "assert f(2) == [4]", "assert np.array_equal(f(2), [4])"]
)
def test_other_containers_compare_as_they_do_in_python(source, kind):
    def answer(v):
        return kind([v * v])

    assert (not verdict(frozen(source, solution=lambda v: [v * v]), answer)) == passes_whole(
        source, answer
    )


def test_nan_does_not_pass_for_equal_to_itself_unless_the_solution_has_it_too():
    def lost(v):
        return np.array([v, math.nan])

    source = "np.testing.assert_allclose(f(2), f(-2) ** 0 * f(2))"
    assert passes_whole(source, lost) and verdict(frozen(source), square) is None
    assert "NaN is not a right result" in verdict(frozen(source), lost)
    assert verdict(frozen(source, solution=lost), lost) is None


def test_a_failure_shows_both_values():
    said = verdict(frozen("assert np.allclose(f(np.array([2, 3])), np.array([4, 9]))"), abs)
    assert "is [2, 3]" in said and "Compared with: [4, 9]" in said and "2 of 2 entries" in said


def test_an_argument_that_is_changed_in_place_is_observed():
    case = frozen("a = [3, 1]\nf(a)\nassert a == [1, 3]", solution=lambda a: a == 3 or a.sort())
    assert b"[1, 3]" not in case.arguments
    assert "a is [3, 1]" in verdict(case, lambda a: a)


@pytest.mark.parametrize(
    ("source", "saved", "passing", "failing"),
    [
        ("f(4) == 16", "True", lambda v: np.int64(v * v), abs),
        ("f(4) == 16", "np.True_", square, abs),
        ("f(4) == 16", "", square, abs),
        ("f(4) == 15", "False", abs, lambda v: 15),
        ("f(4)", "16", lambda v: np.int64(v * v), lambda v: float(v * v)),
        ("f(4)", "", lambda v: print("debugging") or v * v, str),
        ("f(0.1)", "0.010000000000000002", lambda v: round(v * v, 2), lambda v: 0.0100001),
        ("[f(4)]", "[16]", square, lambda v: (v * v,)),
        ("f(data)", "array([0., 1., 4.])", lambda v: v**2, lambda v: [0.0, 1.0, 4.0]),
        ("np.array(f(4)).dtype", "dtype('int64')", square, float),
        ("print(f(4))", "16\n", square, abs),
    ],
)
def test_a_doctest_compares_values_and_not_their_text(source, saved, passing, failing):
    case = frozen(source, DISPLAYED, saved=saved)
    assert b"16" not in case.arguments
    assert not verdict(case, square) and not verdict(case, passing)
    assert verdict(case, failing)


@pytest.mark.parametrize(
    ("source", "saved"), [("f(4) == 15", "True"), ("f(4) == 15", ""), ("f(4)", "15")]
)
def test_the_solution_fails_a_doctest_that_it_does_not_meet(source, saved):
    assert verdict(frozen(source, DISPLAYED, saved=saved), square)


def test_a_cells_last_value_may_be_its_points():
    case = frozen("int(f(1) == 1) + int(f(3) == 9)", POINTS)
    assert [verdict(case, f)[0] for f in (square, abs, lambda v: 0)] == [1, 0.5, 0]
    assert verdict(frozen("f(3) == 9", POINTS), abs)
    assert not verdict(frozen("f(30)", POINTS), abs)


def test_a_numpy_number_is_a_score_only_if_the_solutions_is_full_marks():
    assert not verdict(frozen("np.float64(f(1) / 2)", POINTS), square)
    assert verdict(frozen("np.sum([f(1) == 1, f(3) == 9])", POINTS), abs)[0] == 0.5


@pytest.mark.parametrize(
    "transcript",
    [
        ">>> f(97)\n9409",
        ">>> a = f(2)\n>>> a == 4\nTrue\n>>> [f(3)]\n[9]",
        ">>> f(data)\narray([0., 1., 4.])",
        ">>> for v in (2, 3):\n...     print('is', f(v))\nis 4\nis 9",
        ">>> for v in (2, 3):\n...     f(v)\n4\n9",
        ">>> assert f(3) == 9",
        ">>> np.testing.assert_allclose(f(3), 9)",
        ">>> list(map(f, range(9)))  # doctest: +ELLIPSIS\n[0, 1, ..., 64]",
        ">>> 1 / (f(3) - 9)\nTraceback (most recent call last):\nZeroDivisionError: division by zero",
    ],
)
def test_with_no_solution_it_passes_the_answers_that_doctest_passes(transcript):
    def passes_as_a_doctest(f):
        test = doctest.DocTestParser().get_doctest(transcript, notebook(f), "", "", 0)
        return not doctest.DocTestRunner(verbose=False).run(test, out=len).failed

    case = as_written(code_of_a_doctest(transcript), 1)
    answers = {name: f for name, f in ANSWERS.items() if name != "in float32"}
    ours = {name: not verdict(case, f) for name, f in answers.items()}
    assert ours == {name: passes_as_a_doctest(f) for name, f in answers.items()}
    assert ours["right"] and b"9409" not in case.arguments


def test_with_no_solution_numpys_scalars_and_extra_printing_cost_nothing():
    case = as_written(code_of_a_doctest(">>> f(4)\n16\n>>> f(4) == 16\nTrue"), 1)
    assert not verdict(case, lambda v: print("debugging") or np.int64(v * v))
    assert verdict(case, abs) == "It fails at:\n    f(4)\nYours shows:\n    4\nExpected:\n    16"


@pytest.mark.parametrize(
    "reply", [None, 3, [], [[]], [["1:0"]], [["1:0", 4, 4]], [[["1:0"], 4]], [["1:0", 4]] * 2]
)
def test_a_forged_reply_fails_and_raises_nothing(reply):
    assert isinstance(judge_test(reply, frozen("assert f(2) == 4").expected, ""), str)


def test_two_huge_shapes_are_not_broadcast():
    expected = frozen("assert np.allclose(f(data), data ** 2)").expected
    reply = [["1:0", np.zeros((100_000, 1)), np.zeros(100_000)]]
    assert "shapes do not match" in judge_test(reply, expected, "")


def test_a_test_has_its_own_builtins():
    case = frozen("assert max([f(2), 1]) == sum([2, 2])")
    for f, passes in ((square, True), (abs, False)):
        outcome = observed(notebook(f) | {"sum": 7, "max": 10}, case)
        assert (not judge_test(outcome.value, case.expected, "")) == passes


@pytest.mark.parametrize(
    ("source", "ending"),
    [("ok = f(97) == 9409\nok", DISPLAYED), ("ok = f(97) == 9409\nassert ok", TRUE)],
)
def test_a_verdict_that_is_first_given_a_name_is_still_ours(source, ending):
    case = frozen(source, ending, saved="True")
    assert not verdict(case, square) and verdict(case, lambda v: Equal())


def test_a_verdict_that_cannot_be_made_ours_is_listed_as_open():
    assert is_open_to_forgery(frozen("ok = f(97) == 9409\nprint(ok)\nassert ok"))

"""Sparse matrices and large arrays, with small dense ones as the oracle."""

import json
import tracemalloc

import numpy as np
import pytest
import scipy.sparse

from mlgrade_checks.checks.observing import snapshot
from mlgrade_checks.values.compare import Mismatch, compare, conform, differences, same
from mlgrade_checks.values.plain import NotPlain, TooLarge, decode, encode, room_for
from mlgrade_checks.values.show import brief, literal

FORMS = [
    np.asarray,
    scipy.sparse.csr_matrix,
    scipy.sparse.csc_array,
    scipy.sparse.coo_array,
    scipy.sparse.lil_matrix,
]


def verdict(result, expected):
    result, expected = decode(encode(result)), decode(encode(expected))
    try:
        compare(conform(result, expected), expected, 1e-6, 1e-8)
    except Mismatch as mismatch:
        return str(mismatch)
    return ""


def test_sparse_matrices_get_the_verdict_that_dense_ones_do():
    draws = np.random.default_rng(0)
    for _ in range(8):
        right = draws.normal(size=(3, 4)) * (draws.random((3, 4)) < 0.4)
        moved = right + (draws.random((3, 4)) < 0.15)
        for result in (right, right + 1e-10, moved, right.T, right * (right > 0)):
            wanted = verdict(result, right)
            assert {verdict(a(result), b(right)) for a in FORMS for b in FORMS} == {wanted}


def test_a_sparse_matrix_keeps_its_type_and_can_be_pasted():
    for form in FORMS[1:4]:
        matrix = form(np.eye(3, dtype=np.float32))
        for copy in (decode(encode(matrix)), eval(literal(matrix), {"np": np, "scipy": scipy})):
            assert (type(copy), copy.dtype, (copy != matrix).nnz) == (form, np.float32, 0)


def test_a_huge_sparse_matrix_is_never_made_dense():
    def huge(values, rows):
        return scipy.sparse.coo_array((values, (rows, [5] * len(rows))), shape=(10**9, 10**9))

    expected = huge([1.0, 2.0], [0, 7])
    assert verdict(huge([1.5, 1.0, 0.5], [7, 0, 7]), expected) == ""
    assert "is 0.0 at [7, 5], not 2.0" in verdict(huge([1.0], [0]), expected)
    assert "should have shape (2, 2)" in verdict(expected, np.eye(2))
    assert "(7, 5): 2.0" in brief(expected)
    assert not any(same(expected, other, 0, 0) for other in (1.5, [1, 2], "text", {"a": 1}))


def test_a_change_to_a_large_or_sparse_argument_is_noticed():
    for argument in (np.ones((400, 400)), scipy.sparse.csr_array(np.eye(3))):
        before = snapshot(argument)
        assert snapshot(argument) == before
        argument[2, 2] = 5
        assert snapshot(argument) != before


def forged(header):
    text = json.dumps(header).encode()
    return len(text).to_bytes(4, "little") + text + np.array([1, 9, 9]).tobytes()


ONE = {"array": ["<i8", 1]}


@pytest.mark.parametrize(
    "header",
    [
        {"sparse": ["csr", True, [2, 2], ONE, [ONE, ONE]]},
        {"sparse": ["csr", True, [10**10, 10], ONE, [ONE, ONE]]},
        {"sparse": ["dia", True, [10, 10], ONE, [ONE, ONE]]},
        {"blank": [ONE, [10**6, 10**6]]},
        [{"texts": [[1001], ["a" * 1000, *[""] * 1000]]}] * 20,
    ],
)
def test_a_small_reply_cannot_stand_for_a_huge_or_unsound_value(header):
    assert decode(forged({"sparse": ["csr", True, [10, 10], ONE, [ONE, ONE]]}))[9, 9] == 1
    with pytest.raises(NotPlain):
        decode(forged(header))


def test_the_room_for_a_result_follows_from_what_is_expected():
    images = np.zeros((60_000, 28, 28), np.uint8)
    assert 8 * images.size < room_for(images) < 12 * images.size
    assert room_for(1.5) == 1_000_000
    with pytest.raises(TooLarge):
        encode(np.broadcast_to(0.0, (600_000, 28, 28)), room_for(images))


@pytest.mark.parametrize("shape", [(4_000_000,), (2, 2_000_000), (5_000, 28, 28)])
def test_large_arrays_are_compared_without_a_copy(shape):
    expected = np.random.default_rng(0).random(shape)
    result = np.asfortranarray(expected * (1 + 1e-9))
    result.flat[[0, 70_000, -1]] += 1
    tracemalloc.start()
    wrong = differences(result, expected, 1e-6, 1e-8)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.flatnonzero(wrong).tolist() == [0, 70_000, expected.size - 1]
    assert peak < expected.nbytes / 3

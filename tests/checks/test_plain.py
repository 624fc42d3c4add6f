import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from mlgrade_checks.values.compare import Mismatch, compare, conform
from mlgrade_checks.values.plain import Code, NotPlain, decode, encode
from mlgrade_checks.values.show import brief, literal

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=400)

LEAVES = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5)
VALUES = st.recursive(
    LEAVES
    | arrays.arrays(
        st.sampled_from(["?", "i8", "u1", "f4", "f8", "U2"]),
        arrays.array_shapes(min_dims=0, min_side=0, max_side=3),
    ),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.tuples(inner, inner)
        | st.dictionaries(st.integers() | st.text(max_size=2), inner, max_size=2)
    ),
    max_leaves=6,
)
TAGS = st.sampled_from(["array", "bytes", "texts", "tuple", "set", "dict", "complex", "code"])
FORGED = st.recursive(
    LEAVES | st.sampled_from(["<f8", "|O", 10**9, -1, 0, 2]),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(TAGS, inner, max_size=1),
)


def framed(header):
    text = json.dumps(header).encode()
    return len(text).to_bytes(4, "little") + text + bytes(32)


@seeded
@given(VALUES)
def test_values_survive_the_pipe(value):
    assert literal(decode(encode(value))) == literal(value)


@seeded
@given(
    st.binary()
    | FORGED.map(framed)
    | st.builds(lambda v, n: encode(v)[:n], VALUES, st.integers(0, 60))
)
def test_any_bytes_give_a_value_or_a_clean_error(data):
    try:
        value = decode(data)
    except NotPlain:
        return
    assert isinstance(brief(value), str)


@seeded
@given(
    VALUES, st.sampled_from([1.5, 3, True, "a", np.ones(2), (np.ones(1), False), {"a": 1.0}, ["a"]])
)
def test_any_value_passes_or_is_a_mismatch(value, expected):
    try:
        compare(conform(value, expected), expected, 1e-6, 1e-8)
    except Mismatch as mismatch:
        assert "result" in str(mismatch)


def test_code_is_not_run_by_decoding():
    assert decode(encode(Code("1 / 0"))) == Code("1 / 0")


@pytest.mark.parametrize("header", [{"array": ["|O", 1]}, {"array": ["<f8", 10**12, 0]}])
def test_object_arrays_and_false_shapes_are_refused(header):
    with pytest.raises(NotPlain):
        decode(framed(header))

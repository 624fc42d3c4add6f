"""A message must arrive as plain data would, whether or not it goes flat."""

import os
import struct

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from mlgrade.run.pipes import MAX_FLAT_ITEMS, Ends, Pipes
from mlgrade_checks.plain import NotPlain, decode, encode

SHAPES = arrays.array_shapes(min_dims=0, min_side=0, max_side=4)
NUMBERS = arrays.arrays(st.sampled_from(["f8", "i8"]), SHAPES)
FLAT = st.integers() | st.floats() | st.floats().map(np.float64) | st.text(max_size=5) | NUMBERS
OTHERS = (
    st.none()
    | st.booleans()
    | st.tuples(st.just("d"), st.tuples(st.integers(0, 3)))
    | arrays.arrays(st.sampled_from([">f8", "f4", "?", "u8"]), SHAPES)
)


def looped(tmp_path):
    """What it sends, it receives. A file holds more than a pipe."""
    file = tmp_path / "pipe"
    outgoing = os.open(file, os.O_WRONLY | os.O_CREAT)
    return Pipes(Ends(os.open(file, os.O_RDONLY), outgoing), lambda _: None, lambda one: one), file


def test_a_message_arrives_as_plain_data_would(tmp_path):
    pipes, _ = looped(tmp_path)

    @settings(derandomize=True, database=None, deadline=None, max_examples=300)
    @given(st.lists(FLAT | NUMBERS.map(np.transpose), max_size=6) | st.lists(FLAT | OTHERS))
    @example([1, 0])
    @example([True, False])
    @example([1.0, -0.0])
    @example([np.arange(12.0).reshape(3, 4)[::-1, ::2], np.broadcast_to(1.5, (2, 2))])
    @example([np.zeros(200_000), "x" * 500])
    @example([0.5] * (MAX_FLAT_ITEMS + 1))
    def check(items):
        pipes.send(items)
        received = pipes.receive()
        assert encode(received) == encode(decode(encode(items)))
        assert all(one.flags.writeable for one in received if isinstance(one, np.ndarray))

    with pipes:
        check()


@pytest.mark.parametrize(
    "layout",
    [
        "call",
        [("O", (1,))],
        [("d", (-1,))],
        [("d", (10**6, 10**6))],
        [("d", (0, 10**12))],
        [("d", (1.5,))],
        [["nested"]],
        [None] * (MAX_FLAT_ITEMS + 1),
    ],
    ids=str,
)
def test_a_layout_that_no_sender_makes_is_refused(layout, tmp_path):
    pipes, file = looped(tmp_path)
    data = encode(layout)
    file.write_bytes(struct.pack("<?I", True, len(data)) + data + bytes(1000))
    with pipes, pytest.raises(NotPlain):
        pipes.receive()


def test_the_end_of_the_pipe_is_no_message(tmp_path):
    pipes, _ = looped(tmp_path)
    with pipes, pytest.raises(EOFError):
        pipes.receive()

"""Messages between an answer and its stand-ins, of which an inner loop may send thousands.

Most hold only names, numbers and small arrays. Such a message is *flat*: it goes as its layout,
which each end works out only once, and then the raw numbers. Any other goes as plain data.
"""

import functools
import math
import os
import struct
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple

import numpy as np

from mlgrade_checks.plain import MAX_RESULT_BYTES, Handle, NotPlain, TooLarge, decode, encode

MAX_FLAT_ITEMS, MAX_FLAT_TEXT, MAX_FLAT_ARRAY_BYTES = 60, 100, 1_000_000
_DTYPES: dict[str, np.dtype[Any]] = {"d": np.dtype(np.float64), "q": np.dtype(np.int64)}
_CODES = {dtype: code for code, dtype in _DTYPES.items()}
_HEAD, _FLOAT = struct.Struct("<?I"), struct.Struct("<d")


class Ends(NamedTuple):
    """One process's file descriptors."""

    incoming: int
    outgoing: int


class Pipes(ExitStack):
    """`otherwise` replaces what is not plain data, and `revive` replaces a handle that arrives."""

    def __init__(
        self, ends: Ends, otherwise: Callable[[Any], Any], revive: Callable[[Handle], Any]
    ) -> None:
        super().__init__()
        self._incoming = self.enter_context(os.fdopen(ends.incoming, "rb"))
        self._outgoing = self.enter_context(os.fdopen(ends.outgoing, "wb"))
        self._otherwise = otherwise
        self._revive = revive

    def send(self, items: Sequence[Any]) -> None:
        if not (message := _flat(items)):
            data = encode(list(items), MAX_RESULT_BYTES, self._otherwise)
            message = _HEAD.pack(False, len(data)) + data
        self._outgoing.write(message)
        self._outgoing.flush()

    def receive(self) -> list[Any]:
        """Raises EOFError once the other end has closed."""
        read = self._incoming.read
        if not (head := read(_HEAD.size)):
            raise EOFError
        is_flat, size = _HEAD.unpack(head)
        if size > MAX_RESULT_BYTES:
            raise TooLarge("a message past its limit")
        if not is_flat:
            return list(decode(read(size), self._revive, tensors=True))
        items = []
        for item in _decoded_layout(read(size)):
            if type(item) is _Array:
                item = np.ndarray(item.shape, item.dtype, bytearray(read(item.size)))
            elif item is None:
                [item] = _FLOAT.unpack(read(_FLOAT.size))
            items.append(item)
        return items


def _flat(items: Sequence[Any]) -> bytes | None:
    """In its layout, a float is None and an array is its type and shape."""
    if len(items) > MAX_FLAT_ITEMS:
        return None
    layout: list[Any] = []
    numbers = b""
    for item in items:
        kind = type(item)
        if kind is int or (kind is str and len(item) <= MAX_FLAT_TEXT):
            layout.append(item)
        elif kind is np.ndarray and 0 < item.nbytes <= MAX_FLAT_ARRAY_BYTES:
            if not (code := _CODES.get(item.dtype)):
                return None
            layout.append((code, item.shape))
            numbers += item.tobytes()
        elif kind is float or kind is np.float64:
            layout.append(None)
            numbers += _FLOAT.pack(item)
        else:
            return None
    return _encoded_layout(*layout) + numbers


@functools.lru_cache(1000)
def _encoded_layout(*layout: Any) -> bytes:
    data = encode(list(layout))
    return _HEAD.pack(True, len(data)) + data


class _Array(NamedTuple):
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    size: int


@functools.lru_cache(1000)
def _decoded_layout(data: bytes) -> list[Any]:
    layout = decode(data)
    if type(layout) is not list or len(layout) > MAX_FLAT_ITEMS:
        raise NotPlain("bytes that are not a layout")
    return list(map(_decoded_item, layout))


def _decoded_item(item: Any) -> Any:
    match item:
        case None | int() | str():
            return item
        case (str(code), tuple(shape)) if all(type(n) is int and n > 0 for n in shape):
            if code in _DTYPES and (size := 8 * math.prod(shape)) <= MAX_FLAT_ARRAY_BYTES:
                return _Array(shape, _DTYPES[code], size)
    raise NotPlain("bytes that are not a layout")

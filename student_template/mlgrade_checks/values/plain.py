"""Plain data as bytes: a JSON header, then the arrays' raw contents. Decoding runs nothing."""

import datetime
import json
import math
import numbers
import sys
import zlib
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Literal

import numpy as np

from . import plain_tables, sparse

_TIMES = [f"{kind}8[{unit}]" for kind in "Mm" for unit in (*"YMWDhms", "ms", "us", "ns")]
DTYPES = {np.dtype(code).str: np.dtype(code) for code in (*"?bBhHiIqQlLefdFD", *_TIMES)}
MAX_DEPTH = 32
MAX_RESULT_BYTES = 1_000_000_000
# Of a reply. JSON takes several times its length once it is read, and raw contents do not.
MAX_HEADER_BYTES = 192_000_000
MIN_ROOM_BYTES = 1_000_000
# How many entries a reply may have its reader make out of nothing, as padding for text.
SPARE_ENTRIES = 4_000_000
_WORTH_NOT_COPYING_BYTES = 512
_CODES = {dtype: code for code, dtype in DTYPES.items()}
_SCALARS = frozenset({type(None), bool, int, float, str})
_to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class NotPlain(ValueError):
    """A value cannot be encoded, or bytes cannot be decoded."""


class TooLarge(NotPlain):
    """A value is past the size limit."""


@dataclass(frozen=True, repr=False)
class Code:
    """An argument that is not data, as a Python expression that may use `np`.

    For example `Code("lambda u: 2 * u")` or `Code("np.random.default_rng(0)")`. It is evaluated
    afresh for each call, and shown to students as it is written.
    """

    source: str

    def __repr__(self) -> str:
        return self.source


def is_tensor(value: Any) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def holds(data: bytes, kind: Literal["float32", "pandas", "torch"]) -> bool:
    """Whether encoded `data` has such a value in it, found without importing any library."""
    tag = {"float32": b'["<f4"', "pandas": b'{"pandas":', "torch": b'{"tensor":'}[kind]
    return data.find(tag, 4, 4 + header_size(data)) >= 0


def header_size(data: bytes) -> int:
    return int.from_bytes(data[:4], "little")


def any_array(value: Any) -> np.ndarray | None:
    """For `encode`: a student may return the right numbers in any kind of array."""
    if isinstance(value, np.ma.MaskedArray):
        return np.where(value.mask, np.nan, value.data) if value.mask.any() else value.data
    return np.asarray(value) if hasattr(type(value), "__array__") else None


def encode(
    value: Any,
    limit: float = math.inf,
    otherwise: Callable[[Any], Any] | None = None,
    *,
    blanks: bool = False,
) -> bytes:
    """Encode `value` in at most `limit` bytes. `otherwise` may replace what is not plain.

    With `blanks`, an array that is one number broadcast is stored as that number.
    """
    return b"".join(_Writer(limit, otherwise, blanks).pieces(value))


def checksum(value: Any) -> int:
    """Of its encoding, which is never held whole."""
    total = 0
    for piece in _Writer().pieces(value):
        total = zlib.crc32(piece, total)
    return total


def encoded_size(value: Any) -> int:
    writer = _Writer()
    return len(writer.pieces(value)[1]) + writer.raw_bytes


def room_for(expected: Any) -> int:
    """The most bytes that a result which passes for `expected` needs, whatever its form."""
    writer = _Writer()
    header = len(writer.pieces(expected)[1])
    as_lists = min(32 * (header + writer.raw_bytes), MAX_HEADER_BYTES)
    # Each number may come as a float64, and a sparse matrix may come dense.
    as_arrays = 2 * header + max(writer.raw_bytes, min(8 * writer.numbers, MAX_RESULT_BYTES))
    # In whole megabytes, since students can read it.
    return MIN_ROOM_BYTES * math.ceil(max(as_lists, 1.25 * as_arrays) / MIN_ROOM_BYTES)


class _Writer:
    def __init__(
        self,
        limit: float = math.inf,
        otherwise: Callable[[Any], Any] | None = None,
        blanks: bool = False,
    ) -> None:
        self.limit = limit
        self.otherwise = otherwise
        self.blanks = blanks
        self.raw: list[Any] = []
        self.raw_bytes = self.numbers = self.spent = 0

    def pieces(self, value: Any) -> list[Any]:
        """The header's length, the header, and each array's contents."""
        described = self.describe(value, 0)
        try:
            header = _to_json(described).encode()
        except ValueError as error:
            raise TooLarge("a number with thousands of digits") from error
        if len(header) + self.raw_bytes > self.limit:
            raise self.too_large()
        if len(header) > MAX_HEADER_BYTES and self.limit < math.inf:
            raise TooLarge(f"more than the limit of {MAX_HEADER_BYTES / 1e6:g} MB outside arrays")
        return [len(header).to_bytes(4, "little"), header, *self.raw]

    def too_large(self) -> TooLarge:
        return TooLarge(f"more than the limit of {self.limit / 1e6:,g} MB")

    def spend(self, size: int) -> None:
        self.spent += size
        if self.spent > self.limit:
            raise self.too_large()

    def each(self, items: Any, depth: int) -> list[Any]:
        self.spend(len(items))
        if depth > MAX_DEPTH:
            raise NotPlain(f"containers nested more than {MAX_DEPTH} deep")
        return [
            item if type(item) in _SCALARS else self.describe(item, depth + 1) for item in items
        ]

    def describe(self, value: Any, depth: int) -> Any:
        if type(value) in _SCALARS:
            return value
        if type(value) is np.ndarray:
            return self.array(value, depth)
        if isinstance(value, (list, range, deque)):
            return self.each(value, depth)
        if isinstance(value, tuple):
            return {"tuple": self.each(value, depth)}
        if isinstance(value, float):
            return float(value)
        if isinstance(value, dict):
            return {"dict": [self.each(value.keys(), depth), self.each(value.values(), depth)]}
        if isinstance(value, set | frozenset):
            return {"set": sorted(self.each(value, depth), key=repr)}
        if isinstance(value, bytes):
            self.raw.append(value)
            self.raw_bytes += len(value)
            return {"bytes": len(value)}
        return self.single(value, depth)

    def single(self, value: Any, depth: int) -> Any:
        if isinstance(value, np.bool_):
            return bool(value)
        if isinstance(value, np.datetime64 | np.timedelta64):
            return self.describe(value.astype(f"{value.dtype.kind}8[us]").item(), depth)
        if isinstance(value, numbers.Integral):
            return int(value)
        if isinstance(value, numbers.Real | Decimal):
            return float(value)
        if isinstance(value, numbers.Complex):
            return {"complex": [float(value.real), float(value.imag)]}
        if isinstance(value, str):
            return str.__str__(value)
        if isinstance(value, Code):
            return {"code": value.source}
        return self.rare(value, depth)

    def rare(self, value: Any, depth: int) -> Any:
        if isinstance(value, np.matrix | np.memmap):
            return self.array(np.asarray(value), depth)
        if (
            plain_tables.is_table(value)
            or plain_tables.is_column(value)
            or plain_tables.is_cell(value)
        ):
            try:
                return {"pandas": self.each(plain_tables.describe(value), depth)}
            except TypeError as error:
                raise NotPlain(str(error)) from error
        if sparse.is_sparse(value):
            self.numbers += math.prod(value.shape)
            return {"sparse": self.each(sparse.describe(value), depth)}
        if is_tensor(value):
            return {"tensor": [self.array(value.numpy(force=True), depth), value.requires_grad]}
        if isinstance(value, datetime.date):
            return {"moment" if isinstance(value, datetime.datetime) else "day": value.isoformat()}
        if isinstance(value, datetime.timedelta):
            return {"duration": [value.days, value.seconds, value.microseconds]}
        if self.otherwise and (replacement := self.otherwise(value)) is not None:
            return self.describe(replacement, depth)
        raise NotPlain(f"an object of type {type(value).__name__}")

    def array(self, array: np.ndarray, depth: int) -> Any:
        if self.blanks and array.size > 1 and not any(array.strides):
            return {"blank": [self.array(array.flat[:1], depth), array.shape]}
        self.spend(array.nbytes)
        if array.dtype not in _CODES:
            if array.dtype.kind == "U":
                return {"texts": [list(array.shape), array.ravel().tolist()]}
            if array.dtype.kind == "O":
                return {"objects": [list(array.shape), self.each(array.ravel(), depth)]}
            if array.dtype.kind not in "iuf":
                return self.each([array.tolist()], depth)[0]
            array = array.astype(float)
        is_small = array.nbytes < _WORTH_NOT_COPYING_BYTES
        self.raw.append(array.tobytes() if is_small else array.ravel().view(np.uint8))
        self.raw_bytes += array.nbytes
        self.numbers += array.size
        return {"array": [_CODES[array.dtype], *array.shape]}


def decode(data: bytes, *, tensors: bool = False, blanks: bool = False) -> Any:
    """The value that `data` holds. Any bytes give a value or raise NotPlain.

    A tensor comes back as an array, unless `tensors` is set. `blanks` may be of any size, so they
    are for trusted data alone.
    """
    end = 4 + header_size(data)
    reader = _Reader(memoryview(data), end, SPARE_ENTRIES + 4 * len(data), tensors, blanks)
    try:
        return json.JSONDecoder(object_hook=reader.rebuild).raw_decode(data[4:end].decode())[0]
    except Exception as error:
        raise NotPlain("bytes that are not an encoded value") from error


@dataclass(slots=True)
class _Reader:
    data: memoryview
    position: int
    spare_entries: int
    tensors: bool
    blanks: bool

    def take(self, size: int) -> memoryview:
        if type(size) is not int or not 0 <= size <= len(self.data) - self.position:
            raise ValueError("contents are cut short")
        self.position += size
        return self.data[self.position - size : self.position]

    def spend(self, entries: int) -> None:
        self.spare_entries -= entries
        if self.spare_entries < 0:
            raise ValueError("a value far larger than its encoding")

    def rebuild(self, tagged: dict[str, Any]) -> Any:
        [(tag, body)] = tagged.items()
        if tag == "array":
            dtype, shape = DTYPES[body[0]], _shape(body[1:], len(self.data))
            return np.ndarray(shape, dtype, bytearray(self.take(dtype.itemsize * math.prod(shape))))
        if tag in _REBUILDERS:
            return _REBUILDERS[tag](body)
        if tag == "bytes":
            return bytes(self.take(body))
        if tag == "tensor":
            return _tensor(*body) if self.tensors else body[0]
        if tag == "sparse":
            self.spend(sparse.pointers_needed(body))
            return sparse.rebuild(body)
        if tag == "blank" and self.blanks:
            return np.broadcast_to(*body)
        if tag == "texts":
            self.spend(len(body[1]) * max(map(str.__len__, body[1]), default=0))
        return _ARRAYS_OF[tag](_shape(body[0], len(self.data)), body[1])


def _shape(lengths: list[int], size: int) -> list[int]:
    # An empty array may claim any other lengths, and walking those would never end.
    entries = 1
    for length in lengths:
        if type(length) is not int or length < 0:
            raise ValueError("not a shape")
        entries *= length or 1
        if entries > size + 100_000:
            raise ValueError("a shape larger than its contents")
    if len(lengths) > MAX_DEPTH:
        raise ValueError("too many dimensions")
    return lengths


def _text_array(shape: list[int], texts: list[str]) -> np.ndarray:
    return np.array(texts, dtype=str).reshape(shape)


def _object_array(shape: list[int], items: list[Any]) -> np.ndarray:
    return np.fromiter(items, object, len(items)).reshape(shape)


def _tensor(array: np.ndarray, requires_grad: bool) -> Any:
    import torch

    return torch.from_numpy(array).requires_grad_(requires_grad)


_ARRAYS_OF = {"texts": _text_array, "objects": _object_array}
_REBUILDERS: dict[str, Callable[[Any], Any]] = {
    "tuple": tuple,
    "set": set,
    "dict": lambda body: dict(zip(*body, strict=True)),
    "complex": lambda body: complex(*body),
    "pandas": plain_tables.rebuild,
    "day": datetime.date.fromisoformat,
    "moment": datetime.datetime.fromisoformat,
    "duration": lambda body: datetime.timedelta(*body),
    "code": lambda body: Code(str.__str__(body)),
}

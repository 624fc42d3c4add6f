"""Calls in both directions between an answer and the reference that stands in for other ones.

Both ends treat the other as untrusted. A callable crosses as a handle that calls back, a random
generator as a seed drawn from it, and one of the reference's objects as a handle to pass back.
"""

import functools
from collections.abc import Callable, Iterator, Mapping, ValuesView
from itertools import islice
from typing import Any

import numpy as np

from mlgrade.run.channel import Channel
from mlgrade_checks.plain import MAX_RESULT_BYTES, Handle, decode, encode

_CALLABLE, _SEED, _OBJECT = "callable", "seed", "object"


class Peer:
    """`classes` are those whose instances stay at this end."""

    def __init__(
        self,
        channel: Channel,
        functions: Mapping[str, Callable[..., Any]],
        classes: tuple[type, ...] = (),
    ) -> None:
        self._channel = channel
        self._functions = dict(functions)
        self._classes = classes
        self._objects: dict[int, Any] = {}

    def call(self, name: str, /, *args: Any, **kwargs: Any) -> Any:
        self._send("call", (name, args, kwargs))
        return self.serve()

    def serve(self) -> Any:
        """Answer the other end's calls until it returns from ours."""
        while True:
            kind, content = decode(self._channel.receive(MAX_RESULT_BYTES), self._revive)
            if kind == "return":
                return content
            if kind == "raise":
                raise ValueError(content)
            name, args, kwargs = content
            try:
                self._send("return", self._functions[name](*args, **kwargs))
            except Exception as error:
                self._send("raise", f"{name} was called wrongly: {error}")

    def _send(self, kind: str, content: Any) -> None:
        self._channel.send(encode([kind, content], MAX_RESULT_BYTES, self._handle))

    def _handle(self, value: Any) -> Handle | list[Any] | None:
        if isinstance(value, self._classes):
            self._objects[id(value)] = value
            return Handle(_OBJECT, id(value))
        if isinstance(value, Iterator | ValuesView):
            return list(islice(value, MAX_RESULT_BYTES))
        if isinstance(value, np.random.Generator):
            return Handle(_SEED, int(value.integers(2**63)))
        if not callable(value):
            return None
        self._functions[f"{_CALLABLE} {id(value)}"] = value
        return Handle(_CALLABLE, id(value))

    def _revive(self, handle: Handle) -> Any:
        if handle.kind == _SEED:
            return np.random.default_rng(handle.number)
        if handle.kind == _CALLABLE:
            return functools.partial(self.call, f"{_CALLABLE} {handle.number}")
        return self._objects.get(handle.number, handle)

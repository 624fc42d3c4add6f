"""Calls in both directions between an answer and the reference that stands in for earlier ones.

Both ends treat the other as untrusted. A callable crosses as a handle that calls back, and a random
generator as a seed drawn from it.
"""

import functools
from collections.abc import Callable, Iterator, Mapping, ValuesView
from itertools import islice
from typing import Any

import numpy as np

from mlgrade.run.channel import Channel
from mlgrade_checks.plain import Code, decode, encode

MAX_MESSAGE_BYTES = 8_000_000


class Peer:
    def __init__(self, channel: Channel, functions: Mapping[str, Callable[..., Any]]) -> None:
        self._channel = channel
        self._functions = dict(functions)

    def call(self, name: str, /, *args: Any, **kwargs: Any) -> Any:
        self._send("call", (name, args, kwargs))
        return self.serve()

    def serve(self) -> Any:
        """Answer the other end's calls until it returns from ours."""
        while True:
            kind, content = decode(self._channel.receive(MAX_MESSAGE_BYTES))
            if kind == "return":
                return content
            if kind == "raise":
                raise ValueError(content)
            name, args, kwargs = content
            try:
                result = self._functions[name](
                    *map(self._revive, args), **{k: self._revive(v) for k, v in kwargs.items()}
                )
                self._send("return", result)
            except Exception as error:
                self._send("raise", f"{name} was called wrongly: {error}")

    def _send(self, kind: str, content: Any) -> None:
        self._channel.send(encode([kind, content], MAX_MESSAGE_BYTES, self._handle))

    def _handle(self, value: Any) -> Code | list[Any] | None:
        if isinstance(value, Iterator | ValuesView):
            return list(islice(value, MAX_MESSAGE_BYTES))
        if isinstance(value, np.random.Generator):
            return Code(str(value.integers(2**63)))
        if not callable(value):
            return None
        name = f"callable {id(value)}"
        self._functions[name] = value
        return Code(name)

    def _revive(self, value: Any) -> Any:
        if not isinstance(value, Code):
            return value
        if value.source.isdigit():
            return np.random.default_rng(int(value.source))
        return functools.partial(self.call, value.source)

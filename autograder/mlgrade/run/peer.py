"""Calls in both directions between an answer and the reference that stands in for other ones.

Both ends treat the other as untrusted. A callable or a generator crosses as a handle that calls
back, and so does a fitted model. A random generator crosses as a seed drawn from it, and one of
the reference's objects as a handle to pass back.
"""

import builtins
import functools
import threading
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence, ValuesView
from itertools import chain, islice
from typing import Any

import numpy as np

from mlgrade.run.pipes import Ends, Pipes
from mlgrade_checks.model import split_keywords
from mlgrade_checks.plain import MAX_RESULT_BYTES, Handle, any_array

_CALLABLE, _GENERATOR, _MODEL, _SEED, _OBJECT = "callable", "generator", "model", "seed", "object"
# Any other method might read or write files in a process that is not confined.
_MODEL_METHODS = ("fit", "predict", "predict_proba", "decision_function", "score", "transform")


class _Model:
    """A fitted model at the other end."""

    def __init__(self, attribute: Callable[[str], Any]) -> None:
        self._attribute = attribute

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self._attribute(name)


def _attribute_of(model: Any, name: str) -> Any:
    if name not in _MODEL_METHODS and not (name.endswith("_") and name[0] != "_"):
        raise AttributeError(f"a stand-in for a model has no `{name}`")
    return getattr(model, name)


class Peer:
    """Each of `functions` returns a list of results. Instances of `classes` stay at this end."""

    def __init__(
        self,
        ends: Ends,
        functions: Mapping[str, Callable[..., list[Any]]],
        classes: tuple[type, ...] = (),
    ) -> None:
        self._pipes = Pipes(ends, self._handle, self._revive)
        self._turn = threading.Condition()  # or one thread would get another's result
        self._depth = 0
        self._functions = dict(functions)
        self._is_reference = bool(functions)
        self._classes = classes
        self._objects: dict[int, Any] = {}

    def call(self, name: str, /, *args: Any, **kwargs: Any) -> list[Any]:
        return self.serve(("call", name, len(kwargs), *kwargs, *args, *kwargs.values()))

    def serve(self, call: Sequence[Any] = ()) -> list[Any]:
        """Answer the other end's calls until it returns from ours."""
        with self._turn:
            self._depth += 1
            try:
                if call:
                    self._pipes.send(call)
                while (message := self._pipes.receive())[0] == "call":
                    self._answer(*message[1:])
            finally:
                self._depth -= 1
                if self._depth:
                    self._turn.notify_all()
        if message[0] == "raise":
            raise _built_in_error(message[1])(message[2])
        return message[1:]

    def _answer(self, name: str, named: int, *values: Any) -> None:
        """Other threads may call meanwhile. Calls nest, so theirs must return before this does."""
        args, kwargs = split_keywords(values[named:], values[:named])
        depth = self._depth
        try:
            self._turn.release()
            try:
                results = self._functions[name](*args, **kwargs)
            finally:
                self._turn.acquire()
                while self._depth > depth:
                    self._turn.wait()
            self._pipes.send(("return", *results))
        except Exception as error:
            kinds = [kind.__name__ for kind in type(error).__mro__]
            self._pipes.send(("raise", kinds, f"{name} was called wrongly: {error}"))

    def _handle(self, value: Any) -> Any:
        if isinstance(value, self._classes):
            self._objects[id(value)] = value
            return Handle(_OBJECT, id(value))
        if isinstance(value, Generator) and self._is_reference:
            return self._calling_back(_GENERATOR, lambda: list(islice(value, 1)))
        if isinstance(value, Iterator | ValuesView):
            return list(islice(value, MAX_RESULT_BYTES))
        if isinstance(value, np.random.Generator):
            return Handle(_SEED, int(value.integers(2**63)))
        if callable(value):
            return self._calling_back(_CALLABLE, value)
        if hasattr(type(value), "fit"):
            return self._calling_back(_MODEL, functools.partial(_attribute_of, value))
        return any_array(value)

    def _calling_back(self, kind: str, function: Callable[..., Any]) -> Handle:
        self._functions[f"{kind} {id(function)}"] = lambda *a, **k: [function(*a, **k)]
        return Handle(kind, id(function))

    def _revive(self, handle: Handle) -> Any:
        if handle.kind == _SEED:
            return np.random.default_rng(handle.number)

        def call_back(*args: Any, **kwargs: Any) -> Any:
            return self.call(f"{handle.kind} {handle.number}", *args, **kwargs)[0]

        if handle.kind == _GENERATOR:
            return chain.from_iterable(iter(call_back, []))
        if handle.kind == _MODEL:
            return _Model(call_back)
        return call_back if handle.kind == _CALLABLE else self._objects.get(handle.number, handle)


def _built_in_error(kinds: list[str]) -> type[Exception]:
    """The nearest that both ends know, so that an answer can catch what its helper raises."""
    found = (getattr(builtins, name, None) for name in kinds)
    return next(kind for kind in found if isinstance(kind, type) and issubclass(kind, Exception))

"""Inside the student's process: the reference standing in for a class, or for some of its methods.

Each instance gets a twin at the reference, to which the same things are done.
"""

import copy
import functools
import inspect
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from mlgrade.run.messages import StandIn
from mlgrade_checks.observing import snapshot
from mlgrade_checks.plain import Handle

_TWIN, _SHARED = "_mlgrade_twin", "_mlgrade_shared"


class Twinning:
    """`call` calls the reference."""

    def __init__(self, stand_in: StandIn, call: Callable[..., Any]) -> None:
        self._stand_in = stand_in
        self._call = call
        self._is_whole = stand_in.methods == stand_in.replaced
        self._methods: dict[str, Any] = {}
        self._inside: list[Any] = []

    def applied_to(self, own: type) -> type:
        for name in self._stand_in.methods:
            self._methods[name] = self._method(name, getattr(own, name, None))
            setattr(own, name, self._methods[name])
        return own

    def _method(self, name: str, own: Any) -> Any:
        on_twin = by_position(own, functools.partial(self._on_twin, name))

        def on_own(instance: Any, /, *args: Any, **kwargs: Any) -> Any:
            self._inside.append(instance)
            try:
                return own(instance, *args, **kwargs)
            finally:
                self._inside.pop()

        def followed(instance: Any, /, *args: Any, **kwargs: Any) -> Any:
            # The twin makes the calls within a call for itself.
            if not any(instance is other for other in self._inside):
                with suppress(Exception):
                    on_twin(instance, *copy.deepcopy(args), **copy.deepcopy(kwargs))
            return on_own(instance, *args, **kwargs)

        def replaced(instance: Any, /, *args: Any, **kwargs: Any) -> Any:
            shared = vars(instance).get(_SHARED)
            result = on_twin(instance, *args, **kwargs)
            has_set_attributes = vars(instance).get(_SHARED) is not shared
            if has_set_attributes and not self._is_whole:
                with suppress(Exception):  # for those that the student's other methods read
                    on_own(instance, *copy.deepcopy(args), **copy.deepcopy(kwargs))
            return result

        def made(instance: Any, /, *args: Any, **kwargs: Any) -> None:
            with suppress(Exception):
                on_own(instance, *copy.deepcopy(args), **copy.deepcopy(kwargs))
            on_twin(instance, *args, **kwargs)

        if name not in self._stand_in.replaced:
            return followed
        return made if name == "__init__" else replaced

    def _on_twin(self, name: str, instance: Any, /, *args: Any, **kwargs: Any) -> Any:
        id = self._stand_in.id
        if name == "__init__":
            return self._pair(instance, self._call(id, *args, **kwargs))
        twin = vars(instance).get(_TWIN)
        if self._is_whole and (changed := _changed(instance)):
            self._call(f"{id} state", twin, changed)
            _take(instance, changed)
        result, attributes = self._call(f"{id}.{name}", twin, *args, **kwargs)
        _take(instance, attributes)
        if not isinstance(result, Handle):
            return result
        returned = instance if result == twin else copy.copy(instance)
        if returned is not instance:
            self._pair(returned, result)
        return returned

    def _pair(self, instance: Any, twin: Handle) -> None:
        vars(instance)[_TWIN] = twin
        if self._is_whole:
            _take(instance, self._call(f"{self._stand_in.id} state", twin, {}))
            self._call(f"{self._stand_in.id} state", twin, self._overrides(instance))

    def _overrides(self, instance: Any) -> dict[str, Callable[..., Any]]:
        """A subclass's own methods, for the twin to call back."""

        def override(name: str, attributes: dict[str, Any], /, *args: Any, **kwargs: Any) -> Any:
            _take(instance, attributes)
            return getattr(instance, name)(*args, **kwargs)

        return {
            name: functools.partial(override, name)
            for name, ours in self._methods.items()
            if name != "__init__" and getattr(type(instance), name) is not ours
        }


def _take(instance: Any, attributes: dict[str, Any]) -> None:
    if attributes:
        states = {name: _state(value) for name, value in attributes.items()}
        vars(instance).update(attributes, **{_SHARED: vars(instance).get(_SHARED, {}) | states})


def _changed(instance: Any) -> dict[str, Any]:
    """Those of the twin's attributes that the student's code has since set or changed."""
    own = vars(instance)
    shared = own.get(_SHARED, {}).items()
    return {name: own[name] for name, old in shared if name in own and _state(own[name]) != old}


def _state(value: Any) -> Any:
    return snapshot(value) or repr(value)


def by_position(own: Any, stand_in: Callable[..., Any]) -> Callable[..., Any]:
    """`stand_in`, taking the keywords and defaults of the student's own signature."""
    try:
        signature = inspect.signature(own)
    except (TypeError, ValueError):
        return stand_in

    kinds = [parameter.kind for parameter in signature.parameters.values()]
    is_positional = set(kinds) == {inspect.Parameter.POSITIONAL_OR_KEYWORD}

    def call_by_position(*args: Any, **kwargs: Any) -> Any:
        if is_positional and len(args) == len(kinds) and not kwargs:
            return stand_in(*args)  # binding takes longer than most calls
        bound = signature.bind(*args, **kwargs)
        bound.apply_defaults()
        return stand_in(*bound.args, **bound.kwargs)

    return call_by_position

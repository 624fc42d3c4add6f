"""Inside the student's process: putting the reference in the place of a wrong answer."""

import copy
import functools
import inspect
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from types import FunctionType
from typing import Any

from mlgrade.run.messages import StandIn
from mlgrade.run.peer import Peer
from mlgrade_checks.bans import redirect
from mlgrade_checks.inspection import reach
from mlgrade_checks.ownership import is_own_code
from mlgrade_checks.plain import Handle, is_tensor

_TWIN = "_mlgrade_twin"
_ABSENT = object()


class Replacer:
    """Applied between statements, so that top-level code gets the stand-ins too."""

    def __init__(self, stand_ins: Sequence[StandIn], reference: Peer | None) -> None:
        self._stand_ins = stand_ins
        self._reference: Any = reference
        self._placed: dict[tuple[str, int], Any] = {}

    def apply(self, home: dict[str, Any]) -> None:
        for stand_in in self._stand_ins:
            own = home.get(stand_in.name, _ABSENT)
            if (stand_in.name, id(own)) not in self._placed:
                placed = home[stand_in.name] = getattr(self, f"_{stand_in.noun}")(stand_in, own)
                self._placed[stand_in.name, id(placed)] = placed

    def apply_everywhere(self, main: dict[str, Any]) -> None:
        """To the student's own modules too."""
        functions = reach(*main.values()).functions if self._stand_ins else []
        homes = {id(home): home for home in (main, *(f.__globals__ for f in functions))}
        for home in homes.values():
            self.apply(home)

    def _variable(self, stand_in: StandIn, own: Any) -> Any:
        with suppress(ValueError):  # its value cannot cross
            return self._call(stand_in.name)
        return ... if own is _ABSENT else own

    def _function(self, stand_in: StandIn, own: Any) -> Any:
        call = _by_position(own, functools.partial(self._call, stand_in.name))
        is_plain = isinstance(own, FunctionType) and not own.__closure__
        if is_plain and is_own_code(own.__code__.co_filename):
            redirect(own, call, ExitStack())  # so that its aliases change with it
            return own
        return call

    def _class(self, stand_in: StandIn, own: Any) -> Any:
        """Each instance gets a twin at the reference, to which the same things are done."""
        if not (isinstance(own, type) and reach(own).functions):
            own = type(stand_in.name, (), {})
        inside: list[Any] = []
        for method in stand_in.methods:
            twinned = self._method(stand_in, method, getattr(own, method, None), inside)
            setattr(own, method, twinned)
        return own

    def _method(self, stand_in: StandIn, method: str, own: Any, inside: list[Any]) -> Any:
        name, is_whole = f"{stand_in.name}.{method}", stand_in.methods == stand_in.replaced

        def on_twin(instance: Any, /, *args: Any, **kwargs: Any) -> Any:
            if method == "__init__":
                vars(instance)[_TWIN] = self._call(stand_in.name, *args, **kwargs)
                return None
            result, attributes = self._call(name, vars(instance).get(_TWIN), *args, **kwargs)
            vars(instance).update(attributes)
            return instance if isinstance(result, Handle) else result

        def on_own(instance: Any, /, *args: Any, **kwargs: Any) -> Any:
            inside.append(instance)
            try:
                return own(instance, *args, **kwargs)
            finally:
                inside.pop()

        mirrored = _by_position(own, on_twin)

        def twinned(instance: Any, /, *args: Any, **kwargs: Any) -> Any:
            if method not in stand_in.replaced:
                # The twin makes the calls within a call for itself.
                if not any(instance is other for other in inside):
                    with suppress(Exception):
                        mirrored(instance, *copy.deepcopy(args), **copy.deepcopy(kwargs))
                return on_own(instance, *args, **kwargs)
            if method == "__init__" or not is_whole:
                with suppress(Exception):  # for the attributes that its other methods read
                    on_own(instance, *copy.deepcopy(args), **copy.deepcopy(kwargs))
            return mirrored(instance, *args, **kwargs)

        return twinned

    def _call(self, name: str, /, *args: Any, **kwargs: Any) -> Any:
        result, changed = self._reference.call(name, *args, **kwargs)
        for key, value in changed.items():
            _overwrite(kwargs[key] if isinstance(key, str) else args[key], value)
        return result


def _overwrite(argument: Any, value: Any) -> None:
    if isinstance(argument, dict | set):
        argument.clear()
        argument.update(value)
    elif hasattr(argument, "columns"):
        argument.__init__(value)
    else:
        (argument.data if is_tensor(argument) else argument)[:] = value


def _by_position(own: Any, stand_in: Callable[..., Any]) -> Callable[..., Any]:
    """`stand_in`, taking the keywords and defaults of the student's own signature."""
    try:
        signature = inspect.signature(own)
    except (TypeError, ValueError):
        return stand_in

    def call_by_position(*args: Any, **kwargs: Any) -> Any:
        bound = signature.bind(*args, **kwargs)
        bound.apply_defaults()
        return stand_in(*bound.args, **bound.kwargs)

    return call_by_position

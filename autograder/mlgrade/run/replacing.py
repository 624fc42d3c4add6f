"""Inside the student's process: putting the reference in the place of a wrong answer."""

import functools
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from types import FunctionType
from typing import Any

import numpy as np

from mlgrade.run.messages import StandIn
from mlgrade.run.peer import Peer
from mlgrade.run.twins import Twinning, by_position
from mlgrade_checks.bans import redirect
from mlgrade_checks.inspection import reach
from mlgrade_checks.ownership import is_own_code
from mlgrade_checks.plain import is_tensor
from mlgrade_checks.plain_tables import is_table

_ABSENT = object()


class Replacer:
    """Applied between statements, so that top-level code gets the stand-ins too.

    Where the program `has_checks`, a variable is replaced once, at its own, and may then change.
    """

    def __init__(
        self, stand_ins: Sequence[StandIn], reference: Peer | None, has_checks: bool
    ) -> None:
        self._at_checks = [one for one in stand_ins if has_checks and one.noun == "variable"]
        # Of two that set one variable, the later counts.
        self._stand_ins = [one for one in reversed(stand_ins) if one not in self._at_checks]
        self._reference: Any = reference
        self._placed: dict[tuple[str, int], Any] = {}

    def apply(self, home: dict[str, Any]) -> None:
        for stand_in in self._stand_ins:
            own = home.get(stand_in.name, _ABSENT)
            if (stand_in.name, id(own)) not in self._placed:
                placed = home[stand_in.name] = getattr(self, f"_{stand_in.noun}")(stand_in, own)
                self._placed[stand_in.name, id(placed)] = placed

    def apply_at_check(self, question: str, main: dict[str, Any]) -> None:
        for stand_in in (one for one in self._at_checks if one.id == question):
            main[stand_in.name] = self._variable(stand_in, main.get(stand_in.name, _ABSENT))

    def apply_everywhere(self, main: dict[str, Any]) -> None:
        """To the student's own modules too."""
        functions = reach(*main.values()).functions if self._stand_ins else []
        homes = {id(home): home for home in (main, *(f.__globals__ for f in functions))}
        for home in homes.values():
            self.apply(home)

    def _variable(self, stand_in: StandIn, own: Any) -> Any:
        with suppress(ValueError):  # its value cannot cross
            return self._call(stand_in.id)
        return ... if own is _ABSENT else own

    def _function(self, stand_in: StandIn, own: Any) -> Any:
        call = by_position(own, functools.partial(self._call, stand_in.id))
        is_plain = isinstance(own, FunctionType) and not own.__closure__
        if is_plain and is_own_code(own.__code__.co_filename):
            redirect(own, call, ExitStack())  # so that its aliases change with it
            return own
        return call

    def _class(self, stand_in: StandIn, own: Any) -> Any:
        is_written = isinstance(own, type) and reach(own).functions
        for name in stand_in.static if is_written else ():
            call = functools.partial(self._call, f"{stand_in.id}.{name}")
            setattr(own, name, staticmethod(by_position(getattr(own, name, None), call)))
        return Twinning(stand_in, self._call).applied_to(
            own if is_written else type(stand_in.name, (), {})
        )

    def _call(self, name: str, /, *args: Any, **kwargs: Any) -> Any:
        result, *changes = self._reference.call(name, *args, **kwargs)
        for position, value in changes:
            _overwrite([*args, *kwargs.values()][position], value)
        return result


def _overwrite(argument: Any, value: Any) -> Any:
    """Make `argument` equal to `value` in place, at every depth. Gives `value` where it cannot."""
    if isinstance(argument, np.ndarray) or is_tensor(argument):
        if argument.shape != np.shape(value):
            return value
        (argument.data if is_tensor(argument) else argument)[...] = value
    elif type(argument) is not type(value) and not isinstance(argument, dict):
        return value
    elif isinstance(argument, dict):
        items = {key: _overwrite(argument.get(key), item) for key, item in value.items()}
        argument.clear()
        argument.update(items)
    elif isinstance(argument, list | tuple):
        kept = [*map(_overwrite, argument, value), *value[len(argument) :]]
        if isinstance(argument, tuple):
            return tuple(kept)
        argument[:] = kept
    elif isinstance(argument, set) or is_table(argument):
        type(argument).__init__(argument, value)
    else:
        return value
    return argument

"""Noticing, while an answer runs, that it calls something banned, under whatever name.

A banned Python function has its code swapped, which every alias shares. A banned package is
watched by a profiler, but only once it is loaded. Compiled callables are invisible to both, so
the names that hold them are rebound.
"""

import functools
import inspect
import pkgutil
import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack
from types import FrameType, FunctionType, ModuleType
from typing import Any

import numpy as np

from .inspection import is_students, reach


class BannedCall(BaseException):
    """Not an Exception, so that a fallback in `except Exception` does not hide it."""


def _redirected(*args: Any, _target_: Any = None, **kwargs: Any) -> Any:
    return _target_(*args, **kwargs)


def redirect(function: FunctionType, target: Callable[..., Any], undo: ExitStack) -> None:
    """Make every reference to `function`, which must have no closure, call `target`."""
    undo.callback(setattr, function, "__code__", function.__code__)
    undo.callback(setattr, function, "__kwdefaults__", function.__kwdefaults__)
    function.__code__ = _redirected.__code__
    function.__kwdefaults__ = {"_target_": target}


@functools.cache
def resolve(name: str) -> Any:
    """The module or callable with this dotted name, or None."""
    try:
        target = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError):
        return None
    inner = inspect.unwrap(getattr(target, "__func__", target))
    return inner if isinstance(inner, FunctionType) and not inner.__closure__ else target


class _Tripwire:
    def __init__(self, guard: "Guard", name: str, original: Any) -> None:
        self._guard, self._name, self._original = guard, name, original

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        caller = sys._getframe(1)
        if caller.f_code is _redirected.__code__ and caller.f_back:
            caller = caller.f_back
        self._guard.trip(self._name, self._name.rpartition(".")[2], caller)
        return self._original(*args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._original, name)


class Guard(ExitStack):
    """While entered, `call` runs the answer and `used` names the banned thing that it called."""

    def __init__(self, banned: tuple[str, ...], answer: Any) -> None:
        super().__init__()
        self.used = ""
        self._banned = banned
        self._answer = answer
        self._calling = False
        self._packages: tuple[str, ...] = ()
        self._wires: dict[int, _Tripwire] = {}
        self._held = ""

    def __enter__(self) -> "Guard":
        super().__enter__()
        self._arm()
        # Import statements and importlib both come here for a module that is not yet loaded.
        machinery = vars(sys.modules["_frozen_importlib"])
        self._bind(
            machinery, "_find_and_load", functools.partial(self._load, machinery["_find_and_load"])
        )
        return self

    def call(self, arguments: list[Any]) -> Any:
        self.used = self._held
        if self.used:
            raise BannedCall(self.used)
        profiler = sys.getprofile()
        self._calling = True
        try:
            self._profile(self._watch)
            return self._answer(*arguments)
        finally:
            self._calling = False
            self._profile(profiler)

    def trip(self, ban: str, callee: str, caller: FrameType | None) -> None:
        if not (self._calling and caller):
            return
        is_direct = caller.f_code is Guard.call.__code__ or is_students(caller.f_code.co_filename)
        # A library may use a banned thing on its own account, but not when it is handed one.
        if is_direct or (callee in self._names and not ban.startswith("builtins.")):
            self.used = self.used or ban
            raise BannedCall(ban)

    @functools.cached_property
    def _names(self) -> set[str]:
        """What the answer refers to, under its own names and their original ones."""
        self._calling = False
        found = reach(self._answer)
        originals = [
            getattr(item, "__name__", "") for item in found.seen.values() if callable(item)
        ]
        self._calling = True
        return found.names.union(originals)

    def _profile(self, profiler: Any) -> None:
        if self._packages:
            sys.setprofile(profiler)
            threading.setprofile(profiler)

    def _watch(self, frame: FrameType, event: str, argument: Any) -> None:
        if event == "call":
            module, callee = f"{frame.f_globals.get('__name__')}.", frame.f_code.co_name
            if module.startswith(self._packages) and callee != "__del__":
                package = next(name for name in self._packages if module.startswith(name))
                self.trip(package.rstrip("."), callee, frame.f_back)

    def _load(self, load: Callable[..., ModuleType], *arguments: Any) -> ModuleType:
        if not self._calling:
            return load(*arguments)
        self._calling = False
        self._profile(None)
        try:
            return load(*arguments)
        finally:
            self._arm()
            self._calling = True
            self._profile(self._watch)

    def _arm(self) -> None:
        for name in self._banned:
            if name.partition(".")[0] not in sys.modules:
                continue
            target = resolve(name)
            if isinstance(target, ModuleType):
                self._arm_package(name)
            elif target is not None and id(target) not in self._wires:
                self._arm_callable(name, target)
        if any(id(wire._original) == key for key, wire in self._wires.items()):
            self._arm_aliases()

    def _arm_callable(self, name: str, target: Any) -> None:
        if isinstance(target, FunctionType) and not target.__closure__:
            copy = FunctionType(target.__code__, target.__globals__, None, target.__defaults__)
            copy.__kwdefaults__ = target.__kwdefaults__
            self._wires[id(target)] = _Tripwire(self, name, copy)
            redirect(target, self._wires[id(target)], self)
            return
        owner, _, attribute = name.rpartition(".")
        self._wires[id(target)] = _Tripwire(self, name, target)
        if isinstance(resolve(owner), ModuleType):
            self._bind(vars(resolve(owner)), attribute, self._wires[id(target)])

    def _arm_package(self, package: str) -> None:
        self._packages = tuple({*self._packages, f"{package}."})
        for module_name, module in list(sys.modules.items()):
            if not f"{module_name}.".startswith(f"{package}.") or "._" in module_name:
                continue
            for name, value in list(vars(module).items()):
                if _is_compiled_part_of(package, value):
                    wire = _Tripwire(self, f"{module_name}.{name}", value)
                    self._bind(vars(module), name, self._wires.setdefault(id(value), wire))

    def _arm_aliases(self) -> None:
        found = reach(self._answer)
        for function in found.functions:
            for name in found.names & function.__globals__.keys():
                if wire := self._wires.get(id(function.__globals__[name])):
                    self._bind(function.__globals__, name, wire)
        for container in (item for item in found.seen.values() if type(item) in (list, dict)):
            for key, item in list(
                container.items() if type(container) is dict else enumerate(container)
            ):
                if wire := self._wires.get(id(item)):
                    self._bind(container, key, wire)
        # What is held where it cannot be rebound, such as a default argument, counts as called.
        for held in reach(self._answer).held:
            wire = self._wires.get(id(held))
            if wire and wire._original is held:
                self._held = wire._name

    def _bind(self, namespace: Any, name: Any, value: Any) -> None:
        self.callback(namespace.__setitem__, name, namespace[name])
        namespace[name] = value


def _is_compiled_part_of(package: str, value: Any) -> bool:
    if not callable(value) or isinstance(value, FunctionType | type | _Tripwire):
        return False
    if isinstance(value, np.ufunc):
        return package.startswith("numpy") or vars(np).get(value.__name__) is not value
    return str(getattr(value, "__module__", None) or package).startswith(package.split(".")[0])

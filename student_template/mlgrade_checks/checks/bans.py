"""Noticing, while an answer runs, that it calls something banned, under whatever name.

A banned Python function has its code swapped, which every alias shares. A banned package is
watched by a profiler, but only once it is loaded. Compiled callables are invisible to both, so
the names that hold them are rebound. A fork inherits all that, and a pool's task takes it along.
"""

import builtins
import functools
import importlib
import inspect
import os
import pkgutil
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path
from types import FrameType, FunctionType, ModuleType
from typing import Any

import numpy as np

from . import pools
from .inspection import held_by, reach
from .ownership import is_own_code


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


def copy_of(function: FunctionType) -> FunctionType:
    """A function that goes on doing what `function` did, once that has been redirected."""
    copy = FunctionType(function.__code__, function.__globals__, None, function.__defaults__)
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy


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

    def __reduce__(self) -> tuple[Any, ...]:
        return pkgutil.resolve_name, (self._name,)


class _Task:
    """A function for a pool's worker to call under a guard that tells `report` of a banned call."""

    _guard: "Guard | None" = None  # the worker's, which is slow to make for each task

    def __init__(self, function: Callable[..., Any], banned: tuple[str, ...], report: str) -> None:
        self._function, self._banned, self._report = function, banned, report

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if not _Task._guard or _Task._guard.report != self._report:
            if _Task._guard:
                _Task._guard.close()
            _Task._guard = Guard(self._banned, [self._function], self._report).__enter__()
        return _Task._guard.call(self._function, args, kwargs)


class Guard(ExitStack):
    """While entered, `call` runs a probe of `answers`, and `used` names any banned call.

    Another process names one in the file `report` and goes on, since a pool would wait for ever
    for a worker that had stopped.
    """

    def __init__(self, banned: tuple[str, ...], answers: list[Any], report: str = "") -> None:
        super().__init__()
        self.used = ""
        self.report = report or os.path.join(tempfile.gettempdir(), f"ban-{os.urandom(8).hex()}")
        self._process = None if report else os.getpid()
        self._pools: set[tuple[Any, str]] = set()
        self._banned = banned
        self._answers = answers
        self._calling = False
        self._packages: tuple[str, ...] = ()
        self._wires: dict[int, _Tripwire] = {}
        self._held = ""

    def __enter__(self) -> "Guard":
        super().__enter__()
        self._arm()
        if self._banned:
            self._bind(vars(builtins), "__import__", functools.partial(self._load, __import__))
            by_name: Any = importlib.import_module
            if isinstance(by_name, FunctionType) and not by_name.__closure__:
                redirect(by_name, functools.partial(self._load, copy_of(by_name)), self)
        return self

    def call(
        self, probe: Callable[..., Any], arguments: tuple[Any, ...], keywords: dict[str, Any]
    ) -> Any:
        self.used = self._held
        if self.used and self._process:
            raise BannedCall(self.used)
        profiler = sys.getprofile()
        self._calling = True
        try:
            self._profile(self._watch)
            return probe(*arguments, **keywords)
        finally:
            self._calling = False
            self._profile(profiler)
            if self._banned and self._process and os.access(self.report, os.F_OK):
                self.used = self.used or Path(self.report).read_text()
                os.unlink(self.report)

    def trip(self, ban: str, callee: str, caller: FrameType | None) -> None:
        if not (self._calling and caller):
            return
        if is_own_code(caller.f_code.co_filename) or self._was_handed_over(ban, callee, caller):
            self.used = self.used or ban
            if self._process == os.getpid():
                raise BannedCall(ban)
            self._calling = False
            Path(self.report).write_text(ban)

    def _was_handed_over(self, ban: str, callee: str, caller: FrameType) -> bool:
        """A library may use a banned thing on its own account, but not when it is handed one."""
        package = ban.partition(".")[0]
        if package == "builtins":
            return False
        self._calling = False
        try:
            if _runs_tasks(caller) and package not in sys.stdlib_module_names:
                return True
            return callee in self._names or callee in _callables_handed_to(caller)
        finally:
            self._calling = True

    @functools.cached_property
    def _names(self) -> set[str]:
        """What the answers refer to, under their own names and their original ones."""
        found = reach(*self._answers)
        return found.names | _names_of_callables(found.seen.values())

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

    def _load(self, load: Callable[..., ModuleType], *args: Any, **kwargs: Any) -> ModuleType:
        """Import unwatched, then arm whatever that has loaded."""
        if not self._calling:
            return load(*args, **kwargs)
        self._calling = False
        self._profile(None)
        loaded = len(sys.modules)
        try:
            return load(*args, **kwargs)
        finally:
            if len(sys.modules) != loaded:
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
        if self._banned and self._process:
            for pool, method in set(pools.methods_that_take_a_task()) - self._pools:
                self._arm_pool(pool, method)

    def _arm_pool(self, pool: Any, method: str) -> None:
        """Its workers may be older than this guard, or new interpreters."""
        submit = vars(pool)[method]

        def submit_guarded(own: Any, func: Any, *args: Any, **kwargs: Any) -> Any:
            is_here = type(own).__name__ == "ThreadPool"
            task = func if is_here else _Task(func, self._banned, self.report)
            return submit(own, task, *args, **kwargs)

        self._pools.add((pool, method))
        self.callback(setattr, pool, method, submit)
        setattr(pool, method, submit_guarded)

    def _arm_callable(self, name: str, target: Any) -> None:
        if isinstance(target, FunctionType) and not target.__closure__:
            self._wires[id(target)] = _Tripwire(self, name, copy_of(target))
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
        found = reach(*self._answers)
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
        for held in reach(*self._answers).held:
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


def _runs_tasks(frame: FrameType) -> bool:
    """Whether this is a thread or a pool, which calls another package only when told to."""
    return pools.package_of(frame) in (*pools.PACKAGES, "threading", "asyncio")


def _names_of_callables(values: Iterable[Any]) -> set[str]:
    return {getattr(value, "__name__", "") for value in values if callable(value)}


def _callables_handed_to(caller: FrameType) -> set[str]:
    """The names of the callables among the arguments with which a student entered a library."""
    entry = caller
    for frame, _ in traceback.walk_stack(caller):
        if is_own_code(frame.f_code.co_filename):
            described = inspect.getargvalues(entry)
            names = [*described.args, described.varargs, described.keywords]
            arguments = [described.locals.get(name) for name in names if name]
            held = [inner for argument in arguments for inner in held_by(argument)]
            return _names_of_callables([*arguments, *held])
        entry = frame
    return set()

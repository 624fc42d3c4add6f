"""What a student's function refers to, found from its code objects without calling it."""

import dis
import functools
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

LIBRARIES = [os.path.dirname(path) for path in (functools.__file__, np.__file__, __file__)]
MAX_CONTAINER_ITEMS = 50


def is_students(filename: str) -> bool:
    """Whether the code in `filename` is the student's own, rather than a library's."""
    installed = "site-packages" in filename or "dist-packages" in filename
    folders = (folder + os.sep for folder in LIBRARIES)
    return not (installed or filename.startswith((*folders, "<frozen")))


@dataclass
class Reach:
    """The student's functions that an answer can lead to, itself first, and the names they use.

    `held` are the objects that it holds other than by a global name: in closures, default
    arguments and containers. `seen` is everything on the way, by id.
    """

    functions: list[FunctionType] = field(default_factory=list)
    names: set[str] = field(default_factory=set)
    held: list[Any] = field(default_factory=list)
    seen: dict[int, Any] = field(default_factory=dict)


def reach(answer: Any) -> Reach:
    found = Reach(held=[answer])
    waiting = [answer]
    while waiting:
        item = waiting.pop()
        if id(item) in found.seen:
            continue
        found.seen[id(item)] = item
        if isinstance(item, FunctionType) and is_students(item.__code__.co_filename):
            found.functions.append(item)
            names = sorted({name for code in _codes(item.__code__) for name in code.co_names})
            found.names.update(names)
            for value in (item.__globals__[name] for name in names if name in item.__globals__):
                if not isinstance(value, ModuleType):
                    waiting.append(value)
                elif is_students(vars(value).get("__file__") or "<frozen"):
                    waiting.extend(vars(value)[name] for name in names if name in vars(value))
        held = _held_by(item)
        found.held.extend(held)
        waiting.extend(held)
    return found


def _held_by(item: Any) -> list[Any]:
    if isinstance(item, FunctionType):
        if not is_students(item.__code__.co_filename):
            return [item.__wrapped__] if hasattr(item, "__wrapped__") else []
        cells = [cell for cell in item.__closure__ or () if "empty" not in repr(cell)]
        defaults = [*(item.__defaults__ or ()), *(item.__kwdefaults__ or {}).values()]
        return [cell.cell_contents for cell in cells] + defaults
    if isinstance(item, functools.partial):
        return [item.func, *item.args]
    if isinstance(item, np.vectorize):
        return [item.pyfunc]
    if isinstance(item, MethodType | staticmethod | classmethod):
        return [item.__func__]
    if isinstance(item, type) and item.__module__ == "__main__":
        return list(vars(item).values())
    if type(item).__module__ == "__main__":
        return [type(item), *getattr(item, "__dict__", {}).values()]
    if type(item) in (list, tuple, dict) and len(item) <= MAX_CONTAINER_ITEMS:
        return list(item.values() if isinstance(item, dict) else item)
    return []


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


def stray_global(answer: Any) -> str:
    """A notebook variable that `answer` reads while ignoring one of its arguments, or "".

    Reading a constant is fine, so a global alone is no evidence of a mistake.
    """
    if not isinstance(answer, FunctionType):
        return ""
    code = answer.__code__
    read_globals: list[str] = []
    read_locals: set[str] = set()
    for step in (step for inner in _codes(code) for step in dis.get_instructions(inner)):
        if step.opname == "LOAD_GLOBAL":
            read_globals.append(step.argval)
        elif "LOAD_FAST" in step.opname or step.opname == "LOAD_DEREF":
            read_locals.update(step.argval if isinstance(step.argval, tuple) else [step.argval])
    parameters = code.co_varnames[: code.co_argcount - len(answer.__defaults__ or ())]
    ignores_an_argument = not read_locals.issuperset(parameters)
    for name in read_globals:
        value = answer.__globals__.get(name)
        is_data = isinstance(value, np.ndarray | list)
        if (
            (is_data or isinstance(value, int | float))
            and ignores_an_argument
            and (is_data or not name.isupper())
        ):
            return name
        if is_data and name.lower().split("_")[0] in map(str.lower, parameters):
            return name
    return ""

"""What a student's function refers to, found from its code objects without calling it."""

import functools
import sys
from dataclasses import dataclass, field
from types import FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from ..values.plain_tables import is_table
from .names import global_names, local_names, with_inner_code
from .ownership import is_own_code

MAX_CONTAINER_ITEMS = 50


@dataclass
class Reach:
    """The student's functions that an answer can lead to, and the names that they use.

    `held` are the objects that it holds other than by a global name: in closures, default
    arguments and containers. `seen` is everything on the way, by id.
    """

    functions: list[FunctionType] = field(default_factory=list)
    names: set[str] = field(default_factory=set)
    held: list[Any] = field(default_factory=list)
    seen: dict[int, Any] = field(default_factory=dict)


def reach(*answers: Any) -> Reach:
    found = Reach(held=list(answers))
    waiting = list(answers)
    while waiting:
        item = waiting.pop()
        if id(item) in found.seen:
            continue
        found.seen[id(item)] = item
        if isinstance(item, FunctionType) and is_own_code(item.__code__.co_filename):
            found.functions.append(item)
            names = sorted(
                {name for code in with_inner_code(item.__code__) for name in code.co_names}
            )
            found.names.update(names)
            for value in (item.__globals__[name] for name in names if name in item.__globals__):
                if not isinstance(value, ModuleType):
                    waiting.append(value)
                elif is_own_code(vars(value).get("__file__") or "<frozen "):
                    waiting.extend(vars(value)[name] for name in names if name in vars(value))
        held = held_by(item)
        found.held.extend(held)
        waiting.extend(held)
    return found


def held_by(item: Any) -> list[Any]:
    """What a function, a small container or an object of the student's own class holds."""
    if isinstance(item, FunctionType):
        if not is_own_code(item.__code__.co_filename):
            return [item.__wrapped__] if hasattr(item, "__wrapped__") else []
        cells = [cell for cell in item.__closure__ or () if "empty" not in repr(cell)]
        defaults = [*(item.__defaults__ or ()), *(item.__kwdefaults__ or {}).values()]
        return [cell.cell_contents for cell in cells] + defaults
    if hasattr(type(item), "cache_clear"):
        return [getattr(item, "__wrapped__", None)]
    if isinstance(item, functools.partial):
        return [item.func, *item.args]
    if isinstance(item, np.vectorize):
        return [item.pyfunc]
    if isinstance(item, MethodType | staticmethod | classmethod):
        return [item.__func__]
    if isinstance(item, type) and _is_own_module(item.__module__):
        return list(vars(item).values())
    if _is_own_module(type(item).__module__):
        return [type(item), *getattr(item, "__dict__", {}).values()]
    if type(item) in (list, tuple, dict) and len(item) <= MAX_CONTAINER_ITEMS:
        return list(item.values() if isinstance(item, dict) else item)
    return []


def _is_own_module(name: str) -> bool:
    file = getattr(sys.modules.get(name), "__file__", None)
    return name == "__main__" or (isinstance(file, str) and is_own_code(file))


def stray_global(answer: Any) -> str:
    """A notebook variable that `answer` reads while ignoring one of its arguments, or "".

    Reading a constant is fine, so a global alone is no evidence of a mistake.
    """
    if not isinstance(answer, FunctionType):
        return ""
    code = answer.__code__
    parameters = code.co_varnames[: code.co_argcount - len(answer.__defaults__ or ())]
    for name in global_names(code):
        value = answer.__globals__.get(name)
        is_data = isinstance(value, np.ndarray | list) or is_table(value)
        is_variable = is_data or (isinstance(value, int | float) and not name.isupper())
        if is_variable and not local_names(code).issuperset(parameters):
            return name
        if is_data and name.lower().split("_")[0] in map(str.lower, parameters):
            return name
    return ""

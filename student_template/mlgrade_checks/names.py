"""Which names a piece of compiled code uses. Everything that needs to know asks here."""

import ast
import dis
import functools
from collections.abc import Iterator
from types import CodeType


def first_line(node: ast.stmt) -> int:
    """Where a statement starts, decorators included."""
    return min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])


def with_inner_code(code: CodeType) -> Iterator[CodeType]:
    """`code`, then the functions, classes and comprehensions inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from with_inner_code(constant)


def global_names(code: CodeType) -> list[str]:
    """The global names that `code` reads, at any depth, in order of first use."""
    return _operands(code, ("LOAD_GLOBAL", "LOAD_NAME"))


def attribute_names(code: CodeType) -> list[str]:
    """The names that `code` reads after a dot, or imports from a module."""
    return _operands(code, ("LOAD_ATTR", "LOAD_METHOD", "IMPORT_FROM"))


def imported_modules(code: CodeType) -> list[str]:
    return _operands(code, ("IMPORT_NAME",))


def local_names(code: CodeType) -> list[str]:
    """The parameters and local variables that `code` reads."""
    return _operands(code, ("LOAD_FAST", "LOAD_DEREF"))


def _operands(code: CodeType, operations: tuple[str, ...]) -> list[str]:
    found = [
        name
        for operation, names in _named_steps(code)
        if any(wanted in operation for wanted in operations)
        for name in names
    ]
    return list(dict.fromkeys(found))


@functools.lru_cache(maxsize=256)
def _named_steps(code: CodeType) -> list[tuple[str, tuple[str, ...]]]:
    # From Python 3.13 one step may load two names.
    return [
        (step.opname, step.argval if isinstance(step.argval, tuple) else (step.argval,))
        for inner in with_inner_code(code)
        for step in dis.get_instructions(inner)
        if step.opname != "LOAD_CONST" and isinstance(step.argval, str | tuple)
    ]

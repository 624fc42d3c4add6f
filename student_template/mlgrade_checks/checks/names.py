"""Which names a piece of compiled code uses. Everything that needs to know asks here."""

import ast
import dis
import re
from collections.abc import Iterator
from types import CodeType


def first_line(node: ast.stmt) -> int:
    """Where a statement starts, decorators included."""
    return min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])


def blank_lines_before(text: str) -> int:
    """IPython drops them from a cell, which would shift its lines' numbers."""
    return text[: len(text) - len(text.lstrip())].count("\n")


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


def local_names(code: CodeType) -> set[str]:
    """The parameters and local variables that `code` reads."""
    steps = (step for inner in with_inner_code(code) for step in dis.get_instructions(inner))
    read = [step.argval for step in steps if re.search("LOAD_(FAST|DEREF)", step.opname)]
    # From Python 3.13 one step may load two names.
    return {name for names in read for name in (names if isinstance(names, tuple) else [names])}


def _operands(code: CodeType, operations: tuple[str, ...]) -> list[str]:
    """Read from the bytes, since `dis` takes longer over a submission than judging it does."""
    wanted = {dis.opmap[name]: bits for name, bits in _FLAG_BITS.items() if name in operations}
    found: dict[str, None] = {}
    for inner in with_inner_code(code):
        steps, operand = iter(inner.co_code), 0
        for operation, low_byte in zip(steps, steps, strict=True):
            operand |= low_byte
            if operation in wanted:
                found[inner.co_names[operand >> wanted[operation]]] = None
            operand = operand << 8 if operation == dis.EXTENDED_ARG else 0
    return list(found)


def _flag_bits() -> dict[str, int]:
    """How many low bits of each operand are flags, and not a name's index, in this Python."""
    sample = compile("a; b; import c; from d import e; lambda: (f, g.h, g.i())", "", "exec")
    return {
        step.opname: (step.arg // index).bit_length() - 1
        for code in with_inner_code(sample)
        for step in dis.get_instructions(code)
        if step.arg and step.opcode in dis.hasname and (index := code.co_names.index(step.argval))
    }


_FLAG_BITS = _flag_bits()

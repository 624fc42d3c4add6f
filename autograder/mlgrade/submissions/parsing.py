"""Parsing a cell so that IPython's syntax, or a syntax error, costs only the block it is in."""

import ast
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass

from mlgrade_checks.checks.names import blank_lines_before

MAX_BLOCKS_JOINED = 60
MAX_BROKEN_BLOCKS = 50
MAX_MAGIC_LINES = 20

_BLOCK_START = re.compile(r"(?![\s#)\]}]|$|(?:else|elif|except|finally)\b)")
_UNFINISHED = ("was never closed", "unterminated triple", "unexpected EOF")
_MAGIC_LINE = re.compile(r"(?m)^[ \t]*[%!?]|=[ \t]*[%!]|\?[ \t]*$|^(?:>>>|In \[)")
_WRAPPING_MAGIC = re.compile(r"\A(\s*)%%(?:time|capture|prun)\b.*")
_TIMED_LINE = re.compile(r"(?m)^([\w, \t]{0,200}(?:= ?)?)%time[ \t]+")
_RUN_MODULE = re.compile(r"""(?m)^%run (?:-i )?["']?(?:[^\n"'#]{0,200}/)?(\w+)(?:\.py\b.*|$)""")
_PYLAB = re.compile(r"(?m)^%pylab\b.*")
_WRITE_FILE = re.compile(r"\s*%%(?:writefile|file) +(-a +)?(?:\./)?(\w[\w/]*\.\w+) *\n")

PARSE_ERRORS = (SyntaxError, ValueError, RecursionError, MemoryError)


@dataclass(frozen=True)
class Broken:
    """A block that is not Python. `text` is the whole block."""

    line: int
    message: str
    text: str


def written_file(text: str) -> tuple[str, str, bool] | None:
    """The name and content of the file that a `%%writefile` cell makes, and whether it appends."""
    match = _WRITE_FILE.match(text)
    return (match[2], text[match.end() :], bool(match[1])) if match else None


def parse(text: str) -> Iterator[ast.stmt | Broken]:
    """The cell's top-level statements, with the cell's own line numbers."""
    try:
        yield from ast.parse(text).body
        return
    except PARSE_ERRORS:
        text = _WRAPPING_MAGIC.sub(r"\1", text)
    if text.lstrip().startswith("%%"):
        yield from ast.parse("\n" * blank_lines_before(text) + "get_ipython()").body
        return
    text = _RUN_MODULE.sub(r"from \1 import *", _TIMED_LINE.sub(r"\1", textwrap.dedent(text)))
    text = _PYLAB.sub("from numpy import *", text)
    try:
        yield from _parse_block(text, 0)
    except PARSE_ERRORS:
        yield from _blocks(text.split("\n"))


def broken(error: BaseException, line: int, text: str) -> Broken:
    if isinstance(error, SyntaxError):
        message = f"{type(error).__name__}: {error.msg}"
        return Broken(error.lineno or line, message, text)
    return Broken(line, "SyntaxError: Python cannot read this code", text)


def _blocks(lines: list[str]) -> Iterator[ast.stmt | Broken]:
    starts = sorted(
        {0, len(lines), *(n for n, line in enumerate(lines) if _BLOCK_START.match(line))}
    )
    position, failures = 0, 0
    while position < len(starts) - 1 and failures < MAX_BROKEN_BLOCKS:
        start, first_error = starts[position], None
        for joined, end in enumerate(starts[position + 1 :][:MAX_BLOCKS_JOINED], 1):
            block = "\n".join(lines[start:end])
            try:
                statements = _parse_block(block, start)
            except PARSE_ERRORS as error:
                first_error = first_error or broken(error, start + 1, block)
                # A string or bracket may go on at the margin, and a decorator always does.
                unfinished = any(sign in str(error) for sign in _UNFINISHED)
                if unfinished or lines[starts[position + joined - 1]].startswith("@"):
                    continue
                break
            yield from statements
            position, first_error = position + joined, None
            break
        if first_error:
            yield first_error
            position, failures = position + 1, failures + 1


def _parse_block(block: str, lines_before: int) -> list[ast.stmt]:
    try:
        return ast.parse("\n" * lines_before + block).body
    except SyntaxError as error:
        magics = len(_MAGIC_LINE.findall(block))
        if not 0 < magics <= MAX_MAGIC_LINES or any(sign in error.msg for sign in _UNFINISHED[1:]):
            raise
    from IPython.core.inputtransformer2 import TransformerManager

    try:
        python = TransformerManager().transform_cell(block)
    except Exception:
        python = block
    return ast.parse("\n" * (lines_before + blank_lines_before(block)) + python).body

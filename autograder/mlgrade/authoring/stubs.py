"""Rewriting a reference's source into what a notebook shows."""

import ast
import functools
import re
import textwrap
from collections.abc import Collection, Mapping

from mlgrade.errors import AuthoringError
from mlgrade_checks.checks.names import first_line


@functools.lru_cache(maxsize=128)
def heading(source: str) -> str:
    """A function's signature and docstring."""
    [function] = ast.parse(source).body
    assert isinstance(function, ast.FunctionDef)
    return "\n".join(source.split("\n")[: _end_of_heading(function)])


def class_stub(source: str, given: Collection[str]) -> str:
    """A class with the `given` methods whole, private ones gone, and the rest left to write."""
    [definition] = ast.parse(source).body
    assert isinstance(definition, ast.ClassDef)
    lines = source.split("\n")
    for method in reversed(definition.body):
        if not isinstance(method, ast.FunctionDef) or method.name in given:
            continue
        if is_private(method.name):
            lines[first_line(method) - 1 : method.end_lineno] = []
        else:
            message = f"{definition.name}.{method.name} is not written yet."
            indentation = " " * (method.col_offset + 4)
            body = f'{indentation}raise NotImplementedError("{message}")'
            lines[_end_of_heading(method) : method.end_lineno] = [body]
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()


def skeleton(source: str, id: str, is_variable: bool = False) -> str:
    """The source with its marked solution blocks left to write, or "" if it has none."""

    def blank(block: re.Match[str]) -> str:
        if is_variable:  # an error at the top level would stop "Run all"
            return block[1] + ("return ..." if re.search(r"(?m)^\s*return\b", block[0]) else "...")
        return f'{block[1]}raise NotImplementedError("{id} is not written yet.")  # Your code here.'

    # A comment after a definition's last line is not part of its source.
    text, count = re.subn(
        r"(?ms)^([ \t]*)#+ *BEGIN SOLUTION.*?(^[ \t]*#+ *END SOLUTION[^\n]*|\Z)", blank, source
    )
    if re.search(r"(?i)#+ *(BEGIN|END) +SOL", text):
        raise AuthoringError("put each solution between `# BEGIN SOLUTION` and `# END SOLUTION`.")
    return text if count else ""


def as_comment(text: str) -> str:
    return "".join(f"# {line}".rstrip() + "\n" for line in text.splitlines())


def is_private(method: str) -> bool:
    return method.startswith("_") and not method.endswith("__")


def _end_of_heading(function: ast.FunctionDef) -> int:
    first = function.body[0]
    if ast.get_docstring(function):
        return first.end_lineno or first.lineno
    if first.lineno == function.lineno:
        raise AuthoringError(f"put the body of `{function.name}` on a line of its own.")
    return first.lineno - 1


def with_variables(source: str, variables: Mapping[str, str]) -> str:
    """An author writes a variable as a function with no arguments. Make each one a variable.

    `def rate(): return 0.1` becomes `rate = 0.1`, and `rate()` becomes `rate`.
    """
    if not variables:
        return source
    lines = source.split("\n")
    for node in reversed(ast.parse(source).body):
        if isinstance(node, ast.FunctionDef) and node.name in variables:
            lines[node.lineno - 1 : node.end_lineno] = [
                _as_assignment(node, variables[node.name], lines)
            ]
    return with_calls_as_variables("\n".join(lines), variables)


def with_calls_as_variables(source: str, variables: Mapping[str, str]) -> str:
    for function, name in variables.items():
        source = re.sub(rf"(?<![\w.])(?<!def ){function}\(\)", name, source)
    return source


def _as_assignment(function: ast.FunctionDef, name: str, lines: list[str]) -> str:
    """One that returns nothing is only its statements."""
    steps = [s for s in function.body if not isinstance(s, ast.FunctionDef | ast.ClassDef)]
    returns = [node for step in steps for node in ast.walk(step) if isinstance(node, ast.Return)]
    if returns not in ([], function.body[-1:]) or function.args.args:
        raise AuthoringError(
            f"`{function.name}` becomes a variable, so it takes no arguments and has one `return`, "
            "at its end."
        )
    body = lines[_end_of_heading(function) : function.end_lineno]
    for last in returns:
        at = last.lineno - 1 - _end_of_heading(function)
        is_set = len(steps) > 1 and body[at].split() == ["return", name]
        body[at] = "" if is_set else body[at].replace("return", f"{name} =", 1)
    comment = as_comment(ast.get_docstring(function) or "")
    return comment + textwrap.dedent("\n".join(body)).strip()

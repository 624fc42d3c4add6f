"""A piece of source text, and one small edit of it."""

import ast
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate

Span = tuple[int, int]
Changes = Iterator[tuple[ast.AST | Span, str]]
"""Each is a node or a span of the text, and what to put there."""

EditRule = Callable[[ast.AST, "Source"], Changes]

# What an error says is not graded, and before Python 3.12 an f-string's parts have no places.
_LEFT_ALONE = (ast.Raise, ast.Assert, ast.JoinedStr, ast.expr_context)
_ATOMS = (ast.Name, ast.Constant, ast.Call, ast.Attribute, ast.Subscript, ast.List)


class Source:
    """`functions` are other names that it could call. Raises SyntaxError.

    Places count bytes, as the parser's do.
    """

    def __init__(self, text: str, functions: Sequence[str] = ()) -> None:
        self.functions = functions
        self.parents: dict[ast.AST, ast.AST] = {}
        self.nodes = list(self._within(ast.parse(text)))
        self._data = text.encode()
        self._starts = [0, *accumulate(len(line) + 1 for line in self._data.split(b"\n"))]

    def _within(self, parent: ast.AST) -> Iterator[ast.AST]:
        types = (getattr(parent, "annotation", None), getattr(parent, "returns", None))
        for node in ast.iter_child_nodes(parent):
            if not isinstance(node, _LEFT_ALONE) and node not in types:
                self.parents[node] = parent
                yield node
                yield from self._within(node)

    def edits(self, rule: EditRule) -> Iterator[tuple[str, int]]:
        """The whole text after each edit, and the line that was edited."""
        for node in self.nodes:
            for target, new in rule(node, self):
                start, end = target if isinstance(target, tuple) else self.span(target)
                line = self._data.count(b"\n", 0, start) + 1
                if isinstance(node, ast.stmt) and isinstance(target, tuple):
                    line = node.lineno  # a statement that moves is blamed where it was
                yield (self._data[:start] + new.encode() + self._data[end:]).decode(), line

    def span(self, node: ast.AST) -> Span:
        line, column, end_line, end_column = (getattr(node, name) for name in node._attributes)
        return self._starts[line - 1] + column, self._starts[end_line - 1] + end_column

    def at(self, start: int, end: int) -> str:
        return self._data[start:end].decode()

    def text(self, node: ast.AST) -> str:
        return self.at(*self.span(node))

    def operand(self, node: ast.AST) -> str:
        """Its text, in brackets unless it can stand beside any operator without them."""
        return self.text(node) if isinstance(node, _ATOMS) else f"({self.text(node)})"

    def between(self, left: ast.AST, right: ast.AST) -> Span:
        """The operator that joins two operands."""
        start = self.span(left)[1]
        gap = re.sub(rb"#.*", lambda c: b" " * len(c[0]), self._data[start : self.span(right)[0]])
        found = re.search(rb"[^\s()\\]+(\s+(not|in)\b)?", gap)
        assert found
        return start + found.start(), start + found.end()

    def function_of(self, node: ast.AST) -> ast.FunctionDef | None:
        while node in self.parents:
            node = self.parents[node]
            if isinstance(node, ast.FunctionDef):
                return node
        return None

    def parameters(self, node: ast.AST) -> list[str]:
        """Those of the function that it is in."""
        function = self.function_of(node)
        return [one.arg for one in function.args.args if one.arg != "self"] if function else []

    def variables(self, node: ast.AST) -> Sequence[str]:
        """The parameters and local variables that may have a value there."""
        function, line = self.function_of(node), getattr(node, "end_lineno", 0)
        bound = [n.id for n in self._stored if n.lineno <= line and self.function_of(n) is function]
        return list(dict.fromkeys([*self.parameters(node), *bound]))

    def counters(self, node: ast.AST) -> Iterator[str]:
        """The variables of the loops that it is in."""
        while node in self.parents:
            node = self.parents[node]
            if isinstance(node, ast.For) and isinstance(node.target, ast.Name):
                yield node.target.id

    @cached_property
    def read(self) -> set[str]:
        return {n.id for n in self.nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)}

    @cached_property
    def _stored(self) -> list[ast.Name]:
        names = (node for node in self.nodes if isinstance(node, ast.Name))
        return [name for name in names if isinstance(name.ctx, ast.Store) and name.id != "_"]


def called(node: ast.AST) -> str:
    """The last name of what a call calls; "" for anything else."""
    function = getattr(node, "func", None)
    return str(getattr(function, "attr", None) or getattr(function, "id", ""))

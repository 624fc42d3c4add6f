"""Cutting a cell or a script into parts, each with its features."""

import ast
import builtins
import keyword
import re
import warnings
from collections.abc import Iterator, Sequence, Set
from itertools import accumulate, groupby
from typing import NamedTuple

from mlgrade.similarity.features import Part, Span, number_of
from mlgrade.similarity.prose import add_phrases
from mlgrade.similarity.shapes import FUNCTIONS, Shapes
from mlgrade.submissions.parsing import PARSE_ERRORS, Broken, parse, written_file

MAX_LINE = 5000  # a longer one is data
RUN_TOKENS = 4

_CELL_MARKER = re.compile(r"%%|In ?\[[\d ]*\]|$")
# A string's end is optional, so that an unclosed one is passed over only once.
_STRING_OR_COMMENT = re.compile(
    r"""(?s)("{3}|'{3})(?:\\.|[^\\])*?(?:\1|\Z)|(["'])(?:\\.|(?!\2)[^\\\n])*\2?"""
    r"|(?P<comment>#[^\n]*(?:\n[ \t]*#[^\n]*)*)"
)
_KEPT = frozenset([*keyword.kwlist, *vars(builtins)])
_TOKEN = re.compile(r"\w+|\S")
_LINE = re.compile(".+")
_NAME = re.compile(r"(?<![\w.])[^\W\d]\w*")
_DEFINED = re.compile(r"(?m)^(?:def +|class +|(?=\w+ *=[^=]))(\w+)|^from .* import (.*)")


class Given(NamedTuple):
    """The names that the handout defines, and its lines as `bare` gives them."""

    names: Set[str] = frozenset()
    lines: Set[str] = frozenset()

    def has(self, line: str) -> bool:
        line = bare(line)
        return line in self.lines or len(line) > MAX_LINE or bool(_CELL_MARKER.match(line))


def bare(line: str) -> str:
    """A script holds the handout's prose as comments."""
    return line.lstrip("# \t").rstrip()


def names_defined_in(code: str) -> set[str]:
    return {name for found in _DEFINED.findall(code) for name in _NAME.findall(" ".join(found))}


def code_parts(text: str, given: Given) -> list[Part]:
    """Each takes the comments above it, and the last takes those below it too."""
    text = written[1] if (written := written_file(text)) else text
    lines = text.split("\n")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            nodes = list(parse(text))
        except PARSE_ERRORS:
            nodes = []

    def is_own(node: ast.stmt | Broken) -> bool:
        if isinstance(node, Broken):
            return not all(map(given.has, node.text.split("\n")))
        return not all(map(given.has, lines[node.lineno - 1 : node.end_lineno]))

    parts, start, runs = [], 0, list(_runs(list(filter(is_own, nodes))))
    for position, (title, run) in enumerate(runs, 1):
        end = len(lines) if position == len(runs) else _last_line(run[-1], lines, start)
        while start < end - 1 and not lines[start].strip():
            start += 1
        parts.append(_part(title, lines[start:end], start, run, given))
        start = max(start, end)
    return parts or [_part("", lines, 0, [], given)]


def _runs(
    nodes: Sequence[ast.stmt | Broken], owner: str = ""
) -> Iterator[tuple[str, list[ast.stmt | Broken]]]:
    """Each function or method, and the statements between them."""
    for stands_alone, run in groupby(
        nodes, lambda node: isinstance(node, (*FUNCTIONS, ast.ClassDef, Broken))
    ):
        if not stands_alone:
            yield owner.removesuffix("."), list(run)
            continue
        for node in run:
            if isinstance(node, ast.ClassDef):
                yield from _runs(node.body, f"{owner}{node.name}.")
            else:
                yield owner + getattr(node, "name", ""), [node]


def _last_line(node: ast.stmt | Broken, lines: list[str], start: int) -> int:
    if not isinstance(node, Broken):
        return node.end_lineno or node.lineno
    block = [line.strip() for line in node.text.split("\n")]
    first = next((n for n in range(start, len(lines)) if lines[n].strip() == block[0]), start)
    return first + len(block)


def _part(
    title: str, lines: list[str], above: int, run: Sequence[ast.stmt | Broken], given: Given
) -> Part:
    """There are `above` lines before these in their cell."""
    part = Part(title, "\n".join(lines))
    starts = [0, *accumulate(len(line) + 1 for line in lines)]

    def stretch(first: int, last: int) -> tuple[int, int]:
        # Rewriting a cell's magics can move its lines.
        first, last = (min(max(n - above, 1), len(lines)) for n in (first, last))
        return starts[max(first - 1, 0)], starts[last] - 1

    def add_own_phrases(start: int, end: int) -> None:
        found = _LINE.finditer(part.text, start, end)
        add_phrases(part, [line.span() for line in found if not given.has(line[0])])

    if shapes := _shapes_of(run, given.names):
        part.shapes = shapes.features
        # One for each line, however many statements are on it.
        placed = {stretch(*where): feature for feature, *where in shapes.statements}
        part.spans = [Span(feature, *where) for where, feature in placed.items()]
        part.names = {number_of(f"name {name}"): name for name in sorted(shapes.own_names)}
        part.spellings = shapes.habits.union(part.names)
        for span in part.spans:
            part.spellings.add(number_of(part.text[span.start : span.end].strip()))
        for where in sorted({stretch(d.lineno, d.end_lineno or 0) for d in shapes.docstrings}):
            add_own_phrases(*where)
    elif run:
        _add_lines(part, lines, starts)
    if "#" in part.text:
        for found in _STRING_OR_COMMENT.finditer(part.text):
            if found["comment"]:
                add_own_phrases(*found.span())
    return part


def _shapes_of(run: Sequence[ast.stmt | Broken], given: Set[str]) -> Shapes | None:
    statements = [node for node in run if not isinstance(node, Broken)]
    try:
        return Shapes(statements, given) if statements else None
    except RecursionError:
        return None


def _add_lines(part: Part, lines: list[str], starts: list[int]) -> None:
    """Code that Python cannot read is compared line by line, without its names and spaces."""
    for line, start in zip(lines, starts, strict=False):
        code = line.partition("#")[0].strip()
        if code:
            shape = _NAME.sub(lambda name: name[0] if name[0] in _KEPT else "_", code)
            part.shapes.add(feature := number_of("".join(shape.split())))
            tokens = _TOKEN.findall(shape)
            runs = (tokens[n : n + RUN_TOKENS] for n in range(len(tokens) - RUN_TOKENS + 1))
            part.shapes.update(number_of(" ".join(run)) for run in runs)
            part.spellings.add(number_of(code))
            part.spans.append(Span(feature, start, start + len(line)))

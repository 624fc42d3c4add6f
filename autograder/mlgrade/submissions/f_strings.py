"""Python 3.12's f-strings, respelt for a grader on an older Python.

Before 3.12, what stands in the braces can hold neither a backslash nor the f-string's own quote.
"""

import ast
import functools
import re
import sys
import warnings

from mlgrade.submissions.parsing import PARSE_ERRORS

_OPENING = r"""((?<!\w)[bBfFrRuU]{1,2}|)("{3}|'{3}|"|')"""
_COMMENT_OR_OPENING = re.compile(rf"#.*|{_OPENING}")
_INNER_OPENING = re.compile(_OPENING)


@functools.lru_cache(maxsize=256)  # most of a class's cells are the handout's own
def for_this_python(text: str) -> str:
    """`text` with the same meaning and lines, and unchanged wherever this Python can read it."""
    if sys.version_info >= (3, 12) or not re.search("[fF][rR]?['\"]", text):
        return text
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            ast.parse(text)
            return text
        except PARSE_ERRORS:
            pass
        try:
            return _respelt(text)
        except PARSE_ERRORS:
            return text


def _respelt(text: str) -> str:
    parts, position = [], 0
    while found := _COMMENT_OR_OPENING.search(text, position):
        before = text[position : found.start()]
        literal, position = _literal(text, found) if found[2] else (found[0], found.end())
        parts += [before, literal]
    return "".join([*parts, text[position:]])


def _literal(text: str, opening: re.Match[str]) -> tuple[str, int]:
    """The string that starts at `opening`, respelt, and where it ends."""
    quote, is_formatted = opening[2], "f" in opening[1].lower()
    parts, position, depth = [opening[0]], opening.end(), 0
    while position < len(text) and (len(quote) == 3 or text[position] != "\n"):
        if depth and (inner := _INNER_OPENING.match(text, position)):
            literal, position = _literal(text, inner)
            parts.append(_fit_inside(quote[0], literal))
            continue
        if text.startswith(quote, position):
            return "".join([*parts, quote]), position + len(quote)
        is_pair = text[position] == "\\" or (not depth and text.startswith("{{", position))
        part = text[position : position + 1 + is_pair]
        if is_formatted:
            depth = max(0, depth + (part == "{") - (part == "}"))
        parts.append(part)
        position += len(part)
    return "".join(parts), position


def _fit_inside(quote: str, literal: str) -> str:
    other = "'" if quote == '"' else '"'
    if "\\" not in literal and (quote not in literal or other not in literal):
        return literal.replace(quote, other)
    return f"bytes({list(str(ast.literal_eval(literal)).encode())}).decode()"

"""The search in the student's own interpreter, for `grader.check`."""

import ast
import functools
import io
import linecache
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import redirect_stderr, redirect_stdout, suppress
from types import FunctionType
from typing import Any

from ...checks.inspection import Reach, reach
from ...checks.judging import CaseResult
from ...checks.model import CompiledQuestion, KnownMistake
from ...checks.names import first_line
from ...checks.randomness import repeatable_randomness
from ...checks.watchdog import Watchdog
from ...portability import as_if_offline
from .edit_runner import Batch, Definition, EditRunner, Tried
from .pointer import Pointer, raising_line
from .search import Search

# Nothing confines an edit here, so code that waits, or could reach the screen, is not searched.
_SHOWS = frozenset({"display", "input", "sleep", "tqdm"})
_DRAWS = frozenset({"plt", "matplotlib", "plot", "hist", "sns", "px", "plotly", "show"})
_CHANGES_A_FILE = ("os.remove", "os.rename", "os.mkdir", "os.rmdir", "os.truncate", "os.chmod")


class _Files:
    """While `is_locked`, no file can be changed. An audit hook can never be taken off again."""

    def __init__(self) -> None:
        self.is_locked = False
        sys.addaudithook(self._audit)

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if self.is_locked:
            writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
            if writes or event in _CHANGES_A_FILE:
                raise PermissionError("an edit may not change a file")


_files = functools.cache(_Files)


def pointer_here(
    question: CompiledQuestion,
    checks: Sequence[list[CaseResult]],
    mistakes: Sequence[KnownMistake],
    namespace: dict[str, Any],
) -> Pointer | None:
    found = reach(namespace.get(question.name))
    others = set(question.siblings) - {question.name}
    own = {one for one in _definitions(found.functions) if one.name not in others}
    definitions = sorted(own, key=lambda one: (one.name != question.name, one))
    searched = None
    if definitions and _shows_nothing(question, found):
        searched = _searched(question, checks, mistakes, definitions, namespace)
    return searched or raising_line(checks, definitions)


def _shows_nothing(question: CompiledQuestion, found: Reach) -> bool:
    catches_figures = any(check.probe.summarises for check in question.checks)
    holds_axes = any(type(one).__module__.startswith("matplotlib") for one in found.seen.values())
    return not (holds_axes or found.names & (_SHOWS if catches_figures else _SHOWS | _DRAWS))


def _definitions(functions: Sequence[FunctionType]) -> Iterator[Definition]:
    """The top-level statement that holds each."""
    for code in (function.__code__ for function in functions):
        linecache.checkcache(code.co_filename)
        lines = linecache.getlines(code.co_filename)
        with suppress(SyntaxError, ValueError):
            for node in ast.parse("".join(lines)).body:
                first, last = first_line(node), node.end_lineno or 0
                is_named = isinstance(node, ast.FunctionDef | ast.ClassDef)
                if is_named and first <= code.co_firstlineno <= last:
                    text = "".join(lines[first - 1 : last]).rstrip("\n")
                    yield Definition(vars(node)["name"], code.co_filename, first, text)


def _searched(
    question: CompiledQuestion,
    checks: Sequence[list[CaseResult]],
    mistakes: Sequence[KnownMistake],
    definitions: list[Definition],
    namespace: dict[str, Any],
) -> Pointer | None:
    def run(batch: Batch) -> list[Tried]:
        watchdog.restart()
        return edit_runner.run(batch)

    try:
        edit_runner = EditRunner(namespace, question.uses)
    except Exception:  # their data cannot be copied, so an edit could spoil it
        return None
    watchdog, printed = Watchdog(question.seconds), io.StringIO()
    _files().is_locked = True
    try:
        with (
            edit_runner,
            as_if_offline(),
            repeatable_randomness(),
            redirect_stdout(printed),
            redirect_stderr(printed),
            watchdog,
        ):
            return Search(question, mistakes, definitions, run).pointer(checks)
    except KeyboardInterrupt:
        if not watchdog.has_fired:
            raise
    finally:
        _files().is_locked = False
    return None

"""Running a notebook from the top as Jupyter would, with IPython's own syntax and magics.

The grader does it in its sandbox, and the student's last cell does it on the saved files.
"""

import ast
import functools
import inspect
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from types import CodeType, ModuleType, SimpleNamespace
from typing import Any, Protocol

import numpy as np
from IPython.core.async_helpers import get_asyncio_loop
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.text import LSString, SList
from traitlets.config import Config

from ..checks.model import Location, Script
from ..checks.names import blank_lines_before, first_line
from . import shell_lines

# A package, a file, a permission or a keyboard that the student's machine may well have had.
_MISSING_HERE = (ImportError, OSError, EOFError, MemoryError)
_SCRIPTS = ("bash", "sh")


class Listener(Protocol):
    def starting(self, location: Location) -> None: ...

    def failed(self, location: Location, error: BaseException) -> None: ...

    def checking(self, question: str) -> None:
        """The notebook has called `grader.check`, or with "" `grader.check_all`."""


class _Shell(InteractiveShell):
    """Draws nothing, downloads nothing, and times a statement by running it once."""

    def system(self, cmd: str) -> None:
        try:
            print(self.getoutput(cmd, split=False, depth=1), end="")
        except PermissionError:
            if not shell_lines.only_looks(cmd):
                raise

    def getoutput(self, cmd: str, split: bool = True, depth: int = 0) -> SList | LSString:
        script = self.var_expand(cmd, depth=depth + 1)  # type: ignore[no-untyped-call]
        code, output = shell_lines.run(script)
        self.user_ns["_exit_code"] = code
        return SList(output.splitlines()) if split else LSString(output)

    def run_cell_magic(self, magic_name: str, line: str, cell: str) -> Any:
        if magic_name in _SCRIPTS and (offline := shell_lines.without_downloads(cell)) != cell:
            # On the student's machine the download worked, so the cell raised nothing.
            cell = f"(\n{offline}\n)\nexit 0"
        return super().run_cell_magic(magic_name, line, cell)  # type: ignore[no-untyped-call]

    def enable_matplotlib(self, gui: Any = None) -> tuple[None, str]:
        return None, "agg"

    def find_line_magic(self, magic_name: str) -> Any:
        return _once(magic_name, super().find_line_magic(magic_name))  # type: ignore[no-untyped-call]

    def find_cell_magic(self, magic_name: str) -> Any:
        return _once(magic_name, super().find_cell_magic(magic_name))  # type: ignore[no-untyped-call]


def _once(name: str, magic: Any) -> Any:
    if name != "timeit":
        return magic
    return functools.wraps(magic)(
        lambda line, *args, **kwargs: magic(
            line if line.startswith(("-n", "-r")) else f"-n1 -r1 {line}", *args, **kwargs
        )
    )


@functools.cache
def shell() -> Any:
    config = Config(HistoryManager={"enabled": False}, DisplayFormatter={"active_types": []})
    return _Shell.instance(config=config)


class Replay:
    """`was_cut_short` says whether a cell stopped early for want of something on this machine."""

    def __init__(self, script: Script, listener: Listener) -> None:
        self.was_cut_short = False
        self._script = script
        self._listener = listener
        self._location = Location("", 0)
        self._shell = shell()
        self.namespace: dict[str, Any] = self._shell.user_ns

    def run(self) -> None:
        # The handout's first cell defines these; deleting that cell is not a wrong answer.
        self.namespace.update(self._stub_the_checks(), __name__=self._script.module_name)
        if not self._script.tests:  # an instructor's own notebook may ask for the import
            self.namespace["np"] = np
        sys.path.append("")
        with self._shell.builtin_trap:
            for count, (place, text) in enumerate(self._script.cells, 1):
                if not text.startswith("%%"):
                    exec(self._script.seeding, self.namespace)
                self._run_cell(count, place, text)
                if place in self._script.tests:
                    self._listener.checking(self._script.tests[place])
                if pyplot := sys.modules.get("matplotlib.pyplot"):
                    pyplot.close("all")

    def _stub_the_checks(self) -> dict[str, Any]:
        def show(figure: Callable[[], None]) -> None:
            if getattr(figure, "__name__", "") not in self._script.our_figures:
                figure()

        def nothing(*args: Any, **kwargs: Any) -> None: ...

        def check(question: str = "", *args: Any, **kwargs: Any) -> None:
            if not self._script.tests:
                self._listener.checking(str(question))

        idle = dict.fromkeys(("export", "to_pdf", "run_plugin", "add_plugin_files"), nothing)
        grader = SimpleNamespace(check=check, check_all=check, **idle)
        ours = {"show": show, "make_upload": nothing, "readable_checks": nothing}
        for name, contents in (
            ("otter", {"Notebook": lambda *args, **kwargs: grader}),
            ("mlgrade_checks.sending", {"hand_in": nothing}),
            (__package__, {**ours, "open_grader": lambda: grader}),
        ):
            sys.modules[name] = ModuleType(name)
            vars(sys.modules[name]).update(contents)
        return {**ours, "grader": grader}

    def _run_cell(self, count: int, place: str, text: str) -> None:
        # A module that an earlier cell wrote may be newer than the folder's cached listing.
        for folder in (sys.path[0], os.getcwd()):
            sys.path_importer_cache.pop(folder, None)
        blank_lines = blank_lines_before(text)
        self._location = Location(place, blank_lines + 1)
        try:
            python, nodes = self._parsed(text, place, blank_lines)
        except Exception:
            return  # the reader reports syntax errors
        cell = SimpleNamespace(raw_cell=text, transformed_cell=python)
        self._shell.events.trigger("pre_run_cell", cell)
        for node in nodes:
            self._location = Location(place, first_line(node))
            if self._location in self._script.skipped:
                continue
            self._listener.starting(self._location)
            try:
                value = self._evaluate(node, place)
            except BaseException as error:
                self._listener.failed(self._location, error)
                if self._script.past_errors:
                    continue
                self.was_cut_short |= node is not nodes[-1] and isinstance(error, _MISSING_HERE)
                break
            if node is nodes[-1] and value is not None and not text.rstrip().endswith(";"):
                self._keep_output(count, value)
        self._shell.events.trigger("post_execute")

    def _parsed(self, text: str, place: str, blank_lines: int) -> tuple[str, list[ast.stmt]]:
        # IPython is slow to find that a cell is plain Python. A lone `ls` only looks like it,
        # and so does a pasted prompt such as `In [1]: x = 2`.
        if ("\n" in text.strip() or text.startswith("grader.")) and "In [" not in text:
            with suppress(SyntaxError):
                return text, ast.parse(text, place).body
        python = self._shell.transform_cell(text)
        return python, ast.parse("\n" * blank_lines + python, place).body

    def _evaluate(self, node: ast.stmt, place: str) -> Any:
        compiler = self._shell.compile
        with compiler.extra_flags(ast.PyCF_ALLOW_TOP_LEVEL_AWAIT):
            code: CodeType = (
                compiler(ast.Expression(node.value), place, "eval")
                if isinstance(node, ast.Expr)
                else compiler(ast.Module([node], []), place, "exec")
            )
        value = eval(code, self.namespace)
        is_awaited = code.co_flags & inspect.CO_COROUTINE
        return get_asyncio_loop().run_until_complete(value) if is_awaited else value

    def _keep_output(self, count: int, value: Any) -> None:
        outputs = self.namespace.setdefault("_oh", {})
        latest = [value, *reversed(outputs.values()), "", "", ""]
        if self.namespace.get("_", "") is latest[1]:
            self.namespace.update(zip(("_", "__", "___"), latest, strict=False))
        outputs[count] = self.namespace[f"_{count}"] = value

"""Inside the student's process: a quick run, of the statements that the answers name."""

import builtins
import marshal
import os
import site
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import spec_from_file_location
from types import ModuleType
from typing import Any, Protocol

import numpy as np

from mlgrade.sandbox.messages import CompiledStatement, Slice
from mlgrade_checks.checks.model import Location
from mlgrade_checks.checks.wording import statement_failure

_DATA = (type(None), bool, int, float, str, list, tuple, dict, set, np.ndarray, np.generic)


class _Inert:
    """Stands for IPython's shell, so that a magic or shell line inside an answer does nothing."""

    def __getattr__(self, name: str) -> Callable[..., None]:
        return lambda *args, **kwargs: None


def prepare_builtins() -> None:
    """Give this interpreter the names and depth that a notebook's has."""
    sys.setrecursionlimit(3000)  # as in Jupyter
    site.setquit()
    site.sethelper()
    vars(builtins).update(get_ipython=_Inert, display=lambda *args, **kwargs: None)


class Reporter(Protocol):
    def starting(self, location: Location) -> None: ...

    def problem(self, location: Location, text: str) -> None:
        """What went wrong there, or "" if it has since been mended."""


class Loader:
    """Runs the main steps, and a helper module's steps when it is imported."""

    def __init__(self, scratch: str, program: Slice, reporter: Reporter) -> None:
        self._scratch = scratch
        self._program = program
        self._reporter = reporter
        main = sys.modules["__main__"] = ModuleType("__main__")
        self.namespace = vars(main)

    def run(self) -> None:
        if self._program.helpers:
            sys.meta_path.insert(0, self)
        # The handout's first cell imports NumPy; deleting that cell is not a wrong answer.
        self.namespace.update(np=np)
        self._run("", self.namespace)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path)
        if spec is None and name in self._program.helpers:
            # It was handed in, but not in the folder where the student's machine had it.
            file = os.path.join(self._scratch, self._program.helpers[name])
            spec = spec_from_file_location(name, file)
        if spec is None or not spec.origin or self._file(spec.origin) not in self._program.steps:
            return None
        spec.loader = self  # type: ignore[assignment]
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        self._run(self._file(str(module.__file__)), vars(module))

    def _file(self, origin: str) -> str:
        return os.path.relpath(os.path.realpath(origin), os.path.realpath(self._scratch))

    def _run(self, file: str, namespace: dict[str, Any]) -> None:
        waiting: list[CompiledStatement] = []
        for step in (CompiledStatement(*fields) for fields in self._program.steps[file]):
            if self._fails_on_a_name(step, namespace):
                waiting.append(step)
            else:
                waiting = [earlier for earlier in waiting if earlier.binds.isdisjoint(step.binds)]
        # A cell that was moved above one that it needs gets a second chance, unless superseded.
        for step in waiting:
            self._reporter.problem(Location(step.place, step.line), "")
            self._fails_on_a_name(step, namespace)

    def _fails_on_a_name(self, step: CompiledStatement, namespace: dict[str, Any]) -> bool:
        location, before = Location(step.place, step.line), {}
        if step.is_risky:
            self._reporter.starting(location)
            before = {n: namespace.get(n, vars(builtins).get(n)) for n in self._program.used}
        try:
            exec(marshal.loads(step.code), namespace)
        except BaseException as error:
            self._reporter.problem(location, statement_failure(error))
            return isinstance(error, NameError)
        finally:
            for name, old in before.items():
                if self._spoils(step, name, old, namespace.get(name, old)):
                    namespace[name] = old
                    self._reporter.problem(
                        location, f"was undone: the answers need the old `{name}`."
                    )
        return False

    def _spoils(self, step: CompiledStatement, name: str, old: Any, new: Any) -> bool:
        """Whether a name that the answers need as a function or module has stopped being it."""
        if new is old:
            return False
        if isinstance(old, ModuleType):
            return isinstance(new, _DATA)
        if not (callable(old) and name in self._program.called):
            return False
        if step.is_import and name in self._program.questions:
            home = sys.modules.get(getattr(new, "__module__", ""))
            return getattr(home, "__loader__", None) is not self
        return not callable(new)

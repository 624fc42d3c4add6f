"""Inside the student's process: running a program's statements, each on its own."""

import builtins
import linecache
import marshal
import os
import site
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import spec_from_file_location
from types import ModuleType
from typing import Any

import numpy as np

from mlgrade.run.messages import Load, Step
from mlgrade_checks.wording import describe_error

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


class Loader:
    """Runs the main steps, and a helper module's steps when it is imported.

    `problems` maps a step's number to what went wrong with it.
    """

    def __init__(self, scratch: str, program: Load) -> None:
        self._scratch = scratch
        self._program = program
        self._announce: Callable[[int], None] = lambda number: None
        self.problems: dict[int, str] = {}

    def load(self, announce: Callable[[int], None]) -> dict[str, Any]:
        """The main module's names. `announce` is told of each risky step before it runs."""
        for path, data in self._program.files.items():
            with suppress(OSError, ValueError):
                os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
                with open(path, "wb") as file:
                    file.write(data)
        for place, text in self._program.sources.items():
            linecache.cache[place] = (len(text), None, text.split("\n"), place)
        if self._program.helpers:
            sys.meta_path.insert(0, self)
        main = sys.modules["__main__"] = ModuleType("__main__")
        # The handout's first cell imports NumPy; deleting that cell is not a wrong answer.
        vars(main).update(np=np, __file__=os.path.join(self._scratch, "submission.py"))
        quiet, self._announce = self._announce, announce
        self._run("", vars(main))
        self._announce = quiet
        return vars(main)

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
        waiting: list[Step] = []
        for step in (Step(*fields) for fields in self._program.steps[file]):
            if self._fails_on_a_name(step, namespace):
                waiting.append(step)
            else:
                waiting = [earlier for earlier in waiting if earlier.binds.isdisjoint(step.binds)]
        # A cell that was moved above one that it needs gets a second chance, unless superseded.
        for step in waiting:
            self._fails_on_a_name(step, namespace)

    def _fails_on_a_name(self, step: Step, namespace: dict[str, Any]) -> bool:
        self.problems.pop(step.number, None)
        before = {}
        if step.is_risky:
            self._announce(step.number)
            before = {n: namespace.get(n, vars(builtins).get(n)) for n in self._program.used}
        try:
            exec(marshal.loads(step.code), namespace)
        except BaseException as error:
            self.problems[step.number] = f"it raised {describe_error(error)}"
            return isinstance(error, NameError)
        finally:
            for name, old in before.items():
                if self._spoils(step, name, old, namespace.get(name, old)):
                    namespace[name] = old
                    self.problems[step.number] = f"it replaces `{name}`, which the answers need"
        return False

    def _spoils(self, step: Step, name: str, old: Any, new: Any) -> bool:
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

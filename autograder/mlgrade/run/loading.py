"""Inside the student's process: running a program's statements, each on its own."""

import builtins
import linecache
import marshal
import os
import site
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from mlgrade_template.checks.calling import describe_error

_DATA = (type(None), bool, int, float, str, list, tuple, dict, set, np.ndarray, np.generic)


class Step(NamedTuple):
    """A statement. It is `risky` unless it plainly cannot hang, crash or rebind a name to data."""

    number: int
    code: bytes
    risky: bool
    is_import: bool


class _Inert:
    """Stands for IPython's shell, so that a magic or shell line inside an answer does nothing."""

    def __getattr__(self, name: str) -> Callable[..., None]:
        return lambda *args, **kwargs: None


def prepare_builtins() -> None:
    """Give this interpreter the names that a notebook's has."""
    site.setquit()
    site.sethelper()
    vars(builtins).update(get_ipython=_Inert, display=lambda *args, **kwargs: None)


class Loader:
    """Runs the main steps, and a helper module's steps when it is imported.

    `problems` maps a step's number to what went wrong with it.
    """

    def __init__(
        self,
        scratch: str,
        steps: Mapping[str, Sequence[tuple[Any, ...]]],
        protected: Sequence[str],
        questions: Sequence[str],
    ) -> None:
        self._scratch = scratch
        self._steps = steps
        self._protected = [*protected, *questions]
        self._questions = questions
        self._announce: Callable[[int], None] = lambda number: None
        self.problems: dict[int, str] = {}

    def load(
        self,
        files: Mapping[str, bytes],
        sources: Mapping[str, str],
        announce: Callable[[int], None],
    ) -> dict[str, Any]:
        """The main module's names. `announce` is told of each risky step before it runs."""
        for path, data in files.items():
            with suppress(OSError, ValueError):
                os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
                with open(path, "wb") as file:
                    file.write(data)
        for place, text in sources.items():
            linecache.cache[place] = (len(text), None, text.split("\n"), place)
        if len(self._steps) > 1:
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
        if spec is None or not spec.origin or self._file(spec.origin) not in self._steps:
            return None
        spec.loader = self  # type: ignore[assignment]
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        self._run(self._file(str(module.__file__)), vars(module))

    def _file(self, origin: str) -> str:
        return os.path.normpath(origin).removeprefix(self._scratch + os.sep)

    def _run(self, file: str, namespace: dict[str, Any]) -> None:
        steps = [Step(*step) for step in self._steps[file]]
        # A cell that was moved above the one that it needs gets a second chance.
        for step in [step for step in steps if self._fails_on_a_name(step, namespace)]:
            self._fails_on_a_name(step, namespace)

    def _fails_on_a_name(self, step: Step, namespace: dict[str, Any]) -> bool:
        self.problems.pop(step.number, None)
        before = {}
        if step.risky:
            self._announce(step.number)
            before = {n: namespace.get(n, vars(builtins).get(n)) for n in self._protected}
        try:
            exec(marshal.loads(step.code), namespace)
        except BaseException as error:
            self.problems[step.number] = f"it raised {describe_error(error)}"
            return isinstance(error, NameError)
        finally:
            self._keep_what_answers_call(step, before, namespace)
        return False

    def _keep_what_answers_call(
        self, step: Step, before: dict[str, Any], namespace: dict[str, Any]
    ) -> None:
        for name, old in before.items():
            new = namespace.get(name, old)
            if new is old or not (callable(old) or isinstance(old, ModuleType)):
                continue
            from_library = getattr(new, "__module__", "") not in self._own_modules()
            if isinstance(new, _DATA) or (
                step.is_import and name in self._questions and from_library
            ):
                namespace[name] = old
                self.problems[step.number] = f"it replaces `{name}`, which the answers need"

    def _own_modules(self) -> set[str]:
        return {
            name
            for name, module in sys.modules.items()
            if getattr(module, "__loader__", None) is self
        }

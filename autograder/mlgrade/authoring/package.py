"""The instructor's own package, in which students write some of the functions and methods."""

import inspect
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any


class Package:
    """`paths` are its top-level folders and modules. It may have none.

    Its modules are kept, because loading an assignment forgets whatever that has imported.
    """

    def __init__(self, paths: Sequence[Path]) -> None:
        self.paths = {Path(path).name: Path(path) for path in paths}
        self._homes = {name: os.path.realpath(path) for name, path in self.paths.items()}
        self.modules: dict[str, ModuleType] = {
            name: module
            for name, module in (list(sys.modules.items()) if paths else ())
            if self.name_of(vars(module).get("__file__"))
        }

    def name_of(self, file: str | None) -> str:
        """What this file is called in a student's folder; "" if it is not the package's."""
        # As text, since this is asked of every loaded module, and PyTorch has thousands.
        real = os.path.realpath(file) if isinstance(file, str) and self.paths else ""
        for name, home in self._homes.items():
            if f"{real}{os.sep}".startswith(f"{home}{os.sep}"):
                return Path(name + real.removeprefix(home)).as_posix()
        return ""

    def file_of(self, thing: Any) -> str:
        """The name of the file that defines a function or a class, if it is the package's."""
        module = self.modules.get(getattr(thing, "__module__", ""))
        is_defined = inspect.isclass(thing) or inspect.isfunction(inspect.unwrap(thing))
        return self.name_of(module.__file__) if module and is_defined else ""

    @property
    def names(self) -> dict[str, Any]:
        """What a probe may read as `student.name`: its modules, and what they define."""
        defined = {
            name: value
            for module in self.modules.values()
            for name, value in vars(module).items()
            if callable(value) and self.file_of(value) and value.__name__ == name
        }
        return {name.rpartition(".")[2]: module for name, module in self.modules.items()} | defined

    @contextmanager
    def imported(self) -> Iterator[None]:
        """So that an import inside one of its functions finds the same classes."""
        missing = {name: one for name, one in self.modules.items() if name not in sys.modules}
        sys.modules.update(missing)
        try:
            yield
        finally:
            for name in missing:
                sys.modules.pop(name, None)


def import_of(name: str, thing: Any) -> str:
    """The line that gives a module, a class or a function this name."""
    is_module = isinstance(thing, ModuleType)
    home, _, own = (
        thing.__name__ if is_module else f"{thing.__module__}.{thing.__name__}"
    ).rpartition(".")
    alias = "" if own == name else f" as {name}"
    return f"from {home} import {own}{alias}" if home else f"import {own}{alias}"

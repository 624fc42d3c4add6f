"""Ways for another user to folders beneath a private one, such as an interpreter in /root."""

import os
import stat
import sys
from collections.abc import Iterable
from pathlib import Path


class Routes:
    """Each leads through a descriptor that the worker holds, and that a run inherits."""

    def __init__(self, folders: Iterable[str]) -> None:
        private = {folder for folder in folders if not is_reachable(folder)}
        self._numbers = {
            folder: os.open(folder, os.O_PATH) for folder in sorted(private, key=len, reverse=True)
        }

    def to(self, path: str, process: int | str = "self") -> str:
        """A new program holds no such descriptor, so it goes by that of the run's `process`."""
        for folder, number in self._numbers.items():
            if f"{path}/".startswith(f"{folder}/"):
                return f"/proc/{process}/fd/{number}{path.removeprefix(folder)}"
        return path

    def redirect_loaded_packages(self) -> None:
        for module in list(sys.modules.values()) if self._numbers else ():
            paths = getattr(module, "__dict__", {}).get("__path__")
            if isinstance(paths, list):
                paths[:] = map(self.to, paths)


def is_reachable(path: str) -> bool:
    """Whether any user can pass through every folder above it."""
    above = {*Path(path).parents, *Path(path).resolve().parents}
    return all(folder.stat().st_mode & stat.S_IXOTH for folder in above)

"""The file that is kept with an assignment: its versions, and what its limits follow from."""

import fcntl
import math
import os
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import platformdirs
import yaml

from mlgrade.errors import AuthoringError
from mlgrade.file_io import write_atomically

SUFFIX = "mlgrade.yaml"
LIMITS = ("seconds", "statement_seconds", "submission_seconds", "memory_mb", "disk_mb")
_HEADING = f"""\
# Keep this file with the assignment. mlgrade writes `versions` and `measured`.
# Under `limits`, you may set any of: {", ".join(LIMITS)}.
"""


@dataclass(frozen=True)
class Measured:
    """What the `solution` with that digest took: in all, and in each question's slowest call."""

    solution: str = ""
    seconds: float = 0
    memory_mb: float = 0
    disk_mb: float = 0
    calls: dict[str, float] = field(default_factory=dict)

    def with_another(self, other: "Measured") -> "Measured":
        """The most that either document took."""
        return Measured(
            seconds=max(self.seconds, other.seconds),
            memory_mb=max(self.memory_mb, other.memory_mb),
            disk_mb=max(self.disk_mb, other.disk_mb),
            calls=self.calls | other.calls,
        )


@dataclass(frozen=True)
class Lock:
    """`limits` are staff's, and outrank all others. They have also said what are `not_leaks`."""

    limits: dict[str, float] = field(default_factory=dict)
    not_leaks: list[str] = field(default_factory=list)
    versions: dict[str, str] = field(default_factory=dict)
    measured: Measured = field(default_factory=Measured)


def beside(file: Path) -> Path:
    """For the file, or nbgrader's folder, that defines an assignment."""
    return file / SUFFIX if file.is_dir() else file.with_suffix(f".{SUFFIX}")


def of_a_built_in(name: str) -> Path:
    return platformdirs.user_data_path("mlgrade") / f"{name}.{SUFFIX}"


def read(path: Path) -> Lock:
    if not path.exists():
        return Lock()
    try:
        # Every value as text, or version 2.10 would be the number 2.1.
        found = yaml.load(path.read_bytes(), yaml.BaseLoader) or {}
        if unknown := (found.keys() - {"limits", "not_leaks", "versions", "measured"}) | (
            dict(found.get("limits") or {}).keys() - set(LIMITS)
        ):
            raise ValueError(f"`{min(unknown)}` is not one of its settings")
        measured = dict(found.get("measured") or {})
        solution, calls = measured.pop("solution", ""), _numbers(measured.pop("calls", {}))
        not_leaks = found.get("not_leaks") or []
        lock = Lock(
            _numbers(found.get("limits")),
            [not_leaks] if isinstance(not_leaks, str) else list(map(str, not_leaks)),
            {name: str(version) for name, version in dict(found.get("versions") or {}).items()},
            Measured(solution, **_numbers(measured), calls=calls),
        )
        if not all(0 < value < math.inf for value in lock.limits.values()):
            raise ValueError("each limit must be a positive number")
    except (yaml.YAMLError, AttributeError, TypeError, ValueError) as error:
        raise AuthoringError(f"{path} cannot be read: {error}") from error
    return lock


def _numbers(texts: Any) -> dict[str, float]:
    numbers = {name: float(text) for name, text in dict(texts or {}).items()}
    return {name: int(value) if value.is_integer() else value for name, value in numbers.items()}


def update(path: Path, **changes: Any) -> None:
    """Another command may be changing another part of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        old = read(path)
        if (new := replace(old, **changes)) != old:
            parts = asdict(new)
            if not new.not_leaks:
                del parts["not_leaks"]
            if not new.measured.solution:
                del parts["measured"]
            write_atomically(path, _HEADING + yaml.safe_dump(parts, sort_keys=False))
    finally:
        os.close(folder)

"""What staff give to `course grade`. Quick to import, unlike all that acts on it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Given:
    """For one assignment. With `force`, what looks like a slip goes ahead.

    `show_hidden` is None to leave it as it was.
    """

    submissions: Path | None = None
    times: Path | None = None
    force: bool = False
    show_hidden: bool | None = None


@dataclass(frozen=True)
class Machines:
    jobs: int
    scheduler: str | None = None


Progress = Callable[[int, int], None]

"""Errors of our own in work that gives no mark, such as finding a hint."""

import logging
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

_log = logging.getLogger(__name__)


class Faults:
    """The marks stand, staff get the `tracebacks`, and the next `grade` tries again."""

    def __init__(self) -> None:
        self.tracebacks: list[str] = []

    @contextmanager
    def kept(self, what: str) -> Iterator[None]:
        try:
            yield
        except Exception:
            self.tracebacks.append(f"{what} failed.\n{traceback.format_exc()}")
            _log.info("%s", self.tracebacks[-1])

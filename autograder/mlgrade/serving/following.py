"""The course as its files now describe it, for a process that runs all term."""

import logging
import threading
from collections.abc import Iterable
from pathlib import Path

from mlgrade.course.model import Course
from mlgrade.course.term import open_term
from mlgrade.errors import MlgradeError

_log = logging.getLogger(__name__)


class Following:
    """While a slip is in the files, the last sound course stands, and `problem` says why."""

    def __init__(self, path: Path) -> None:
        self.problem = ""
        self._lock = threading.Lock()
        with open_term(path) as term:
            self._course = term.course
        self._seen: list[object] = []

    def course(self) -> Course:
        with self._lock:
            # A file that it names may be the one that is missing, so look again until it is sound.
            files = [*self._course.files, *([self._course.path] if self.problem else [])]
            if (state := state_of(files)) != self._seen:
                self._seen = state
                self._read()
            return self._course

    def _read(self) -> None:
        try:
            with open_term(self._course.path, waits=False) as term:
                self._course, self.problem = term.course, ""
        except BlockingIOError:  # somebody has a new id, and their marks cannot be moved just now
            self._seen = []
        except (MlgradeError, OSError) as error:
            _log.info("The course's files cannot be used: %s", error)
            self.problem = str(error).removesuffix("\nNothing was changed.")


def state_of(files: Iterable[Path]) -> list[object]:
    def state(file: Path) -> object:
        try:
            status = file.stat()
        except FileNotFoundError:
            return None
        return status.st_mtime_ns, status.st_size

    return list(map(state, files))

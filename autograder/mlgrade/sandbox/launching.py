"""Starting a worker's interpreter. Nothing here is slow to import, so it can come first."""

import os
import signal
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from mlgrade.processes import schedule_as_batch

_START = (
    "import gc, sys; gc.disable(); sys.path[:] = sys.argv[1:]; del sys.argv[1:]; "
    "from mlgrade.sandbox.confine.namespaces import move_in; why_not = move_in(); "
    "from mlgrade.sandbox.worker import main; main(why_not)"
)
_ENVIRONMENT = {
    "PATH": os.defpath,
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "MPLBACKEND": "Agg",
    "MALLOC_ARENA_MAX": "1",
    **dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    "VECLIB_MAXIMUM_THREADS": "1",
    "HDF5_USE_FILE_LOCKING": "FALSE",  # or one run could lock the others out of the data
    "PIP_NO_INDEX": "1",  # it would try for minutes
}
# What the interpreter and NumPy may need in order to start; no other variable is passed on.
_INHERITED = ("LD_LIBRARY_PATH", "PYTHONHOME", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "TMPDIR")


class Launched(NamedTuple):
    """A worker's process. `given` are its import path and its environment."""

    process: "subprocess.Popen[bytes]"
    control: socket.socket
    given: tuple[list[str], dict[str, str]]

    def kill(self) -> None:
        # In a fork, `Popen.kill` would find no such child, and take it for dead.
        if self.process.returncode is None:
            with suppress(ProcessLookupError):
                os.kill(self.process.pid, signal.SIGKILL)


_ahead: list[Launched] = []


def launch() -> Launched:
    path, environment = given = _import_path(), _environment()
    # Loading an assignment may have changed either.
    if _ahead and _ahead[-1].given == given:
        return _ahead.pop()
    ours, theirs = socket.socketpair()
    with theirs:
        process = subprocess.Popen(
            [sys.executable, "-S", "-c", _START, *path],
            stdin=theirs.fileno(),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            env=environment,
            cwd="/",
            start_new_session=True,
        )
    schedule_as_batch(process.pid)
    return Launched(process, ours, given)


@contextmanager
def head_start() -> Iterator[None]:
    """Start a worker now, for the next `launch` here or in this process's next fork."""
    worker = launch()
    _ahead.append(worker)
    try:
        yield
    finally:
        if worker in _ahead:
            _let_go()
            worker.kill()
        with suppress(subprocess.TimeoutExpired):
            worker.process.communicate(timeout=0.5)


def _let_go() -> None:
    while _ahead:
        _ahead.pop().control.close()


os.register_at_fork(after_in_parent=_let_go)  # or two judges would share it


def _environment() -> dict[str, str]:
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    # Only for what the worker imports: Matplotlib takes a second to list the fonts afresh.
    caches = os.getenv("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    inherited["MPLCONFIGDIR"] = os.path.join(caches, "matplotlib")
    return _ENVIRONMENT | inherited


def _import_path() -> list[str]:
    """Ours, less the current folder, which may be full of students' files."""
    specs = [find_spec(name) for name in ("mlgrade", "mlgrade_checks", "numpy")]
    homes = [str(Path(spec.origin).parents[1]) for spec in specs if spec and spec.origin]
    entries = [os.path.abspath(entry) for entry in sys.path]
    return list(dict.fromkeys([*(entry for entry in entries if entry != os.getcwd()), *homes]))

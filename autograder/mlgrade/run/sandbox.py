"""The judge's handle on a worker."""

import os
import socket
import subprocess
import sys
from collections.abc import Collection, Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from mlgrade.errors import GraderFault
from mlgrade.run.channel import END, FORK, IMPORT, Channel
from mlgrade.run.messages import Settings
from mlgrade_checks.plain import decode, encode

WORKER_SECONDS = 120
REPLAY = "mlgrade_checks.replay"
# What a worker imports for the first program that names its package, to spare all the later ones.
SLOW_TO_IMPORT = {"matplotlib": "matplotlib.pyplot", "pandas": "pandas"}
_LARGE = ("torch", "sklearn", "tensorflow", "jax")

_START = (
    "import gc, sys; gc.disable(); sys.path[:] = sys.argv[1:]; del sys.argv[1:]; "
    "from mlgrade.run.worker import main; main()"
)
_ENVIRONMENT = {
    "PATH": os.defpath,
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "MPLBACKEND": "Agg",
    "MALLOC_ARENA_MAX": "1",
    **dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    "VECLIB_MAXIMUM_THREADS": "1",
    "JOBLIB_MULTIPROCESSING": "0",
}
# What the interpreter and NumPy may need in order to start; no other variable is passed on.
_INHERITED = ("LD_LIBRARY_PATH", "PYTHONHOME", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "TMPDIR")


class Sandbox:
    """Runs one confined process at a time. Nothing under the secret paths can be read from it."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._greeted: tuple[list[str], str] | None = None
        self._second: Sandbox | None = None
        self._start()

    def holding(self, modules: Collection[str]) -> "Sandbox":
        """One that has imported these. It is a second one, so that most forks stay small."""
        preload = self.settings.preload
        if not (new := [name for name in modules if name not in preload]):
            return self
        # Where forks are large anyway, a second worker would only hold a second copy.
        if REPLAY not in preload and not any(name.partition(".")[0] in _LARGE for name in preload):
            self._second = self._second or Sandbox(
                self.settings._replace(preload=[*preload, REPLAY])
            )
            return self._second.holding(modules)
        self.settings = self.settings._replace(preload=[*preload, *new])
        self._greeting()
        with suppress(EOFError, OSError):  # then the next fork starts it again, with these
            self._control.connection.sendall(IMPORT)
            self._control.send(encode(new))
            self._control.receive()
        return self

    @property
    def worker_id(self) -> int:
        return self._process.pid

    @property
    def missing_protections(self) -> list[str]:
        return self._greeting()[0]

    @property
    def scratch(self) -> str:
        return self._greeting()[1]

    def _greeting(self) -> tuple[list[str], str]:
        if self._greeted is None:
            try:
                self._greeted = decode(self._control.receive())
            except (EOFError, OSError) as error:
                self._process.kill()
                complaint = self._process.communicate()[1].decode(errors="replace")
                self._start()
                raise GraderFault(f"The worker did not start: {complaint[-1000:]}") from error
        return self._greeted

    def fork(self, sockets: Sequence[socket.socket]) -> int:
        """Start a confined process that holds `sockets`, and return its id."""
        for _ in range(2):
            self._greeting()
            with suppress(EOFError, OSError):
                socket.send_fds(self._control.connection, [FORK], [s.fileno() for s in sockets])
                return int(self._control.receive())
            self._stop()
            self._start()
        raise GraderFault("The worker cannot start a process.")

    def end(self) -> tuple[int | None, float]:
        """Kill the confined process. Gives its exit code, if the worker is there, and CPU time."""
        try:
            self._control.connection.sendall(END)
            code, seconds = decode(self._control.receive())
            return code, seconds
        except (EOFError, OSError):
            return None, 0

    def close(self) -> None:
        if self._second:
            self._second.close()
        self._stop()

    def _stop(self) -> None:
        # Other forks of this process may hold the socket too, so closing it is not enough.
        with suppress(OSError):
            self._control.connection.shutdown(socket.SHUT_RDWR)
        self._control.close()
        try:
            self._process.communicate(timeout=WORKER_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()

    def _start(self) -> None:
        ours, theirs = socket.socketpair()
        inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        # Only for what the worker imports: Matplotlib takes a second to list the fonts afresh.
        inherited["XDG_CACHE_HOME"] = os.getenv("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-S", "-c", _START, *_import_path()],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                env=_ENVIRONMENT | inherited,
                cwd="/",
                start_new_session=True,
            )
        ours.settimeout(WORKER_SECONDS)
        self._control = Channel(ours)
        self._control.send(encode(self.settings))
        self._greeted = None


def _import_path() -> list[str]:
    """Ours, less the current folder, which may be full of students' files."""
    specs = [find_spec(name) for name in ("mlgrade", "mlgrade_checks", "numpy")]
    homes = [str(Path(spec.origin).parents[1]) for spec in specs if spec and spec.origin]
    entries = [os.path.abspath(entry) for entry in sys.path]
    return list(dict.fromkeys([*(entry for entry in entries if entry != os.getcwd()), *homes]))

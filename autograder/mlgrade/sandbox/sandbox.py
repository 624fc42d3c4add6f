"""The judge's handle on a worker."""

import os
import socket
import subprocess
from collections.abc import Collection
from contextlib import suppress

from mlgrade.errors import GraderFault
from mlgrade.sandbox.channel import END, FORK, IMPORT, Channel
from mlgrade.sandbox.courier import Courier
from mlgrade.sandbox.launching import launch
from mlgrade.sandbox.messages import Greeting, Settings
from mlgrade.sandbox.scratch import remove
from mlgrade_checks.values.plain import decode, encode

WORKER_SECONDS = 120
SLOWEST_COPY_BYTES_A_SECOND = 5_000_000
REPLAY = "mlgrade_checks.notebook.replay"
# What a worker imports for the first program that names its package, to spare all the later ones.
SLOW_TO_IMPORT = {"matplotlib": "matplotlib.pyplot", "pandas": "pandas"}
_LARGE = ("torch", "sklearn", "tensorflow", "jax")


class Sandbox:
    """Runs one confined process at a time. Nothing under the secret paths can be read from it."""

    def __init__(self, settings: Settings, courier: Courier) -> None:
        self.settings = settings
        self.courier = courier
        self._greeted: Greeting | None = None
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
                self.settings._replace(preload=[*preload, REPLAY]), self.courier
            )
            return self._second.holding(modules)
        self.settings = self.settings._replace(preload=[*preload, *new])
        self.greeting()
        with suppress(EOFError, OSError):  # then the next fork starts it again, with these
            self._control.connection.sendall(IMPORT)
            self._control.send(encode(new))
            self._control.receive()
        return self

    @property
    def worker_id(self) -> int:
        return self.greeting().id

    @property
    def missing_protections(self) -> list[str]:
        return self.greeting().missing

    @property
    def scratch(self) -> str:
        return self.greeting().work

    def greeting(self) -> Greeting:
        if self._greeted is None:
            try:
                self._greeted = Greeting(*decode(self._control.receive()))
            except (EOFError, OSError) as error:
                self._worker.kill()
                complaint = self._worker.process.communicate()[1].decode(errors="replace")
                self._start()
                raise GraderFault(f"The worker did not start: {complaint[-1000:]}") from error
        return self._greeted

    def fork(self, descriptor: int) -> None:
        """Start a confined process that holds this socket."""
        for _ in range(2):
            self.greeting()
            with suppress(EOFError, OSError):
                socket.send_fds(self._control.connection, [FORK], [descriptor])
                self._control.receive()
                return
            self._stop()
            self._start()
        raise GraderFault("The worker cannot start a process.")

    def end(self) -> tuple[int | None, float]:
        """Kill the run's processes. Gives an exit code, if the worker is there, and CPU time."""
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
            self._worker.process.communicate(timeout=WORKER_SECONDS)
        except subprocess.TimeoutExpired:
            self._worker.kill()
        if self._greeted:
            remove(self._greeted.folder)  # a killed worker leaves it

    def _start(self) -> None:
        self._worker = launch()
        staging = sum(map(os.path.getsize, self.settings.data.values()))
        self._worker.control.settimeout(WORKER_SECONDS + staging / SLOWEST_COPY_BYTES_A_SECOND)
        self._control = Channel(self._worker.control)
        with suppress(OSError):  # it has died already, as its greeting will show
            self._control.send(encode(self.settings))
        self._greeted = None

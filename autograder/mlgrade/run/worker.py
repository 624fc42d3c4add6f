"""The warm process that forks for student code.

It starts as a new interpreter and reads no submission, case or expected value itself, so a fork
inherits none. Each fork talks to the judge over a socket of its own.
"""

import gc
import os
import pkgutil
import signal
import socket
import sys
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from mlgrade.run.answering import answer, warm_up
from mlgrade.run.channel import END, FORK, IMPORT, READY, Channel
from mlgrade.run.confine.jail import Jail
from mlgrade.run.limits import Limits
from mlgrade.run.messages import Settings
from mlgrade.run.pipes import Ends
from mlgrade.run.scratch import empty_folder, remove_folder
from mlgrade_checks.ownership import library_folders, other_libraries
from mlgrade_checks.plain import decode, encode
from mlgrade_checks.randomness import repeatable_randomness

# Each imports and sets up more on its first use, which every fork would otherwise repeat.
_FIRST_USES: dict[str, Callable[[Any], object]] = {
    "mlgrade_checks.replay": lambda replay: (
        replay.shell().find_line_magic("matplotlib"),
        replay.shell().transform_cell("x = 1"),
    ),
    "matplotlib.pyplot": lambda plt: (plt.plot([0, 1]), plt.xlabel("x"), plt.close("all")),
    "pandas": lambda pd: repr(pd.DataFrame([(0.5, 1)], columns=["a", "b"]).groupby("b").mean()),
}


def main() -> None:
    control = Channel(socket.socket(fileno=os.dup(0)))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    settings = Settings(*decode(control.receive()))
    scratch = tempfile.mkdtemp(prefix="mlgrade-")
    try:
        warm_up(settings.banned)
        other_libraries.extend([*library_folders(), os.path.dirname(__file__)])
        jail = Jail(scratch, settings.secrets)
        os.environ.update(HOME=jail.scratch, TMPDIR=jail.scratch)
        tempfile.tempdir = None
        # Only now, so that libraries find their own files by the paths that the jail can use.
        sys.path[:] = jail.import_path
        other_libraries.extend(jail.import_path)
        library_folders()  # it remembers what it finds on the new path
        _preload(settings.preload)
        control.send(encode([jail.missing, scratch]))
        os.dup2(1, 2)
        with repeatable_randomness(), suppress(OSError):
            while empty_folder(scratch) and _serve_one(control, jail, Limits(*settings.limits)):
                pass
    finally:
        remove_folder(scratch)
    os._exit(0)  # tearing down its modules would only keep the judge waiting


def _preload(modules: Sequence[str]) -> None:
    gc.disable()  # imports make little garbage, and looking for it slows them
    for module in modules:
        with suppress(Exception):  # then the answer that needs it says so
            imported = pkgutil.resolve_name(module)
            if module in _FIRST_USES:
                _FIRST_USES[module](imported)
    gc.freeze()
    gc.enable()


def _serve_one(control: Channel, jail: Jail, limits: Limits) -> bool:
    request, descriptors, _, _ = socket.recv_fds(control.connection, 1, 3)
    if request == IMPORT:
        _preload(decode(control.receive()))
        control.send(READY)
        return True
    if request != FORK:
        return False
    pid = os.fork()
    if pid == 0:
        try:
            control.close()
            judge, *ends = descriptors
            channel = Channel(socket.socket(fileno=judge))
            jail.enter(limits)
            os.environ.update(XDG_CACHE_HOME=jail.scratch)
            sys.path.insert(0, jail.scratch)
            sys.dont_write_bytecode = True
            answer(jail.scratch, limits, channel, Ends(*ends) if ends else None)
        finally:
            os._exit(1)
    for number in descriptors:
        os.close(number)
    try:
        control.send(str(pid).encode())
        request = control.connection.recv(1)
    finally:
        os.kill(pid, signal.SIGKILL)
        with suppress(OSError):
            os.killpg(pid, signal.SIGKILL)
        _, status, usage = os.wait4(pid, 0)
    control.send(encode([os.waitstatus_to_exitcode(status), usage.ru_utime + usage.ru_stime]))
    return request == END

"""The warm process that forks for student code.

It starts as a new interpreter and reads no submission, case or expected value itself, so a fork
inherits none. Each fork talks to the judge over a socket of its own.
"""

import errno
import gc
import os
import pickle
import pkgutil
import signal
import socket
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from mlgrade.downloads import seams
from mlgrade.sandbox import ordinary, tree
from mlgrade.sandbox.answering import answer, warm_up
from mlgrade.sandbox.channel import END, FORK, IMPORT, READY, Channel
from mlgrade.sandbox.confine import kernel, namespaces
from mlgrade.sandbox.confine.jail import Jail
from mlgrade.sandbox.data import Data, put
from mlgrade.sandbox.downloading import Downloader
from mlgrade.sandbox.limits import Limits
from mlgrade.sandbox.messages import Greeting, Load, Served, Settings, Started
from mlgrade.sandbox.scratch import Scratch
from mlgrade_checks.checks.ownership import library_folders, other_libraries
from mlgrade_checks.checks.randomness import repeatable_randomness
from mlgrade_checks.values.plain import decode, encode

_OUR_TROUBLE = (
    errno.ENOSPC,
    errno.EDQUOT,
    errno.EFBIG,
    errno.EIO,
    errno.ENOMEM,
    errno.ENFILE,
    errno.EROFS,
)
# Each imports and sets up more on its first use, which every fork would otherwise repeat.
_FIRST_USES: dict[str, Callable[[Any], object]] = {
    "mlgrade_checks.notebook.replay": lambda replay: (
        replay.shell().find_line_magic("matplotlib"),
        replay.shell().transform_cell("x = 1"),
    ),
    "matplotlib.pyplot": lambda plt: (plt.plot([0, 1]), plt.xlabel("x"), plt.close("all")),
    "pandas": lambda pd: repr(pd.DataFrame([(0.5, 1)], columns=["a", "b"]).groupby("b").mean()),
    "plotly.express": lambda px: (px.line(y=[0, 1]).to_dict(), px.bar(y=[0, 1]).to_dict()),
}


def main(no_namespaces: str) -> None:
    control = Channel(socket.socket(fileno=os.dup(0)))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.umask(0o022)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a namespace's first process then ignores it
    if namespaces.are_own():
        kernel.die_with_parent()
    elif sys.platform == "linux":
        kernel.adopt_orphans()
    settings = Settings(*decode(control.receive()))
    os.environ.update(seams.ENVIRONMENT)
    scratch, downloader = Scratch(), Downloader(Served(*settings.served))
    try:
        with seams.answered_by(downloader):
            worker = _Worker(control, scratch, settings, downloader, no_namespaces)
            os.dup2(1, 2)
            with repeatable_randomness(), suppress(ConnectionError):
                while worker.serve_one():
                    pass
    finally:
        scratch.remove()
    os._exit(0)  # tearing down its modules would only keep the judge waiting


class _Worker:
    def __init__(
        self,
        control: Channel,
        scratch: Scratch,
        settings: Settings,
        downloader: Downloader,
        no_namespaces: str,
    ) -> None:
        self._control = control
        self._scratch = scratch
        self._downloader = downloader
        self._limits = Limits(*settings.limits)
        self._libraries = library_folders()
        other_libraries.extend(
            [*self._libraries, *map(os.path.dirname, (__file__, seams.__file__))]
        )
        warm_up(settings.banned)
        ordinary.prepare_pools()
        ordinary.fill_tools(scratch)
        self._data = Data(settings.data, settings.cache, settings.depth)
        jail = self._jail = Jail(scratch, settings.secrets, self._data, no_namespaces)
        # Only now, so that libraries find their own files by the paths that a run can use.
        jail.routes.redirect_loaded_packages()
        sys.path[:] = map(jail.routes.to, self._libraries)
        other_libraries.extend(sys.path)
        ordinary.set_home(jail.routes.to(scratch.home))
        if not jail.commons:  # where joblib puts the large arrays that its workers share
            os.environ["JOBLIB_TEMP_FOLDER"] = "/dev/shm"
        self._preload(settings.preload)
        about = jail.missing, jail.denied(self._data), jail.commons
        control.send(encode(Greeting(_own_id(), scratch.folder, scratch.work, *about)))

    def _preload(self, modules: Sequence[str]) -> None:
        gc.disable()  # imports make little garbage, and looking for it slows them
        self._scratch.renew(None)
        library_folders()  # it remembers what it finds on the path
        for module in modules:
            with suppress(Exception):  # then the answer that needs it says so
                imported = pkgutil.resolve_name(module)
                if module in _FIRST_USES:
                    _FIRST_USES[module](imported)
        gc.freeze()
        gc.enable()

    def serve_one(self) -> bool:
        control = self._control
        self._jail.renew()
        request, descriptors, _, _ = socket.recv_fds(control.connection, 1, 1)
        if request == IMPORT:
            self._preload(decode(control.receive()))
            control.send(READY)
            return True
        if request != FORK:
            return False
        if (pid := os.fork()) == 0:
            try:
                control.close()
                self._run(*descriptors)
            finally:
                os._exit(1)
        for number in descriptors:
            os.close(number)
        try:
            control.send(READY)
            request = control.connection.recv(1)
        finally:
            ended = tree.end_all(pid)
            self._jail.clear()
        control.send(encode(ended))
        return request == END

    def _run(self, judge: int) -> None:
        channel, own_id = Channel(socket.socket(fileno=judge)), _own_id()
        signal.signal(signal.SIGINT, signal.default_int_handler)

        def route(path: str) -> str:
            return self._jail.routes.to(path, own_id)

        try:
            self._jail.enter(self._limits)
            size, count = self._data.lay_out(route)
            os.makedirs(self._data.start or ".", exist_ok=True)
            os.chdir(self._data.start or ".")
            load: Load = pickle.loads(channel.receive())
            _lay_out(load.files)
        except OSError as error:
            channel.send(encode(str(error)))
            raise
        size += sum(map(len, load.files.values()))
        channel.send(encode(Started(own_id, size, count + len(load.files))))
        ordinary.set_environment(self._scratch, self._data.start, self._libraries, route)
        other_libraries.extend(sys.path[1:])
        os.set_inheritable(judge, False)
        self._downloader.start(sys.path[0], channel)
        answer(load, sys.path[0], self._limits, channel)


def _own_id() -> int:
    """As the judge knows it, which in a namespace is not what `getpid` says."""
    return int(os.readlink("/proc/self")) if sys.platform == "linux" else os.getpid()


def _lay_out(files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        try:
            put(name, content)
        except (OSError, ValueError) as error:
            # Anything else is an impossible name, which is the student's.
            if isinstance(error, OSError) and error.errno in _OUR_TROUBLE:
                raise

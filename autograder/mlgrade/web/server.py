"""Running the desk: a web server, and beside it a process that keeps the class's files current."""

import logging
import os
import signal
import socket
import sys
import threading
import time
import webbrowser
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NoReturn

from waitress.server import create_server

from mlgrade.errors import MlgradeError
from mlgrade.reports.publish import Publisher
from mlgrade.store import backups
from mlgrade.store.folder import MARKS, OutputFolder
from mlgrade.web.app import create_app
from mlgrade.web.guard import Guard, is_loopback

LOOK_SECONDS = 0.5
REST_SECONDS = 5
THREADS = 4


def serve(
    path: Path,
    host: str,
    port: int,
    opens_a_browser: bool,
    announce: Callable[[str, list[str]], None],
) -> None:
    """`announce` gets the desk's address and any warnings. It serves until Ctrl-C."""
    path = path.resolve()
    _catch_up(path, only_if_behind=True)
    # Before any thread, socket or database is open.
    if (keeper := os.fork()) == 0:
        _keep_files_current(path)
    try:
        with _listen(host, port) as listening, closing(OutputFolder(path)) as folder:
            guard = Guard(host)
            logging.getLogger("waitress.queue").setLevel(logging.ERROR)
            server = create_server(create_app(path, guard), sockets=[listening], threads=THREADS)
            address = f"http://{_as_seen(host)}:{listening.getsockname()[1]}/?token="
            signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
            announce(address + guard.token, [*exposure(host), *Publisher(folder).warnings()])
            if opens_a_browser:
                threading.Thread(
                    target=webbrowser.open, args=[address + guard.ticket], daemon=True
                ).start()
            with suppress(KeyboardInterrupt):
                server.run()
    finally:
        os.kill(keeper, signal.SIGKILL)
        os.waitpid(keeper, 0)
    _catch_up(path)
    with closing(OutputFolder(path)) as folder:
        backups.keep_up(folder.database, at_once=True)


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise MlgradeError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. --port 0 picks a free one."
        ) from None


def _as_seen(host: str) -> str:
    if host in ("0.0.0.0", "::", ""):
        return socket.gethostname()
    return f"[{host}]" if ":" in host else host


def exposure(host: str) -> list[str]:
    if is_loopback(host):
        return []
    return [
        f"--host {host} opens the desk to the network, unencrypted. Whoever can watch that network "
        "can read the token, and with it read students' work and the solutions, and change marks. "
        "An SSH tunnel is safer: see docs/marking.md."
    ]


def _catch_up(path: Path, only_if_behind: bool = False) -> None:
    with closing(OutputFolder(path)) as folder:
        publisher = Publisher(folder)
        if publisher.outdated() or not only_if_behind:
            publisher.everything()


def _keep_files_current(path: Path) -> NoReturn:
    """The class's pages take a second to write, which no marker should wait for."""
    desk, written = os.getppid(), None
    try:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        os.nice(19)
        while os.getppid() == desk:
            time.sleep(LOOK_SECONDS)
            with suppress(MlgradeError, OSError), closing(OutputFolder(path)) as folder:
                # A run of `grade` writes them itself.
                if (state := _state(folder)) != written and not folder.is_being_graded():
                    Publisher(folder).everything()
                    written = state
                    # It is work for a whole core, which busy markers would have it do without end.
                    is_busy = _state(folder)[0] != state[0]
                    time.sleep(REST_SECONDS * is_busy)
    finally:
        os._exit(0)


def _state(folder: OutputFolder) -> tuple[Any, ...]:
    [[revisions]] = folder.database.run("SELECT total(revision) FROM students")
    sheet = folder.path / MARKS
    return revisions, sheet.exists() and sheet.stat().st_mtime_ns

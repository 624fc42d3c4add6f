"""Running the desk: a web server, and beside it a process that keeps the class's files current."""

import os
import threading
import time
import webbrowser
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from flask import Flask

from mlgrade.addresses import is_loopback
from mlgrade.course import FILE
from mlgrade.course.within import follow
from mlgrade.errors import MlgradeError
from mlgrade.processes import Child
from mlgrade.reports.publish import Publisher
from mlgrade.store import backups
from mlgrade.store.folder import OutputFolder
from mlgrade.web.app import create_app
from mlgrade.web.guard import Guard
from mlgrade.web.listening import as_seen, end_on_a_signal, listen, serve_until_stopped

LOOK_SECONDS = 0.5
REST_SECONDS = 5

Desk = Iterator[tuple[Flask, list[str]]]


def serve(
    path: Path,
    host: str,
    port: int,
    opens_a_browser: bool,
    announce: Callable[[str, list[str]], None],
) -> None:
    """An output folder's desk, or a course's. `announce` gets its address and any warnings."""
    guard, kept = Guard(host), _of_a_course if (path / FILE).exists() else _of_a_folder
    with kept(path.resolve(), guard) as (app, warnings), listen(host, port) as listening:
        address = f"http://{as_seen(host)}:{listening.getsockname()[1]}/?token="
        end_on_a_signal()
        announce(address + guard.token, [*exposure(host), *warnings])
        if opens_a_browser:
            threading.Thread(
                target=webbrowser.open, args=[address + guard.ticket], daemon=True
            ).start()
        serve_until_stopped(app, listening)


@contextmanager
def _of_a_course(path: Path, guard: Guard) -> Desk:
    from mlgrade.course.refreshing import refresh  # slow to import, and most desks have no course
    from mlgrade.course.term import open_term
    from mlgrade.serving.keeper import Keeper
    from mlgrade.web.site.app import create_desk

    warnings: list[str] = []
    with open_term(path) as term:
        refresh(term, warnings)
    keeper = Child(Keeper(path, "", None).run)  # before any thread, socket or database is open
    try:
        yield create_desk(path, guard), warnings
    finally:
        keeper.end()
    with open_term(path) as term:
        refresh(term, [])
        for _, folder in term.folders():
            backups.keep_up(folder.database, folder.history.last(), at_once=True)


@contextmanager
def _of_a_folder(path: Path, guard: Guard) -> Desk:
    with closing(OutputFolder(path)) as folder:
        if (publisher := Publisher(folder)).outdated():
            publisher.everything()
        warnings = publisher.warnings()
    keeper = Child(lambda: _keep_files_current(path))
    try:
        yield create_app(path, guard), warnings
    finally:
        keeper.end()
    with closing(OutputFolder(path)) as folder:
        Publisher(folder).everything()
        backups.keep_up(folder.database, folder.history.last(), at_once=True)
    follow(path)


def exposure(host: str) -> list[str]:
    if is_loopback(host):
        return []
    return [
        f"--host {host} opens the desk to the network, unencrypted. Whoever can watch that network "
        "can read the token, and with it read students' work and the solutions, and change marks. "
        "An SSH tunnel is safer: see docs/marking.md."
    ]


def _keep_files_current(path: Path) -> None:
    """The class's pages take a second to write, which no marker should wait for."""
    os.nice(19)
    while True:
        time.sleep(LOOK_SECONDS)
        with suppress(MlgradeError, OSError), closing(OutputFolder(path)) as folder:
            # A run of `grade` writes them itself.
            if (publisher := Publisher(folder)).is_behind() and not folder.is_being_graded():
                publisher.everything()
                follow(path)
                # It is work for a whole core, which busy markers would have it do without end.
                time.sleep(REST_SECONDS * publisher.is_behind())

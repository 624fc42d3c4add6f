"""Running the site: one web server, and the keeper beside it."""

import fcntl
import gc
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from mlgrade.addresses import is_loopback
from mlgrade.cache import cache_folder
from mlgrade.course import FILE
from mlgrade.course.given import Machines
from mlgrade.course.term import open_term
from mlgrade.downloads.store import Store
from mlgrade.errors import MlgradeError
from mlgrade.processes import Child
from mlgrade.sandbox.courier import Courier
from mlgrade.sandbox.limits import Limits
from mlgrade.sandbox.messages import Settings
from mlgrade.sandbox.sandbox import Sandbox
from mlgrade.serving.address import Address
from mlgrade.serving.keeper import Keeper
from mlgrade.serving.queue import Queue
from mlgrade.web.listening import as_seen, end_on_a_signal, listen, serve_until_stopped
from mlgrade.web.site.app import create_site


def serve(
    path: Path,
    machines: Machines,
    announce: Callable[[str, str], None],
    host: str,
    port: int,
    url: str | None,
) -> None:
    """`announce` gets its public address and its own. It serves until Ctrl-C."""
    public = Address.parse(url) if url else None
    if not is_loopback(host) and not (public and public.is_secure):
        raise MlgradeError(
            f"--host {host} would send links and marks over the network unencrypted. Put a TLS "
            "proxy in front, and give its https address as --url: docs/site.md has a recipe."
        )
    with open_term(path) as term:
        path = term.course.path
    with _only_site(path), listen(host, port) as listening:
        _require_confinement(path)
        own = f"http://{as_seen(host)}:{listening.getsockname()[1]}"
        address = public or Address.parse(own)
        app = create_site(path, address, is_on_a_network=not is_loopback(host))
        with open_term(path) as term:
            term.ledger.database.set(address=str(address))
            Queue(term.ledger).put_back_all()

        def keep() -> None:
            listening.close()
            Keeper(path, str(address), machines).run()

        gc.set_threshold(2000)  # a command seldom looks for garbage, but this one runs all term
        keeper = Child(keep)  # before any thread is started or database is open
        has_lost_it = _watch(keeper)
        try:
            end_on_a_signal()
            announce(str(address), own + address.path)
            serve_until_stopped(
                app,
                listening,
                url_prefix=address.path,
                url_scheme="https" if address.is_secure else "http",
                clear_untrusted_proxy_headers=False,  # we read one, and only to refuse
            )
            if has_lost_it.is_set():
                raise MlgradeError(
                    "The process that grades uploads has died. Start the site again."
                )
        finally:
            keeper.end()


def _watch(keeper: Child) -> threading.Event:
    """A site that took uploads and never graded them would look well to whatever restarts it."""
    has_lost_it = threading.Event()

    def watch() -> None:
        while keeper.is_alive():
            time.sleep(1)
        if not keeper.was_ended:
            has_lost_it.set()
            os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=watch, daemon=True).start()
    return has_lost_it


@contextmanager
def _only_site(path: Path) -> Iterator[None]:
    with open(path / ".locks" / "serving", "w") as lock:
        try:
            fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)  # which no child inherits
        except (BlockingIOError, PermissionError):
            raise MlgradeError(f"Another `mlgrade serve` is running on {path}.") from None
        yield


def _require_confinement(path: Path) -> None:
    courier, limits = Courier(Store(path / FILE)), Limits(256, 16, 5, 5)
    settings = Settings([str(path)], [], [], limits, {}, str(cache_folder()), 0, courier.served)
    with closing(Sandbox(settings, courier)) as sandbox:
        missing = sandbox.missing_protections
    if missing:
        lines = ["On this machine students' code would not be confined, so the site will not run."]
        raise MlgradeError("\n".join([*lines, *missing, "See docs/confinement.md."]))

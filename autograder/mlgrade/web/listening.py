"""The web server, which is waitress, as the desk and the site both run it."""

import logging
import signal
import socket
import sys
import time
from contextlib import suppress
from typing import Any

from flask import Flask
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.server import create_server

from mlgrade.errors import MlgradeError
from mlgrade.submissions.upload import MAX_FILE_BYTES

ARRIVED = "X-Mlgrade-Arrived"
MAX_BODY_BYTES = MAX_FILE_BYTES + 1_000_000
CONNECTIONS = 900
# Only so many may wait for an LMS or a sign-in service, and the rest are free for hand-ins.
THREADS, THREADS_CALLING_OUT = 12, 7


class _Stamping(HTTPRequestParser):
    """Notes when a request's last byte came, since it may then wait for a thread."""

    def received(self, data: bytes) -> int:
        consumed = super().received(data)
        if self.completed:
            self.headers[ARRIVED.upper().replace("-", "_")] = repr(time.time())  # type: ignore[index]
        return consumed


class _Channel(HTTPChannel):
    parser_class = _Stamping


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise MlgradeError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. --port 0 picks a free one."
        ) from None


def as_seen(host: str) -> str:
    if host in ("0.0.0.0", "::", ""):
        return socket.gethostname()
    return f"[{host}]" if ":" in host else host


def serve_until_stopped(app: Flask, listening: socket.socket, **settings: Any) -> None:
    """By Ctrl-C, or by a signal to end."""
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    server: Any = create_server(
        app,
        sockets=[listening],
        threads=THREADS,
        connection_limit=CONNECTIONS,
        asyncore_use_poll=True,
        max_request_body_size=MAX_BODY_BYTES,
        ident="mlgrade",
        **settings,
    )
    server.channel_class = _Channel
    with suppress(KeyboardInterrupt):
        server.run()


def end_on_a_signal() -> None:
    """As Ctrl-C would, so that whatever is open is closed."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))

"""Secrets that can be spent once, soon. They are kept in memory, since anyone can ask for one."""

import secrets
import threading
import time
from typing import Generic, TypeVar

Held = TypeVar("Held")

MAX_KEPT = 20_000


class Tickets(Generic[Held]):
    def __init__(self, seconds: float) -> None:
        self._seconds, self._lock = seconds, threading.Lock()
        self._held: dict[str, tuple[float, Held]] = {}

    def issue(self, held: Held, ticket: str = "") -> str:
        ticket = ticket or secrets.token_urlsafe(24)
        with self._lock:
            if len(self._held) >= MAX_KEPT:
                del self._held[next(iter(self._held))]
            self._held[ticket] = time.monotonic() + self._seconds, held
        return ticket

    def spend(self, ticket: str) -> Held | None:
        with self._lock:
            until, held = self._held.pop(ticket, (0, None))
        return held if time.monotonic() < until else None

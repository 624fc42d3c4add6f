"""Stopping a call on the student's machine. A thread does it, because Windows has no CPU timers."""

import _thread
import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Watchdog:
    """While entered, interrupts the main thread once `seconds` have passed since `restart`."""

    def __init__(self, seconds: float, clock: Callable[[], float] = time.process_time) -> None:
        self.has_fired = False
        self._seconds = seconds
        self._clock = clock
        self._finished = threading.Event()
        self.restart()

    def restart(self) -> None:
        self._since = self._clock()

    @contextmanager
    def paused(self) -> Iterator[None]:
        self._since = math.inf
        try:
            yield
        finally:
            self.restart()

    def __enter__(self) -> "Watchdog":
        threading.Thread(target=self._watch, daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._finished.set()

    def _watch(self) -> None:
        while not self._finished.wait(0.1):
            if self._clock() - self._since > self._seconds:
                self.has_fired = True
                self.restart()
                _thread.interrupt_main()

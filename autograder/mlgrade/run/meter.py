"""The time that a process spends computing or asleep, but not waiting for a busy machine."""

import time

import psutil

STARVED_SHARE = 0.05
STARVED_SECONDS = 10


class Meter:
    """`busy` and `asleep` are the seconds since the last `restart`."""

    def __init__(self, pid: int, started: float) -> None:
        self._process = psutil.Process(pid)
        self._started = started
        self._all_asleep = 0.0
        self.restart()

    def restart(self) -> None:
        self._cpu = sum(self._process.cpu_times()[:2])
        self._last = time.monotonic()
        self.busy = self.asleep = 0.0

    def read(self) -> None:
        now, cpu = time.monotonic(), sum(self._process.cpu_times()[:2])
        if cpu == self._cpu and self._process.status() == psutil.STATUS_SLEEPING:
            self.asleep += now - self._last
            self._all_asleep += now - self._last
        self.busy += cpu - self._cpu
        self._cpu, self._last = cpu, now

    @property
    def is_starved(self) -> bool:
        """Whether, over its whole life, the process has hardly been allowed to run."""
        elapsed = self._last - self._started
        return elapsed > STARVED_SECONDS and self._cpu + self._all_asleep < STARVED_SHARE * elapsed

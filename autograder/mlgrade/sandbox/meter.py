"""What a run's processes use: memory, and time that is not spent waiting for a busy machine."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import psutil

from mlgrade.sandbox.confine import kernel

STARVED_SHARE = 0.25


@dataclass
class Peaks:
    """The most that was seen in use: `seconds` is of one statement or call."""

    seconds: float = 0
    memory_mb: float = 0
    disk_mb: float = 0


class Clock:
    """One submission's time. `deadline` is on the wall, and `used` is what its code has had."""

    def __init__(self, seconds: float) -> None:
        self._started = time.monotonic()
        self.deadline = self.end = self._started + seconds
        self.used = 0.0

    @property
    def has_run_out(self) -> bool:
        return time.monotonic() > self.deadline

    @property
    def was_starved(self) -> bool:
        return self.used < STARVED_SHARE * (time.monotonic() - self._started)


class Meter:
    """`busy` and `asleep` are the seconds since the last `restart`, of all the `processes`."""

    def __init__(self, pid: int, worker: int) -> None:
        self._first, self._worker = psutil.Process(pid), psutil.Process(worker)
        self.processes = {pid: self._first}
        self._others = {0, worker}
        self.all_asleep = self._cpu = self._counted = self._next_count = 0.0

    def restart(self) -> None:
        self._cpu = self._cpu_seconds()
        self._last = time.monotonic()
        self.busy = self.asleep = 0.0

    def read(self) -> None:
        now, cpu = time.monotonic(), max(self._cpu, self._cpu_seconds())
        # The worker is surely asleep, whatever this system calls that: macOS says "running".
        if cpu == self._cpu and self._first.status() == self._worker.status():
            self.asleep += now - self._last
            self.all_asleep += now - self._last
        self.busy += cpu - self._cpu
        self._cpu, self._last = cpu, now

    def _cpu_seconds(self) -> float:
        seconds = 0.0
        for process in self.processes.values():
            with suppress(psutil.NoSuchProcess):
                seconds += sum(process.cpu_times()[:4])  # with the children that it has waited for
        return seconds

    def find_processes(self, at_most: int) -> None:
        """Each on the machine is looked at only once, since a server may have thousands."""
        present = set(psutil.pids())
        self._others &= present | {0}
        self.processes = {pid: one for pid, one in self.processes.items() if pid in present}
        for pid in sorted(present - self._others - self.processes.keys()):
            if len(self.processes) >= at_most:
                break  # a fork bomb leaves the judge little time to look
            with suppress(psutil.Error):
                parent = (process := psutil.Process(pid)).ppid()
                if parent == self._worker.pid or parent in self.processes:
                    self.processes[pid] = process
                elif parent in self._others or parent not in present:
                    self._others.add(pid)

    def memory_mb(self) -> float:
        """Beyond the worker's own, with shared memory, and without mapped files."""
        if sys.platform != "linux":
            return float(self._first.memory_info().rss - self._worker.memory_info().rss) / 2**20
        workers = _megabytes(self._worker.pid, "status", "RssAnon")
        if len(self.processes) == 1:
            return _megabytes(self._first.pid, "status", "RssAnon", "RssShmem") - workers
        # Forks share most of their pages. To count each only once is slow, so it is done seldom.
        if (now := time.monotonic()) >= self._next_count:
            self._counted = _megabytes(self._worker.pid, "smaps_rollup", "Pss_Anon")
            with as_the_owner_of(self._first.pid):
                for pid in self.processes:
                    own = _megabytes(pid, "smaps_rollup", "Pss_Anon", "Pss_Shmem")
                    self._counted += own or _megabytes(pid, "status", "RssAnon", "RssShmem")
            self._next_count = now + min(20 * (time.monotonic() - now), 1)
        return self._counted - workers


def _megabytes(pid: int, file: str, *names: str) -> float:
    with suppress(OSError), open(f"/proc/{pid}/{file}", "rb") as lines:
        fields = (line.decode(errors="replace").partition(":") for line in lines)
        return sum(int(value.split()[0]) for name, _, value in fields if name in names) / 1024
    return 0


@contextmanager
def as_the_owner_of(pid: int) -> Iterator[None]:
    """In a container, even root may not look into another user's process."""
    if os.geteuid() or sys.platform != "linux":
        yield
        return
    owner = os.stat(f"/proc/{pid}")
    kernel.open_files_as(owner.st_uid, owner.st_gid)
    try:
        yield
    finally:
        kernel.open_files_as(0, os.getegid())

"""What a student's processes use: time that is not spent waiting for a busy machine, and space."""

import math
import os
import shutil
import time
from contextlib import suppress

import psutil

from mlgrade.processes import core_count
from mlgrade.run.limits import SCRATCH_FILES, SCRATCH_MB

STARVED_SHARE = 0.25
EARLY_SHARE = 0.1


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
    def has_time_to_spare(self) -> bool:
        return time.monotonic() - self._started < EARLY_SHARE * (self.end - self._started)

    @property
    def was_starved(self) -> bool:
        return self.used < STARVED_SHARE * (time.monotonic() - self._started)


class Meter:
    """`busy` and `asleep` are the seconds since the last `restart`."""

    def __init__(self, pid: int) -> None:
        self._process = psutil.Process(pid)
        self._worker = psutil.Process(self._process.ppid())
        self.all_asleep = 0.0
        self.restart()

    def restart(self) -> None:
        self._cpu = sum(self._process.cpu_times()[:2])
        self._last = time.monotonic()
        self.busy = self.asleep = 0.0

    def read(self) -> None:
        now, cpu = time.monotonic(), sum(self._process.cpu_times()[:2])
        # The worker is surely asleep, whatever this system calls that: macOS says "running".
        if cpu == self._cpu and self._process.status() == self._worker.status():
            self.asleep += now - self._last
            self.all_asleep += now - self._last
        self.busy += cpu - self._cpu
        self._cpu, self._last = cpu, now

    @property
    def memory_mb(self) -> float:
        """Beyond the worker's own. Unlike the kernel's limit, this counts shared memory too."""
        return (self._process.memory_info().rss - self._worker.memory_info().rss) / 2**20


def share_of_quota(scratch: str, pid: int, given_bytes: int, given_files: int) -> float:
    """How much the process has written, counting files that it has deleted but holds."""
    size, names, share = _deleted_bytes(pid) - given_bytes, -2 * given_files, 0.0
    waiting = [scratch]
    while waiting and share <= 1:
        try:
            entries = list(os.scandir(waiting.pop()))
        except FileNotFoundError:
            continue
        except OSError:
            return math.inf  # a folder that is locked or too deep could hold anything
        names += len(entries)
        for entry in entries if names <= SCRATCH_FILES else ():
            with suppress(OSError):
                size += entry.stat(follow_symlinks=False).st_size
                waiting += [entry.path] if entry.is_dir(follow_symlinks=False) else []
        share = max(size / (SCRATCH_MB << 20), names / SCRATCH_FILES)
    return share


def _deleted_bytes(pid: int) -> int:
    sizes = {}
    with suppress(OSError):
        for entry in list(os.scandir(f"/proc/{pid}/fd")):
            status = entry.stat()
            sizes[status.st_ino] = 0 if status.st_nlink else status.st_size
    return sum(sizes.values())


def is_short_of_room(scratch: str) -> bool:
    """Whether the disk lacks the room for each core's student to use their quota, twice over."""
    return shutil.disk_usage(scratch).free < 2 * core_count() * (SCRATCH_MB << 20)

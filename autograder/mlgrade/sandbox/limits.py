"""What one submission may use."""

import resource
import sys
from typing import NamedTuple

OPEN_FILES = 1024
# The judge stops a run at the first. The kernel holds it to the second meanwhile.
PROCESSES, THREADS = 64, 128
FILES_IN_128_MB = 5000


class Limits(NamedTuple):
    """The limits that an assignment can change."""

    memory_mb: int
    disk_mb: int
    statement_seconds: float
    submission_seconds: float

    @property
    def files(self) -> int:
        return FILES_IN_128_MB * max(int(self.disk_mb), 128) // 128


def limit_resources(limits: Limits) -> None:
    """Limit this process for good. Memory is counted from what it has now, and on Linux only."""
    wanted = {
        resource.RLIMIT_CORE: 0,
        resource.RLIMIT_CPU: int(limits.submission_seconds) + 10,
        resource.RLIMIT_FSIZE: int(max(limits.disk_mb, limits.memory_mb)) << 20,
        resource.RLIMIT_NOFILE: OPEN_FILES,
    }
    if sys.platform == "linux":
        # Memory that can be written, so not the gigabytes of code that torch maps.
        with open("/proc/self/statm", "rb", buffering=0) as sizes:
            in_use = int(sizes.read().split()[5]) * resource.getpagesize()
        wanted[resource.RLIMIT_DATA] = in_use + (int(limits.memory_mb) << 20)
    for kind, value in wanted.items():
        ceiling = resource.getrlimit(kind)[1]
        allowed = value if ceiling == resource.RLIM_INFINITY else min(value, ceiling)
        resource.setrlimit(kind, (allowed, allowed))

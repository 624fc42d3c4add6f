"""What one submission may use."""

import resource
import sys
from typing import NamedTuple

FILE_MB = 64
OPEN_FILES = 256
SCRATCH_MB = 128
SCRATCH_FILES = 5000


class Limits(NamedTuple):
    """The limits that an assignment can change."""

    memory_mb: int
    statement_seconds: float
    submission_seconds: float


def limit_resources(limits: Limits) -> None:
    """Limit this process for good. Memory is counted from what it has now, and on Linux only."""
    wanted = {
        resource.RLIMIT_CORE: 0,
        resource.RLIMIT_CPU: int(limits.submission_seconds) + 10,
        resource.RLIMIT_FSIZE: FILE_MB << 20,
        resource.RLIMIT_NOFILE: OPEN_FILES,
    }
    if sys.platform == "linux":
        # Memory that can be written, so not the gigabytes of code that torch maps.
        with open("/proc/self/statm", "rb", buffering=0) as sizes:
            in_use = int(sizes.read().split()[5]) * resource.getpagesize()
        wanted[resource.RLIMIT_DATA] = in_use + (limits.memory_mb << 20)
    for kind, value in wanted.items():
        ceiling = resource.getrlimit(kind)[1]
        allowed = value if ceiling == resource.RLIM_INFINITY else min(value, ceiling)
        resource.setrlimit(kind, (allowed, allowed))

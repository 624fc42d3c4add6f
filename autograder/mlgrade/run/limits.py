"""What one submission may use."""

import mmap
import resource
import sys

MEMORY_MB = 512
FILE_MB = 64
OPEN_FILES = 256
STATEMENT_SECONDS = 10
# Gradescope stops a run at ten minutes; the rest is for starting up and writing results.
SUBMISSION_SECONDS = 480


def limit_resources() -> None:
    """Limit this process for good. Memory is counted from what it has now, and on Linux only."""
    limits = {
        resource.RLIMIT_CORE: 0,
        resource.RLIMIT_CPU: SUBMISSION_SECONDS,
        resource.RLIMIT_FSIZE: FILE_MB << 20,
        resource.RLIMIT_NOFILE: OPEN_FILES,
    }
    if sys.platform == "linux":
        with open("/proc/self/statm", "rb", buffering=0) as sizes:
            in_use = int(sizes.read(64).split()[0]) * mmap.PAGESIZE
        limits[resource.RLIMIT_AS] = in_use + (MEMORY_MB << 20)
    for kind, wanted in limits.items():
        ceiling = resource.getrlimit(kind)[1]
        value = wanted if ceiling == resource.RLIM_INFINITY else min(wanted, ceiling)
        resource.setrlimit(kind, (value, value))

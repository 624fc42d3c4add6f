"""Finding the ways in which an answer can hand work to another process."""

import sys
from collections.abc import Iterator
from types import FrameType
from typing import Any

PACKAGES = ("concurrent", "multiprocessing", "joblib")
# Each of these methods takes the function to call as its first argument.
_TAKE_A_TASK = {
    ("multiprocessing.pool", "Pool"): ("apply_async", "_map_async", "imap", "imap_unordered"),
    ("concurrent.futures.process", "ProcessPoolExecutor"): ("submit",),
    ("joblib.externals.loky.process_executor", "ProcessPoolExecutor"): ("submit",),
}


def methods_that_take_a_task() -> Iterator[tuple[Any, str]]:
    """Each class that is loaded, with the name of such a method."""
    for (module, name), methods in _TAKE_A_TASK.items():
        if pool := getattr(sys.modules.get(module), name, None):
            yield from ((pool, method) for method in methods if method in vars(pool))


def package_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]

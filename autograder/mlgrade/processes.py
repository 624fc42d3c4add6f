"""Doing work in forked processes, which inherit what cannot be pickled."""

import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from mlgrade.errors import MlgradeError

Answer = TypeVar("Answer")

_work: Callable[..., Any]


def core_count() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


@contextmanager
def forked_pool(
    jobs: int, work: Callable[..., Answer]
) -> Iterator[Callable[..., "Future[Answer]"]]:
    """A function that submits calls of `work`. The processes end if this one fails or is killed."""
    others = set(multiprocessing.active_children())
    with ProcessPoolExecutor(jobs, multiprocessing.get_context("fork"), _start, (work,)) as pool:
        try:
            yield lambda *arguments: pool.submit(_call, *arguments)
        except BaseException:
            for process in set(multiprocessing.active_children()) - others:
                process.kill()
            raise


def _start(work: Callable[..., Any]) -> None:
    global _work
    _work = work
    gc.freeze()
    schedule_as_batch(os.getpid())
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_leave_with_parent, daemon=True).start()


def schedule_as_batch(pid: int) -> None:
    """Linux then lets a sender go on, and does not wake this process for each of its messages."""
    with suppress(AttributeError, OSError):
        os.sched_setscheduler(pid, os.SCHED_BATCH, os.sched_param(0))


def _leave_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _call(*arguments: Any) -> Any:
    return _work(*arguments)


def require_fork() -> None:
    if not hasattr(os, "fork"):
        raise MlgradeError(
            "Building and grading need Linux or macOS. On Windows, run mlgrade inside WSL "
            "(`wsl --install`). Students can use Windows as it is."
        )

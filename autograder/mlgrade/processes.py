"""Doing work in forked processes, which inherit what cannot be pickled."""

import gc
import multiprocessing
import os
import signal
import threading
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from mlgrade.errors import MlgradeError

Answer = TypeVar("Answer")

_work: Callable[..., Any]
_GIVEN_UP = 3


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


class Child:
    """A forked process that does `work`, and ends if this one does."""

    def __init__(self, work: Callable[[], None]) -> None:
        self._process = multiprocessing.get_context("fork").Process(target=_as_a_child, args=[work])
        self._process.start()
        self.was_ended = False

    def is_alive(self) -> bool:
        return self._process.is_alive()

    @property
    def has_given_up(self) -> bool:
        """For a cause that starting it again at once would not mend."""
        return self._process.exitcode == _GIVEN_UP

    def end(self) -> None:
        self.was_ended = True
        self._process.kill()
        self._process.join()


def _as_a_child(work: Callable[[], None]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_leave_with_parent, daemon=True).start()
    try:
        work()
    except BrokenProcessPool:
        os._exit(1)
    except (MlgradeError, OSError):  # `work` has told whoever should know
        os._exit(_GIVEN_UP)
    except Exception:
        traceback.print_exc()
        os._exit(_GIVEN_UP)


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
    # Its other descendants may hold the pipe whose closing would tell us.
    while parent.is_alive() and os.getppid() == parent.pid:
        parent.join(0.5)
    os._exit(1)


def _call(*arguments: Any) -> Any:
    return _work(*arguments)


def require_fork() -> None:
    if not hasattr(os, "fork"):
        raise MlgradeError(
            "Building and grading need Linux or macOS. On Windows, run mlgrade inside WSL "
            "(`wsl --install`). Students can use Windows as it is."
        )

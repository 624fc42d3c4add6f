"""Grading on this machine's cores."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from mlgrade.author.freeze import Exam
from mlgrade.errors import GraderFault
from mlgrade.judge.grader import Grader, grader_error
from mlgrade.judge.verdicts import Result
from mlgrade.read.upload import Upload

Ticket = TypeVar("Ticket")

_grader: Grader


def core_count() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


@contextmanager
def forked_pool(
    jobs: int, start: Callable[..., None], *arguments: Any
) -> Iterator[ProcessPoolExecutor]:
    """Processes that inherit `arguments`, and that end at once if this one fails or is killed."""
    others = set(multiprocessing.active_children())
    context = multiprocessing.get_context("fork")
    with ProcessPoolExecutor(jobs, context, partial(_start, start, *arguments)) as pool:
        try:
            yield pool
        except BaseException:
            for process in set(multiprocessing.active_children()) - others:
                process.kill()
            raise


def _start(start: Callable[..., None], *arguments: Any) -> None:
    def leave_with_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent is not None
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=leave_with_parent, daemon=True).start()
    start(*arguments)


def grade_locally(
    exam: Exam, work: Iterable[tuple[Ticket, Upload]], secrets: Sequence[Path], jobs: int
) -> Generator[tuple[Ticket, Result], None, None]:
    """Results as they finish. Only a few uploads are in memory at a time."""
    waiting = iter(work)
    while True:
        running: dict[Future[Result], tuple[Ticket, Upload]] = {}
        try:
            yield from _until_broken(exam, waiting, secrets, jobs, running)
            return
        except BrokenProcessPool:
            # Any of these may have killed a judge, so each gets one to itself.
            for ticket, upload in running.values():
                try:
                    yield from _until_broken(exam, iter([(ticket, upload)]), secrets, 1, {})
                except BrokenProcessPool:
                    yield ticket, grader_error(exam, GraderFault("The judging process died."))


def _until_broken(
    exam: Exam,
    waiting: Iterator[tuple[Ticket, Upload]],
    secrets: Sequence[Path],
    jobs: int,
    running: dict[Future[Result], tuple[Ticket, Upload]],
) -> Generator[tuple[Ticket, Result], None, None]:
    with forked_pool(jobs, _open_grader, exam, secrets) as pool:
        while True:
            for item in islice(waiting, 2 * jobs - len(running)):
                try:
                    running[pool.submit(_grade, item[1])] = item
                except BrokenProcessPool:
                    running[Future()] = item
                    raise
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                result = future.result()
                yield running.pop(future)[0], result


def _open_grader(exam: Exam, secrets: Sequence[Path]) -> None:
    global _grader
    _grader = Grader(exam, secrets)


def _grade(upload: Upload) -> Result:
    return _grader.grade(upload)

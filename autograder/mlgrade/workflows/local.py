"""Grading on this machine's cores."""

import functools
from collections.abc import Generator, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from concurrent.futures.process import BrokenProcessPool
from itertools import islice
from pathlib import Path
from typing import TypeVar

from mlgrade.errors import GraderFault
from mlgrade.grading.results import Result
from mlgrade.importers.compiled import CompiledAssignment
from mlgrade.processes import forked_pool
from mlgrade.submissions.upload import Upload
from mlgrade.workflows.grade_one import Grader, grader_error

Ticket = TypeVar("Ticket")


def grade_locally(
    compiled: CompiledAssignment,
    work: Iterable[tuple[Ticket, Upload]],
    secrets: Sequence[Path],
    jobs: int,
) -> Generator[tuple[Ticket, Result], None, None]:
    """Results as they finish. Only a few uploads are in memory at a time."""
    waiting = iter(work)
    while True:
        running: dict[Future[Result], tuple[Ticket, Upload]] = {}
        try:
            yield from _until_broken(compiled, waiting, secrets, jobs, running)
            return
        except BrokenProcessPool:
            # Any of these may have killed a judge, so each gets one to itself.
            for ticket, upload in running.values():
                try:
                    yield from _until_broken(compiled, iter([(ticket, upload)]), secrets, 1, {})
                except BrokenProcessPool:
                    yield ticket, grader_error(compiled, GraderFault("The judging process died."))


def _until_broken(
    compiled: CompiledAssignment,
    waiting: Iterator[tuple[Ticket, Upload]],
    secrets: Sequence[Path],
    jobs: int,
    running: dict[Future[Result], tuple[Ticket, Upload]],
) -> Generator[tuple[Ticket, Result], None, None]:
    own_grader = functools.cache(lambda: Grader(compiled, secrets))  # made in each process
    with forked_pool(jobs, lambda upload: own_grader().grade(upload)) as submit:
        while True:
            for item in islice(waiting, 2 * jobs - len(running)):
                try:
                    running[submit(item[1])] = item
                except BrokenProcessPool:
                    running[Future()] = item
                    raise
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                result = future.result()
                yield running.pop(future)[0], result

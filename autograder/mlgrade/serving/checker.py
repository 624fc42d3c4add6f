"""The process that runs one assignment's public checks, and stays warm between uploads."""

import functools
import time
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager
from pathlib import Path

from mlgrade.course import sources
from mlgrade.course.contents import Contents
from mlgrade.course.given import Machines, Progress
from mlgrade.course.receipts import Details
from mlgrade.course.term import Term, open_term
from mlgrade.errors import MlgradeError
from mlgrade.grading.results import Result
from mlgrade.importers.compiled import CompiledAssignment
from mlgrade.processes import forked_pool
from mlgrade.sandbox.sandbox import REPLAY
from mlgrade.serving import handouts
from mlgrade.serving.queue import Queue
from mlgrade.store.people import Student
from mlgrade.submissions.upload import Upload
from mlgrade.workflows.check_one import PublicGrader
from mlgrade.workflows.cluster import open_cluster
from mlgrade.workflows.grade_one import grader_error
from mlgrade.workflows.opening import compiled_with, load_on_its_versions
from mlgrade.workflows.own_versions import on_its_own_versions

LOOK_SECONDS = 0.025

Submit = Callable[[Details], "Future[Result]"]


@on_its_own_versions
def check_uploads(
    path: Path, key: str, address: str, machines: Machines, *, progress: Progress
) -> None:
    """Until it is killed. It reports `progress` only to find out that nobody is listening."""
    with open_term(path) as term:
        source = term.course.slot(key).source
        compiled = compiled_with(load_on_its_versions(source))
        if key not in term.descriptions and not term.has_marks(key):
            term.ledger.describe(key, sources.description_of(source, compiled.loaded))
        with _judges(term, compiled, machines) as (submit, capacity):
            if not handouts.are_current(term.course, key, address):
                handouts.write(term.course, key, compiled, address)
            _work(term, key, submit, capacity, progress)


def _work(
    term: Term, key: str, submit: Submit, capacity: Callable[[], int], alive: Progress
) -> None:
    queue, running = Queue(term.ledger), dict["Future[Result]", str]()
    while True:
        while len(running) < capacity() and (id := queue.claim(key, capacity())):
            running[submit(term.ledger.details(id))] = id
        if not running:
            time.sleep(LOOK_SECONDS)
        for future in wait(running, LOOK_SECONDS, FIRST_COMPLETED).done:
            queue.finish(running.pop(future), future.result())
        alive(0, 0)


@contextmanager
def _judges(
    term: Term, compiled: CompiledAssignment, machines: Machines
) -> Iterator[tuple[Submit, Callable[[], int]]]:
    """A way to have an upload checked, and how many can be at once."""
    contents = Contents(term.course.path)

    def unpacked(details: Details) -> Upload:
        return contents.unpacked(details) or Upload()

    if machines.scheduler:
        with open_cluster(
            compiled, machines.scheduler, [term.course.path], is_public=True
        ) as cluster:
            yield (lambda details: cluster.submit(unpacked(details))), cluster.size
        return

    @functools.cache
    def own_grader() -> PublicGrader:
        grader = PublicGrader(compiled, [term.course.path])
        grader.sandbox.holding([REPLAY]).greeting()  # or the first wrong answer would wait for it
        return grader

    def check(details: Details) -> Result:
        try:
            return own_grader().grade(unpacked(details))
        except MlgradeError as error:
            return grader_error(compiled, error)

    with forked_pool(machines.jobs, check) as submit:
        for _ in range(machines.jobs):  # so that each is ready before a student waits for it
            submit(Details(Student("", ""), None))
        yield submit, lambda: machines.jobs

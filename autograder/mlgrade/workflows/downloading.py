"""Finding out what an assignment's solution downloads, by running it as a student's work is run."""

import sys
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace

from mlgrade.downloads.store import Audience, Store
from mlgrade.handout.choosing import handout_of
from mlgrade.handout.leaks import refuse_leaks
from mlgrade.importers.compiled import CompiledAssignment
from mlgrade.importers.lockfile import Measured
from mlgrade.sandbox.courier import Courier, Fetcher
from mlgrade.sandbox.options import Manner, RunOptions
from mlgrade.sandbox.runner import Runner
from mlgrade.workflows.allowances import measure
from mlgrade.workflows.grade_one import open_sandbox

Solved = tuple[CompiledAssignment, Measured, bool]
_HEADINGS = {
    "Served:": [Audience.STUDENTS],
    "Only to checks:": [Audience.PUBLIC_CHECKS, Audience.HIDDEN_CHECKS],
    "Not served:": [Audience.STAFF],
}


def with_downloads_fetched(store: Store, run_the_solution: Callable[[Courier], Solved]) -> Solved:
    """One that downloads anything is run again, so that it is measured as students will be."""
    fetcher = Fetcher(store)
    solved = run_the_solution(fetcher)
    if Audience.HIDDEN_CHECKS in fetcher.audiences.values():
        _run_in_public(solved[0], fetcher)
    fetcher.settle()
    return run_the_solution(Courier(store)) if fetcher.audiences else solved


def _run_in_public(compiled: CompiledAssignment, fetcher: Fetcher) -> None:
    """What a hidden check left in a library's cache may have spared later code from asking."""
    if not compiled.assignment.is_imported:
        public = tuple(question.public for question in compiled.questions if question.public.checks)
        measure(replace(compiled, questions=public), fetcher)
        return
    handout, waiting = handout_of(compiled), [question.id for question in compiled.questions]
    with closing(open_sandbox(handout, courier=fetcher)) as sandbox:
        while waiting:
            program = handout.program_with(waiting[0], [])
            with closing(Runner(sandbox, compiled, program)) as runner:
                runner.checkpoint(RunOptions(Manner.AS_JUPYTER, sys.maxsize, is_public=True))
            waiting = [id for id in waiting if id not in program.tests.values()]


def refuse_served_secrets(compiled: CompiledAssignment) -> None:
    """What is served is as good as handed out."""
    served = Store(compiled.loaded.file).downloads(Audience.STUDENTS)
    if served and not compiled.assignment.is_imported:
        refuse_leaks(compiled, served)


def downloads_in_words(store: Store) -> Iterator[str]:
    for heading, audiences in _HEADINGS.items():
        for url, body in store.downloads(*audiences).items():
            yield f"{heading:17}{url} ({max(body.stat().st_size / 1e6, 0.01):,.2f} MB)"
    if store.kept:
        yield f"Downloads:       {store.folder}, to be kept with the assignment"

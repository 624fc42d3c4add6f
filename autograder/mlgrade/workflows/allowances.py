"""An assignment's limits: several times what its solution takes, unless staff say otherwise."""

import math
from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import replace

import psutil

from mlgrade.authoring.assignment import Assignment
from mlgrade.authoring.data import files_in
from mlgrade.authoring.usual import Usual
from mlgrade.handout.choosing import handout_of
from mlgrade.importers.compiled import CompiledAssignment, with_cases
from mlgrade.importers.lockfile import Measured
from mlgrade.sandbox.courier import Courier
from mlgrade.sandbox.limits import Limits
from mlgrade.sandbox.options import Manner, RunOptions
from mlgrade.sandbox.runner import Runner
from mlgrade.workflows.grade_one import open_sandbox
from mlgrade_checks.checks.model import CompiledQuestion

MEASURING_SECONDS = 600
TIMES_SLOWER, TIMES_LARGER = 10, 2
# A wrong answer has the notebook run again: in a new process, and with a reference standing in.
RUNS_OF_THE_NOTEBOOK = 3
_SECONDS = (5, 10, 30, 100, 300)
# Gradescope's default and its most. Starting and judging take a minute and a quarter gigabyte.
GRADESCOPE_MINUTES, GRADESCOPE_GB = (10, 40), (0.75, 6)
_OWN_SECONDS, _OWN_MB = 60, 256


def while_measuring(assignment: Assignment, staffs: Mapping[str, float]) -> Assignment:
    machine_mb = psutil.virtual_memory().total >> 20
    plenty = Limits(machine_mb, machine_mb, MEASURING_SECONDS, 10 * MEASURING_SECONDS)
    calls = {question.id: MEASURING_SECONDS for question in assignment.questions}
    return _allowing(assignment, plenty, calls, staffs)


def following(
    assignment: Assignment, measured: Measured, staffs: Mapping[str, float]
) -> Assignment:
    sizes = (path.stat().st_size for path in files_in(assignment.laid_out).values())
    largest_mb = max(sizes, default=0) >> 20  # which a student may load, or write again, whole
    # A student may do in one statement all that the solution does in many.
    statement = _rounded_seconds(measured.seconds)
    limits = Limits(
        memory_mb=_rounded_up(TIMES_LARGER * max(measured.memory_mb, largest_mb), 256),
        disk_mb=_rounded_up(TIMES_LARGER * (measured.disk_mb + largest_mb), 128),
        statement_seconds=statement,
        submission_seconds=0,
    )
    if assignment.is_imported:  # whose tests may do all the work
        calls = {q.id: max(statement, assignment.statement_seconds) for q in assignment.questions}
    else:
        calls = {q.id: _rounded_seconds(measured.calls.get(q.id, 0)) for q in assignment.questions}
    allowed = _allowing(assignment, limits, calls, staffs)
    # What the memory holds, such as a model, may be saved.
    limits = limits._replace(
        disk_mb=max(limits.disk_mb, allowed.memory_mb // 4),
        submission_seconds=RUNS_OF_THE_NOTEBOOK * allowed.statement_seconds,
    )
    return _allowing(assignment, limits, calls, staffs)


def _rounded_seconds(taken: float) -> float:
    wanted = TIMES_SLOWER * taken
    return next((step for step in _SECONDS if step >= wanted), _rounded_up(wanted, 100))


def _rounded_up(value: float, step: int) -> int:
    return step * math.ceil(value / step)


def _allowing(
    assignment: Assignment, limits: Limits, calls: Mapping[str, float], staffs: Mapping[str, float]
) -> Assignment:
    def chosen(name: str, written: float, following: float) -> float:
        return staffs.get(name, max(written, following) if isinstance(written, Usual) else written)

    return assignment.with_limits(
        {n: chosen(n, getattr(assignment, n), value) for n, value in limits._asdict().items()},
        {q.id: chosen("seconds", q.seconds, calls[q.id]) for q in assignment.questions},
    )


def limited(compiled: CompiledAssignment, assignment: Assignment) -> CompiledAssignment:
    """The compiled assignment of this copy of its assignment, which differs only in its limits."""
    cases = {q.id: [list(check.cases) for check in q.checks] for q in compiled.questions}
    changed = with_cases(replace(compiled.loaded, assignment=assignment), cases)
    return replace(changed, failures=compiled.failures)


def measure(compiled: CompiledAssignment, courier: Courier) -> tuple[Measured, bool]:
    """Run the solution from the top, and check each answer. Also says whether all of it ran."""
    handout, assignment = handout_of(compiled), compiled.assignment
    taken, has_all_run = Measured(), True
    in_the_lesson = {question.id for question in assignment.in_the_lesson}
    in_the_package = [q for q in compiled.questions if q.id not in in_the_lesson]
    with closing(open_sandbox(handout, courier=courier)) as sandbox:
        for questions in ([q for q in compiled.questions if q.id in in_the_lesson], in_the_package):
            if not questions:
                continue
            texts = handout.answer_texts(last := questions[-1].id)
            program = handout.program_to_check(last, [text.solution for text in texts])
            with closing(Runner(sandbox, compiled, program)) as runner:
                calls = {question.id: _slowest_call(runner, question) for question in questions}
            taken = taken.with_another(taken_by(runner, calls))
            has_all_run &= not runner.problems.found
    return taken, has_all_run


def _slowest_call(runner: Runner, question: CompiledQuestion) -> float:
    runner.checkpoint(RunOptions(Manner.AS_JUPYTER))
    runner.peaks.seconds = 0
    runner.run(question, RunOptions(Manner.AS_JUPYTER))
    return round(runner.peaks.seconds, 1)


def taken_by(runner: Runner, calls: dict[str, float]) -> Measured:
    """Once it is closed."""
    peaks = runner.peaks
    return Measured(
        "", round(runner.clock.used, 1), round(peaks.memory_mb), round(peaks.disk_mb), calls
    )


def in_words(assignment: Assignment) -> str:
    calls = sorted({question.seconds for question in assignment.questions}) or [0]
    call = f"{calls[0]:g}" + (f" to {calls[-1]:g}" if calls[1:] else "")
    return (
        f"{call} s a call, {assignment.statement_seconds:g} s a statement, "
        f"{assignment.submission_seconds:g} s a submission, {assignment.memory_mb:,} MB of memory, "
        f"{assignment.disk_mb:,} MB of files"
    )


def past_gradescope(assignment: Assignment, measured: Measured) -> Iterator[str]:
    # The usual limit of an imported one is past it, but what its solution takes seldom is.
    is_usual = isinstance(assignment.memory_mb, Usual)
    memory_mb = TIMES_LARGER * measured.memory_mb if is_usual else assignment.memory_mb
    for need, unit, setting, (default, most) in (
        (
            math.ceil((assignment.submission_seconds + _OWN_SECONDS) / 60),
            "minutes",
            "timeout",
            GRADESCOPE_MINUTES,
        ),
        (_rounded_up(memory_mb + _OWN_MB, 256) / 1024, "GB", "container", GRADESCOPE_GB),
    ):
        if need > most:
            yield (
                f"A submission may take {need:g} {unit}, and Gradescope allows at most {most:g}. "
                "Lower that limit, or grade with `mlgrade grade`."
            )
        elif need > default:
            yield (
                f"A submission may take {need:g} {unit}, past Gradescope's default of {default:g}. "
                f"Raise the autograder's {setting} there."
            )

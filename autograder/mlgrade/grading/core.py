"""Marking one program, from its first run to its results. Start reading here.

1. Both passes try the student's own code (`passes`, `scheduling`).
2. Each answer that still fails is tried with stand-ins for its wrong helpers (`settling`,
   `stand_ins`, `methods`).
3. The public pass gives what is seen at once (`public_view`), and the marking pass the marks
   (`marking`). For each wrong answer, both look for the line at fault (`pointing`).
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

from mlgrade.grading.advice import is_unanswered
from mlgrade.grading.attempts import Attempt
from mlgrade.grading.faults import Faults
from mlgrade.grading.ledger import Settled
from mlgrade.grading.marking import Marker, unanswered
from mlgrade.grading.notes import failed_statements, syntax_errors
from mlgrade.grading.passes import MarkingPass, Pass, PublicPass
from mlgrade.grading.pointing import LineFinder
from mlgrade.grading.public_view import all_passed, pictures, public_result
from mlgrade.grading.results import GRADED, QuestionResult, Result, RunRecord
from mlgrade.grading.scheduling import try_every_way
from mlgrade.grading.settling import Settler
from mlgrade.grading.solution import Solution
from mlgrade.sandbox.options import Supplies
from mlgrade.sandbox.runner import Runner
from mlgrade_checks.checks.judging import explain, first_failure
from mlgrade_checks.checks.model import CompiledQuestion

MAX_FAILURE_CHARACTERS = 2000


def mark(runner: Runner, solution: Solution, ids: Collection[str], is_seen_at_once: bool) -> Result:
    """The results on the questions in `ids`. The program's other answers may be their helpers."""
    program, faults = runner.program, Faults()
    questions = [question for question in runner.compiled.questions if question.id in program.names]
    public = PublicPass(runner, solution)
    marking = MarkingPass(runner, solution, public)
    has_public_pass = _try_their_own_code(public, marking, questions, is_seen_at_once)
    lines = LineFinder(public, marking, faults)
    settled = Settler(marking, lines).settle_all()
    marker = Marker(marking, lines, faults)
    wanted, results = [question for question in questions if question.id in ids], []
    for question in wanted:
        if has_public_pass:
            early = public_result(question, public, lines.in_public, faults)
        else:
            early = all_passed(question)
        attempts = [*public.attempts[question.id], *marking.attempts[question.id]]
        result = marker.result(question, settled[question.id], early)
        results.append(replace(result, public=early, runs=_records(attempts, settled[question.id])))
    return _result(results, wanted, public, public if has_public_pass else marking, faults)


def check_in_public(runner: Runner, solution: Solution, ids: Collection[str]) -> Result:
    """The public pass alone. It gives no marks, and no hidden case is run."""
    program, faults = runner.program, Faults()
    questions = [question for question in runner.compiled.questions if question.id in program.names]
    public = PublicPass(runner, solution)
    try_every_way([public], questions)
    lines = LineFinder(public, MarkingPass(runner, solution, public), faults)
    wanted = [question for question in questions if question.id in ids]
    results = [
        replace(
            unanswered(question, "", attempted=not is_unanswered(question, public)),
            public=public_result(question, public, lines.in_public, faults),
        )
        for question in wanted
    ]
    return _result(results, wanted, public, public, faults)


def _result(
    results: list[QuestionResult],
    wanted: Sequence[CompiledQuestion],
    public: PublicPass,
    ran: Pass,
    faults: Faults,
) -> Result:
    problems = ran.problems.of_the_whole_program()
    return Result(
        GRADED,
        results,
        code_notes=[*failed_statements(ran.program, problems), *syntax_errors(ran.program)],
        pictures={question.id: pictures(question, public) for question in wanted},
        faults=faults.tracebacks,
    )


def _try_their_own_code(
    public: PublicPass,
    marking: MarkingPass,
    questions: Sequence[CompiledQuestion],
    is_seen_at_once: bool,
) -> bool:
    """Returns whether the public pass was run."""
    has_hidden_checks = any(check.hidden for question in questions for check in question.checks)
    has_secrets = has_hidden_checks or marking.runner.compiled.assignment.for_the_tests
    if not (marking.program.is_imported and has_secrets):
        try_every_way([public, marking], questions)
        return True
    # An imported notebook's hidden tests stand among its public ones, so each pass runs it anew.
    try_every_way([marking], questions)
    if is_seen_at_once or not all(marking.has_passed(question.id) for question in questions):
        try_every_way([public], questions)
        return True
    return False


def _records(attempts: list[Attempt], settled: Settled) -> list[RunRecord]:
    counted = [settled.best, *settled.by_method.values()]
    in_order = sorted(dict.fromkeys([*attempts, *settled.by_method.values()]), key=_process)
    return [_record(attempt, attempt in counted) for attempt in in_order]


def _process(attempt: Attempt) -> int:
    return attempt.run.process


def _record(attempt: Attempt, gave_the_mark: bool) -> RunRecord:
    failure, options = first_failure(attempt.results), attempt.options
    said = [
        attempt.run.stand_in_error,
        f"{failure.check.name}\n{explain(failure)}" if failure else "",
    ]
    sources = {Supplies.MENDED: "their own {}, mended", Supplies.METHODS: "our methods of {}"}
    return RunRecord(
        attempt.run.process,
        options.is_public,
        options.manner.value,
        [sources.get(one.supplies, "our {}").format(one.question) for one in options.stand_ins],
        passed=sum(not first_failure(results) for results in attempt.checks),
        checks=len(attempt.checks),
        score=round(sum(results[0].check.points for results in attempt.checks) - attempt.lost, 2),
        failure="\n".join(filter(None, said))[:MAX_FAILURE_CHARACTERS],
        gave_the_mark=gave_the_mark,
    )

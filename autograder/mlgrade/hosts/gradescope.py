"""What autograder.zip runs: grade the one submission under a Gradescope-style root."""

import gc
import html
import json
import os
import sys
import traceback
from contextlib import closing
from itertools import zip_longest
from pathlib import Path
from typing import Any, NoReturn

from mlgrade.file_io import write_atomically
from mlgrade.grading.results import QuestionResult
from mlgrade.handout.autograder_zip import BUNDLE, LATE_POLICY
from mlgrade.handout.transport import open_compiled
from mlgrade.importers.compiled import CompiledAssignment
from mlgrade.lms.gradescope import submitters
from mlgrade.reports.gradescope import summary, to_gradescope, without_a_mark
from mlgrade.store.lateness import Lateness, lateness
from mlgrade.store.outline import Outline
from mlgrade.store.people import Student
from mlgrade.store.policy_file import read_policy
from mlgrade.store.scorecard import Scorecard
from mlgrade.submissions.upload import list_upload, receive
from mlgrade.workflows.grade_one import Grader


def main(arguments: list[str]) -> NoReturn:
    """Write results/results.json or, with --report, print the marks for Otter's plugin."""
    root, for_plugin = Path(arguments[0]), "--report" in arguments[1:]
    failure = ""
    try:
        compiled = open_compiled(root / "source" / BUNDLE)
        gc.freeze()
        gc.enable()
        card = _grade(compiled, root)
        gc.disable()
        if card.total is None and (for_plugin or not card.result.was_run):
            failure = card.result.message
        elif for_plugin:
            print(json.dumps(report(card)))
        else:
            # Imported last, so that its memory is never in use beside the student's.
            from mlgrade.hosts.otter import scored_rows

            _write(
                root,
                to_gradescope(Outline.of(compiled.assignment), card, scored_rows(report(card))),
            )
    except Exception:
        failure = traceback.format_exc()
    if failure:
        _write(root, without_a_mark(failure))
        print(failure, file=sys.stderr)
    sys.stdout.flush()
    os._exit(1 if failure else 0)  # tearing down Otter's modules takes longer than the grading


def stage(bundle: Path) -> None:
    """Have a worker stage any large data while the image is built, and not for each student."""
    with closing(Grader(open_compiled(bundle))) as grader:
        grader.sandbox.greeting()


def _write(root: Path, results: dict[str, Any]) -> None:
    write_atomically(root / "results" / "results.json", json.dumps(results, indent=1))


def _grade(compiled: CompiledAssignment, root: Path) -> Scorecard:
    with closing(Grader(compiled, [root], is_seen_at_once=True)) as grader:
        result = grader.grade(receive(list_upload(root / "submission")))
    late = _lateness(root)
    # Gradescope shows this output to staff alone. A hidden row would hide the student's total.
    lines = [*result.missing_protections, *(question.for_staff for question in result.questions)]
    for line in filter(None, [*lines, *result.faults, late and late.explanation]):
        print(line, file=sys.stderr)
    return Scorecard(Student("", ""), result, late)


def _lateness(root: Path) -> Lateness | None:
    """A group is as late as its least late member."""
    path = root / "source" / BUNDLE / LATE_POLICY
    if not path.exists():
        return None
    policy, metadata = read_policy(path), root / "submission_metadata.json"
    members = submitters(json.loads(metadata.read_bytes()) if metadata.exists() else {})
    each = [lateness(policy, student, due) for student, due in members]
    return min(each, key=lambda late: late.percent if late else -1, default=None)


def report(card: Scorecard) -> dict[str, Any]:
    """The marks as Otter needs them. Gradescope shows Otter's top-level output as HTML."""
    questions = {question.id: _checks(question) for question in card.result.questions}
    return {"output": html.escape(summary(card), quote=False), "questions": questions}


def _checks(question: QuestionResult) -> list[dict[str, Any]]:
    """Otter shows the public ones at once, so those are as the public pass found them."""
    public = question.public
    advice = {False: [*public.advice(), public.note], True: [*question.advice(), question.note]}
    checks = []
    for marked, shown in zip_longest(question.checks, public.checks):
        check = shown or marked
        parts = ["Passed"] if check.passed else [*advice.pop(check.hidden, []), check.detail]
        fields = {name: getattr(check, name) for name in ("name", "hidden", "points", "passed")}
        checks.append(fields | {"score": marked.score, "message": "\n".join(filter(None, parts))})
    return checks

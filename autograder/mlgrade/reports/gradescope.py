"""Results in Gradescope's format: public checks at once, marks and hidden checks on publication."""

from collections.abc import Sequence
from textwrap import indent
from typing import Any

from mlgrade.grading.results import GRADER_ERROR, PublicResult, QuestionResult, Result
from mlgrade.rendering import number
from mlgrade.store.outline import Outline
from mlgrade.store.scorecard import Mark, Scorecard

MAX_OUTPUT_CHARACTERS = 20_000
FAULT = (
    "The grader failed on this submission. That is not your fault, and you have no mark yet: "
    "please tell your instructor."
)
HIDDEN_CHECKS_REMAIN = (
    "These are the public checks only. Hidden checks remain, and your marks will appear when "
    "grades are published."
)

Row = dict[str, Any]


def without_a_mark(cause: str) -> dict[str, Any]:
    """The results of a grader's fault. Gradescope insists on a score, so the text disowns it."""
    tests = [
        {"name": "Grader error", "status": "failed", "output": FAULT, "visibility": "visible"},
        {"name": "Cause, for staff", "status": "failed", "output": cause, "visibility": "hidden"},
    ]
    return {"score": 0, "output": FAULT, "tests": tests, "extra_data": {"status": GRADER_ERROR}}


def to_gradescope(outline: Outline, card: Scorecard, scored: Sequence[Row] = ()) -> dict[str, Any]:
    """`scored` are Otter's rows for the questions, where the marks have come through Otter."""
    result = card.result
    if card.total is None and not result.was_run:
        return without_a_mark(result.message)
    rows = scored or [
        {"name": q.id, "score": q.score, "max_score": q.points} for q in result.questions
    ]
    tests = [_public_row(q.id, q.public) for q in result.questions if result.was_run]
    tests += [
        _with_override(row | _scored_row(question), card.overrides.get(question.id))
        if card.code_scores[question.id] is not None
        else _scored_row(question) | {"status": "failed"}
        for row, question in zip(rows, result.questions, strict=True)
    ]
    tests += [
        _written_row(part.id, part.points, card)
        for part in outline.written
        if part.id in result.written or card.marks.get(part.id)
    ]
    if card.penalty and card.lateness:
        late = _row("Late penalty", card.lateness.explanation, "after_published")
        tests.append(late | {"score": -card.penalty, "max_score": 0, "status": "failed"})
    boards = (question.leaderboard for question in result.questions if question.leaderboard)
    entries = [{key: one[key] for key in ("name", "value", "order")} for one in boards]
    return {
        **({"leaderboard": entries} if entries else {}),
        "score": card.so_far,
        "output": summary(card),
        "output_format": "text",
        "test_output_format": "text",
        "test_name_format": "text",
        "stdout_visibility": "hidden",
        "tests": tests,
        "extra_data": {
            "status": result.status,
            "missing_protections": result.missing_protections,
            "versions": result.versions,
        },
    }


def before_publication(result: Result | None) -> dict[str, Any]:
    """From the public pass alone, which an upload that staff took in does not have."""
    if not result:
        return {"output": "Your marks will appear when they are published.", "tests": []}
    if not result.was_run:
        return {"output": FAULT if result.status == GRADER_ERROR else result.message, "tests": []}
    return {
        "output": "\n\n".join([HIDDEN_CHECKS_REMAIN, *result.notes])[:MAX_OUTPUT_CHARACTERS],
        "output_format": "text",
        "test_output_format": "text",
        "tests": [_public_row(question.id, question.public) for question in result.questions],
    }


def summary(card: Scorecard) -> str:
    """What a student may read at once about the upload as a whole."""
    result = card.result
    late = card.lateness.explanation if card.lateness and card.lateness.costs else ""
    # That a mark is withheld comes from the marking pass, so it waits for publication.
    message = "" if result.status == GRADER_ERROR and result.was_run else result.message
    paragraphs = [message or HIDDEN_CHECKS_REMAIN, late, *result.notes]
    return "\n\n".join(filter(None, paragraphs))[:MAX_OUTPUT_CHARACTERS]


def feedback(result: QuestionResult | PublicResult) -> str:
    """Its advice and its checks, as text."""
    paragraphs = [*result.advice(), result.note]
    for check in result.checks:
        if check.passed or check.detail:
            line = f"{'Passed' if check.passed else 'FAILED'}: {check.name}"
            paragraphs.append(f"{line}\n{indent(check.detail, '    ')}".strip())
    return "\n\n".join(filter(None, paragraphs))


def _row(name: str, output: str, visibility: str) -> Row:
    return {"name": name, "output": output[:MAX_OUTPUT_CHARACTERS], "visibility": visibility}


def _scored_row(question: QuestionResult) -> Row:
    row = _row(question.id, feedback(question), "after_published")
    row["extra_data"] = {"hint": question.hint, "line": question.line.text if question.line else ""}
    # Gradescope shows 0 out of 0 as a pass.
    return row if question.points or question.passed else row | {"status": "failed"}


def _with_override(row: Row, mark: Mark | None) -> Row:
    if not mark:
        return row
    changed = {} if mark.points is None else {"score": mark.points}
    heading = (
        f"Staff set this mark, in place of {number(row['score'])}." if changed else "From staff:"
    )
    output = "\n\n".join([f"{heading}\n{_remarks(mark)}".strip(), row["output"]]).strip()
    return row | changed | {"output": output[:MAX_OUTPUT_CHARACTERS]}


def _remarks(mark: Mark) -> str:
    items = (f"{item.points:+g}: {item.text}" for item in mark.items)
    return "\n".join(filter(None, [*items, mark.comment, *map(str, mark.lines)]))


def _public_row(id: str, public: PublicResult) -> Row:
    row = _row(f"{id}: public checks", feedback(public), "visible")
    return row | {"status": "passed" if public.passed else "failed"}


def _written_row(id: str, points: float, card: Scorecard) -> Row:
    mark, answer = card.marks.get(id), card.result.written.get(id)
    if mark and mark.points is not None:
        row = _row(id, _remarks(mark), "after_published")
        return row | {"score": mark.points, "max_score": points}
    found = f"Your answer:\n{answer}" if answer else "No answer was found."
    row = _row(
        f"{id}: written", f"Unmarked; staff mark this out of {number(points)}. {found}", "visible"
    )
    return row | {"status": "passed" if answer else "failed"}

"""Why a student has the mark that they have, for staff, from what is stored."""

from collections.abc import Iterator
from textwrap import indent

from mlgrade.grading.results import QuestionResult, RunRecord
from mlgrade.rendering import number
from mlgrade.store.scorecard import Mark, Scorecard


def explain_all(card: Scorecard) -> str:
    """The upload, each question, and the total."""
    result, late = card.result, card.lateness
    total = "no mark yet" if card.total is None else number(card.total)
    about = [f"{card.student.key}: {total}", f"Status: {result.status}. {result.message}".strip()]
    about += [f"Graded from {result.file}."] if result.file else []
    about += [f"Less {number(card.penalty)}. {late.explanation}"] if late and card.penalty else []
    questions = [explain_question(card, id) for id in (*result.scores, *card.marks)]
    faults = [f"A fault of the grader's:\n{indent(fault, '    ')}" for fault in result.faults]
    return "\n\n".join(["\n".join([*about, *result.notes]), *questions, *faults])


def explain_question(card: Scorecard, id: str) -> str:
    if id in card.marks:
        return "\n".join([f"{id}: a written answer", *_by_staff(card.marks[id])])
    if id not in card.result.scores:
        return f"{id}: not among the questions when this was graded"
    question = next(question for question in card.result.questions if question.id == id)
    score = card.code_scores[id]
    mark = "no mark yet" if score is None else f"{number(score)} of {number(question.points)}"
    staffs = list(_by_staff(card.overrides[id])) if id in card.overrides else []
    return "\n".join([f"{id}: {mark}", *staffs, *_by_the_grader(question)])


def _by_staff(mark: Mark | None) -> Iterator[str]:
    if not mark or mark.points is None:
        yield "  Staff have given no mark."
    else:
        yield f"  Staff gave {number(mark.points)}" + (", to earlier work." if mark.stale else ".")
    if mark:
        yield from (f"    {item.points:+g}: {item.text}" for item in mark.items)
        yield from [indent(mark.comment, "    ")] if mark.comment else []
        yield from (indent(str(line), "    ") for line in mark.lines)


def _by_the_grader(question: QuestionResult) -> Iterator[str]:
    shown = {""}
    for run in question.runs:
        yield f"  {_in_words(run)}"
        if run.failure not in shown:
            shown.add(run.failure)
            yield indent(run.failure, "      ")
    if not question.runs:
        yield f"  The grader gave {number(question.score)}. No run of it is on record."
    said = [question.for_staff, question.note, *question.advice()]
    yield from (indent(text, "  ") for text in said if text)


def _in_words(run: RunRecord) -> str:
    kind = "public pass" if run.is_public else "marking pass"
    stood_in = f", with {' and '.join(run.stand_ins)} standing in" if run.stand_ins else ""
    earned = "" if run.is_public else f", for {number(run.score)}"
    counts = " This gave the mark." if run.gave_the_mark else ""
    return (
        f"Process {run.process}, {kind}, {run.manner}{stood_in}: "
        f"passes {run.passed} of {run.checks} checks{earned}.{counts}"
    )

"""Whose upload needs a person, and what that person should do next."""

import re
from collections.abc import Iterator

from mlgrade.grading.results import GRADER_ERROR, QuestionResult
from mlgrade.store.scorecard import Scorecard
from mlgrade.submissions.belonging import ANOTHER_ASSIGNMENT
from mlgrade.submissions.submission import TOO_LARGE

_MISSING_MODULE = re.compile(r"No module named '(\w+)")
_ASK_AGAIN = "Ask them for {}, and grade it under the name `{}`."


def reasons_for_a_person(card: Scorecard) -> list[str]:
    """What staff have settled by a mark of their own is left out."""
    settled = {id for id, mark in card.overrides.items() if mark.points is not None}
    reasons = [] if settled >= card.result.scores.keys() else list(_about_the_upload(card))
    for question in card.result.questions:
        if not (question.passed or question.id in settled):
            reasons += _about_an_answer(question)
    if card.lateness and card.lateness.needs_a_person:
        reasons.append(
            card.lateness.for_staff
            or "It may be late, and this upload's time is unknown. Give that with --times, or give "
            "them an extension."
        )
    beaten = [id for id, mark in card.overrides.items() if mark.is_beaten]
    reasons += [
        f"The grader now gives `{id}` {card.result.scores[id]:g}, which is more than staff did. "
        "Override it again, or withdraw the override."
        for id in beaten
    ]
    reasons += [
        f"The answer to `{id}`, or its prompt, has changed since it was marked. Mark it again."
        for id in card.stale
        if id not in beaten
    ]
    return list(dict.fromkeys(reasons))


def why_not_final(card: Scorecard) -> str:
    """In a line; "" if their total is final."""
    unmarked = [id for id, score in card.written_scores.items() if score is None]
    reasons = (
        [f"{', '.join(unmarked)} {'are' if unmarked[1:] else 'is'} unmarked."] if unmarked else []
    )
    return " ".join([*reasons, *(one.partition("\n")[0] for one in reasons_for_a_person(card))])


def _about_the_upload(card: Scorecard) -> Iterator[str]:
    result, key = card.result, card.student.key
    # The sentences that start so are the student's own next step.
    cause = re.sub(r" (Hand in|Use Jupyter's|Is it the right)\b.*", "", result.message)
    unread = [note for note in result.file_notes if note.startswith("Not graded:")]
    attempted = [question.attempted for question in result.questions]
    if result.status == GRADER_ERROR and not result.was_run:
        yield f"The grader failed: {cause}\nMend that, and run `mlgrade grade` again."
    elif result.status == TOO_LARGE:
        yield f"{cause} {_ASK_AGAIN.format('the notebook alone', key)}"
    elif not result.was_run:
        yield f"{cause} {_ASK_AGAIN.format('the file that holds their answers', key)}"
    elif ANOTHER_ASSIGNMENT in result.file_notes:
        yield f"It seems to be for another assignment. {_ASK_AGAIN.format('the right file', key)}"
    elif attempted and not any(attempted):
        yield f"No question is attempted. {_ASK_AGAIN.format('a saved copy', key)}"
    elif unread and not all(attempted):
        yield f"{unread[0]} It may hold the missing answers. {_ASK_AGAIN.format('it', key)}"


def _about_an_answer(question: QuestionResult) -> Iterator[str]:
    said = " ".join([question.note, *(check.detail for check in question.checks)])
    if question.for_staff:
        yield question.for_staff
    elif module := _MISSING_MODULE.search(said):
        yield (
            f"Their code imports `{module[1][:40]}`, which is not here. If it is their own, "
            "ask them for it. If it is a package that you allow, install it, add it to "
            "`requirements`, and grade again."
        )
    elif question.attempted and not question.signature and "syntax error" not in question.note:
        yield (
            f"`{question.id}` seems to be there under another name, or in a cell that does not "
            "run. Read it at the desk, and override the mark if it is right."
        )

"""What a person's mark belongs to: an answer's id, which changes only when the answer does.

That of an answer in code is `work@score`, so that a change in the grader's mark shows too.
"""

import hashlib
import re
import unicodedata
from collections.abc import Mapping

from mlgrade.grading.results import QuestionResult, Result


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:8]


def plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


def of_text(text: str) -> str:
    """It ignores spacing. Its prefix keeps a spreadsheet from seeing a number."""
    return "ans_" + digest(plain(text))


def of_writing(result: Result, id: str) -> str:
    pictures = [*result.pictures.get(id, ()), *result.attachments.get(id, {}).values()]
    return of_text(" ".join([result.written.get(id, ""), *pictures]))


def work_of(answer_id: str) -> str:
    return answer_id.partition("@")[0]


def without_prompt(answer_id: str) -> str:
    """Its work, less the ending that `reworded` gave it."""
    return re.sub(r"(?<!^ans)_[0-9a-f]{8}$", "", work_of(answer_id))


def score_of(answer_id: str) -> float:
    return float(answer_id.partition("@")[2] or 0)


def is_the_same_code(old: QuestionResult, new: QuestionResult) -> bool:
    """An earlier release kept only the text of a wrong answer and its helpers."""
    if old.work and new.work:
        return old.work == new.work
    return bool(old.code) and not old.passed and (old.code, old.helpers) == (new.code, new.helpers)


def reworded(first: Mapping[str, str], now: Mapping[str, str]) -> dict[str, str]:
    """For each question whose prompt is no longer the `first`, what its answers' ids end in."""
    return {
        id: f"_{digest(plain(prompt))}"
        for id, prompt in now.items()
        if plain(first.get(id, prompt)) != plain(prompt)
    }

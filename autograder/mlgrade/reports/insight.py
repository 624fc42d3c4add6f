"""What a class got wrong, gathered one student at a time so that memory stays flat."""

import statistics
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from mlgrade.judge.verdicts import GRADED, QuestionVerdict
from mlgrade.store.scorecard import Scorecard

MAX_UNDIAGNOSED_GROUPS = 200
MAX_SAMPLE_CHARACTERS = 3000


class Line(NamedTuple):
    key: str
    name: str
    status: str
    total: float | None


@dataclass
class Group:
    """Wrong answers with the same outputs, and one of them as a sample."""

    question: str
    cause: str
    code: str
    failure: str
    lines: list[Line] = field(default_factory=list)


class Insight:
    def __init__(self) -> None:
        self.lines: list[Line] = []
        self.attention: list[tuple[Line, list[str]]] = []
        self.missing_protections: dict[str, None] = {}
        self.unmarked = 0
        self.passed = Counter[str]()
        self.unattempted = Counter[str]()
        self.earned = defaultdict[str, float](float)
        self._scores: list[float] = []
        self._mistakes = defaultdict[tuple[str, str], list[Line]](list)
        self._groups: dict[tuple[str, str], Group] = {}

    def add(self, card: Scorecard, intake_notes: list[str]) -> None:
        result = card.result
        line = Line(card.student.key, card.student.name, result.status, card.total)
        self.lines.append(line)
        self.missing_protections.update(dict.fromkeys(result.missing_protections))
        self.unmarked += card.unmarked
        if reasons := [*_reasons_for_a_person(card), *intake_notes]:
            self.attention.append((line, reasons))
        if result.status == GRADED:
            self._scores.append(result.score)
            for question in result.questions:
                self._add_question(question, line)

    def _add_question(self, question: QuestionVerdict, line: Line) -> None:
        self.earned[question.id] += question.score
        if question.passed:
            self.passed[question.id] += 1
        elif not question.attempted:
            self.unattempted[question.id] += 1
        elif question.hint:
            self._mistakes[question.id, question.hint].append(line)
        else:
            failed = next(check for check in question.checks if not check.passed)
            cause = (failed.cause or question.note).partition("\n")[0].rstrip(":")
            failure = f"{question.note}\n{failed.detail}"
            code, failure = (
                text.strip()[:MAX_SAMPLE_CHARACTERS] for text in (question.code, failure)
            )
            key = (question.id, question.signature or question.note)
            self._groups.setdefault(key, Group(question.id, cause, code, failure)).lines.append(
                line
            )

    @property
    def graded(self) -> int:
        return len(self._scores)

    @property
    def median(self) -> float:
        return statistics.median(self._scores or [0])

    @property
    def mean(self) -> float:
        return statistics.fmean(self._scores or [0])

    def histogram(self, points: float) -> list[int]:
        """Students in each tenth of the range, with full marks apart."""
        tenths = Counter(int(round(10 * score / (points or 1), 6)) for score in self._scores)
        return [tenths[tenth] for tenth in range(11)]

    @property
    def common_mistakes(self) -> list[tuple[tuple[str, str], list[Line]]]:
        return sorted(self._mistakes.items(), key=lambda item: -len(item[1]))

    @property
    def undiagnosed_groups(self) -> list[Group]:
        return sorted(self._groups.values(), key=lambda g: -len(g.lines))[:MAX_UNDIAGNOSED_GROUPS]


def _reasons_for_a_person(card: Scorecard) -> list[str]:
    result, reasons = card.result, []
    if result.status != GRADED:
        reasons.append(f"{result.status}: {result.message}")
    elif not any(question.attempted for question in result.questions):
        reasons.append("No function is attempted. It may be the handout, or an unsaved copy.")
    reasons += result.file_notes
    if card.lateness and card.lateness.needs_a_person:
        reasons.append(card.lateness.explanation)
    elif card.student.marked_late and not card.lateness:
        reasons.append("The LMS marks it as late, and no deduction was made.")
    return reasons + [
        f"The answer to `{id}` has changed since it was marked."
        for id, mark in card.marks.items()
        if mark and mark.stale
    ]

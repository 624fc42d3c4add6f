"""What a class got wrong, from a short standing for each student."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from mlgrade.grading.results import GRADED, Result
from mlgrade.reports.attention import reasons_for_a_person
from mlgrade.store.records import behaviour
from mlgrade.store.scorecard import Scorecard

MAX_UNDIAGNOSED_GROUPS = 200
MAX_SAMPLE_CHARACTERS = 3000
PASSED, UNATTEMPTED, DIAGNOSED, UNDIAGNOSED = "passed", "unattempted", "diagnosed", "undiagnosed"
DEDUCTED = "deducted"


class SummaryRow(NamedTuple):
    """One student's. `answers` has each question's id, mark, state and behaviour."""

    key: str
    name: str
    status: str
    total: float | None
    auto: float
    unmarked: int
    answers: list[tuple[str, float, str, str]]
    reasons: list[str]
    missing_protections: list[str]
    scores: dict[str, float | None]

    @classmethod
    def of(cls, card: Scorecard, scores: dict[str, float | None]) -> "SummaryRow":
        result, answers = card.result, []
        for one in result.questions if result.was_run else ():
            if (score := card.code_scores[one.id]) is None:
                continue
            is_full = one.passed if score == one.score else score >= one.points
            wrong = DIAGNOSED if one.hint else UNDIAGNOSED
            state = PASSED if is_full else wrong if one.attempted else UNATTEMPTED
            state = DEDUCTED if one.passed and not is_full else state
            does = behaviour(one) if state == wrong else ""
            answers.append((one.id, score, state, does))
        return cls(
            key=card.student.key,
            name=card.student.name,
            status=result.status,
            total=card.total,
            auto=card.auto,
            unmarked=card.unmarked,
            answers=answers,
            reasons=reasons_for_a_person(card),
            missing_protections=result.missing_protections,
            scores=scores,
        )


@dataclass
class Group:
    """Wrong answers with one hint, or else with the same outputs and one of them as a sample."""

    question: str
    cause: str
    code: str
    failure: str
    lines: list[SummaryRow] = field(default_factory=list)


class ClassStatistics:
    """`result_of` is asked only for the students whose answers are shown as samples."""

    def __init__(self, lines: Iterable[SummaryRow], result_of: Callable[[str], Result]) -> None:
        self.lines = list(lines)
        self.attention = [(line, line.reasons) for line in self.lines if line.reasons]
        self.missing_protections = {
            p: None for line in self.lines for p in line.missing_protections
        }
        names = Counter(line.name for line in self.lines)
        self.namesakes = {name for name, count in names.items() if count > 1}
        self.unmarked = sum(line.unmarked for line in self.lines)
        self.earned = defaultdict[str, float](float)
        self._result_of = result_of
        self._scores = [one.auto for one in self.lines if one.status == GRADED or one.answers]
        self._by_state: dict[str, dict[tuple[str, str], list[SummaryRow]]] = defaultdict(
            lambda: defaultdict(list)
        )
        for line in self.lines:
            for id, score, state, does in line.answers:
                self.earned[id] += score
                self._by_state[state][id, does].append(line)
        self.passed, self.unattempted = (
            Counter({id: len(lines) for (id, _), lines in self._by_state[state].items()})
            for state in (PASSED, UNATTEMPTED)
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

    def hardest(self, points: Mapping[str, float]) -> str | None:
        """The question on which the class lost the greatest share, if any was lost."""
        shares = {
            id: self.earned[id] / (worth * self.graded or 1)
            for id, worth in points.items()
            if worth
        }
        hardest = min(shares, key=shares.__getitem__, default=None)
        return hardest if hardest and self.graded and shares[hardest] < 0.9999 else None

    @cached_property
    def mistakes(self) -> list[Group]:
        """Named or not, the commonest first."""
        named = [Group(id, hint, "", "", lines) for (id, hint), lines in self._commonest(DIAGNOSED)]
        others = self._commonest(UNDIAGNOSED)[:MAX_UNDIAGNOSED_GROUPS]
        groups = [*named, *(self._group(id, lines) for (id, _), lines in others)]
        return sorted(groups, key=lambda group: -len(group.lines))

    def _commonest(self, state: str) -> list[tuple[tuple[str, str], list[SummaryRow]]]:
        return sorted(self._by_state[state].items(), key=lambda item: -len(item[1]))

    def _group(self, id: str, lines: list[SummaryRow]) -> Group:
        # The student may have been graded again since their standing was noted.
        question = next((q for q in self._result_of(lines[0].key).questions if q.id == id), None)
        if not question or question.passed:
            return Group(id, "", "", "", lines)
        failed = next(check for check in question.checks if not check.passed)
        cause = (failed.cause or question.note).partition("\n")[0].rstrip(":")
        texts = (f"{question.helpers}\n\n{question.code}", f"{question.note}\n{failed.detail}")
        code, failure = (text.strip()[:MAX_SAMPLE_CHARACTERS] for text in texts)
        return Group(id, cause, code, failure, lines)

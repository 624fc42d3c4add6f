"""What grading one submission gives."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, NamedTuple

from mlgrade_checks.hints.lines.pointer import Pointer

GRADED = "graded"
GRADER_ERROR = "grader_error"


@dataclass(frozen=True)
class CheckResult:
    """How an answer did on one check.

    `detail` shows the smallest failing call, so it reveals a hidden check's input; `cause` says
    only what kind of failure it was. `lost` is set where the check earned part of its points.
    `kinds` name the kinds of input that it failed on.
    """

    name: str
    hidden: bool
    points: float
    passed: bool
    detail: str = ""
    cause: str = ""
    lost: float | None = None
    kinds: list[str] = field(default_factory=list)

    @property
    def score(self) -> float:
        if self.lost is None:
            return self.points if self.passed else 0
        return self.points - self.lost


class Line(NamedTuple):
    """A line of the student's to look at: what they are told, and its text.

    It is `offset` lines below `heading`, the first line of the statement that holds it.
    """

    advice: str
    text: str
    heading: str
    offset: int

    @classmethod
    def of(cls, pointer: Pointer) -> "Line":
        heading = pointer._replace(offset=0).text
        return cls(pointer.sentence, pointer.text[:1000], heading[:1000], pointer.offset)

    def position_in(self, lines: Sequence[str]) -> int | None:
        """The same text may stand on several, and the right one is below its heading."""
        stripped = [line.strip()[:1000] for line in lines]
        found = [n for n, text in enumerate(stripped) if text == self.text]
        below = (n for n in found if n >= self.offset and stripped[n - self.offset] == self.heading)
        return next(below, found[0] if found else None)


@dataclass(frozen=True)
class PublicResult:
    """All that a student sees of a question before publication, from the public pass alone."""

    checks: list[CheckResult] = field(default_factory=list)
    note: str = ""
    hint: str = ""
    line: Line | None = None

    @property
    def passed(self) -> bool:
        return all(check.passed for check in self.checks)

    def advice(self) -> list[str]:
        return _advice([self.hint] if self.hint else [], self.line)


class RunRecord(NamedTuple):
    """For staff: one run of an answer, in the submission's nth `process`.

    `failure` shows its first failing call in full, so it may hold a secret.
    """

    process: int
    is_public: bool
    manner: str
    stand_ins: list[str]
    passed: int
    checks: int
    score: float
    failure: str
    gave_the_mark: bool


@dataclass(frozen=True)
class QuestionResult:
    """One question's mark, and the feedback that comes with it on publication.

    `note` says what the student should know first. Two wrong answers with the same `signature`
    gave the same outputs. `leaderboard` is its entry on Gradescope's, if it has one. `helpers` is
    the student's other code that a wrong answer rests on. `for_staff` says why a person should
    look at it, and one that `is_withheld` has no mark until they do. `work` is a digest of all
    the code behind it, and the answer stands at `place` in `file`.
    """

    id: str
    checks: list[CheckResult]
    attempted: bool = True
    hint: str = ""
    note: str = ""
    line: Line | None = None
    public: PublicResult = field(default_factory=PublicResult)
    runs: list[RunRecord] = field(default_factory=list)
    code: str = ""
    signature: str = ""
    leaderboard: dict[str, Any] = field(default_factory=dict)
    helpers: str = ""
    for_staff: str = ""
    is_withheld: bool = False
    work: str = ""
    file: str = ""
    place: str = ""

    @property
    def public_hint(self) -> str:
        return self.public.hint

    @property
    def public_line(self) -> Line | None:
        return self.public.line

    def hints(self) -> list[str]:
        """One that the student has seen stays, unless the mistake has proved to be a helper's."""
        return list(dict.fromkeys(filter(None, [self.hint and self.public.hint, self.hint])))

    def advice(self) -> list[str]:
        """The hints, the line and the next step, as paragraphs of plain text."""
        return [*_advice(self.hints(), self.line), *filter(None, [self.next_step])]

    @property
    def next_step(self) -> str:
        """For an answer that fails hidden checks alone."""
        failed = [check for check in self.checks if not check.passed]
        if not (self.signature and failed and all(check.hidden for check in failed)):
            return ""
        kinds = dict.fromkeys(kind for check in failed for kind in check.kinds)
        if not kinds:
            return ""
        which = "these kinds" if len(kinds) > 1 else "this kind"
        return (
            f"It passes the public checks, but fails on {which} of input: "
            f"{'; '.join(kinds)}. Make up a small input of that kind, work out by hand what the "
            "question asks for, and compare."
        )

    @cached_property
    def points(self) -> float:
        return round(sum(check.points for check in self.checks), 2)

    @cached_property
    def score(self) -> float:
        return round(sum(check.score for check in self.checks), 2)

    @cached_property
    def passed(self) -> bool:
        return all(check.passed for check in self.checks)


@dataclass(frozen=True)
class Result:
    """One submission's autograded marks and written answers.

    `status` is "graded", "unreadable", "nothing_to_grade", "too_large" or "grader_error"; for all
    but the first, `message` explains it. A grader error is no mark, whatever `score` says.
    `versions` are those of the Python and libraries that ran it. `pictures` are PNG files in
    Base64, by question id. `attachments` are the other pictures in each written answer, as data
    URIs by the name that its text gives them. `faults` are the tracebacks of our own errors.
    """

    status: str
    questions: list[QuestionResult]
    message: str = ""
    file: str = ""
    file_notes: list[str] = field(default_factory=list)
    code_notes: list[str] = field(default_factory=list)
    written: dict[str, str] = field(default_factory=dict)
    missing_protections: list[str] = field(default_factory=list)
    versions: dict[str, str] = field(default_factory=dict)
    pictures: dict[str, list[str]] = field(default_factory=dict)
    attachments: dict[str, dict[str, str]] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)

    @cached_property
    def score(self) -> float:
        return round(sum(question.score for question in self.questions), 2)

    @cached_property
    def points(self) -> float:
        return round(sum(question.points for question in self.questions), 2)

    @property
    def was_run(self) -> bool:
        """Even if it is a grader error, the questions that are not withheld then have marks."""
        return self.status == GRADED or any(question.is_withheld for question in self.questions)

    @property
    def met_a_fault(self) -> bool:
        """Then it is never taken as the last word on its upload."""
        return self.status == GRADER_ERROR or bool(self.faults)

    @property
    def notes(self) -> list[str]:
        """Which files were left out, and which statements failed."""
        return self.file_notes + self.code_notes

    @property
    def scores(self) -> dict[str, float]:
        return {question.id: question.score for question in self.questions}

    def to_json(self) -> dict[str, Any]:
        questions = [
            _fields(question) | {"public": _fields(question.public)} for question in self.questions
        ]
        for one in (*questions, *(question["public"] for question in questions)):
            one["checks"] = list(map(vars, one["checks"]))
        return _fields(self) | {"questions": questions}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Result":
        return cls(**{**data, "questions": list(map(_question_from, data["questions"]))})


def _advice(hints: list[str], line: Line | None) -> list[str]:
    pointer = [f"{line.advice}\n    {line.text}"] if line else []
    return [*(f"Hint: {hint}" for hint in hints), *pointer]


def _fields(result: PublicResult | QuestionResult | Result) -> dict[str, Any]:
    return {part.name: getattr(result, part.name) for part in fields(result)}


def _question_from(stored: dict[str, Any]) -> QuestionResult:
    own = dict(stored)
    # Results that were stored before the public pass had its own.
    public = own.pop("public", None) or {
        "checks": [check for check in own["checks"] if not check["hidden"]],
        "note": own.get("note", ""),
        "hint": own.pop("public_hint", ""),
        "line": own.pop("public_line", None),
    }
    own["public"] = PublicResult(**_with_checks_and_line(public))
    own["runs"] = [RunRecord(*run) for run in own.get("runs", ())]
    return QuestionResult(**_with_checks_and_line(own))


def _with_checks_and_line(stored: dict[str, Any]) -> dict[str, Any]:
    checks = [CheckResult(**check) for check in stored["checks"]]
    return stored | {"checks": checks, "line": stored.get("line") and Line(*stored["line"])}

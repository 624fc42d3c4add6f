"""What grading one submission gives."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, NamedTuple

from mlgrade_checks.lines.pointer import Pointer

GRADED = "graded"
GRADER_ERROR = "grader_error"


@dataclass(frozen=True)
class CheckVerdict:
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
class QuestionVerdict:
    """One question's mark and feedback.

    `hint` and `line` draw on every check, and `public_hint` and `public_line` on the public ones
    alone. `note` says what the student should know first. Two wrong answers with the same
    `signature` gave the same outputs. `leaderboard` is its entry on Gradescope's, if it has one.
    `helpers` is the student's other code that a wrong answer rests on. `for_staff` says why a
    person should look at it, and one that `is_withheld` has no mark until they do. `work` is a
    digest of all the code behind it, and the answer stands at `place` in `file`.
    """

    id: str
    checks: list[CheckVerdict]
    attempted: bool = True
    hint: str = ""
    public_hint: str = ""
    note: str = ""
    code: str = ""
    signature: str = ""
    leaderboard: dict[str, Any] = field(default_factory=dict)
    helpers: str = ""
    line: Line | None = None
    public_line: Line | None = None
    for_staff: str = ""
    is_withheld: bool = False
    work: str = ""
    file: str = ""
    place: str = ""

    def __post_init__(self) -> None:
        for name in ("line", "public_line"):  # they are stored as lists
            vars(self)[name] = vars(self)[name] and Line(*vars(self)[name])

    def hints(self, hidden: bool = True) -> list[str]:
        """One that the student has seen stays, even where hidden checks give a better."""
        return list(dict.fromkeys(filter(None, [self.public_hint, self.hint if hidden else ""])))

    def advice(self, hidden: bool = True) -> list[str]:
        """The hints and the line, as paragraphs of plain text."""
        line = self.line if hidden else self.public_line
        pointer = [f"{line.advice}\n    {line.text}"] if line else []
        next_step = [self.next_step] if hidden and self.next_step else []
        return [*(f"Hint: {hint}" for hint in self.hints(hidden)), *pointer, *next_step]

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
    URIs by the name that its text gives them.
    """

    status: str
    questions: list[QuestionVerdict]
    message: str = ""
    file: str = ""
    file_notes: list[str] = field(default_factory=list)
    code_notes: list[str] = field(default_factory=list)
    written: dict[str, str] = field(default_factory=dict)
    missing_protections: list[str] = field(default_factory=list)
    versions: dict[str, str] = field(default_factory=dict)
    pictures: dict[str, list[str]] = field(default_factory=dict)
    attachments: dict[str, dict[str, str]] = field(default_factory=dict)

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
    def notes(self) -> list[str]:
        """Which files were left out, and which statements failed."""
        return self.file_notes + self.code_notes

    @property
    def scores(self) -> dict[str, float]:
        return {question.id: question.score for question in self.questions}

    def to_json(self) -> dict[str, Any]:
        questions = [
            _fields(question) | {"checks": list(map(vars, question.checks))}
            for question in self.questions
        ]
        return _fields(self) | {"questions": questions}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Result":
        questions = [
            QuestionVerdict(
                **{**question, "checks": [CheckVerdict(**c) for c in question["checks"]]}
            )
            for question in data["questions"]
        ]
        return cls(**{**data, "questions": questions})


def _fields(verdict: QuestionVerdict | Result) -> dict[str, Any]:
    return {part.name: getattr(verdict, part.name) for part in fields(verdict)}

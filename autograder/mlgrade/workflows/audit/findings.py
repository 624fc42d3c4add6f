"""What an audit found."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Survivor:
    """A mutant that earned full marks. `excuse` is the author's reason why it is equivalent."""

    label: str
    diff: str
    excuse: str


@dataclass
class QuestionAudit:
    """The question is fair if `problems` is empty. Each pair is (as it should be, tried).

    `warnings` are weaknesses of an instructor's own tests, which stop nothing.
    """

    assignment: str
    question: str
    right_answers: tuple[int, int] = (0, 0)
    mistakes: tuple[int, int] = (0, 0)
    mutants: tuple[int, int] = (0, 0)
    charged_once: tuple[int, int] = (0, 0)
    stub_score: float = 0
    memorised_score: float | None = None
    survivors: list[Survivor] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

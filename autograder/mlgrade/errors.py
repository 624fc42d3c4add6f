"""Errors whose message is meant for a person and needs no traceback."""

from collections.abc import Sequence


class MlgradeError(Exception):
    """Something that the user can mend. The message names the cause."""


class AuthoringError(MlgradeError):
    """An assignment is written wrongly, or is not fit to release."""


class GraderFault(MlgradeError):
    """The grader failed, so the student has no mark yet."""


class OtherVersions(MlgradeError):
    """`wanted` are all that the assignment needs, and `advice` says how to ask for others."""

    def __init__(self, wanted: Sequence[str], unmet: Sequence[str], advice: str) -> None:
        super().__init__(wanted, unmet, advice)
        self.wanted, self.unmet, self.advice = wanted, unmet, advice

    def __str__(self) -> str:
        return f"This assignment needs {', '.join(self.unmet)}."

"""Errors whose message is meant for a person and needs no traceback."""


class MlgradeError(Exception):
    """Something that the user can mend. The message names the cause."""


class AuthoringError(MlgradeError):
    """An assignment is written wrongly, or is not fit to release."""


class GraderFault(MlgradeError):
    """The grader failed, so the student has no mark yet."""

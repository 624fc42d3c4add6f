"""Which Python and NumPy ran an answer, and telling the student when that may be the cause."""

import platform
import re
from collections.abc import Mapping

import numpy as np

from mlgrade.judge.verdicts import QuestionVerdict
from mlgrade_checks.portability import VERSIONS_FILE

_MAY_BE_THE_VERSION = re.compile(
    r"AttributeError: (module '\w+' has no|`np\.|'numpy\.)|ImportError: cannot import name"
    r"|ModuleNotFoundError: No module named 'numpy|has a syntax error"
)


def ours() -> dict[str, str]:
    return {"python": platform.python_version(), "numpy": np.__version__}


def note_on_versions(verdict: QuestionVerdict, files: Mapping[str, bytes], python: str) -> str:
    """`python` is the version that the notebook was saved with, if it says."""
    said = [verdict.note, *(check.detail for check in verdict.checks if not check.hidden)]
    if verdict.passed or not _MAY_BE_THE_VERSION.search("\n".join(said)):
        return ""
    recorded = re.match(rb"Python [\d.]{1,12} and NumPy [\d.]{1,12}", files.get(VERSIONS_FILE, b""))
    theirs = recorded[0].decode() if recorded else python and f"Python {python}"
    yours = f", and you ran it with {theirs}" if theirs else ""
    return "The grader has Python {python} and NumPy {numpy}".format(**ours()) + f"{yours}."

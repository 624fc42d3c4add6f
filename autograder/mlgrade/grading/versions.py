"""Telling a student when another Python or library than theirs may be why an answer fails."""

import re
from collections.abc import Mapping

from mlgrade.grading.results import PublicResult
from mlgrade_checks.portability import VERSIONS_FILE

_MAY_BE_THE_VERSION = re.compile(
    r"AttributeError: (module '\w+' has no|`np\.|'numpy\.)|ImportError: cannot import name"
    r"|ModuleNotFoundError: No module named 'numpy|has a syntax error"
)
_RECORDED = re.compile(rb"([\w-]{1,40}) (\d[\w.]{0,15})")


def note_on_versions(
    result: PublicResult,
    is_attempted: bool,
    ours: Mapping[str, str],
    files: Mapping[str, bytes],
    python: str,
) -> str:
    """`python` is the version that the notebook was saved with, if it says."""
    if result.passed:
        return ""
    recorded = _RECORDED.findall(files.get(VERSIONS_FILE, b"")[:2000])
    theirs = {"python": python} | {name.decode().lower(): one.decode() for name, one in recorded}
    other = [name for name in ours if theirs.get(name, ours[name]) != ours[name]]
    if not _MAY_BE_THE_VERSION.search("\n".join([result.note, *(c.detail for c in result.checks)])):
        other = [name for name in other if name != "python"]  # which nearly always differs a little
        if not (other and is_attempted):
            return ""
    known = [name for name in other if theirs[name]]
    yours = f", and you ran it with {_listed(theirs, known)}" if known else ""
    return f"The grader has {_listed(ours, other if recorded else list(ours))}{yours}."


def _listed(versions: Mapping[str, str], names: list[str]) -> str:
    shown = {"python": "Python", "numpy": "NumPy"}
    return " and ".join(f"{shown.get(name, name)} {versions[name]}" for name in names or versions)

"""What the judge sends to a student's process. Only this trusted direction is pickled."""

from typing import Any, NamedTuple

from mlgrade_checks.model import Experiment


class Step(NamedTuple):
    """A statement. It is risky unless it plainly cannot hang, crash or rebind a name to data."""

    number: int
    code: bytes
    binds: frozenset[str]
    is_risky: bool
    is_import: bool


class Load(NamedTuple):
    """`steps` are by file, and `helpers` maps module names to those files.

    The answers use the global names in `used`, and call those in `called`. The reference stands in
    for the functions in `replaced`.
    """

    steps: dict[str, list[tuple[Any, ...]]]
    helpers: dict[str, str]
    files: dict[str, bytes]
    sources: dict[str, str]
    questions: tuple[str, ...]
    used: set[str]
    called: set[str]
    replaced: list[str]


class Inspect(NamedTuple):
    """Asks which notebook variable, if any, an answer reads in place of an argument."""

    name: str


class Ask(NamedTuple):
    """Asks for one outcome for each case of these experiments."""

    experiments: list[Experiment]
    banned: tuple[str, ...]
    seconds: float


Request = Load | Inspect | Ask

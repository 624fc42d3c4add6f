"""What the judge sends to a student's process. Only this trusted direction is marshalled."""

import marshal
from typing import Any, NamedTuple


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
    """Each check is its position, then its cases' encoded arguments and limits on their results."""

    name: str
    parameters: tuple[str, ...]
    banned: tuple[str, ...]
    seconds: float
    checks: list[tuple[int, list[tuple[bytes, int]]]]


Request = Load | Inspect | Ask


def dump(request: Request) -> bytes:
    return marshal.dumps((type(request).__name__, tuple(request)))


def read(data: bytes) -> Any:
    kind, fields = marshal.loads(data)
    return {"Load": Load, "Inspect": Inspect, "Ask": Ask}[kind](*fields)

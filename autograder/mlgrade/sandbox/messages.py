"""What the judge and a student's process say. Only the judge's, trusted, direction is pickled."""

from typing import Any, NamedTuple

from mlgrade.sandbox.limits import Limits
from mlgrade.sandbox.options import StandIn
from mlgrade_checks.checks.model import Experiment, Script
from mlgrade_checks.hints.lines.edit_runner import Batch

# The first item of each report that the process makes while it runs a program.
STARTING, FAILED, CHECKING, FINISHED = "starting", "failed", "checking", "finished"
NOT_IN_PLACE = "not in place"
# It may send this at any time, and then waits for a reply's head and the blocks of its body.
DOWNLOAD = "download"


class Served(NamedTuple):
    """The status and headers of each download that any run may have, by its request's key."""

    replies: dict[str, tuple[int, dict[str, str]]]
    names: list[str]
    judge_has_more: bool


class Settings(NamedTuple):
    """What a worker starts with: paths to hide, bans to prepare, and modules to import once.

    `data` maps the names of the assignment's files to their paths. A name may lead out of a run's
    folder, as `../data/x.csv` does, by at most `depth` steps.
    """

    secrets: list[str]
    banned: list[str]
    preload: list[str]
    limits: Limits
    data: dict[str, str]
    cache: str
    depth: int
    served: Served


class Greeting(NamedTuple):
    """A worker's first words: its process, its `folder`, and the one where each run will `work`.

    `missing` is what it cannot stop, and `denied` what it stops although that is ordinary. A run
    can also write in the `commons`.
    """

    id: int
    folder: str
    work: str
    missing: list[str]
    denied: str
    commons: list[str]


class Started(NamedTuple):
    """A run's first words, before any student code: its process, and what it was given."""

    id: int
    given_bytes: int
    given_files: int


class CompiledStatement(NamedTuple):
    """It is risky unless it only defines a function."""

    place: str
    line: int
    code: bytes
    binds: frozenset[str]
    is_risky: bool
    is_import: bool


class Slice(NamedTuple):
    """The statements of a quick run: `steps` are by file, and `helpers` maps modules to files.

    The answers use the global names in `used`, and call those in `called`.
    """

    steps: dict[str, list[tuple[Any, ...]]]
    helpers: dict[str, str]
    questions: tuple[str, ...]
    used: set[str]
    called: set[str]


class Load(NamedTuple):
    """Starts a program, which runs until it reaches a check or its end."""

    code: Slice | Script
    files: dict[str, bytes]
    sources: dict[str, str]
    stand_ins: tuple[StandIn, ...]


class Inspect(NamedTuple):
    """Asks which notebook variable, if any, an answer reads in place of an argument."""

    name: str


class Ask(NamedTuple):
    """Asks for one output for each case of these experiments."""

    experiments: list[Experiment]
    banned: tuple[str, ...]
    seconds: float


class TryEdits(NamedTuple):
    """Asks what an EditRunner for the names in `uses` makes of a batch."""

    uses: list[str]
    batch: Batch
    seconds: float


class GoOn(NamedTuple):
    """Resumes a program that has reached a check."""


Request = Load | Inspect | Ask | TryEdits | GoOn

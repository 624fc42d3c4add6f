"""Grading on a Dask cluster. The assignment and each upload travel as bytes: no shared disk."""

import functools
import math
import tempfile
import threading
import time
from collections.abc import Generator, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from mlgrade.errors import GraderFault, MlgradeError
from mlgrade.file_io import blocks_of, size_of, write_tree
from mlgrade.grading.results import Result
from mlgrade.handout import pins, transport
from mlgrade.importers.compiled import CompiledAssignment
from mlgrade.store.digests import digest_of
from mlgrade.submissions.upload import Upload
from mlgrade.workflows.check_one import PublicGrader
from mlgrade.workflows.grade_one import Grader, grader_error
from mlgrade.workflows.local import Ticket
from mlgrade_checks.values.plain import decode, encode

CONNECT_SECONDS = 20
QUEUED_PER_WORKER = 4
MAX_BYTES = 1_500_000_000

# Judging seeds NumPy's global generator, so a worker's threads take turns.
_one_at_a_time = threading.Lock()


class Cluster:
    """Dask runs again whatever a lost worker was doing."""

    def __init__(self, compiled: CompiledAssignment, client: Any, packed: Any) -> None:
        self._compiled, self._client, self._packed = compiled, client, packed
        self._running: set[Any] = set()
        self._size, self._counted_at = 1, -math.inf

    def size(self) -> int:
        if time.monotonic() - self._counted_at > 1:
            self._size, self._counted_at = max(len(self._client.nthreads()), 1), time.monotonic()
        return self._size

    def submit(self, upload: Upload) -> "Future[Result]":
        ours: Future[Result] = Future()

        def finish(theirs: Any) -> None:
            self._running.discard(theirs)
            try:
                ours.set_result(Result.from_json(theirs.result()))
            except Exception as error:
                ours.set_result(grader_error(self._compiled, error))

        theirs = self._client.submit(_grade, self._packed, encode(vars(upload)), pure=False)
        self._running.add(theirs)  # Dask cancels what nobody holds
        theirs.add_done_callback(finish)
        return ours


def grade_on_cluster(
    compiled: CompiledAssignment,
    work: Iterable[tuple[Ticket, Upload]],
    address: str,
    secrets: Sequence[Path],
) -> Generator[tuple[Ticket, Result], None, None]:
    """Results as they finish."""
    waiting, tickets = iter(work), dict["Future[Result]", Ticket]()
    with open_cluster(compiled, address, secrets, is_public=False) as cluster:
        while True:
            room = QUEUED_PER_WORKER * cluster.size() - len(tickets)
            for ticket, upload in islice(waiting, max(room, 0)):
                tickets[cluster.submit(upload)] = ticket
            if not tickets:
                return
            for future in wait(tickets, return_when=FIRST_COMPLETED).done:
                yield tickets.pop(future), future.result()


@contextmanager
def open_cluster(
    compiled: CompiledAssignment, address: str, secrets: Sequence[Path], is_public: bool
) -> Iterator[Cluster]:
    """If it `is_public`, only the public checks are run. A worker may share our disk."""
    try:
        import distributed
    except ImportError as error:
        raise MlgradeError(
            '--scheduler needs Dask: install mlgrade with its "cluster" extra.'
        ) from error
    dask: Any = distributed
    files = transport.compiled_files(compiled)
    if (size := sum(map(size_of, files.values()))) > MAX_BYTES:
        raise MlgradeError(
            f"The assignment is {size / 1e9:.1f} GB, and a cluster is sent at most "
            f"{MAX_BYTES / 1e9:g}. Grade it on one machine, without --scheduler."
        )
    contents = {name: b"".join(blocks_of(content)) for name, content in files.items()}
    try:
        client = dask.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise MlgradeError(f"No Dask scheduler answers at {address}: {error}") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except (TimeoutError, dask.TimeoutError) as error:
            raise MlgradeError(f"The scheduler at {address} has no workers.") from error
        # A task, not scattered data, so that it can be made again if its holder dies.
        sent = [_version(), compiled.loaded.versions, contents, list(map(str, secrets)), is_public]
        yield Cluster(compiled, client, client.submit(bytes, encode(sent)))


def _version() -> str:
    return digest_of(transport.package_files())


def _grade(packed: bytes, upload: bytes) -> dict[str, Any]:
    with _one_at_a_time:
        return _grader(packed)[0].grade(Upload(**decode(upload))).to_json()


@functools.lru_cache(maxsize=4)
def _grader(packed: bytes) -> tuple[Grader, tempfile.TemporaryDirectory[str]]:
    version, versions, files, secrets, is_public = decode(packed)
    if version != _version():
        raise GraderFault("A worker has another version of mlgrade. Install the same on each.")
    if unmet := pins.unmet(pins.exact(versions)):
        raise GraderFault(f"A worker lacks {', '.join(unmet)}. Install the same on each.")
    folder = tempfile.TemporaryDirectory()
    write_tree(Path(folder.name), files)
    kind = PublicGrader if is_public else Grader
    return kind(transport.open_compiled(Path(folder.name)), map(Path, secrets)), folder

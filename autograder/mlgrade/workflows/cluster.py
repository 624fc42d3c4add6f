"""Grading on a Dask cluster. The assignment and each upload travel as bytes: no shared disk."""

import functools
import tempfile
import threading
from collections.abc import Generator, Iterable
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
from mlgrade.workflows.grade_one import Grader, grader_error
from mlgrade.workflows.local import Ticket
from mlgrade_checks.values.plain import decode, encode

CONNECT_SECONDS = 20
QUEUED_PER_WORKER = 4
MAX_BYTES = 1_500_000_000

# Judging seeds NumPy's global generator, so a worker's threads take turns.
_one_at_a_time = threading.Lock()


def grade_on_cluster(
    compiled: CompiledAssignment, work: Iterable[tuple[Ticket, Upload]], address: str
) -> Generator[tuple[Ticket, Result], None, None]:
    """Results as they finish. Dask runs again whatever a lost worker was doing."""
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
        packed = client.submit(bytes, encode([_version(), compiled.loaded.versions, contents]))
        waiting, tickets = iter(work), dict[Any, Ticket]()
        finished = dask.as_completed(loop=client.loop)
        while True:
            room = QUEUED_PER_WORKER * max(len(client.nthreads()), 1) - len(tickets)
            for ticket, upload in islice(waiting, max(room, 0)):
                future = client.submit(_grade, packed, encode(vars(upload)), pure=False)
                tickets[future] = ticket
                finished.add(future)
            if not tickets:
                return
            future = next(finished)
            try:
                result = Result.from_json(future.result())
            except Exception as error:
                result = grader_error(compiled, error)
            yield tickets.pop(future), result


def _version() -> str:
    return digest_of(transport.package_files())


def _grade(packed: bytes, upload: bytes) -> dict[str, Any]:
    with _one_at_a_time:
        return _grader(packed)[0].grade(Upload(**decode(upload))).to_json()


@functools.lru_cache(maxsize=1)
def _grader(packed: bytes) -> tuple[Grader, tempfile.TemporaryDirectory[str]]:
    version, versions, files = decode(packed)
    if version != _version():
        raise GraderFault("A worker has another version of mlgrade. Install the same on each.")
    if unmet := pins.unmet(pins.exact(versions)):
        raise GraderFault(f"A worker lacks {', '.join(unmet)}. Install the same on each.")
    folder = tempfile.TemporaryDirectory()
    write_tree(Path(folder.name), files)
    return Grader(transport.open_compiled(Path(folder.name))), folder

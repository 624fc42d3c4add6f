"""Telling whether an assignment's own files have changed, without running any of them."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from mlgrade.course.ledger import Description
from mlgrade.importers.load import Loaded
from mlgrade.store.digests import digest_of
from mlgrade.store.outline import Outline


def description_of(source: str, loaded: Loaded) -> Description:
    from mlgrade.handout.transport import own_paths  # slow to import, and seldom needed
    from mlgrade.workflows.opening import lock_of

    own = own_paths(loaded)
    paths = [str(path) for path in (*own, lock_of(loaded))] if own else []
    outline = Outline.of(loaded.assignment)
    fingerprint = _fingerprint(source, paths)
    has_a_board = any(question.leaderboard_share for question in loaded.assignment.questions)
    return Description(outline.name, outline.title, outline.points, paths, fingerprint, has_a_board)


def has_changed(source: str, description: Description | None) -> bool:
    return not description or description.fingerprint != _fingerprint(source, description.paths)


def _fingerprint(source: str, paths: Sequence[str]) -> str:
    states = [source, *(state for path in paths for state in _states(Path(path)))]
    return digest_of({"": ascii(states).encode()})


def _states(path: Path) -> Iterator[str]:
    for file in sorted(path.glob("*.ipynb")) if path.is_dir() else [path]:
        status = file.stat() if file.exists() else None
        yield f"{file} {status and (status.st_size, status.st_mtime_ns)}"

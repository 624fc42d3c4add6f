"""The assignment's data, as each run gets it.

A little is copied for each run. More is staged once, in the cache, and is then beneath an overlay
or behind links.
"""

import fcntl
import hashlib
import os
import shutil
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from mlgrade.sandbox.scratch import remove

COPIED_MB, COPIED_FILES = 16, 200
# Past this, a folder is one link, and nothing can be written inside it.
MAX_LINKS = 2000


class Data:
    """`files` maps names to paths. They are relative to `start`, `depth` below a run's folder."""

    def __init__(self, files: Mapping[str, str], cache: str, depth: int) -> None:
        self.start = "notebook/" * depth
        self._files = {
            os.path.normpath(self.start + name): Path(path).resolve()
            for name, path in sorted(files.items())
        }
        self._cache = Path(cache, "data")
        sizes = {name: path.stat().st_size for name, path in self._files.items()}
        self._copies: dict[str, bytes] = {}
        room = COPIED_MB << 20
        for name in sorted(sizes, key=lambda name: (name.count("/"), sizes[name])):
            if sizes[name] <= room and len(self._copies) < COPIED_FILES:
                self._copies[name] = self._files[name].read_bytes()
                room -= sizes[name]
        self.is_large = len(self._copies) < len(sizes)
        self.is_beneath = False
        self.staged = ""
        self._links: list[str] = []
        self._hold: int | None = None

    def stage(self, lets_anyone_write: bool) -> None:
        """To copy a file up, an overlay needs a mode that lets the run's user write to it."""
        mode = 0o666 if lets_anyone_write else 0o644
        stats = [(name, path, path.stat()) for name, path in self._files.items()]
        listing: list[object] = [
            mode,
            *((name, path, s.st_size, s.st_mtime_ns) for name, path, s in stats),
        ]
        listing.append([hashlib.sha256(content).digest() for content in self._copies.values()])
        folder = self._cache / hashlib.sha256(ascii(listing).encode()).hexdigest()[:24]
        self._cache.mkdir(0o700, exist_ok=True)
        turn = _locked(self._cache, fcntl.LOCK_EX)
        try:
            if not folder.exists():
                self._drop_what_is_unused()
                self._fill(self._cache / "partial", mode).rename(folder)
            self._hold = _locked(folder, fcntl.LOCK_SH)
        finally:
            os.close(turn)
        self.staged = str(folder)
        self._plan_links(folder)

    def _drop_what_is_unused(self) -> None:
        for folder in self._cache.iterdir():
            with suppress(BlockingIOError):
                os.close(_locked(folder, fcntl.LOCK_EX | fcntl.LOCK_NB))
                remove(str(folder))

    def _fill(self, folder: Path, mode: int) -> Path:
        for name, path in self._files.items():
            target, status = folder / name, path.stat()
            target.parent.mkdir(parents=True, exist_ok=True)
            wanted = mode | status.st_mode & 0o111
            if (status.st_mode & 0o777, status.st_uid) == (wanted, os.geteuid()):
                with suppress(OSError):  # it is on another disk
                    target.hardlink_to(path)
            if not target.exists():
                shutil.copyfile(path, target)
                target.chmod(wanted)
        for inner, _, _ in os.walk(folder):
            os.chmod(inner, mode | 0o111)
        return folder

    def _plan_links(self, folder: Path) -> None:
        waiting = deque(os.listdir(folder))
        while waiting:
            name = waiting.popleft()
            inside = os.listdir(folder / name) if (folder / name).is_dir() else []
            has_room = len(self._links) + len(waiting) + len(inside) <= MAX_LINKS
            if inside and (has_room or self.start.startswith(f"{name}/")):
                waiting.extend(f"{name}/{inner}" for inner in inside)
            elif name not in self._copies:
                self._links.append(name)

    def lay_out(self, route: Callable[[str], str]) -> tuple[int, int]:
        """In a run's folder. Returns how many bytes and files that took."""
        if self._hold is not None:
            os.close(self._hold)
        if self.is_beneath:
            return 0, 0
        for name in self._links:
            os.makedirs(os.path.dirname(name) or ".", exist_ok=True)
            os.symlink(route(f"{self.staged}/{name}"), name)
        for name, content in self._copies.items():
            put(name, content)
        return sum(map(len, self._copies.values())), len(self._copies) + len(self._links)


def put(name: str, content: bytes) -> None:
    """Write a file in a run's folder, and never through a link to the staged data."""
    path = Path(name)
    if any(parent.is_symlink() for parent in path.parents[:-1]):
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.is_symlink():
        path.unlink()
    path.write_bytes(content)
    if content.startswith(b"#!"):
        with suppress(PermissionError):  # then it cannot be started either
            path.chmod(0o755)


def _locked(folder: Path, kind: int) -> int:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, kind)
    except OSError:
        os.close(descriptor)
        raise
    return descriptor

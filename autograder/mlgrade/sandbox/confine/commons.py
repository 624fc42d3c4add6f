"""Without namespaces: what a run's user has in common with the rest of the machine."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress

from mlgrade.sandbox.confine.routes import is_reachable

SHARED_MEMORY, TMP = "/dev/shm", "/tmp"
_IS_LISTENING = "00010000"


def holds_nothing_open(folder: str) -> bool:
    """Whether file modes keep a stranger from all that is in it now."""
    for entry in os.scandir(folder):
        with suppress(FileNotFoundError):
            mode = stat.S_IMODE(entry.stat(follow_symlinks=False).st_mode)
            is_a_workers = entry.name.startswith("mlgrade-") and mode == 0o711
            if mode & stat.S_IRWXO and not is_a_workers:
                return False
    return True


def has_an_open_socket(counts_abstract_ones: bool) -> bool:
    """Whether a stranger could connect to some program on this machine."""
    with open("/proc/net/unix", errors="surrogateescape") as table:
        rows = [line.rstrip("\n").split(None, 7) for line in table]
    for address in (row[7] for row in rows if len(row) == 8 and row[3] == _IS_LISTENING):
        if address.startswith("@"):
            if counts_abstract_ones:
                return True
        elif not os.path.isabs(address) or _is_open(address):
            return True
    return False


def _is_open(path: str) -> bool:
    with suppress(FileNotFoundError):
        return bool(os.stat(path).st_mode & stat.S_IWOTH) and is_reachable(path)
    return False


def owned_by(user: int, folders: Iterable[str]) -> Iterator[str]:
    for folder in folders:
        for entry in os.scandir(folder):
            with suppress(FileNotFoundError):
                if entry.stat(follow_symlinks=False).st_uid == user:
                    yield entry.path

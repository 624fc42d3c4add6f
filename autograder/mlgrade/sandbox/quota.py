"""What a run's processes have written."""

import math
import os
import shutil
import stat
from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import NamedTuple

from mlgrade.processes import core_count
from mlgrade.sandbox.meter import as_the_owner_of

_IN_MEMORY = ("/dev/shm/", "/memfd:")


class Written(NamedTuple):
    size: float
    names: int


def written_in(paths: Iterable[str], most_names: int) -> Written:
    """It stops counting past `most_names`."""
    size, names, waiting = 0, 0, list(paths)
    while waiting and names <= most_names:
        path = waiting.pop()
        try:
            status = os.lstat(path)
            inside = os.listdir(path) if stat.S_ISDIR(status.st_mode) else []
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:
            return Written(math.inf, 0)  # a folder that is locked or too deep could hold anything
        size, names = size + status.st_size, names + len(inside)
        waiting += (f"{path}/{name}" for name in inside)
    return Written(size, names)


def deleted_but_held(pids: Collection[int], first: int) -> tuple[int, int]:
    """The bytes of such files that are on disk, and of those in memory."""
    on_disk: dict[int, int] = {}
    in_memory: dict[int, int] = {}
    with suppress(FileNotFoundError), as_the_owner_of(first):
        for pid in pids:
            with suppress(OSError):
                for entry in list(os.scandir(f"/proc/{pid}/fd")):
                    with suppress(FileNotFoundError):
                        if not (status := entry.stat()).st_nlink and status.st_size:
                            is_memory = os.readlink(entry).startswith(_IN_MEMORY)
                            (in_memory if is_memory else on_disk)[status.st_ino] = status.st_size
    return sum(on_disk.values()), sum(in_memory.values())


def is_short_of_room(folder: str) -> bool:
    """Whether the disk lacks room for each core's student to use the usual quota twice over."""
    return shutil.disk_usage(folder).free < 2 * core_count() * (128 << 20)

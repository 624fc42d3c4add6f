"""The files of a folder or zip, listed without reading them or following links."""

import os
import re
import stat
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

CLUTTER = frozenset(
    {"__MACOSX", "__pycache__", "__zip_filename__", "Thumbs.db", "desktop.ini", "site-packages"}
)
# bzip2 and LZMA members cannot be inflated a bounded step at a time.
BOUNDED_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


@dataclass(frozen=True)
class ListedFile:
    """One file. `name` is a relative path with forward slashes.

    `open` is None where the file must not be read; `refusal` then says why.
    """

    name: str
    size: int
    open: Callable[[], IO[bytes]] | None
    refusal: str = ""


def is_clutter(name: str) -> bool:
    """Whether a tool, not a person, made this path: checkpoints, caches and hidden files."""
    return any(
        part in CLUTTER or (part.startswith(".") and part not in (".", ".."))
        for part in name.split("/")
    )


def list_file(path: Path, name: str) -> ListedFile:
    """The file at `path`, under `name`."""
    status = path.lstat()
    if not stat.S_ISREG(status.st_mode):
        return ListedFile(name, 0, None, "it is a link or a special file")
    return ListedFile(name, status.st_size, lambda: path.open("rb"))


def list_folder(folder: Path) -> Iterator[ListedFile]:
    """Every file beneath `folder` except clutter, in a fixed order."""
    waiting = [""]
    while waiting:
        prefix = waiting.pop()
        try:
            entries = sorted(os.scandir(folder / prefix), key=lambda entry: entry.name)
        except OSError as error:
            yield ListedFile(prefix.rstrip("/"), 0, None, f"it cannot be listed ({error.strerror})")
            continue
        for entry in entries:
            if is_clutter(entry.name):
                continue
            if entry.is_dir(follow_symlinks=False):
                waiting.append(f"{prefix}{entry.name}/")
            else:
                yield list_file(Path(entry.path), prefix + entry.name)


def list_zip(archive: zipfile.ZipFile) -> Iterator[ListedFile]:
    """Every member of `archive` except clutter. They can be read while it stays open."""
    for member in archive.infolist():
        name = re.sub(r"^(\./)+", "", member.filename.replace("\\", "/"))
        # Many zip writers store UTF-8 names without the flag that says so.
        with suppress(UnicodeError):
            name = name.encode("cp437").decode("utf-8")
        if not name or name.endswith("/") or is_clutter(name):
            continue
        refusal = _refusal(name, member)
        opener = None if refusal else partial(archive.open, member)
        yield ListedFile(name, member.file_size, opener, refusal)


def _refusal(name: str, member: zipfile.ZipInfo) -> str:
    if re.match(r"/|[A-Za-z]:", name) or ".." in name.split("/"):
        return "its path points outside the upload"
    if stat.S_ISLNK(member.external_attr >> 16):
        return "it is a link"
    if member.flag_bits & 1:
        return "it is protected by a password"
    if member.compress_type not in BOUNDED_METHODS:
        return "it is not compressed in the ordinary way (deflate)"
    return ""

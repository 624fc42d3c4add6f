"""Writing files so that an interruption leaves the old content or the new, never half."""

import os
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

# A file's bytes or, where they may be too many to hold, the file.
Content = bytes | Path


def write_atomically(path: Path, content: str | bytes, is_precious: bool = False) -> None:
    """Replace `path` in one step. What `is_precious` survives a power cut too."""
    # Uploads can hold lone surrogates, which UTF-8 cannot store.
    data = content.encode("utf-8", "replace") if isinstance(content, str) else content
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            file.write(data)
            if is_precious:
                file.flush()
                os.fsync(file.fileno())
        (rename_for_good if is_precious else os.replace)(partial, path)
    except BaseException:
        partial.unlink(missing_ok=True)
        raise


def rename_for_good(source: Path, target: Path) -> None:
    """A new name is on the disk only once its folder is."""
    os.replace(source, target)
    folder = os.open(target.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


def write_tree(folder: Path, files: Mapping[str, Content]) -> None:
    """Write `files`, keyed by relative path, beneath `folder`."""
    for name, content in files.items():
        target = folder / name
        target.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Path):
            shutil.copyfile(content, target)
        else:
            target.write_bytes(content)


def size_of(content: Content) -> int:
    return content.stat().st_size if isinstance(content, Path) else len(content)


def blocks_of(content: Content, size: int = 1 << 24) -> Iterator[bytes]:
    if isinstance(content, bytes):
        yield content
        return
    with content.open("rb") as file:
        yield from iter(lambda: file.read(size), b"")

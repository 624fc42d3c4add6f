"""Zips whose bytes depend only on what they hold, and on the dates of any large files."""

import io
import os
import zipfile
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path

from mlgrade.file_io import Content, blocks_of, size_of

LARGE_BYTES = 1 << 20


def zipped(files: Mapping[str, Content]) -> bytes:
    write_zip(buffer := io.BytesIO(), files)
    return buffer.getvalue()


def write_zip(target: Path | io.BytesIO, files: Mapping[str, Content]) -> None:
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for name, content in sorted(files.items()):
            if isinstance(content, Path) and size_of(content) > LARGE_BYTES:
                # With its date, by which the grader knows a version of it that it has staged.
                archive.write(content, name, compresslevel=1)
                continue
            data = b"".join(blocks_of(content))
            member = zipfile.ZipInfo(name)  # dated 1980
            member.external_attr = (0o100755 if data.startswith(b"#!") else 0o100644) << 16
            archive.writestr(member, data, zipfile.ZIP_DEFLATED)


def package_folder(package: str) -> Path:
    spec = find_spec(package)
    assert spec and spec.origin
    return Path(spec.origin).parent


def files_under(folder: Path, prefix: str) -> dict[str, bytes]:
    """The files beneath `folder`, without caches, keyed by `prefix` and their relative path."""
    files: dict[str, bytes] = {}
    for home, inner, names in os.walk(folder):
        inner[:] = [name for name in inner if name != "__pycache__" and name[0] != "."]
        start = prefix + home.removeprefix(str(folder))
        files |= {f"{start}/{n}": Path(home, n).read_bytes() for n in names if n[0] != "."}
    return dict(sorted(files.items()))

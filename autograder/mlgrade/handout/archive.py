"""Zips whose bytes depend only on what they hold."""

import io
import os
import zipfile
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path


def zipped(files: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in sorted(files.items()):
            member = zipfile.ZipInfo(name)  # dated 1980
            mode = 0o100755 if content.startswith(b"#!") else 0o100644
            member.external_attr = mode << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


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

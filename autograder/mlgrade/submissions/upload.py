"""An upload's files as bytes, with its zips unpacked, inside stated limits."""

import io
import unicodedata
import zipfile
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from mlgrade.submissions.listing import ListedFile, list_file, list_folder, list_zip

MAX_FILE_BYTES = 50_000_000
MAX_TOTAL_BYTES = 100_000_000
MAX_FILES = 1000
MAX_ZIP_ENTRIES = 20_000  # counts the clutter that is never unpacked
MAX_ZIP_NESTING = 3
MAX_FOLDER_DEPTH = 20

_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    NotImplementedError,
    OSError,
    OverflowError,
    RuntimeError,
    ValueError,
)


class PastLimit(Exception):
    """Which limit an upload is past."""


@dataclass
class Upload:
    """Files by relative path, newest first. `refusal` is set, and `files` empty, past a limit."""

    files: dict[str, bytes] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    refusal: str = ""


def list_upload(path: Path) -> Iterable[ListedFile]:
    """One submission, given as a file or a folder."""
    return list_folder(path) if path.is_dir() else [list_file(path.resolve(), path.name)]


def receive(files: Iterable[ListedFile]) -> Upload:
    receiver = _Receiver()
    try:
        receiver.add(files, "", 0)
    except PastLimit as limit:
        return Upload(refusal=str(limit))
    return receiver.upload


class _Receiver:
    def __init__(self) -> None:
        self.upload = Upload()
        self._bytes = 0
        self._files = 0

    def add(self, files: Iterable[ListedFile], folder: str, nesting: int) -> None:
        for listed in files:
            name = unicodedata.normalize("NFC", folder + listed.name)
            self._files += 1
            if self._files > MAX_FILES:
                raise PastLimit(f"It holds more than the limit of {MAX_FILES} files.")
            if name.count("/") > MAX_FOLDER_DEPTH:
                raise PastLimit(f"Its folders nest deeper than the limit of {MAX_FOLDER_DEPTH}.")
            data = self._read(listed, name)
            if data is not None and _is_archive(name, data):
                self._unpack(name, data, nesting + 1)
            elif data is not None:
                while name in self.upload.files:
                    name = f"duplicate/{name}"
                self.upload.files[name] = data

    def _read(self, listed: ListedFile, name: str) -> bytes | None:
        if listed.open is None:
            self.upload.problems.append(f"{name} was not opened: {listed.refusal}.")
            return None
        self._check_size(name, listed.size)
        try:
            with listed.open() as file:
                data = file.read(listed.size + 1)
        except _DAMAGE:
            self.upload.problems.append(f"{name} is damaged, or cannot be read.")
            return None
        self._bytes += len(data)
        return data

    def _check_size(self, name: str, size: int) -> None:
        if size > MAX_FILE_BYTES:
            raise PastLimit(f"{name} is larger than the limit of {MAX_FILE_BYTES // 10**6} MB.")
        if self._bytes + size > MAX_TOTAL_BYTES:
            raise PastLimit(f"It unpacks to more than the limit of {MAX_TOTAL_BYTES // 10**6} MB.")

    def _unpack(self, name: str, data: bytes, nesting: int) -> None:
        if nesting > MAX_ZIP_NESTING:
            raise PastLimit(f"Its zips nest deeper than the limit of {MAX_ZIP_NESTING}.")
        # Counted before the listing is built, because the listing is what fills memory.
        if data.count(b"PK\x01\x02") > MAX_ZIP_ENTRIES:
            raise PastLimit(f"It holds more than the limit of {MAX_FILES} files.")
        try:
            archive = zipfile.ZipFile(io.BytesIO(data))
        except _DAMAGE:
            self.upload.problems.append(f"{name} is a damaged or incomplete zip.")
            return
        with archive:
            self.add(list_zip(archive), f"{name}/", nesting)


def _is_archive(name: str, data: bytes) -> bool:
    # Office documents and .npz files are zips too, but hold no answers.
    misnamed = name.lower().endswith((".ipynb", ".py")) or "." not in name.rpartition("/")[2]
    return name.lower().endswith(".zip") or (misnamed and data.startswith(b"PK\x03\x04"))

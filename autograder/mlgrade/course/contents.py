"""The files of a course's uploads, each held once, under its SHA-256."""

import hashlib
import io
import os
import tempfile
import time
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import IO

from mlgrade.course.receipts import Details
from mlgrade.errors import MlgradeError
from mlgrade.file_io import rename_for_good
from mlgrade.submissions.listing import list_file
from mlgrade.submissions.upload import Upload, receive

FOLDER = "uploads"
LEFT_OVER_SECONDS = 3600


class Contents:
    def __init__(self, course: Path) -> None:
        self._folder = course / FOLDER

    def path(self, digest: str) -> Path:
        return self._folder / digest

    def keep(self, source: IO[bytes]) -> str:
        """Returns its SHA-256, once it would survive a power cut."""
        self._folder.mkdir(mode=0o700, exist_ok=True)
        hashed = hashlib.sha256()
        descriptor, partial = tempfile.mkstemp(dir=self._folder, prefix=".")
        try:
            with open(descriptor, "wb") as file:
                for block in iter(lambda: source.read(1 << 20), b""):
                    hashed.update(block)
                    file.write(block)
                file.flush()
                os.fsync(descriptor)
            rename_for_good(Path(partial), self.path(hashed.hexdigest()))
        finally:
            Path(partial).unlink(missing_ok=True)
        return hashed.hexdigest()

    def keep_all(self, upload: Upload) -> dict[str, str]:
        digests = {path: hashlib.sha256(data).hexdigest() for path, data in upload.files.items()}
        for path, digest in digests.items():
            if not self.path(digest).exists():
                self.keep(io.BytesIO(upload.files[path]))
        return digests

    def unpacked(self, details: Details) -> Upload | None:
        if details.files is None:
            return None
        try:
            listing = [list_file(self.path(one), name) for name, one in details.files.items()]
        except FileNotFoundError as error:
            raise MlgradeError(
                f"{error.filename} holds an upload of {details.sender.key}'s, and is missing. "
                f"Put {self._folder} back from a copy."
            ) from None
        upload = receive(listing)
        problems = [*details.problems, *upload.problems]
        return replace(upload, problems=problems, refusal=details.refusal or upload.refusal)

    def delete(self, digests: Collection[str], in_use: Collection[str]) -> None:
        """With whatever else is in no receipt, unless it is new enough to be about to get one."""
        for path in self._folder.glob("[!.]*"):
            is_left_over = time.time() - path.stat().st_mtime > LEFT_OVER_SECONDS
            if path.name not in in_use and (path.name in digests or is_left_over):
                path.unlink()

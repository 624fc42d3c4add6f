"""The folder of replies that is kept beside an assignment: two files for each request."""

import json
from collections.abc import Iterable
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urljoin

from mlgrade.downloads.replies import Reply, Request, shown
from mlgrade.errors import AuthoringError
from mlgrade.file_io import write_atomically

SUFFIX = ".downloads"


class Audience(IntEnum):
    """Whose requests a reply answers. Each also gets the replies of those before it."""

    STUDENTS = 0
    PUBLIC_CHECKS = 1
    HIDDEN_CHECKS = 2
    STAFF = 3


class Kept(NamedTuple):
    """A reply, but for its body of `size` bytes. `url` is only for people to read."""

    method: str
    url: str
    status: int
    headers: dict[str, str]
    size: int
    audience: Audience = Audience.STAFF


class Store:
    """`kept` is by each request's key."""

    def __init__(self, assignment: Path) -> None:
        """For the file, or nbgrader's folder, that defines an assignment."""
        name = assignment.name if assignment.is_dir() else assignment.stem
        self.folder = assignment.parent / (name + SUFFIX)
        self.kept = {file.stem: self._read(file) for file in sorted(self.folder.glob("*.json"))}

    def _read(self, file: Path) -> Kept:
        try:
            fields = json.loads(file.read_bytes())
            kept = Kept(**fields | {"audience": Audience[fields["audience"].upper()]})
            if (size := self.body_of(file.stem).stat().st_size) != kept.size:
                raise ValueError(f"the body of {kept.url} has {size:,} bytes, not {kept.size:,}")
        except (OSError, ValueError, TypeError, KeyError, AttributeError) as error:
            raise AuthoringError(
                f"{file} is damaged: {error}. Restore it, or delete it to have it fetched again."
            ) from error
        return kept

    def body_of(self, key: str) -> Path:
        return self.folder / f"{key}.body"

    def reply_to(self, request: Request, asker: Audience) -> Reply | None:
        kept = self.kept.get(request.key)
        if not kept or kept.audience > asker:
            return None
        return Reply(kept.status, kept.headers, self.body_of(request.key).open("rb"))

    def make_folder(self) -> None:
        self.folder.mkdir(exist_ok=True)
        # Or git may change a body's line ends.
        (self.folder / ".gitattributes").write_text("*.body binary\n")

    def keep(self, key: str, kept: Kept) -> None:
        """Once its body is in place."""
        if self.kept.get(key) != kept:
            fields = kept._asdict() | {"audience": kept.audience.name.lower()}
            write_atomically(self.folder / f"{key}.json", json.dumps(fields, indent=1) + "\n")
            self.kept[key] = kept

    def drop(self, keys: Iterable[str]) -> None:
        for key in list(keys):
            (self.folder / f"{key}.json").unlink()
            self.body_of(key).unlink()
            del self.kept[key]

    def given_to(self, asker: Audience) -> dict[str, Kept]:
        return {key: kept for key, kept in self.kept.items() if kept.audience <= asker}

    @property
    def files(self) -> list[Path]:
        pairs = ((self.folder / f"{key}.json", self.body_of(key)) for key in sorted(self.kept))
        return [file for pair in pairs for file in pair]

    def downloads(self, *audiences: Audience) -> dict[str, Path]:
        """The bodies that are worth naming, each by the address before any redirect to it."""
        led_from = {
            shown(urljoin(kept.url, kept.headers["location"])): kept.url
            for kept in self.kept.values()
            if "location" in kept.headers and kept.audience in audiences
        }
        found = {}
        for key, kept in self.kept.items():
            if kept.audience in audiences and kept.method != "HEAD" and kept.status < 300:
                chain = [kept.url]
                while (earlier := led_from.get(chain[-1])) and earlier not in chain:
                    chain.append(earlier)
                found[chain[-1]] = self.body_of(key)
        return dict(sorted(found.items()))

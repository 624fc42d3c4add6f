"""A request, and a reply to it whose body is a file."""

import difflib
import errno
import hashlib
import re
from collections.abc import Iterable, Mapping
from typing import IO, NamedTuple
from urllib.parse import unquote, urlsplit, urlunsplit

_USUAL_PORTS = {"http": ":80", "https": ":443"}
_SECRET = re.compile(r"(?i)(^|&)([^&=]*(?:auth|credential|key|pass|secret|sig|token)[^&=]*=)[^&]*")
# An error's text is cut short not long after this.
LISTED_CHARACTERS = 400


class Request(NamedTuple):
    """Its `headers` may hold credentials, so they are sent on and never stored."""

    method: str
    url: str
    headers: dict[str, str]
    body: bytes = b""

    @property
    def key(self) -> str:
        """The same however a library spells the address."""
        text = f"{self.method} {unquote(_plain(self.url))} ".encode(errors="replace")
        return hashlib.sha256(text + self.body).hexdigest()[:24]


class Reply(NamedTuple):
    """`headers` have their names in lower case."""

    status: int
    headers: Mapping[str, str]
    body: IO[bytes]


class NotKept(OSError):
    """No reply can be had. Its text is for whoever wrote the call."""

    def __init__(self, reason: str) -> None:
        super().__init__(errno.ENETUNREACH, reason)

    def __str__(self) -> str:
        return str(self.strerror)

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return NotKept, (str(self),)


def not_among(url: str, kept: Iterable[str]) -> NotKept:
    """It names the kept addresses that are most like this one."""
    name, kept = shown(url)[:200], list(kept)
    if not kept:
        return NotKept(f"{name} cannot be downloaded here: this assignment keeps no downloads.")
    nearest, *others = difflib.get_close_matches(name, kept, len(kept), cutoff=0)
    while others and len(name + nearest + others[0]) < LISTED_CHARACTERS:
        nearest += f", {others.pop(0)}"
    more = f" and {len(others)} more" if others else ""
    return NotKept(f"{name} is not among this assignment's downloads, which are: {nearest}{more}.")


def shown(url: str) -> str:
    """Without a password, or a value that looks like one."""
    parts = urlsplit(_plain(url))
    return urlunsplit(parts._replace(query=_SECRET.sub(r"\1\2...", parts.query)))


def _plain(url: str) -> str:
    parts = urlsplit(url)
    host = parts.netloc.rpartition("@")[2].lower().removesuffix(_USUAL_PORTS.get(parts.scheme, ""))
    return urlunsplit((parts.scheme, host, parts.path or "/", parts.query, ""))

"""Students' pictures, which go into pages only once they are known to be pictures, and small."""

import base64
import hashlib
import re
import struct
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

MAX_PICTURES = 6
MAX_BYTES = 1_000_000
MAX_PIXELS_A_SIDE = 5000
_PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"
MAX_ATTACHED_BYTES = 8_000_000  # a photograph of a page of working
_STARTS = {
    "png": re.escape(_PNG),
    "jpeg": rb"\xff\xd8\xff",
    "gif": rb"GIF8",
    "webp": rb"RIFF....WEBP",
    "svg+xml": rb"\s*(<[?!].*)?<svg",
}


def safe_pictures(files: Iterable[Any]) -> list[str]:
    """Those that are fit to show, in Base64. Each is given as bytes or already in Base64."""
    kept = []
    for file in files:
        with suppress(ValueError, TypeError, struct.error):
            data = file if isinstance(file, bytes) else base64.b64decode(file)
            sides = struct.unpack_from(">II", data, len(_PNG))
            if data.startswith(_PNG) and len(data) <= MAX_BYTES and max(sides) <= MAX_PIXELS_A_SIDE:
                kept.append(base64.b64encode(data).decode())
    return kept[:MAX_PICTURES]


def as_uri(data: bytes) -> str:
    """A data URI for an `img`, where even an SVG can run and fetch nothing; "" if it is unfit."""
    kind = next((kind for kind, start in _STARTS.items() if re.match(start, data[:2000], re.S)), "")
    if not kind or len(data) > MAX_ATTACHED_BYTES:
        return ""
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"


def from_base64(text: str) -> str:
    with suppress(ValueError):
        return as_uri(base64.b64decode(text))
    return ""


def with_pictures_apart(text: str) -> tuple[str, dict[str, str]]:
    """Markdown in which each inline picture is only named, and those pictures."""
    found = {}

    def name(inline: re.Match[str]) -> str:
        own = f"attachment:{hashlib.sha256(inline[1].encode()).hexdigest()[:12]}"
        found[own] = from_base64(inline[1])
        return own

    return re.sub(r"data:image/[\w+.-]+;base64,([\w+/=]+)", name, text), found

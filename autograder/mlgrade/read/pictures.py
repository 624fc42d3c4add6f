"""Students' pictures, which go into pages only once they are known to be small PNG files."""

import base64
import struct
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

MAX_PICTURES = 6
MAX_BYTES = 1_000_000
MAX_PIXELS_A_SIDE = 5000
_PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"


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

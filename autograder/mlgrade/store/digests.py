"""Fingerprints that tell whether an upload or an assignment has changed."""

import hashlib
from collections.abc import Mapping

from mlgrade.file_io import Content, blocks_of, size_of


def digest_of(files: Mapping[str, Content]) -> str:
    hashed = hashlib.sha256()
    for name, data in files.items():
        hashed.update(f"{name!a} {size_of(data)} ".encode())
        for block in blocks_of(data):
            hashed.update(block)
    return hashed.hexdigest()[:24]

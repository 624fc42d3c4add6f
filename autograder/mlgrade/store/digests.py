"""Fingerprints that tell whether an upload or an assignment has changed."""

import hashlib
from collections.abc import Mapping


def digest_of(files: Mapping[str, bytes]) -> str:
    hashed = hashlib.sha256()
    for name, data in files.items():
        hashed.update(f"{name!a} {len(data)} ".encode())
        hashed.update(data)
    return hashed.hexdigest()[:24]

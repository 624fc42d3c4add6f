"""Each person's tokens. None is stored: each is derived from the course's key and their handle."""

import base64
import hmac
import os
import secrets
from pathlib import Path

from mlgrade.course.ledger import Ledger
from mlgrade.course.term import locked
from mlgrade.errors import MlgradeError
from mlgrade.file_io import write_atomically

KEYS = "keys"
LINK, HAND_IN = "link", "hand-in"
HANDLE_CHARACTERS = 12


def read_secret(file: Path) -> bytes:
    if file.stat().st_mode & 0o077:
        raise MlgradeError(f"Other users can open {file}. Run: chmod 600 {file}")
    return file.read_bytes()


def write_secret(file: Path, secret: bytes) -> None:
    file.parent.mkdir(mode=0o700, exist_ok=True)
    write_atomically(file, secret, is_precious=True)
    os.chmod(file, 0o600)  # until then, its folder kept it closed


class Tokens:
    def __init__(self, course: Path) -> None:
        file = course / KEYS / "site.key"
        with locked(course, "keys"):
            if not file.exists():
                write_secret(file, secrets.token_hex(32).encode())
        if len(key := read_secret(file).strip()) < 32:
            raise MlgradeError(f"{file} is damaged. Delete it, and send everyone a new link.")
        self._key = key

    def derived(self, purpose: str) -> str:
        signed = hmac.digest(self._key, purpose.encode("utf-8", "replace"), "sha256")
        return base64.b32encode(signed).decode().lower()[:32]

    def of(self, ledger: Ledger, person: str, purpose: str = LINK) -> str:
        handle = handle_of(ledger, person)
        return handle + self.derived(f"{purpose} {handle}")

    def owner(self, ledger: Ledger, token: str, purpose: str = LINK) -> str | None:
        handle, signature = token[:HANDLE_CHARACTERS], token[HANDLE_CHARACTERS:]
        expected = self.derived(f"{purpose} {handle}")
        is_ours = hmac.compare_digest(signature.encode("utf-8", "replace"), expected.encode())
        return holder_of(ledger, handle) if is_ours else None


def handle_of(ledger: Ledger, person: str) -> str:
    query = "SELECT handle FROM handles WHERE person = ?"
    if not ledger.database.row(query, person):
        new = secrets.token_hex(HANDLE_CHARACTERS // 2)
        ledger.database.run("INSERT OR IGNORE INTO handles VALUES (?, ?)", person, new)
    return str(ledger.database.run(query, person)[0][0])


def holder_of(ledger: Ledger, handle: str) -> str | None:
    row = ledger.database.row("SELECT person FROM handles WHERE handle = ?", handle)
    return row[0] if row else None


def renew(ledger: Ledger, person: str) -> None:
    """Their old link, their code for handing in and their sessions all stop working."""
    with ledger.database.writing(is_precious=True):
        ledger.database.run("DELETE FROM handles WHERE person = ?", person)

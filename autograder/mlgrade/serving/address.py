"""Where the site is, as its users reach it."""

from typing import NamedTuple
from urllib.parse import urlsplit

from mlgrade.addresses import is_loopback
from mlgrade.course.ledger import Ledger
from mlgrade.errors import MlgradeError

PORT = 8676


class Address(NamedTuple):
    """`path` is "", or starts with a slash and does not end in one."""

    origin: str
    path: str = ""

    @classmethod
    def parse(cls, url: str) -> "Address":
        try:
            parts = urlsplit(url)
            host, port = parts.hostname or "", parts.port
        except ValueError as error:
            raise MlgradeError(f"{url} is not an address: {error}.") from None
        if parts.scheme not in ("http", "https") or not host or parts.query or "@" in parts.netloc:
            raise MlgradeError(f"Write the address like https://ml.example.edu/course, not {url}.")
        if parts.scheme == "http" and not is_loopback(host):
            raise MlgradeError(
                f"{url} would send links and marks over the network unencrypted. Put a TLS proxy "
                "in front, and give its https address: docs/site.md has a recipe."
            )
        is_usual = port == {"http": 80, "https": 443}[parts.scheme]
        netloc = parts.netloc.lower().removesuffix(f":{port}" if is_usual else "")
        return cls(f"{parts.scheme}://{netloc}", parts.path.rstrip("/"))

    @classmethod
    def last_served(cls, ledger: Ledger) -> "Address":
        return cls.parse(ledger.database.setting("address", f"http://127.0.0.1:{PORT}"))

    @property
    def is_secure(self) -> bool:
        return self.origin.startswith("https:")

    @property
    def host(self) -> str:
        return urlsplit(self.origin).hostname or ""

    def link(self, token: str) -> str:
        return f"{self}/in/{token}"

    def __str__(self) -> str:
        return self.origin + self.path

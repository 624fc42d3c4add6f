"""Calls to an LMS or a sign-in service: encrypted, with a time limit, and with plain failures."""

import os
from pathlib import Path
from typing import Any

import requests

from mlgrade.addresses import is_private
from mlgrade.errors import MlgradeError
from mlgrade.serving.tokens import KEYS, read_secret

TIMEOUT_SECONDS = 10
USER_AGENT = "mlgrade"


class Unreachable(MlgradeError):
    """It may work later."""


class Session(requests.Session):
    def __init__(self) -> None:
        super().__init__()
        self.headers["User-Agent"] = USER_AGENT  # Canvas refuses a request without one

    def send(self, request: requests.PreparedRequest, **options: Any) -> requests.Response:
        """Each redirect passes through here too."""
        address = (request.url or "").partition("?")[0]
        if not is_private(address):
            raise MlgradeError(f"{address} is not an https address, so nothing was sent there.")
        options["timeout"] = TIMEOUT_SECONDS
        try:
            return super().send(request, **options)
        except requests.Timeout as error:
            raise Unreachable(f"{address} gave no answer in {TIMEOUT_SECONDS} s.") from error
        except requests.exceptions.SSLError as error:
            raise Unreachable(f"{address} has no certificate that we can trust.") from error
        except requests.RequestException as error:
            raise Unreachable(f"{address} cannot be reached.") from error


def said(response: requests.Response) -> str:
    address, text = response.url.partition("?")[0], " ".join(response.text.split())
    words = "" if text.startswith("<") else text[:300]
    return f"{address} answered {response.status_code} {response.reason}. {words}".strip()


def secret_named(course: Path, name: str) -> str:
    """From that environment variable, or else from the file of that name among the keys."""
    if os.environ.get(name):
        return os.environ[name]
    if not (file := course / KEYS / name).is_file():
        raise MlgradeError(f"Set the environment variable {name}, or put that secret in {file}.")
    return read_secret(file).decode().strip()

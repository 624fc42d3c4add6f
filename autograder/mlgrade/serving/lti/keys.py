"""The key with which we sign for the LMS. The one before it stays in our key set."""

from pathlib import Path
from typing import Any

from jwcrypto.jwk import JWK
from pylti1p3.dynamic_registration import generate_key_pair
from pylti1p3.registration import Registration

from mlgrade.course.model import Platform
from mlgrade.course.term import locked
from mlgrade.serving.tokens import KEYS, read_secret, write_secret

CURRENT, PREVIOUS = "lti.pem", "lti-previous.pem"
BITS = 2048

_public_keys: dict[bytes, str] = {}


def rotate(course: Path) -> None:
    with locked(course, "keys"):
        if (file := course / KEYS / CURRENT).exists():
            write_secret(course / KEYS / PREVIOUS, read_secret(file))
        write_secret(file, generate_key_pair(BITS)[0].encode())


def key_set(course: Path) -> dict[str, Any]:
    previous = course / KEYS / PREVIOUS
    keys = [_current(course), *([read_secret(previous)] if previous.exists() else [])]
    return {"keys": [Registration.get_jwk(_public(key)) for key in keys]}


def registration_for(course: Path, platform: Platform) -> Registration:
    key = _current(course)
    return (
        Registration()
        .set_issuer(platform.issuer)
        .set_client_id(platform.client_id)
        .set_auth_login_url(platform.auth_url)
        .set_auth_token_url(platform.token_url)
        .set_auth_audience(platform.token_audience or platform.token_url)
        .set_tool_private_key(key.decode())
        .set_tool_public_key(_public(key))
    )


def _current(course: Path) -> bytes:
    if not (file := course / KEYS / CURRENT).exists():
        with locked(course, "keys"):
            if not file.exists():
                write_secret(file, generate_key_pair(BITS)[0].encode())
    return read_secret(file)


def _public(private: bytes) -> str:
    """Kept, since a private key takes long to read."""
    if private not in _public_keys:
        _public_keys[private] = JWK.from_pem(private).export_to_pem().decode()
    return _public_keys[private]

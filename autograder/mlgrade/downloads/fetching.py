"""The one place that uses the network: getting a reply, and keeping it without its credentials."""

import hashlib
import http.client
import io
import os
import shutil
import tempfile
import urllib.request
from pathlib import Path
from typing import Any
from urllib.parse import urljoin, urlsplit, urlunsplit

from mlgrade.downloads.replies import NotKept, Reply, Request, shown
from mlgrade.downloads.seams import BLOCK_BYTES
from mlgrade.downloads.store import Audience, Kept, Store

SILENT_SECONDS = 60
_KEPT_HEADERS = (
    *("accept-ranges", "content-disposition", "content-encoding", "content-length"),
    *("content-type", "etag", "last-modified", "location"),
    # How Hugging Face describes a file, and says that an optional one does not exist.
    *("x-error-code", "x-error-message", "x-linked-etag", "x-linked-size", "x-repo-commit"),
)
# The whole body is wanted as it is, whatever this caller has or can decode.
_UNSENT = ("accept-encoding", "connection", "content-length", "host", "if-", "proxy-", "range")
# Libraries act on other refusals, such as a 404 for an optional file, so those are kept.
_PASSING_REFUSALS = (401, 403, 407, 408, 429)
# A redirect's query is often a signature that opens the file to anyone. The library is given a
# label in its place, and the real address is only ever here, by the key of a GET for the label.
_real_addresses: dict[str, str] = {}


class _Direct(urllib.request.AbstractHTTPHandler):
    """Unlike urllib's own handlers, it is never answered from a store."""

    def http_open(self, request: Any) -> Any:
        return self.do_open(http.client.HTTPConnection, request)

    def https_open(self, request: Any) -> Any:
        return self.do_open(http.client.HTTPSConnection, request)

    http_request = https_request = urllib.request.AbstractHTTPHandler.do_request_


def reply_for(store: Store, request: Request) -> Reply:
    """The kept reply, which is fetched if there is none. Raises NotKept."""
    refusal = None if request.key in store.kept else _fetch(store, request)
    reply = refusal or store.reply_to(request, Audience.STAFF)
    assert reply
    return reply


def refusals_in(store: Store) -> set[str]:
    return {key for key, kept in store.kept.items() if kept.status >= 400}


def _fetch(store: Store, request: Request) -> Reply | None:
    """Keep the reply, or return one that a password or a second try might change."""
    try:
        with _open(store, request) as response:
            headers = _headers_of(response, request)
            if response.status >= 500 or response.status in _PASSING_REFUSALS:
                return Reply(response.status, {}, io.BytesIO())
            store.make_folder()
            # A redirect's own page repeats its address.
            is_wanted = response.status < 300 and request.method != "HEAD"
            size = _save(response if is_wanted else None, store.body_of(request.key))
    except (OSError, ValueError, http.client.HTTPException) as error:
        cause = getattr(error, "reason", error)
        raise NotKept(f"{shown(request.url)} could not be fetched and kept: {cause}.") from None
    store.keep(
        request.key, Kept(request.method, shown(request.url), response.status, headers, size)
    )
    return None


def _open(store: Store, request: Request) -> Any:
    label = _label_of(request.url)
    if label not in _real_addresses and "?kept=" in request.url:
        _ask_the_way_again(store, request)
    url = _real_addresses.get(label, request.url)
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https"):
        raise ValueError("it is not a web address")
    url = urlunsplit(parts._replace(netloc=parts.netloc.rpartition("@")[2]))
    headers = {name: text for name, text in request.headers.items() if not name.startswith(_UNSENT)}
    opener = urllib.request.OpenerDirector()
    opener.add_handler(urllib.request.ProxyHandler())
    opener.add_handler(_Direct())
    sent = urllib.request.Request(url, request.body or None, headers, method=request.method)
    return opener.open(sent, timeout=SILENT_SECONDS)


def _label_of(url: str) -> str:
    return Request("GET", url, {}).key


def _ask_the_way_again(store: Store, request: Request) -> None:
    """An earlier command kept the redirect, and not what it led to."""
    for kept in list(store.kept.values()):
        target = urljoin(kept.url, kept.headers.get("location", ""))
        if target != kept.url and _label_of(target) == _label_of(request.url):
            earlier = Request(kept.method, kept.url, request.headers)
            with _open(store, earlier) as response:
                _headers_of(response, earlier)
            return


def _headers_of(response: Any, request: Request) -> dict[str, str]:
    headers = {name: response.headers[name] for name in _KEPT_HEADERS if name in response.headers}
    target = urlsplit(headers.get("location", ""))
    if target.query or "@" in target.netloc:
        label = hashlib.sha256(_label_of(request.url).encode()).hexdigest()[:12]
        plain = target._replace(netloc=target.netloc.rpartition("@")[2], query=f"kept={label}")
        real = urljoin(request.url, headers["location"])
        headers["location"] = urlunsplit(plain)
        _real_addresses[_label_of(urljoin(request.url, headers["location"]))] = real
    return headers


def _save(response: Any, target: Path) -> int:
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".") as folder:
        with open(partial := Path(folder, "body"), "wb") as file:
            if response:
                shutil.copyfileobj(response, file, BLOCK_BYTES)
        if response and response.length:
            raise ValueError(f"it ended {response.length:,} bytes short")
        os.replace(partial, target)
    return target.stat().st_size

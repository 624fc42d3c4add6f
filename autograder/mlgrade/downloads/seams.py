"""Answering the requests of urllib, requests and httpx, which other libraries download through.

Each is patched only once something imports it, and at the point where it would open a connection.
So it still follows redirects, decodes and raises for a status by itself.
"""

import io
import os
import re
import sys
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType, SimpleNamespace
from typing import Any

from mlgrade.downloads.replies import NotKept, Reply, Request

Answerer = Callable[[Request], Reply]
"""It may raise NotKept."""

# Hugging Face's own protocol bypasses Python, and its telemetry is no part of an answer.
ENVIRONMENT = {"HF_HUB_DISABLE_XET": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
BLOCK_BYTES = 1 << 20
_answerers: list[Answerer] = []


@contextmanager
def answered_by(answerer: Answerer) -> Iterator[None]:
    """Meanwhile, in every thread. Afterwards the libraries use the network again."""
    if _Importing not in sys.meta_path:
        sys.meta_path.insert(0, _Importing)
        for name in _PATCHES.keys() & sys.modules.keys():
            _PATCHES[name](sys.modules[name])
    _answerers.append(answerer)
    try:
        yield
    finally:
        _answerers.pop()


class _Importing:
    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name in _PATCHES else None
        if not (spec and spec.loader):
            return None
        execute = spec.loader.exec_module

        def execute_and_patch(module: ModuleType) -> None:
            execute(module)
            _PATCHES[name](module)

        spec.loader.exec_module = execute_and_patch  # type: ignore[method-assign]
        return spec


def _replace(module: ModuleType, kind: str, method: str, ours: Callable[..., Any]) -> None:
    if not (owner := getattr(module, kind, None)):
        return  # a student's own module of that name, or a Python without SSL
    theirs = getattr(owner, method)

    def either(*arguments: Any, **options: Any) -> Any:
        return (ours if _answerers else theirs)(*arguments, **options)

    setattr(owner, method, either)


def _response(method: str, url: str, headers: Any, body: Any) -> Any:
    """The answer, as the HTTPResponse that `http.client` would have read from a socket."""
    import http.client

    body = body.encode() if isinstance(body, str) else body or b""
    if not isinstance(body, bytes):
        raise NotKept("A request that uploads a file cannot be kept.")
    sent = {str(name).lower(): str(value) for name, value in headers.items()}
    reply = _answerers[-1](Request(method.upper(), url, sent, body))
    status, fields = reply.status, dict(reply.headers)
    if method.upper() != "HEAD":
        size = reply.body.seek(0, os.SEEK_END)
        start, end = 0, size
        if status == 200 and (wanted := _range(sent.get("range", ""), size)):
            status, (start, end) = 206, wanted
            fields["content-range"] = f"bytes {start}-{end - 1}/{size}"
        fields["content-length"] = str(end - start)
        reply.body.seek(start)
    lines = [f"HTTP/1.1 {status} {http.client.responses.get(status, '')}"]
    lines += [f"{name}: {value}" for name, value in fields.items()]
    head = io.BytesIO("\r\n".join([*lines, "", ""]).encode("latin-1"))
    socket: Any = SimpleNamespace(makefile=lambda mode: head)
    response: Any = http.client.HTTPResponse(socket, method=method.upper())
    response.begin()
    response.fp = reply.body
    return response


def _range(header: str, size: int) -> tuple[int, int] | None:
    """A server may send the whole of it for any other kind of range."""
    if not (found := re.fullmatch(r"bytes=(\d*)-(\d*)", header)) or not any(found.groups()):
        return None
    first, last = found.groups()
    start = int(first) if first else max(size - int(last), 0)
    end = min(int(last) + 1, size) if first and last else size
    return (start, end) if start < end else None


def _patch_urllib(module: ModuleType) -> None:
    def open(handler: Any, request: Any) -> Any:
        url, headers = request.full_url, dict(request.header_items())
        try:
            response = _response(request.get_method(), url, headers, request.data)
        except NotKept as error:
            raise module.URLError(error) from error
        response.url, response.msg = url, response.reason
        return response

    _replace(module, "HTTPHandler", "http_open", open)
    _replace(module, "HTTPSHandler", "https_open", open)


def _patch_requests(module: ModuleType) -> None:
    def send(adapter: Any, request: Any, *arguments: Any, **options: Any) -> Any:
        try:
            response = _response(request.method, request.url, request.headers, request.body)
        except NotKept as error:
            raise module.ConnectionError(error, request=request) from error
        raw = sys.modules["urllib3"].HTTPResponse(
            response,
            response.getheaders(),
            response.status,
            reason=response.reason,
            preload_content=False,
            decode_content=False,
            original_response=response,
            request_method=request.method,
        )
        return adapter.build_response(request, raw)

    _replace(module, "HTTPAdapter", "send", send)


def _patch_httpx(module: ModuleType) -> None:
    if not hasattr(module, "SyncByteStream"):
        return

    class Body(module.SyncByteStream, module.AsyncByteStream):  # type: ignore[misc,name-defined]
        def __init__(self, response: Any) -> None:
            self._response = response

        def __iter__(self) -> Iterator[bytes]:
            return iter(lambda: self._response.read(BLOCK_BYTES), b"")

        async def __aiter__(self) -> AsyncIterator[bytes]:
            for block in self:
                yield block

        def close(self) -> None:
            self._response.close()

        async def aclose(self) -> None:
            self.close()

    # NotKept is left as it is, since huggingface_hub would retry an error of httpx's for a minute.
    def handle(transport: Any, request: Any) -> Any:
        response = _response(request.method, str(request.url), request.headers, request.read())
        return module.Response(
            response.status, headers=response.getheaders(), stream=Body(response)
        )

    async def handle_later(transport: Any, request: Any) -> Any:
        await request.aread()
        return handle(transport, request)

    _replace(module, "HTTPTransport", "handle_request", handle)
    _replace(module, "AsyncHTTPTransport", "handle_async_request", handle_later)


_PATCHES = {
    "urllib.request": _patch_urllib,
    "requests.adapters": _patch_requests,
    "httpx": _patch_httpx,
    "httpx2": _patch_httpx,
}

"""A web server on loopback, with files to download."""

import gzip
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

COOKIE, SIGNATURE, TOKEN = "c00k1e-value", "s1gnature-value", "t0ken-value"
COMMIT = "a" * 40
WEIGHTS = bytes(range(256)) * 20
FILES = {
    "/trees.csv": b"kind,height\noak,21.5\nelm,30\noak,12.5\n",
    "/a%20b.txt": b"1 2 3\r\n",
    "/names.txt": b"trees\n",
    "/one.txt": b"1 2\n",
    "/two.txt": b"30 40\n",
    "/labels.txt": b"0 1 1 0\n",
    "/bound.txt": b"7\n",
    f"/cdn/weights?Signature={SIGNATURE}": WEIGHTS,
    f"/private.txt?token={TOKEN}": b"5\n",
}
_ON_THE_HUB = {"X-Repo-Commit": COMMIT, "X-Linked-Etag": '"abc"', "X-Linked-Size": len(WEIGHTS)}
REDIRECTS = {
    "/moved.csv": {"Location": "/trees.csv"},
    "/org/net/resolve/main/weights.bin": {
        "Location": f"/cdn/weights?Signature={SIGNATURE}",
        **_ON_THE_HUB,
    },
}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        files, status, headers = self.server.files, 200, {"Set-Cookie": f"id={COOKIE}"}
        body = files.get(self.path, b"")
        if self.path in REDIRECTS:
            status, headers = 302, headers | REDIRECTS[self.path]
            body = headers["Location"].encode()
        elif self.path == "/zipped.txt":
            body, headers["Content-Encoding"] = gzip.compress(b"unzipped"), "gzip"
        elif self.path == "/guarded.txt":
            is_known = self.headers["Authorization"] == f"Bearer {TOKEN}"
            status, body = (200, b"let in") if is_known else (401, b"")
        elif self.path == "/cut.txt":
            headers["Content-Length"] = 10
        elif self.command == "POST":
            body = self.rfile.read(int(self.headers["Content-Length"]))[::-1]
        elif self.path not in files:
            status = 404
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    do_HEAD = do_POST = do_GET

    def log_message(self, *arguments):
        pass


@contextmanager
def serving():
    """Gives the server, with its `address`, its `files` and the paths that it has been `asked`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.address = f"http://127.0.0.1:{server.server_port}"
        server.files, server.asked = dict(FILES), []
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield server
        finally:
            server.shutdown()

"""Inside the student's process: answering its downloads, with no network."""

import os
import pickle
import sys
import tempfile
import threading
import traceback
from typing import Any

from mlgrade.downloads.replies import NotKept, Reply, Request, not_among
from mlgrade.sandbox.channel import Channel
from mlgrade.sandbox.messages import DOWNLOAD, Served
from mlgrade_checks.checks.ownership import is_own_code
from mlgrade_checks.values.plain import encode

FOLDER = ".downloads"


class Downloader:
    """What is served is among the run's data. For anything else, it may ask the judge."""

    def __init__(self, served: Served) -> None:
        self._served = served
        self._folder = ""
        self._judge: Channel | None = None
        self._process = 0
        self._turn = threading.Lock()

    def start(self, work: str, judge: Channel) -> None:
        self._folder, self._judge, self._process = f"{work}/{FOLDER}", judge, os.getpid()

    def __call__(self, request: Request) -> Reply:
        if self._folder and (head := self._served.replies.get(request.key)):
            return Reply(*head, open(f"{self._folder}/{request.key}", "rb"))
        # Only the run's first process has the connection.
        if self._judge and self._served.judge_has_more and self._process == os.getpid():
            with self._turn:
                if reply := self._ask(self._judge, request):
                    return reply
        raise not_among(request.url, self._served.names)

    def _ask(self, judge: Channel, request: Request) -> Reply | None:
        judge.send(encode([DOWNLOAD, *request, _is_from_a_check()]))
        head: Any = pickle.loads(judge.receive())
        if isinstance(head, NotKept):
            raise head
        if head is None:
            return None
        body = tempfile.TemporaryFile()  # noqa: SIM115
        while block := judge.receive():
            body.write(block)
        return Reply(head[0], head[1], body)


def _is_from_a_check() -> bool:
    """Whether a test made the call itself. A library's threads are working for the main one."""
    main = sys._current_frames()[threading.main_thread().ident or 0]
    for frame, _ in traceback.walk_stack(main):
        if (file := frame.f_code.co_filename).startswith("<probe>") or is_own_code(file):
            return file.startswith("<probe>")
    return True

"""Runs notebooks in a real IPython shell, with nothing of ours loaded.

Each line of input is a notebook's cells. Each line of output is what `grow(0, 0)` gave at each
`grader.check` and at the end, with null where it raised.
"""

import json
import os
import sys
import tempfile
from types import SimpleNamespace

import numpy  # noqa: F401 (once, before the forks)
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
shell.showtraceback = shell.showsyntaxerror = lambda *args, **kwargs: None  # slow, and unread
for magic in ("time", "env", "precision", "xdel"):
    shell.find_line_magic(magic)
replies = os.fdopen(os.dup(1), "w")
for stream in (1, 2):
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream)


def readings(cells):
    found = []

    def check(*_):
        try:
            found.append(float(shell.user_ns["grow"](0, 0)))
        except Exception:
            found.append(None)

    shell.user_ns["grader"] = SimpleNamespace(check=check, check_all=check)
    sys.path.append("")
    sys.dont_write_bytecode = True
    for cell in cells:
        shell.run_cell(cell, store_history=True)
    check()
    return found


for line in sys.stdin:
    with tempfile.TemporaryDirectory() as folder:
        if (pid := os.fork()) == 0:
            os.chdir(folder)
            print(json.dumps(readings(json.loads(line))), file=replies, flush=True)
            os._exit(0)
        os.waitpid(pid, 0)

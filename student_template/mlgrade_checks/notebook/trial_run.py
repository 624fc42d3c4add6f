"""The last cell's fresh process: running the saved notebook, in a copy of what would be handed in.

It is started as `python -m mlgrade_checks.notebook.trial_run NOTEBOOK REPORT MANNER`, in that copy.
"""

import builtins
import json
import linecache
import os
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..checks.checkpoints import Checkpoint, Tries
from ..checks.model import Location, Script
from ..checks.ownership import is_own_code
from ..checks.watchdog import Watchdog
from ..checks.wording import statement_failure
from ..portability import as_if_offline, is_missing_there, the_grader
from ..public import HOME, feedback, load, question_ids, shortfall
from .replay import Replay


class _Trial:
    """`failures` holds the first message of each question that has not yet passed."""

    def __init__(self, cells: Sequence[tuple[str, str]], past_errors: bool) -> None:
        self.failures = dict.fromkeys(question_ids(), "")
        self.shortfalls: dict[str, str] = {}
        self.problems: list[str] = []
        self.too_slow: list[str] = []
        self.replay = Replay(Script(cells, the_grader().figures, past_errors=past_errors), self)
        self._questions = {id: load(id)[0] for id in question_ids()}
        self._tries = Tries()
        self._watchdog = Watchdog(the_grader().statement_seconds, time.monotonic)

    def run(self) -> None:
        with as_if_offline(), self._watchdog:
            self.replay.run()
        self._judge_at(Checkpoint("", is_end=True))

    def starting(self, location: Location) -> None:
        self._watchdog.restart()

    def failed(self, location: Location, error: BaseException) -> None:
        if isinstance(error, KeyboardInterrupt):
            self.too_slow.append(
                f"✗ The code at {location} takes more than the grader's limit of "
                f"{the_grader().statement_seconds:g} s, so the grader will skip it. Any answer "
                "that rests on it will lose marks."
            )
        else:
            self.problems.append(f"The code at {location} {statement_failure(error)}")

    def checking(self, question: str) -> None:
        self._judge_at(Checkpoint(question))

    def _judge_at(self, checkpoint: Checkpoint) -> None:
        """As the grader's public pass does when it runs from the top."""
        with self._watchdog.paused():
            for id, question in self._questions.items():
                if id not in self.failures or not self._tries.is_due(question, checkpoint):
                    continue
                self._tries.take(question)
                messages = feedback(id, self.replay.namespace, searches=False)
                if first := next(filter(None, messages), ""):
                    self.failures[id] = self.failures[id] or first
                    self.shortfalls[id] = shortfall(id, self.replay.namespace)
                else:
                    del self.failures[id]


def _hide_what_the_grader_lacks() -> set[str]:
    """Returns the set, as it grows, of the files here that are read and were not written first."""
    read, written, here = set[str](), set[str](), Path.cwd().resolve()

    def opening(event: str, arguments: tuple[Any, ...]) -> None:
        if event != "open" or not isinstance(arguments[0], str | os.PathLike):
            return
        path = Path(os.path.realpath(arguments[0]))
        if path.is_relative_to(here):
            name = path.relative_to(here).as_posix()
            if arguments[2] & os.O_TRUNC:
                written.add(name)
            elif name not in written:
                read.add(name)
        elif path.is_relative_to(HOME.resolve()) and is_own_code(str(path)):
            raise PermissionError(f"{path} is a path on your machine only")

    def importing(name: str, *args: Any, **kwargs: Any) -> Any:
        module = real_import(name, *args, **kwargs)
        # In this order, since telling whose code it is may import from the standard library.
        if is_missing_there(name) and is_own_code(sys._getframe(1).f_code.co_filename):
            raise ModuleNotFoundError(f"the grader may not have {name}")
        return module

    real_import, builtins.__import__ = builtins.__import__, importing
    sys.addaudithook(opening)
    return read


def main(notebook: str, report: str, manner: str) -> None:
    sys.path[:] = [os.getcwd(), *(entry for entry in sys.path if entry != str(HOME))]
    sys.dont_write_bytecode = True
    cells = enumerate(json.loads(Path(notebook).read_bytes())["cells"], 1)
    code = [(f"cell {n}", "".join(c["source"])) for n, c in cells if c["cell_type"] == "code"]
    for place, text in code:
        linecache.cache[place] = (len(text), None, text.splitlines(keepends=True), place)
    trial = _Trial(code, past_errors=manner == "past errors")
    read = _hide_what_the_grader_lacks()
    trial.run()
    found = {"failures": trial.failures, "problems": trial.problems, "read": sorted(read)}
    more = {
        "was_cut_short": trial.replay.was_cut_short,
        "too_slow": trial.too_slow,
        "shortfalls": trial.shortfalls,
    }
    Path(report).write_text(json.dumps(found | more))
    os._exit(0)  # whatever threads the notebook has left running


if __name__ == "__main__":
    main(*sys.argv[1:])

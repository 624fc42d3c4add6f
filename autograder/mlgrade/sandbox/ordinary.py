"""Making a run's process look like a notebook's kernel on a small machine with no network."""

import multiprocessing.context
import multiprocessing.process
import multiprocessing.util
import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import mlgrade_checks
from mlgrade.sandbox.scratch import Scratch

CORES = 2
_INTERPRETER = os.path.realpath(sys.executable)
_OFFLINE = '#!/bin/sh\necho "${0##*/}: the grader has no network" >&2\nexit 1\n'


def fill_tools(scratch: Scratch) -> None:
    """What a new program of the student's finds first."""
    programs = Path(scratch.tools, "bin")
    programs.mkdir()
    for name in ("wget", "curl"):  # the real ones empty the file that they were to write
        (programs / name).write_text(_OFFLINE)
        (programs / name).chmod(0o755)
    ours = Path(mlgrade_checks.__file__).parent
    for module in ours.rglob("*.py"):  # for a pool's bans
        copy = Path(scratch.tools, module.relative_to(ours.parent))
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(module, copy)


def prepare_pools() -> None:
    """Pools are as large as on Colab, whatever this machine has, and their workers are forks."""
    os.environ["LOKY_MAX_CPU_COUNT"] = str(CORES)
    for name in {"cpu_count", "process_cpu_count"} & vars(os).keys():
        setattr(os, name, lambda: CORES)
    # From Python 3.14 the default is one under which a notebook's functions cannot be found.
    default: Any = multiprocessing.context._default_context
    default._default_context = multiprocessing.get_context("fork")
    start = multiprocessing.process.BaseProcess.start

    def start_cheaply(process: Any) -> None:
        # A worker of joblib's would import its libraries again: a second, and 100 MB, for each.
        if type(process).__name__ == "LokyProcess":
            process._Popen = multiprocessing.context.ForkProcess._Popen
            multiprocessing.util.register_after_fork(process, _draw_afresh)
        start(process)

    multiprocessing.process.BaseProcess.start = start_cheaply  # type: ignore[method-assign,assignment]


def _draw_afresh(process: object) -> None:
    np.random.seed()
    if torch := sys.modules.get("torch"):
        torch.seed()


def set_home(folder: str) -> None:
    os.environ.update(HOME=folder, TMPDIR=folder)
    tempfile.tempdir = folder


def set_environment(
    scratch: Scratch, start: str, libraries: list[str], route: Callable[[str], str]
) -> None:
    """So that a new interpreter is this one, with these libraries."""
    if route(sys.base_prefix) != sys.base_prefix:
        home = route(sys.base_prefix)
        shared = os.pathsep.join(filter(None, [f"{home}/lib", os.getenv("LD_LIBRARY_PATH")]))
        os.environ.update(PYTHONHOME=home, LD_LIBRARY_PATH=shared)
    if libraries != (routed := list(map(route, libraries))):
        sys.executable = route(_INTERPRETER)
        if spawn := sys.modules.get("multiprocessing.spawn"):
            spawn.set_executable(sys.executable)
    set_home(route(scratch.home))
    os.environ.setdefault("JOBLIB_TEMP_FOLDER", route(scratch.home))
    tools = route(scratch.tools)
    programs = [f"{tools}/bin", os.path.dirname(sys.executable), "/usr/local/bin", os.defpath]
    os.environ.pop("MPLCONFIGDIR", None)
    os.environ.update(
        PATH=os.pathsep.join(programs),
        PYTHONPATH=os.pathsep.join([tools, *routed]),
        PYTHONDONTWRITEBYTECODE="1",
    )
    sys.path[:] = [os.path.normpath(f"{route(scratch.work)}/{start}"), *routed, tools]
    sys.dont_write_bytecode = True

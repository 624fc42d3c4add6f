"""Telling students, on their own machines, what the grader will not be able to run."""

import ast
import functools
import inspect
import json
import socket
import sys
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from .checks.inspection import reach
from .checks.names import global_names, imported_modules
from .checks.ownership import is_own_code

VERSIONS_FILE = "mlgrade-versions.txt"
GRADER_FILE = "grader.json"


class GraderSetup(NamedTuple):
    """What the grader is sure to have, and what it knows of the handout.

    `written` holds each written question's id, its untouched cell, and the next cell's first line.
    It keeps downloads from the `hosts`.
    """

    versions: dict[str, str]
    pythons: list[str]
    numpy_names: list[str]
    packages: list[str]
    data: list[str]
    hosts: list[str]
    written: list[tuple[str, str, str]]
    figures: list[str]
    statement_seconds: float
    submission_seconds: float


@functools.cache
def the_grader() -> GraderSetup:
    return GraderSetup(**json.loads(Path(__file__).with_name(GRADER_FILE).read_bytes()))


@contextmanager
def as_if_offline() -> Iterator[None]:
    """Refuse the usual way to reach the network, as the grader will, but for what it keeps."""
    is_downloading = False

    def refuse(host: Any, *args: Any, **kwargs: Any) -> Any:
        nonlocal is_downloading  # a redirect may lead to other hosts than it did for the grader
        is_downloading = is_downloading or _may_download_from(host)
        if not is_downloading:
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return look_up(host, *args, **kwargs)

    look_up, socket.getaddrinfo = socket.getaddrinfo, refuse
    try:
        yield
    finally:
        socket.getaddrinfo = look_up


def _may_download_from(host: Any) -> bool:
    from urllib.request import getproxies

    hosts = the_grader().hosts
    is_a_proxy = any(str(host) in proxy for proxy in getproxies().values())
    return host in hosts or (bool(hosts) and is_a_proxy)


def is_missing_there(module: str) -> bool:
    """Whether this is a library that the grader may not have."""
    package = module.partition(".")[0]
    if package in (*sys.stdlib_module_names, *the_grader().packages, "__main__", ""):
        return False
    file = getattr(sys.modules.get(package), "__file__", None)
    return bool(file) and not is_own_code(str(file))


def cautions(answer: Any) -> list[str]:
    """A sentence for each thing that `answer` uses, and that the grader may lack."""
    found = [caution for function in reach(answer).functions for caution in _cautions(function)]
    return [f"Careful: {caution}" for caution in dict.fromkeys(found)]


def _cautions(function: FunctionType) -> Iterator[str]:
    named = [function.__globals__.get(name) for name in global_names(function.__code__)]
    homes = [
        v.__name__ if isinstance(v, ModuleType) else getattr(v, "__module__", "") for v in named
    ]
    for module in (*homes, *imported_modules(function.__code__)):
        if isinstance(module, str) and is_missing_there(module):
            package = module.partition(".")[0]
            yield f"it uses {package}, which the grader may not have. Keep to requirements.txt."
    with suppress(OSError, TypeError, SyntaxError):
        source = textwrap.dedent(inspect.getsource(function))
        yield from _newer_names(ast.parse(source), function.__globals__)
        oldest = min(int(python.partition(".")[2]) for python in the_grader().pythons)
        try:
            ast.parse(source, feature_version=(3, oldest))
        except SyntaxError as error:
            yield f"{error.msg}, and the grader may have Python 3.{oldest}."


def _newer_names(tree: ast.AST, namespace: dict[str, Any]) -> Iterator[str]:
    grader = the_grader()
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(ast.Name(module), name) if namespace.get(module) is np:
                if name not in grader.numpy_names:
                    numpy = grader.versions["numpy"]
                    yield f"it uses {module}.{name}, which the grader's NumPy {numpy} lacks."

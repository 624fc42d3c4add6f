"""What student code may read: the interpreter, its libraries and the system's, less any secret."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from mlgrade_checks.checks.ownership import library_folders

OUR_PACKAGES = "mlgrade*"
_PARTS = ("bin", "sbin", "lib", "lib32", "lib64", "libexec", "include", "share")
_SETTINGS = """alternatives fonts group hosts ld.so.cache localtime matplotlibrc mime.types
    nsswitch.conf os-release passwd"""
_SYSTEM = (
    *(os.path.join(prefix, part) for prefix in ("/", "/usr", "/usr/local") for part in _PARTS),
    *(f"/etc/{name}" for name in _SETTINGS.split()),
    "/sys/devices/system",
    "/sys/kernel/mm",
)
DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom")


class Visible(NamedTuple):
    """All beneath the `roots`, but for what is `hidden`. `aliases` are other names of roots."""

    roots: set[Path]
    hidden: set[Path]
    aliases: dict[Path, Path]


def visible(secrets: Iterable[str], tools: str) -> Visible:
    named = [Path(os.path.abspath(path)) for path in _wanted() if os.path.exists(path)]
    roots = {path.resolve() for path in named}
    hidden = {Path(path).resolve() for path in secrets}
    for root in roots:
        for pattern in (OUR_PACKAGES, f"python3*/*-packages/{OUR_PACKAGES}"):
            # Libraries that look for plugins read every package's metadata.
            hidden.update(p.resolve() for p in root.glob(pattern) if p.suffix != ".dist-info")
    # Some installers fill a library folder with links to packages that they keep elsewhere.
    links = (e for folder in library_folders() for e in os.scandir(folder) if e.is_symlink())
    for target in (Path(link.path).resolve() for link in links if os.path.exists(link)):
        if not any(target.is_relative_to(one) or one.is_relative_to(target) for one in hidden):
            roots.add(target)
    roots.add(Path(tools))
    return Visible(roots, hidden, {path: path.resolve() for path in named if path not in roots})


def _wanted() -> list[str]:
    programs = os.path.dirname(sys.executable)
    wanted = [
        *library_folders(),
        *(os.path.join(sys.base_prefix, part) for part in _PARTS),
        programs,
        os.path.join(programs, "..", "pyvenv.cfg"),
        *filter(os.path.isabs, os.getenv("LD_LIBRARY_PATH", "").split(":")),
        *_SYSTEM,
    ]
    program = sys.executable
    while os.path.islink(program):
        program = os.path.join(os.path.dirname(program), os.readlink(program))
        wanted.append(program)
    return wanted

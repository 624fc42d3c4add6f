"""Dropping root for a user who owns nothing, without losing the way to the libraries."""

import os
import pwd
import resource
import stat
import sys
from collections.abc import Callable
from pathlib import Path

# Debian hands out no account in this range. Each worker takes its own, so that file modes keep
# two students who run side by side apart.
FIRST_ID, ID_COUNT = 60_000, 5_000
MAX_THREADS = 64


def prepare(scratch: str) -> Callable[[], None]:
    """Hand over `scratch`. The function returned drops root in the process that calls it."""
    taken = {account.pw_uid for account in pwd.getpwall()}
    candidates = (FIRST_ID + (os.getpid() + step) % ID_COUNT for step in range(ID_COUNT))
    user = next(candidate for candidate in candidates if candidate not in taken)
    os.chown(scratch, user, user)

    def drop() -> None:
        resource.setrlimit(resource.RLIMIT_NPROC, (MAX_THREADS, MAX_THREADS))
        os.setgroups([])
        os.setgid(user)
        os.setuid(user)

    return drop


def reachable(folder: str) -> str:
    """A path to `folder` that works for any user, even beneath a private one such as /root."""
    parents = Path(folder).resolve().parents
    if sys.platform != "linux" or all(p.stat().st_mode & stat.S_IXOTH for p in parents):
        return folder
    return f"/proc/self/fd/{os.open(folder, os.O_PATH)}"


def reroute_imports(folders: list[str]) -> list[str]:
    """Reachable paths for `folders`. Packages already loaded from them are pointed there too."""
    routes = {folder: reachable(folder) for folder in folders}
    longest_first = sorted(routes, key=len, reverse=True)

    def reroute(path: str) -> str:
        home = next((folder for folder in longest_first if path.startswith(folder)), None)
        return routes[home] + path[len(home) :] if home else path

    for module in list(sys.modules.values()):
        paths = getattr(module, "__dict__", {}).get("__path__")
        if isinstance(paths, list):
            paths[:] = map(reroute, paths)
    return list(routes.values())

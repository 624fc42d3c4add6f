"""Every protection that this machine offers, found by trying each one."""

import os
import resource
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress

from mlgrade.run.confine import files, syscalls, user
from mlgrade.run.limits import Limits, limit_resources
from mlgrade_checks.ownership import library_folders

Restriction = Callable[[], None]


class Jail:
    """Made once in the worker; each fork enters it. `missing` says what it cannot stop."""

    def __init__(self, scratch: str, secrets: Sequence[str]) -> None:
        self._folder = self.scratch = scratch
        self.import_path = library_folders()
        is_root = os.geteuid() == 0
        self._files = _if_it_works(lambda: files.prepare(scratch, secrets))
        self._syscalls = _if_it_works(syscalls.prepare)
        self._user = self._prepare_user() if is_root else None
        self.missing = _missing(bool(self._files), bool(self._syscalls), is_root, bool(self._user))

    def _prepare_user(self) -> Restriction | None:
        def prepare() -> Restriction:
            if any(os.stat(folder).st_mode & 0o005 != 0o005 for folder in self.import_path):
                raise PermissionError("another user could not import from the libraries")
            return user.prepare(self.scratch)

        drop = _if_it_works(prepare)
        if drop:
            self.import_path = user.reroute_imports(self.import_path)
            self.scratch = user.reachable(self.scratch)
        return drop

    def enter(self, limits: Limits) -> None:
        os.setsid()
        os.chdir(self._folder)
        limit_resources(limits)
        if self._user:
            self._user()
        if not self._syscalls:
            resource.setrlimit(resource.RLIMIT_NPROC, (0, 0))
        if sys.platform == "linux":
            syscalls.bind_to_parent()
        for restrict in (self._files, self._syscalls):
            if restrict:
                restrict()


def _if_it_works(prepare: Callable[[], Restriction]) -> Restriction | None:
    try:
        restrict = prepare()
    except Exception:
        return None
    pid = os.fork()
    if pid == 0:
        with suppress(Exception):
            if sys.platform == "linux":
                syscalls.bind_to_parent()
            restrict()
            os._exit(0)
        os._exit(1)
    return restrict if os.waitpid(pid, 0)[1] == 0 else None


def _missing(has_landlock: bool, has_seccomp: bool, is_root: bool, drops_root: bool) -> list[str]:
    missing = []
    if not has_landlock:
        whose = "that file modes leave open to everyone" if drops_root else "that you can"
        missing.append(
            f"Landlock is not available: student code can read and write any file {whose}."
        )
    if not has_seccomp:
        missing.append(
            "seccomp is not available: student code is not kept from the network or from "
            "signalling other processes."
        )
    if is_root and not drops_root:
        missing.append(
            "Root cannot be dropped: no other user is available, or Python's libraries are not "
            "readable by one."
        )
    if sys.platform != "linux":
        missing.append("Memory is not limited on this system.")
    return missing

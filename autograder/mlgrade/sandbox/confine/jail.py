"""Every protection that this machine offers, found by trying each one, and what they make safe."""

import os
import resource
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TypeVar

from mlgrade.sandbox.confine import commons, files, kernel, syscalls
from mlgrade.sandbox.confine.routes import Routes
from mlgrade.sandbox.confine.user import Users
from mlgrade.sandbox.confine.view import View
from mlgrade.sandbox.confine.visible import visible
from mlgrade.sandbox.data import Data
from mlgrade.sandbox.limits import THREADS, Limits, limit_resources
from mlgrade.sandbox.scratch import Scratch, remove
from mlgrade_checks.checks.ownership import library_folders

Made = TypeVar("Made")
_IS_LINUX = sys.platform == "linux"


class Jail:
    """Made once in the worker; each fork enters it.

    With namespaces, a run has a view of its own. Without, Landlock fences it in, and as root it
    has the `commons` too, where file modes keep runs apart.
    """

    def __init__(
        self, scratch: Scratch, secrets: Sequence[str], data: Data, no_namespaces: str
    ) -> None:
        self._scratch = scratch
        self._why_not = {"namespaces": no_namespaces}
        readable = visible(secrets, scratch.tools)
        self._users = self._tried("users", _users, Users.become) if _is_root() else None
        self._view = self._rules = None
        if not no_namespaces:
            self._view = self._tried("namespaces", partial(View, scratch, readable), View.enter)
        if not self._view:
            make_rules = partial(files.rules_for, readable)
            self._rules = self._tried("Landlock", make_rules, _unprivileged(files.Rules.restrict))
        self._has_overlay = self._offer(data)
        self.commons = self._open_commons()
        if self._rules:
            self._rules.allow([scratch.runs], files.OWN)
            self._rules.allow([data.staged], files.READ)
        wanted = [sys.base_prefix, *library_folders(), scratch.folder, data.staged]
        self.routes = Routes(filter(None, wanted) if self._users and not self._view else ())
        self._allowed = self._what_is_safe()
        make_filter = partial(syscalls.Filter, self._allowed)
        self._filter = self._tried("seccomp", make_filter, _unprivileged(syscalls.Filter.restrict))

    def _tried(
        self, name: str, make: Callable[[], Made], use: Callable[[Made], object]
    ) -> Made | None:
        self._scratch.renew(None)
        try:
            made = make()
        except Exception as error:
            self._why_not[name] = str(error)
            return None
        self._why_not[name] = _failure_in_a_fork(partial(use, made))
        return None if self._why_not[name] else made

    def _offer(self, data: Data) -> bool:
        """Stage large data. Returns whether each run can have it beneath an overlay."""
        if not data.is_large:
            return False
        view = self._view
        has_overlay = bool(view and self._tried("overlay", lambda: view, View.enter_over_the_data))
        data.stage(lets_anyone_write=has_overlay and bool(self._users))
        if view:
            data.staged = view.add_data(data.staged)
        data.is_beneath = has_overlay
        return has_overlay

    def _open_commons(self) -> list[str]:
        if self._view or not self._users:
            return []
        found = [folder for folder in (commons.SHARED_MEMORY, commons.TMP) if os.path.isdir(folder)]
        if not self._rules:
            return found
        self._rules.allow([commons.SHARED_MEMORY], files.USE_BY_NAME)
        # Landlock can open only the whole of a folder.
        if commons.TMP in found and commons.holds_nothing_open(commons.TMP):
            self._rules.allow([commons.TMP], files.OWN)
            return found
        return [folder for folder in found if folder != commons.TMP]

    def _what_is_safe(self) -> syscalls.Allowed:
        has_view, has_user = bool(self._view), bool(self._users)
        landlock = self._rules.version if self._rules else 0
        # A limit on processes counts all of a user's, so a run needs a user or a namespace.
        processes = _IS_LINUX and (has_user or (has_view and bool(_failure_in_a_fork(_pass_limit))))
        return syscalls.Allowed(
            processes,
            signals=has_view or has_user or landlock >= files.SIGNALS,
            sockets=has_view
            or landlock >= files.SOCKETS
            or (processes and not commons.has_an_open_socket(landlock < files.SIGNALS)),
            file_modes=has_view or has_user,
            truncating=has_view or landlock >= files.TRUNCATING,
            touching=has_view,
        )

    def renew(self) -> None:
        """Before each fork."""
        if self._users:
            self._users.take_another()
        self._scratch.renew(self._users.current if self._users else None)

    def enter(self, limits: Limits) -> None:
        os.setsid()
        with suppress(OSError), open("/proc/self/oom_score_adj", "w") as score:
            score.write("1000")  # short of memory, the machine then kills this and not the judge
        limit_resources(limits)
        if self._view:
            enter = self._view.enter_over_the_data if self._has_overlay else self._view.enter
            enter(limits.memory_mb)
        os.chdir(self._scratch.work)
        if self.commons:
            os.umask(0o077)
        if self._users:
            self._users.become()
        if self._allowed.processes or not self._filter:
            count = THREADS if self._allowed.processes else 0
            resource.setrlimit(resource.RLIMIT_NPROC, (count, count))
        if _IS_LINUX:
            kernel.give_up_privileges()
            kernel.die_with_parent()
        if self._rules:
            if not self._allowed.processes:
                files.hide_other_processes()
            self._rules.restrict()
        if self._filter:
            self._filter.restrict()

    def clear(self) -> None:
        """Once a run's processes have all ended."""
        self._scratch.clear()
        for path in commons.owned_by(self._users.current, self.commons) if self._users else ():
            remove(path)

    @property
    def missing(self) -> list[str]:
        """What it cannot stop."""
        missing, why_not = [], self._why_not
        if not (self._view or self._rules):
            whose = "that file modes leave open to everyone" if self._users else "that you can"
            missing.append(
                f"Landlock is not available ({why_not['Landlock']}), and nor are namespaces "
                f"({why_not['namespaces']}): student code can read and write any file {whose}."
            )
        if not self._filter:
            harm = "slowing the grader" if self._view else "the network or from signalling others"
            missing.append(
                f"seccomp is not available ({why_not['seccomp']}): student code is not kept from "
                f"{harm}."
            )
        if why_not.get("users"):
            missing.append(f"Root cannot be dropped: {why_not['users']}.")
        if not _IS_LINUX:
            missing.append("Memory is not limited on this system.")
        return missing

    def denied(self, data: Data) -> str:
        """What it stops although that is ordinary, and why; "" if there is nothing."""
        allowed, is_shared = self._allowed, not self._view
        is_denied = {
            "start a process": not allowed.processes,
            "use shared memory": is_shared and not self._users,
            "change a file's mode or times": not (allowed.file_modes and allowed.touching),
            "listen on a Unix socket": not allowed.sockets,
            "write to /tmp": is_shared and commons.TMP not in self.commons,
            "take a name in /tmp or /dev/shm that another run has": bool(self.commons),
            "write over a large data file": data.is_large and not self._has_overlay,
        }
        if not (actions := [action for action, is_so in is_denied.items() if is_so]):
            return ""
        lacks = [name for name in ("namespaces", "overlay") if self._why_not.get(name)]
        cause = f"{lacks[0]} ({self._why_not[lacks[0]]})" if lacks else "user but root"
        return f"This machine offers no {cause}, so code may fail to: {'; '.join(actions)}."


def _is_root() -> bool:
    """Not only by name, as the one user of a namespace is."""
    if os.geteuid() or not _IS_LINUX:
        return not os.geteuid()
    with open("/proc/self/uid_map") as ranges:
        return ranges.read().split()[2:] != ["1"]


def _users() -> Users:
    if any(os.stat(folder).st_mode & 0o005 != 0o005 for folder in library_folders()):
        raise PermissionError("another user could not read Python's libraries")
    return Users()


def _unprivileged(restrict: Callable[[Made], None]) -> Callable[[Made], None]:
    def restrict_for_good(made: Made) -> None:
        kernel.give_up_privileges()
        restrict(made)

    return restrict_for_good


def _pass_limit() -> None:
    resource.setrlimit(resource.RLIMIT_NPROC, (0, 0))
    kernel.give_up_privileges()
    if os.fork():
        os.wait()


def _failure_in_a_fork(act: Callable[[], object]) -> str:
    complaints, complaint = os.pipe()
    if (pid := os.fork()) == 0:
        try:
            act()
        except Exception as error:
            os.write(complaint, (str(error) or repr(error)).encode())
        finally:
            os._exit(0)
    os.close(complaint)
    with open(complaints) as file:
        reason = file.read()
    return "it kills the process that tries it" if os.waitpid(pid, 0)[1] else reason

"""Moving a worker into namespaces of its own, where the machine allows that.

This runs before the worker has imported anything slow, since it starts the interpreter again.
"""

import os
import sys
from contextlib import suppress
from typing import NoReturn

from mlgrade.sandbox.confine import kernel

_APART = kernel.NEW_MOUNTS | kernel.NEW_PIDS | kernel.NEW_NETWORK | kernel.NEW_IPC


def are_own() -> bool:
    return os.getpid() == 1


def move_in() -> str:
    """Returns "" in the first process of the new namespaces, or here why there can be none."""
    if sys.platform != "linux":
        return "this is not Linux"
    if are_own():
        return ""
    complaints, complaint = os.pipe()
    if (pid := os.fork()) == 0:
        try:
            _start_inside()
        except OSError as error:
            os.write(complaint, str(error).encode())
        os._exit(1)
    os.close(complaint)
    with open(complaints) as file:
        reason = file.read()
    os.waitpid(pid, 0)
    if not reason:
        os._exit(0)  # the worker inside has ended
    return reason


def _start_inside() -> NoReturn:
    user, group = os.geteuid(), os.getegid()
    kernel.unshare(_APART | (kernel.NEW_USERS if user else 0))
    if user:
        maps = {"setgroups": "deny", "uid_map": f"0 {user} 1", "gid_map": f"0 {group} 1"}
        for name, text in maps.items():
            with open(f"/proc/self/{name}", "w") as file:
                file.write(text)
    kernel.die_with_parent()
    if pid := os.fork():
        with suppress(ChildProcessError):
            os.waitpid(pid, 0)
        os._exit(0)
    kernel.mount("", "/", flags=kernel.RECURSIVE | kernel.PRIVATE)
    # A container that hides a part of its /proc allows no other. This folder is never used.
    kernel.mount("proc", "/proc/driver", "proc")
    # Student code can reach the running interpreter as /proc/self/exe, and its user may own that.
    interpreter = os.path.realpath(sys.executable)
    kernel.bind(interpreter, interpreter)
    kernel.make_read_only(interpreter)
    os.execv(sys.executable, sys.orig_argv)

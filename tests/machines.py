"""The kinds of machine that a grader may be on, as prefixes to a command that root runs."""

import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import pytest

from support import BIN, CHECKOUT, run

ORDINARY_USER = 54_321
# In mounts of its own, it opens the way to these folders, and then becomes that user.
_AS_A_USER = """
import os, pathlib, sys
from mlgrade.sandbox.confine import kernel
kernel.unshare(kernel.NEW_MOUNTS)
kernel.mount("", "/", flags=kernel.RECURSIVE | kernel.PRIVATE)
held = {{folder: os.open(folder, os.O_PATH) for folder in {folders}}}
for folder, number in held.items():
    for parent in reversed(pathlib.Path(folder).parents):
        if parent.exists() and not parent.stat().st_mode & 1:
            kernel.mount("tmpfs", str(parent), "tmpfs", 0, "mode=755")
    if not os.path.exists(folder):
        os.makedirs(folder)
        kernel.bind(f"/proc/self/fd/{{number}}", folder)
os.setgroups([]); os.setgid({user}); os.setuid({user})
os.execv(sys.argv[1], sys.argv[1:])
"""


def without(*syscalls):
    """A prefix under which the kernel seems to lack these calls."""
    program = (
        "import errno, os, sys, pyseccomp as s; f = s.SyscallFilter(s.ALLOW); "
        f"[f.add_rule(s.ERRNO(errno.ENOSYS), n, *([s.Arg(0, s.EQ, 22)] if n == 'prctl' else [])) for n in {syscalls}]; "
        "f.load(); os.execv(sys.argv[1], sys.argv[1:])"
    )
    return [sys.executable, "-c", program]


class Machine(NamedTuple):
    """`landlock` is "new", "old" for its first version, or "no"."""

    is_root: bool
    has_namespaces: bool
    landlock: str = "new"

    def __str__(self):
        who = "root" if self.is_root else "a user"
        return (
            f"{who}, {'with' if self.has_namespaces else 'no'} namespaces, {self.landlock} Landlock"
        )

    @property
    def runs_processes(self):
        return self.is_root or self.has_namespaces

    def mlgrade(self, folder, *arguments, expect=0, **variables):
        """Run the installed command in `folder`, which becomes its user's."""
        if sys.platform != "linux" or subprocess.run(["unshare", "-m", "true"]).returncode:
            pytest.skip("needs root and namespaces, to stand in for other machines")
        lacks = ["unshare"] * (not self.has_namespaces)
        lacks += ["landlock_create_ruleset"] * (self.landlock == "no")
        prefix = without(*lacks) if lacks else []
        if self.is_root and not self.has_namespaces:  # as in Docker
            prefix = ["setpriv", "--bounding-set=-sys_admin,-sys_ptrace,-dac_read_search", *prefix]
        if self.landlock == "old":
            variables["PYTHONPATH"] = str(_with_old_landlock(folder))
        if not self.is_root:
            folders = [sys.base_prefix, sys.prefix, str(CHECKOUT)]
            program = _AS_A_USER.format(folders=folders, user=ORDINARY_USER)
            prefix = [sys.executable, "-c", program, *prefix]
            variables |= dict.fromkeys(("HOME", "XDG_DATA_HOME"), str(folder / "home"))
            run("chown", "-R", f"{ORDINARY_USER}:{ORDINARY_USER}", folder)
        variables = os.environ | {"MLGRADE_CACHE": str(folder / "cache")} | variables
        return run(*prefix, BIN / "mlgrade", *arguments, env=variables, cwd=folder, expect=expect)


def _with_old_landlock(folder):
    """A copy of the library that reports version 1, so that no later right is asked for."""
    source = Path(find_spec("py_landlock").origin).parent
    copy = shutil.copytree(source, folder / "old" / source.name, dirs_exist_ok=True)
    with open(copy / "__init__.py", "a") as file:
        file.write("\nget_abi_version = lambda: 1\n")
    return copy.parent


ROOT, ROOT_IN_A_CONTAINER = Machine(True, True), Machine(True, False)
USER, USER_WITHOUT_NAMESPACES = Machine(False, True), Machine(False, False)
USUAL = [ROOT, ROOT_IN_A_CONTAINER, USER, USER_WITHOUT_NAMESPACES]
EVERY = [
    *USUAL,
    *(
        one._replace(landlock=age)
        for one in USUAL
        if not one.has_namespaces
        for age in ("old", "no")
    ),
    *(USER._replace(landlock=age) for age in ("old", "no")),
]


def on(machines):
    return pytest.mark.parametrize("machine", machines, ids=str)

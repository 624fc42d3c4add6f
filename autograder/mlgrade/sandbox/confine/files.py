"""Without namespaces: Landlock, to read what is visible, write a run's own folders, and no more."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from mlgrade.sandbox.confine.visible import DEVICES, Visible

_EXECUTE, _WRITE_FILE, _READ_FILE, _LIST, _REMOVE_FILE = 0x1, 0x2, 0x4, 0x8, 0x20
_MAKE_FILE, _TRUNCATE, _CONNECT = 0x100, 0x4000, 0x10000
_MAKE_DEVICE = 0x40 | 0x800
_OF_A_FILE = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE
READ = _EXECUTE | _READ_FILE | _LIST
USE_BY_NAME = _READ_FILE | _WRITE_FILE | _TRUNCATE | _MAKE_FILE | _REMOVE_FILE
OWN = ~(_MAKE_DEVICE | _CONNECT)
# The versions of Landlock from which it covers these.
TRUNCATING, SIGNALS, SOCKETS = 3, 6, 9
_ABOUT_THE_MACHINE = ("cpuinfo", "meminfo", "stat", "loadavg", "uptime", "filesystems", "sys")


class Rules:
    """What is not allowed here is denied to the process that calls `restrict`."""

    def __init__(self) -> None:
        import py_landlock as landlock
        from py_landlock import abi

        self.version = int(version := landlock.get_abi_version())
        self._covered = int(abi.get_supported_fs(version))
        self._covered |= _CONNECT if version >= SOCKETS else 0
        handled = landlock.RulesetAttr()
        handled.handled_access_fs = self._covered
        handled.handled_access_net = abi.get_supported_net(version)
        handled.scoped = abi.get_supported_scope(version)
        self._landlock, self._ruleset = landlock, landlock.create_ruleset(handled)

    def allow(self, paths: Iterable[Path | str], access: int) -> None:
        for path in filter(os.path.exists, paths):
            rule = self._landlock.PathBeneathAttr()
            possible = self._covered & (~0 if os.path.isdir(path) else _OF_A_FILE)
            rule.allowed_access = access & possible
            rule.parent_fd = os.open(path, os.O_PATH)
            self._landlock.add_rule(self._ruleset, rule)
            os.close(rule.parent_fd)

    def restrict(self) -> None:
        self._landlock.restrict_self(self._ruleset, None)
        os.close(self._ruleset)


def rules_for(visible: Visible) -> Rules:
    rules = Rules()
    for path, is_whole in _readable(visible):
        rules.allow([path], READ if is_whole else _LIST)
    rules.allow(["/proc", "/sys/fs/cgroup"], READ)
    rules.allow(DEVICES, USE_BY_NAME)
    return rules


def hide_other_processes() -> None:
    """A second layer, since a rule can name this process's part of /proc only once it is there."""
    rules = Rules()
    rules.allow((entry.path for entry in os.scandir("/") if entry.name != "proc"), OWN)
    rules.allow((f"/proc/{name}" for name in ("self", *_ABOUT_THE_MACHINE)), READ)
    os.open("/proc/self", os.O_PATH)  # or the kernel may forget that folder, and the rule with it
    rules.restrict()


def _readable(visible: Visible) -> Iterator[tuple[Path, bool]]:
    """Paths, and whether all beneath each may be read or it may only be listed."""
    # Landlock has no rule that denies, so a folder above a secret is allowed entry by entry.
    above_secrets = {parent for path in visible.hidden for parent in path.parents}
    waiting, seen = list(visible.roots), visible.roots | visible.hidden
    while waiting:
        path = waiting.pop()
        yield path, path not in above_secrets
        if path in above_secrets:
            children = (Path(entry.path) for entry in os.scandir(path) if not entry.is_symlink())
            waiting += [child for child in children if child not in seen]

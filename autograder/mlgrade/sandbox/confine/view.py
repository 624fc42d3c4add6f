"""With namespaces: a file system that holds only what is visible, and a run's own folders."""

import os
import stat
from contextlib import suppress
from pathlib import Path

from mlgrade.sandbox.confine import kernel
from mlgrade.sandbox.confine.visible import DEVICES, Visible
from mlgrade.sandbox.scratch import Scratch, remove

_PLAIN = kernel.NO_SUID | kernel.NO_DEVICES
_STREAMS = {"fd": "", "stdin": "/0", "stdout": "/1", "stderr": "/2"}


class View:
    """Built once. Every path in it is the one that the worker knows."""

    def __init__(self, scratch: Scratch, visible: Visible) -> None:
        self._scratch = scratch
        self._root = f"{scratch.folder}/view"
        os.mkdir(self._root)
        kernel.mount("tmpfs", self._root, "tmpfs", _PLAIN, "mode=755")
        scratch.mounts.append(self._root)
        self._data = f"{scratch.folder}/data"
        os.mkdir(self._data)
        for folder in ("/proc", "/tmp", "/dev/shm", scratch.runs, self._data):
            os.makedirs(self._root + folder, exist_ok=True)
        kernel.mount("proc", f"{self._root}/proc", "proc", _PLAIN)
        for name, number in _STREAMS.items():
            os.symlink(f"/proc/self/fd{number}", f"{self._root}/dev/{name}")
        for path in (*visible.roots, *map(Path, DEVICES)):
            if visible.roots.isdisjoint(path.parents):
                self._show(path)
        for alias, path in sorted(visible.aliases.items()):
            self._link(alias, path, visible)
        for path in sorted(visible.hidden - visible.roots, reverse=True):
            if path.exists() and not visible.roots.isdisjoint(path.parents):
                self._hide(path)
        kernel.make_read_only(self._root)

    def _show(self, path: Path) -> None:
        target = Path(f"{self._root}{path}")
        target.parent.mkdir(parents=True, exist_ok=True)
        if path.is_dir():
            target.mkdir(exist_ok=True)
        else:
            target.touch()
        kernel.bind(str(path), str(target))

    def _link(self, alias: Path, path: Path, visible: Visible) -> None:
        if {*visible.roots, *visible.aliases}.isdisjoint(alias.parents):
            link = Path(f"{self._root}{alias}")
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(path)

    def _hide(self, path: Path) -> None:
        cover = Path(self._root, ".closed-folder" if path.is_dir() else ".closed-file")
        if path.is_dir():
            cover.mkdir(0, exist_ok=True)
        else:
            cover.touch(0)
        kernel.bind(str(cover), f"{self._root}{path}")

    def add_data(self, staged: str) -> str:
        """Returns where a run finds it."""
        kernel.bind(staged, self._data)
        self._scratch.mounts.append(self._data)
        kernel.make_read_only(self._data)
        kernel.bind(self._data, self._root + self._data)
        return self._data

    def enter(self, memory_mb: int = 1) -> None:
        """Shut this process in, with a /tmp and a /dev/shm of its own."""
        self._mount_own_folders(memory_mb)
        self._shut_in()

    def enter_over_the_data(self, memory_mb: int = 1) -> None:
        """The same, with the data beneath its folder: what it writes stays in that folder."""
        self._mount_own_folders(memory_mb)
        work, spare = self._scratch.work, f"{self._scratch.folder}/overlay"
        remove(spare)
        os.mkdir(spare)
        options = f"lowerdir={self._data},upperdir={work},workdir={spare},userxattr,volatile"
        kernel.mount("overlay", self._root + work, "overlay", _PLAIN, options)
        self._shut_in()

    def _mount_own_folders(self, memory_mb: int) -> None:
        root, scratch = self._root, self._scratch
        kernel.unshare(kernel.NEW_MOUNTS)
        kernel.mount("tmpfs", f"{root}/dev/shm", "tmpfs", _PLAIN, f"size={memory_mb:.0f}m")
        for entry in os.scandir(f"{root}/tmp"):  # libraries may be there, and so may our folders
            kept = f"{scratch.tmp}/{entry.name}"
            if entry.is_symlink():
                os.symlink(os.readlink(entry), kept)
            elif entry.is_dir():
                os.mkdir(kept)
                kernel.bind(entry.path, kept)
        kernel.bind(scratch.tmp, f"{root}/tmp")
        kernel.mount(scratch.runs, root + scratch.runs, flags=kernel.BIND)

    def _shut_in(self) -> None:
        os.chroot(self._root)
        os.chdir("/")
        _open_files_again()


def _open_files_again() -> None:
    """A file that a library opened outside would lead back out, to where it can be changed."""
    for number in map(int, os.listdir("/proc/self/fd")):
        with suppress(OSError):  # the listing's own, which has since been closed
            mode = os.fstat(number).st_mode
            if stat.S_ISREG(mode) or stat.S_ISDIR(mode):
                path = os.readlink(f"/proc/self/fd/{number}")
                inside = os.open(path if os.access(path, os.R_OK) else os.devnull, os.O_RDONLY)
                os.dup2(inside, number, inheritable=False)
                os.close(inside)

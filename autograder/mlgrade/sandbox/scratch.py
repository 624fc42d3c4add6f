"""A worker's folder, in which each run gets new folders of its own."""

import os
import shutil
import subprocess
import tempfile
from contextlib import suppress

from mlgrade.sandbox.confine import kernel


class Scratch:
    """A run works in `work`, has `home` for its settings and temporary files, and sees `tmp` as
    /tmp where it can. All three are in `runs`. It can read `tools`.

    `mounts` lead to other people's files, so they must go before the folder is emptied.
    """

    def __init__(self) -> None:
        self.folder = os.path.realpath(tempfile.mkdtemp(prefix="mlgrade-"))
        self.runs, self.tools = f"{self.folder}/run", f"{self.folder}/tools"
        self.work, self.home, self.tmp = (f"{self.runs}/{name}" for name in ("work", "home", "tmp"))
        self.mounts: list[str] = []
        os.chmod(self.folder, 0o711)
        for folder in (self.runs, self.tools):
            os.mkdir(folder)

    def renew(self, owner: int | None) -> None:
        self.clear()
        for folder in (self.work, self.home, self.tmp):
            os.mkdir(folder, 0o700)
            if owner is not None:
                os.chown(folder, owner, owner)

    def clear(self) -> None:
        os.chmod(self.runs, 0o711)
        os.utime(self.runs)
        for entry in os.scandir(self.runs):
            remove(entry.path)

    def remove(self) -> None:
        for mounted in reversed(self.mounts):
            kernel.unmount(mounted)
        remove(self.folder)


def remove(path: str) -> None:
    """A file, or a folder with whatever student code has left in it."""
    if os.path.islink(path) or not os.path.isdir(path):
        with suppress(FileNotFoundError):
            os.unlink(path)
        return
    try:
        shutil.rmtree(path)
    except (OSError, RecursionError):
        # Unlike shutil, these cope with any depth and any modes.
        subprocess.run(["chmod", "-R", "u+rwx", path], stderr=subprocess.DEVNULL, check=False)
        subprocess.run(["rm", "-rf", path], stderr=subprocess.DEVNULL, check=False)

"""Clearing away what student code left in its folder."""

import os
import subprocess
from contextlib import suppress


def empty_folder(folder: str) -> bool:
    for entry in os.scandir(folder):
        if entry.is_dir(follow_symlinks=False):
            remove_folder(entry.path)
        else:
            os.unlink(entry)
    return not os.listdir(folder)


def remove_folder(folder: str) -> None:
    with suppress(OSError):
        os.rmdir(folder)
        return
    # Unlike shutil, these cope with any depth and any modes that student code left.
    for command in (["chmod", "-R", "u+rwx", folder], ["rm", "-rf", folder]):
        subprocess.run(command, stderr=subprocess.DEVNULL, check=False)

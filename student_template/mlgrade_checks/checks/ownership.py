"""Telling a person's own code from the libraries that are installed around it."""

import functools
import glob
import os
import site
import sys

STANDARD_LIBRARY = os.path.dirname(os.__file__)

# Code that is neither installed nor a person's own, such as the grader's in a zip.
other_libraries = [os.path.dirname(os.path.dirname(__file__))]


def library_folders() -> list[str]:
    """The entries of `sys.path` that hold the standard library or installed packages."""
    return [entry for entry in sys.path if _is_library_folder(entry)]


@functools.cache
def _is_library_folder(entry: str) -> bool:
    if not os.path.isdir(entry) or os.path.samefile(entry, "."):
        return False
    return (
        entry in (STANDARD_LIBRARY, *site.getsitepackages())
        or os.path.basename(entry) in ("lib-dynload", "site-packages", "dist-packages")
        or any(glob.iglob(os.path.join(glob.escape(entry), "*.dist-info")))
    )


@functools.cache
def is_own_code(filename: str) -> bool:
    """Whether the student or the author wrote this file. A probe counts as a library."""
    folders = tuple(folder + os.sep for folder in (*library_folders(), *other_libraries))
    return not filename.startswith((*folders, "<frozen ", "<probe>"))

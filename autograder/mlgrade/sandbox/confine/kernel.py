"""The Linux calls that Python's own library lacks."""

import ctypes
import os

NEW_MOUNTS, NEW_IPC, NEW_USERS = 0x20000, 0x8000000, 0x10000000
NEW_PIDS, NEW_NETWORK = 0x20000000, 0x40000000
NO_SUID, NO_DEVICES, BIND, RECURSIVE, PRIVATE = 0x2, 0x4, 0x1000, 0x4000, 0x40000

_PR_SET_PDEATHSIG, _PR_SET_DUMPABLE, _PR_SET_SECCOMP = 1, 4, 22
_PR_SET_CHILD_SUBREAPER, _PR_SET_NO_NEW_PRIVS = 36, 38
_SECCOMP_MODE_FILTER, _INSTRUCTION_BYTES = 2, 8
_MOUNT_SETATTR, _AT_RECURSIVE, _READ_ONLY = 442, 0x8000, 0x1
_DETACH = 0x2
_CAPABILITY_VERSION_3 = 0x20080522

_libc = ctypes.CDLL(None, use_errno=True)


class _Filter(ctypes.Structure):
    _fields_ = (("length", ctypes.c_ushort), ("instructions", ctypes.c_char_p))


def _call(name: str, *arguments: object) -> None:
    widened = (ctypes.c_long(one) if isinstance(one, int) else one for one in arguments)
    if getattr(_libc, name)(*widened) == -1:
        number = ctypes.get_errno()
        raise OSError(number, f"{name}: {os.strerror(number)}")


def unshare(namespaces: int) -> None:
    _call("unshare", namespaces)


def mount(source: str, target: str, kind: str = "", flags: int = 0, options: str = "") -> None:
    _call("mount", *map(os.fsencode, (source, target, kind)), flags, os.fsencode(options))


def bind(source: str, target: str) -> None:
    mount(source, target, flags=BIND | RECURSIVE)


def unmount(target: str) -> None:
    _call("umount2", os.fsencode(target), _DETACH)


def make_read_only(target: str) -> None:
    """With every mount beneath it. Needs Linux 5.12."""
    attributes = (ctypes.c_uint64 * 4)(_READ_ONLY)
    size = ctypes.sizeof(attributes)
    _call("syscall", _MOUNT_SETATTR, -1, os.fsencode(target), _AT_RECURSIVE, attributes, size)


def die_with_parent() -> None:
    _call("prctl", _PR_SET_PDEATHSIG, 9, 0, 0, 0)


def adopt_orphans() -> None:
    _call("prctl", _PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def give_up_privileges() -> None:
    """For good, as Landlock and seccomp both require."""
    _call("capset", (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION_3), (ctypes.c_uint32 * 6)())
    _call("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    # A change of user has closed the process's own /proc to it.
    _call("prctl", _PR_SET_DUMPABLE, 1, 0, 0, 0)


def filter_calls(instructions: bytes) -> None:
    program = _Filter(len(instructions) // _INSTRUCTION_BYTES, instructions)
    _call("prctl", _PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, ctypes.byref(program), 0, 0)


def open_files_as(user: int, group: int) -> None:
    """In this thread only."""
    _libc.setfsgid(group)
    _libc.setfsuid(user)

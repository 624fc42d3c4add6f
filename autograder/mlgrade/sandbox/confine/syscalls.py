"""seccomp: the system calls of ordinary programs, less those that this machine cannot make safe.

Never allowed are the network, tracing, mounts and namespaces, and what outlives its process, such
as keys and System V's shared memory.
"""

import errno
import itertools
import os
import signal
import socket
import struct
import tempfile
import termios
from typing import Any, NamedTuple

from mlgrade.sandbox.confine import kernel

_ALWAYS = """
    read write readv writev pread64 pwrite64 preadv pwritev preadv2 pwritev2 lseek sendfile splice
    tee copy_file_range close close_range dup dup2 dup3 pipe pipe2 eventfd eventfd2 memfd_create
    recvfrom recvmsg sendto sendmsg getsockname getpeername getsockopt setsockopt shutdown
    poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait
    stat fstat lstat newfstatat statx statfs fstatfs access faccessat faccessat2 umask
    readlink readlinkat getdents getdents64 getcwd chdir fchdir mkdir mkdirat rmdir creat
    unlink unlinkat rename renameat renameat2 link linkat symlink symlinkat mknod mknodat
    ftruncate fallocate fadvise64 readahead fsync fdatasync sync_file_range flock
    brk mmap munmap mremap mprotect madvise msync mincore mlock munlock membarrier
    mbind get_mempolicy set_mempolicy arch_prctl prctl capget
    futex set_robust_list rseq set_tid_address sched_yield getcpu getpriority
    sched_getaffinity sched_getparam sched_getscheduler sched_get_priority_min
    sched_get_priority_max rt_sigaction rt_sigprocmask rt_sigreturn rt_sigpending rt_sigsuspend
    rt_sigtimedwait signalfd4 sigaltstack restart_syscall pause
    setitimer getitimer alarm nanosleep clock_nanosleep clock_gettime clock_getres gettimeofday
    timer_create timer_settime timer_gettime timer_delete timerfd_create timerfd_settime
    time times getrusage getrlimit setrlimit getrandom uname sysinfo exit exit_group
    getpid getppid gettid getpgrp getpgid getsid wait4 waitid
    getuid geteuid getresuid getgid getegid getresgid getgroups
"""
_PROCESSES = """fork vfork execve execveat setsid setpgid pidfd_open setpriority sched_setaffinity
    setuid setgid setresuid setresgid"""
_SIGNALS = "kill tkill tgkill"
_FILE_MODES = "chmod fchmod fchmodat fchmodat2 chown fchown lchown fchownat"
_SOCKETS = "bind listen accept accept4 connect"
_ATTRIBUTES = " ".join(
    f"{by}{verb}xattr" for verb in ("get", "set", "list", "remove") for by in ("", "l", "f")
)
# Not F_SETOWN, which has the kernel send signals, or F_SETLEASE, which holds up other processes.
# They are numbers, since a Python that was built for an old system lacks some of their names.
_FCNTL_COMMANDS = {
    "copy a descriptor": (0, 1030),
    "flags": (1, 2, 3, 4),
    "locks": (5, 6, 7, 36, 37, 38),
    "a pipe's size, and seals": (1032, 1033, 1034),
}
_IOCTL_REQUESTS = "TCGETS TIOCGWINSZ TIOCGPGRP FIOCLEX FIONCLEX FIONBIO FIONREAD"
_INT = 0xFFFFFFFF
_ACCESS_MODE, _SOCKET_TYPE = 0b11, 0b1111
_CLONE_THREAD, _CLONE_NAMESPACES = 0x10000, 0x7E020000
# Stands in the compiled filter for the id of the process that will apply it.
_OWN_ID = 0x7F5E3D1C


class Allowed(NamedTuple):
    """What is safe here, beyond computing and using the files that may be opened.

    By its path, `truncating` shortens a file and `touching` sets its times to now. Anyone who may
    write to the file can do both.
    """

    processes: bool
    signals: bool
    sockets: bool
    file_modes: bool
    truncating: bool
    touching: bool


class Filter:
    def __init__(self, allowed: Allowed) -> None:
        self._programs = [_compiled(_ordinary_calls(allowed))]
        if allowed.signals:
            self._programs.insert(0, _compiled(_no_signal_to_the_grader()))

    def restrict(self) -> None:
        for program in self._programs:
            for sign in (1, -1):
                mark, own = (struct.pack("i", sign * id) for id in (_OWN_ID, os.getpid()))
                program = program.replace(mark, own)
            kernel.filter_calls(program)


def _ordinary_calls(allowed: Allowed) -> Any:
    import pyseccomp as seccomp

    def add(action: int, names: str, *conditions: Any) -> None:
        for name in names.split():
            if seccomp.resolve_syscall(seccomp.Arch.NATIVE, name) != -1:
                rules.add_rule(action, name, *conditions)

    def has(position: int, value: int, mask: int = _INT) -> Any:
        return seccomp.Arg(position, seccomp.MASKED_EQ, mask, value)

    # Told that a call does not exist, a library uses an older one: clone for clone3, whose flags
    # are out of a filter's sight.
    rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.ENOSYS))
    allow, deny = seccomp.ALLOW, seccomp.ERRNO(errno.EPERM)
    add(allow, _ALWAYS)
    add(seccomp.ERRNO(errno.ENOTSUP), _ATTRIBUTES)
    add(allow if allowed.processes else deny, _PROCESSES)
    add(allow if allowed.file_modes else deny, _FILE_MODES)
    add(allow if allowed.sockets else deny, _SOCKETS)
    add(allow, _SIGNALS, *([] if allowed.signals else [has(0, _OWN_ID)]))
    add(allow if allowed.truncating else deny, "truncate")
    if allowed.file_modes and not allowed.touching:
        add(allow, "utimensat", seccomp.Arg(1, seccomp.EQ, 0))
        add(allow, "utimensat", seccomp.Arg(2, seccomp.NE, 0))
        add(deny, "utimensat", seccomp.Arg(1, seccomp.NE, 0), seccomp.Arg(2, seccomp.EQ, 0))
    else:
        add(allow if allowed.touching else deny, "utimensat")
    add(allow, "prlimit64", has(0, 0))
    if allowed.processes:
        add(allow, "clone", has(0, 0, _CLONE_NAMESPACES))
    else:
        add(allow, "clone", has(0, _CLONE_THREAD, _CLONE_THREAD))
        add(deny, "clone", has(0, 0, _CLONE_THREAD))
    for command in itertools.chain(*_FCNTL_COMMANDS.values()):
        add(allow, "fcntl", has(1, command))
    for name in _IOCTL_REQUESTS.split():
        add(allow, "ioctl", has(1, getattr(termios, name)))
    # Before Linux 6.2, Landlock lets a file that is opened only to be read be truncated.
    for name, flags in (("open", 1), ("openat", 2)):
        add(allow, name, has(flags, 0, os.O_TRUNC))
        add(allow, name, has(flags, os.O_WRONLY, _ACCESS_MODE))
        add(allow, name, has(flags, os.O_RDWR, _ACCESS_MODE))
    # Unlike a datagram's socket, a stream's can address nobody without connecting.
    stream = has(1, socket.SOCK_STREAM, _SOCKET_TYPE)
    add(allow, "socket socketpair", has(0, socket.AF_UNIX), stream)
    for family in (socket.AF_INET, socket.AF_INET6):
        add(seccomp.ERRNO(errno.ENETUNREACH), "socket", has(0, family))
    return rules


def _no_signal_to_the_grader() -> Any:
    """Nor SIGKILL to the run's first process, which would pass for the machine's doing."""
    import pyseccomp as seccomp

    def has(position: int, value: int) -> Any:
        return seccomp.Arg(position, seccomp.MASKED_EQ, _INT, value & _INT)

    rules, deny = seccomp.SyscallFilter(seccomp.ALLOW), seccomp.ERRNO(errno.EPERM)
    for name in _SIGNALS.split():
        rules.add_rule(deny, name, has(0, 1))
    for target in (0, -1, _OWN_ID, -_OWN_ID):
        rules.add_rule(deny, "kill", has(0, target), has(1, signal.SIGKILL))
    rules.add_rule(deny, "tgkill", has(0, _OWN_ID), has(2, signal.SIGKILL))
    return rules


def _compiled(rules: Any) -> bytes:
    with tempfile.TemporaryFile() as file:
        rules.export_bpf(file)
        file.seek(0)
        return file.read()

"""For root: a user for each run, who owns nothing else."""

import fcntl
import itertools
import os
import pwd

# Debian hands out no account in this range.
FIRST_ID, ID_COUNT = 60_000, 5_000
CLAIMS = "/var/run/mlgrade-users.lock"


class Users:
    """A lock on one byte of a file keeps every other worker on this machine from the same id."""

    def __init__(self) -> None:
        taken = {account.pw_uid for account in pwd.getpwall()}
        start = int.from_bytes(os.urandom(2), "little")
        ids = (FIRST_ID + (start + step) % ID_COUNT for step in range(ID_COUNT))
        self._candidates = itertools.cycle([id for id in ids if id not in taken])
        self._claims = os.open(CLAIMS, os.O_RDWR | os.O_CREAT, 0o600)
        self.current = 0
        self.take_another()

    def take_another(self) -> None:
        fcntl.lockf(self._claims, fcntl.LOCK_UN, 1, self.current)
        for id in itertools.islice(self._candidates, ID_COUNT):
            try:
                fcntl.lockf(self._claims, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, id)
            except (BlockingIOError, PermissionError):
                continue
            self.current = id
            return
        raise OSError("every user id for student code is taken")

    def become(self) -> None:
        os.close(self._claims)
        os.setgroups([])
        os.setgid(self.current)
        os.setuid(self.current)

"""Landlock: read the interpreter and its libraries, write the scratch folder, and nothing else."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from mlgrade_checks.ownership import library_folders

OUR_PACKAGES = "mlgrade*"
SYSTEM_LIBRARIES = ("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib")
SYSTEM_DATA = ("/etc/ld.so.cache", "/usr/share/zoneinfo", "/dev/urandom", "/dev/zero")


def prepare(scratch: str, secrets: Iterable[str]) -> Callable[[], None]:
    """Build the rules once. The function returned applies them to the process that calls it."""
    import py_landlock as landlock
    from py_landlock import AccessFs, abi

    version = landlock.get_abi_version()
    supported = abi.get_supported_fs(version)
    handled = landlock.RulesetAttr()
    handled.handled_access_fs = supported
    handled.handled_access_net = abi.get_supported_net(version)
    handled.scoped = abi.get_supported_scope(version)
    ruleset = landlock.create_ruleset(handled)

    def allow(path: Path | str, access: AccessFs) -> None:
        if not os.path.isdir(path):
            access &= AccessFs.READ_FILE | AccessFs.WRITE_FILE
        rule = landlock.PathBeneathAttr()
        rule.allowed_access = access & supported
        rule.parent_fd = os.open(path, os.O_PATH)
        landlock.add_rule(ruleset, rule)
        os.close(rule.parent_fd)

    for path, is_whole in _readable(secrets):
        allow(path, AccessFs.READ_DIR | (AccessFs.READ_FILE if is_whole else AccessFs(0)))
    allow(os.devnull, AccessFs.READ_FILE | AccessFs.WRITE_FILE)
    devices = AccessFs.MAKE_CHAR | AccessFs.MAKE_BLOCK | AccessFs.MAKE_SOCK | AccessFs.MAKE_FIFO
    allow(scratch, supported & ~(devices | AccessFs.EXECUTE))

    def restrict() -> None:
        landlock.restrict_self(ruleset, None)
        os.close(ruleset)

    return restrict


def _readable(secrets: Iterable[str]) -> Iterator[tuple[Path, bool]]:
    """Paths, and whether all beneath each may be read or it may only be listed."""
    interpreter = Path(os.__file__).parent.parent
    wanted = [*library_folders(), str(interpreter), *SYSTEM_LIBRARIES, *SYSTEM_DATA]
    roots = {Path(path).resolve() for path in wanted if os.path.exists(path)}
    hidden = {Path(path).resolve() for path in secrets}
    for root in roots:
        for pattern in (OUR_PACKAGES, f"python3*/*-packages/{OUR_PACKAGES}"):
            hidden.update(path.resolve() for path in root.glob(pattern))
    # Landlock has no rule that denies, so a folder above a secret is allowed entry by entry.
    above_secrets = {parent for path in hidden for parent in path.parents}
    waiting, seen = list(roots), roots | hidden
    while waiting:
        path = waiting.pop()
        yield path, path not in above_secrets
        if path in above_secrets:
            for entry in os.scandir(path):
                child = Path(os.path.realpath(entry) if entry.is_symlink() else entry)
                is_secret = entry.is_symlink() and (
                    child in above_secrets or not hidden.isdisjoint(child.parents)
                )
                if child not in seen and not is_secret and os.path.exists(child):
                    seen.add(child)
                    waiting.append(child)

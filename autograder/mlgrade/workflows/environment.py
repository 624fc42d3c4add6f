"""Doing a command's work on an assignment's own versions, where they are not those installed."""

import fcntl
import importlib.metadata
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import Any

from mlgrade.cache import cache_folder
from mlgrade.errors import MlgradeError, OtherVersions
from mlgrade.handout import pins, transport
from mlgrade.handout.archive import package_folder
from mlgrade.store.digests import digest_of

# To build one of these from its source takes an hour, and usually fails.
AS_WHEELS = (*pins.ALWAYS_PINNED, "scipy", "scikit-learn")
_INSIDE = "MLGRADE_ENVIRONMENT"
_SERVE = (
    "import sys; sys.path[0] = sys.argv[1]; "
    "from mlgrade.workflows.environment import serve; serve(int(sys.argv[2]))"
)


def call_with(
    needed: OtherVersions,
    function: Callable[..., Any],
    arguments: Sequence[Any],
    options: Mapping[str, Any],
) -> Any:
    """What that function of ours returns in an environment that has what is needed."""
    progress = options.get("progress", lambda done, total: None)
    python = python_with(needed, uses_dask=bool(options.get("scheduler")))
    if os.getenv(_INSIDE) == str(python):
        raise MlgradeError(f"{needed} The environment {python.parents[1]} is damaged: delete it.")
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    ours, theirs = Pipe()
    with tempfile.TemporaryDirectory() as links, ours:
        _link_our_packages(Path(links))
        with theirs:
            command = [str(python), "-c", _SERVE, links, str(theirs.fileno())]
            variables[_INSIDE] = str(python)
            child = subprocess.Popen(command, env=variables, pass_fds=[theirs.fileno()])
        try:
            sent = {name: value for name, value in options.items() if name != "progress"}
            ours.send((function, arguments, sent, "progress" in options))
            return _output_of(ours, progress)
        finally:
            ours.close()
            child.wait()


def _output_of(child: Connection, progress: Callable[[int, int], None]) -> Any:
    """The child is our own code, and holds none of a student's, so it may send pickles."""
    while True:
        try:
            kind, value = child.recv()
        except EOFError:
            raise MlgradeError("mlgrade failed in the assignment's own environment.") from None
        if kind == "returned":
            return value
        if kind == "raised":
            raise value
        progress(*value)


def serve(descriptor: int) -> None:
    parent = Connection(descriptor)
    os.set_inheritable(descriptor, False)
    function, arguments, options, has_progress = parent.recv()
    if has_progress:
        options["progress"] = lambda *counts: parent.send(("progress", counts))
    try:
        value = function(*arguments, **options)
    except KeyboardInterrupt:
        return  # the parent has had it too
    except (MlgradeError, OSError, UnicodeError) as error:
        parent.send(("raised", error))
    else:
        parent.send(("returned", value))


def _link_our_packages(folder: Path) -> None:
    """Without the folder that they are installed in, whose other packages would come first."""
    folder.chmod(0o755)
    for package in transport.PACKAGES:
        (folder / package).symlink_to(package_folder(package))
    (about := folder / "mlgrade-0.dist-info").mkdir()
    (about / "METADATA").write_text(
        importlib.metadata.distribution("mlgrade").read_text("METADATA") or "", "utf-8"
    )


def python_with(needed: OtherVersions, uses_dask: bool = False) -> Path:
    """The interpreter of an environment in the cache, which is made if it is not there."""
    theirs = pins.parsed(needed.wanted)
    # Our own upper bound on NumPy is a default. Only the lower ones are needs.
    tools = [
        str(one) if name not in theirs or not theirs[name].specifier else name
        for name, one in pins.our_own().items()
    ]
    if uses_dask and (dask := pins.installed("dask")):
        tools.append(f"dask[distributed]=={dask}")

    def home_of(wanted: Sequence[str]) -> Path:
        names = sorted({*pins.parsed(tools), sys.version, sys.base_prefix})
        own = [line for line in tools if not pins.parsed([line]).keys() & theirs.keys()]
        return shelf / digest_of({"": "\n".join([*names, *own, *sorted(wanted)]).encode()})

    (shelf := cache_folder() / "environments").mkdir(exist_ok=True)
    home = home_of(needed.wanted)
    with open(shelf / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (home / "ready").exists():
            _make(home.resolve(), [*tools, *needed.wanted], needed)
            # The first build asks loosely, and later commands for what that build recorded.
            exact = pins.with_recorded(theirs, _versions_in(home), outrank=True)
            if not os.path.lexists(alias := home_of(list(map(str, exact.values())))):
                alias.symlink_to(home)
    return home.resolve() / "bin" / "python"


def _versions_in(home: Path) -> dict[str, str]:
    folders = list(map(str, home.glob("lib/*/site-packages")))
    found = importlib.metadata.distributions(path=folders)
    return {one.name: one.version.partition("+")[0] for one in found}


def _make(home: Path, lines: list[str], needed: OtherVersions) -> None:
    print(f"{needed} Making an environment for it, once...", file=sys.stderr, flush=True)
    install = ["pip", "install", "--python", str(home), "--compile-bytecode"]
    install += [*(f"--only-binary={name}" for name in AS_WHEELS), "--", *lines]
    complaints = []
    others = (f"3.{minor}" for minor in range(pins.COLABS_PYTHON, pins.OLDEST_PYTHON - 1, -1))
    for python in (sys.executable, *others):
        complaints.append(
            _uv("venv", "--clear", "--no-project", "--python", python, str(home))
            or _uv(*install[:2], "--dry-run", *install[2:])
            or _uv(*install, shows_progress=True)
        )
        if not complaints[-1]:
            (home / "ready").touch()
            return
        if "wheel" not in complaints[0] and "Python" not in complaints[0]:
            break  # another Python would not help
    shutil.rmtree(home, ignore_errors=True)
    raise MlgradeError(
        f"{needed} No environment could be made for it. The first time, that needs the network. "
        f"Is this machine offline, or is a requirement misspelt? {needed.advice}\n"
        f"uv said: {complaints[0]}"
    )


def _uv(*arguments: str, shows_progress: bool = False) -> str:
    """Why it failed, or ""."""
    from uv import find_uv_bin

    done = subprocess.run(
        [find_uv_bin(), *arguments],
        stdout=subprocess.DEVNULL,
        stderr=None if shows_progress else subprocess.PIPE,
        text=True,
        umask=0o022,  # student code reads it as another user
        check=False,
    )
    return (done.stderr or "see above.").strip()[-1500:] if done.returncode else ""

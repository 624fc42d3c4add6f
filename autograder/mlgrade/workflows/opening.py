"""An assignment made ready to grade: on its own versions, with its cases and its limits."""

import ast
import sys
from contextlib import suppress
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

from mlgrade.authoring.data import files_in
from mlgrade.cache import cache_folder
from mlgrade.downloads.authors import answered_from
from mlgrade.downloads.store import Audience, Store
from mlgrade.errors import AuthoringError, OtherVersions
from mlgrade.file_io import write_atomically
from mlgrade.handout import pins, transport
from mlgrade.importers import lockfile
from mlgrade.importers.compiled import CompiledAssignment, compile_assignment, load_compiled
from mlgrade.importers.load import Loaded, entry_file, load
from mlgrade.importers.validate import validate
from mlgrade.sandbox.courier import Courier
from mlgrade.store.digests import digest_of
from mlgrade.workflows import allowances
from mlgrade.workflows.downloading import Solved, with_downloads_fetched

_USED_BY_THE_COURSE = ("hypothesis", "matplotlib", "numpy", "pandas")


def load_on_its_versions(assignment: str | Path, upgrade: bool = False) -> Loaded:
    """Raises OtherVersions unless they are installed. To `upgrade` forgets the recorded ones."""
    try:
        with answered_from(Store(entry_file(assignment)), may_fetch=True):
            loaded = load(assignment)
    except AuthoringError:
        # It may fail only for want of its packages, so look for those without running it.
        if (file := entry_file(assignment)).suffix == ".py":
            lock = lockfile.beside(file)
            recorded = {} if upgrade else lockfile.read(lock).versions
            declared = pins.parsed([*pins.ALWAYS_PINNED, *recorded, *_listed_in(file)])
            _require(pins.with_recorded(declared, recorded, outrank=False), lock)
        raise
    validate(loaded)
    lock, is_imported = lock_of(loaded), loaded.assignment.is_imported
    declared = pins.declared_by(loaded.assignment)
    if upgrade:
        # Another tool's list cannot be edited here, and is often years old.
        _require(pins.parsed(declared) if is_imported else declared, lock)
    else:
        _require(pins.with_recorded(declared, lockfile.read(lock).versions, is_imported), lock)
    return replace(loaded, versions={name: pins.installed(name) for name in declared})


def _listed_in(file: Path) -> list[str]:
    with suppress(SyntaxError, ValueError, TypeError):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.keyword) and node.arg == "requirements":
                return list(map(str, ast.literal_eval(node.value)))
    return []


def _require(wanted: pins.Wanted, lock: Path) -> None:
    advice = (
        f"Versions come from its requirements and from {lock}. `mlgrade build --upgrade` moves it "
        "to those that are installed."
    )
    if old := pins.too_old(wanted):
        ours = pins.our_own()[next(iter(pins.parsed(old)))]
        raise AuthoringError(f"It asks for {old[0]}, and mlgrade needs {ours}. {advice}")
    if unmet := pins.unmet(wanted):
        raise OtherVersions(list(map(str, wanted.values())), unmet, advice)


def lock_of(loaded: Loaded) -> Path:
    is_ours = not transport.own_paths(loaded)
    return (
        lockfile.of_a_built_in(loaded.assignment.name) if is_ours else lockfile.beside(loaded.file)
    )


def compiled_with(loaded: Loaded) -> CompiledAssignment:
    """Its solution is measured only when it has changed, so that the limits stay as they are."""
    lock = lockfile.read(path := lock_of(loaded))
    if not transport.own_paths(loaded):  # the course's solutions are within the usual limits
        allowed = allowances.following(loaded.assignment, lock.measured, lock.limits)
        return _remembered(replace(loaded, assignment=allowed))
    roomy = replace(loaded, assignment=allowances.while_measuring(loaded.assignment, lock.limits))
    measured, store = lock.measured, Store(loaded.file)
    with answered_from(store, may_fetch=True):
        own = None if loaded.assignment.is_imported else compile_assignment(roomy)

    def run_the_solution(courier: Courier) -> Solved:
        if own:
            return own, *allowances.measure(own, courier)
        from mlgrade.workflows.solving import solve

        return solve(roomy, courier)

    if measured.solution == _solution_digest(loaded, store):
        compiled = own or run_the_solution(Courier(store))[0]
    else:
        compiled, taken, has_all_run = with_downloads_fetched(store, run_the_solution)
        measured = replace(taken, solution=_solution_digest(loaded, store))
        if has_all_run:
            with suppress(OSError):  # one that is only graded may be on a read-only disk
                lockfile.update(path, measured=measured)
    return allowances.limited(
        compiled, allowances.following(loaded.assignment, measured, lock.limits)
    )


def _solution_digest(loaded: Loaded, store: Store) -> str:
    """Of its code and versions, and only the sizes of its data."""
    data = set(files_in(loaded.assignment.laid_out).values())
    parts = [
        str(path.stat().st_size).encode() if path in data else path.read_bytes()
        for path in transport.own_paths(loaded)
        if path.is_file()
    ]
    parts += [ascii(one).encode() for one in sorted(store.given_to(Audience.HIDDEN_CHECKS).items())]
    return digest_of({"": b"\0".join([*parts, str(loaded.versions).encode()])})


def _remembered(loaded: Loaded) -> CompiledAssignment:
    """An instructor's own may rest on any file or setting, so only ours can be known unchanged."""
    file = cache_folder() / f"{loaded.assignment.name}.cases"
    versions = " ".join([sys.version, *map(version, _USED_BY_THE_COURSE)])
    sources = digest_of({**transport.package_files(), "": versions.encode()}).encode()
    with suppress(OSError, ValueError):
        made_from, _, cases = file.read_bytes().partition(b" ")
        if made_from == sources:
            return load_compiled(loaded, cases)
    compiled = compile_assignment(loaded)
    with suppress(OSError):
        write_atomically(file, sources + b" " + compiled.dump_cases())
    return compiled

"""Writing out nbgrader's `### AUTOTEST` lines, which takes a run of the solution.

That run is a process of its own, and its result is kept beside the source folder. It is not kept
inside, from where nbgrader would hand it out.
"""

import hashlib
import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from mlgrade.errors import AuthoringError
from mlgrade.file_io import blocks_of, write_atomically
from mlgrade.importers.autotest_runner import LINE
from mlgrade.importers.surroundings import files_outside

TEMPLATES = "autotests.yml"
SECONDS = 600


def write_out(
    books: Mapping[str, Any], folder: Path, files: Mapping[str, Path], cells_before: int
) -> list[Path]:
    """Changes the notebooks' cells. Returns the files that it rests on."""
    wanted = {
        name: {n: c.source for n, c in enumerate(book.cells, cells_before) if c.cell_type == "code"}
        for name, book in books.items()
    }
    wanted = {name: code for name, code in wanted.items() if any(map(LINE.search, code.values()))}
    if not wanted:
        return []
    source, templates = _templates(folder)
    files = {**files, **files_outside(folder, (t for one in wanted.values() for t in one.values()))}
    digest = hashlib.sha256(json.dumps([wanted, templates, sorted(files)]).encode())
    for block in (block for name in sorted(files) for block in blocks_of(files[name])):
        digest.update(block)
    kept = folder.with_name(f"{folder.name}.autotests.json")
    written = {}
    with suppress(FileNotFoundError, ValueError):
        written = json.loads(kept.read_bytes()).get(digest.hexdigest(), {})
    if not written:
        written = {name: _run(name, code, templates, files) for name, code in wanted.items()}
        with suppress(OSError):  # one that is only graded may be on a read-only disk
            write_atomically(kept, json.dumps({digest.hexdigest(): written}, indent=1))
    for name, cells in written.items():
        for position, text in cells.items():
            books[name].cells[int(position) - cells_before].source = text
    return [source, *filter(Path.is_file, [kept])]


def _templates(folder: Path) -> tuple[Path, dict[str, Any]]:
    for file in (folder / TEMPLATES, folder.parent.parent / TEMPLATES):
        if file.is_file():
            try:
                by_kernel = yaml.safe_load(file.read_bytes())
                return file, by_kernel.get("python3") or by_kernel["python"]
            except (yaml.YAMLError, AttributeError, KeyError) as error:
                raise AuthoringError(f"{file} has no templates for Python: {error}") from None
    raise AuthoringError(
        f"it has AUTOTEST lines, but no {TEMPLATES} in its own folder or in the course's."
    )


def _run(
    name: str, code: dict[int, str], templates: dict[str, Any], files: Mapping[str, Path]
) -> dict[str, str]:
    """Among copies of its files, since what the solution writes must not be handed out."""
    with tempfile.TemporaryDirectory() as scratch:
        depth = max((one.split("/").count("..") for one in files), default=0)
        start, result = Path(scratch, *["notebook"] * (depth + 1)), Path(scratch, "result.json")
        start.mkdir(parents=True)
        for one, file in files.items():
            (start / one).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, start / one)
        command = [sys.executable, "-m", "mlgrade.importers.autotest_runner", str(result)]
        request = json.dumps([code, templates, str(start)])
        try:
            done = subprocess.run(
                command, input=request, cwd=scratch, capture_output=True, text=True, timeout=SECONDS
            )
        except subprocess.TimeoutExpired:
            raise AuthoringError(f"the solution of {name} takes more than {SECONDS} s.") from None
        if done.returncode or not result.exists():
            cause = re.sub(r"\x1b\[[\d;]*m", "", done.stderr).strip().rpartition("\n")[2]
            raise AuthoringError(f"the AUTOTEST lines of {name} cannot be written out. {cause}")
        return dict(json.loads(result.read_bytes()))

"""The last cell: making the zip, and saying what it would lose marks for. It always makes one."""

import html
import inspect
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import textwrap
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ..checks.inspection import reach
from ..portability import VERSIONS_FILE, the_grader
from ..public import HOME, QUESTIONS, question_ids, shortfall
from ..versions import differences, own_versions

MAX_FILE_BYTES = 10_000_000
MAX_TOTAL_BYTES = 40_000_000
MAX_FILES = 500
MAX_PROBLEMS = 5
_ELSEWHERE = (
    "It depends on something that is unsaved, lives only in the kernel, or is not handed in."
)

Report = dict[str, Any]


def make(kernel: dict[str, Any], default_name: str) -> Path | None:
    running = kernel.get("__vsc_ipynb_file__") or os.environ.get("JPY_SESSION_NAME", "")
    saved = [path.name for path in sorted(HOME.glob("*.ipynb"))]
    names = [name for name in (Path(running).name, default_name) if name in saved] or saved
    cells = _cells(HOME / names[0]) if names else []
    if not cells:
        print(
            f"{names[0] if names else 'This notebook'} is empty or not saved in {HOME}. Save it "
            "and run this cell again, or download it and hand that in."
        )
        return None
    print(f"Running {names[0]}, as last saved, from the top...", flush=True)
    files, report = _own_files(names[0]), None
    with suppress(KeyboardInterrupt, OSError, ValueError, subprocess.SubprocessError):
        report = _trial(names[0], files)
    read = report["read"] if report else [name for name in files if not name.endswith(".ipynb")]
    needed = [name for name in files if name.endswith(".py") or name in read]
    archive = _zip([names[0], *needed])
    for paragraph in (*_warnings(report, kernel, cells), *_blank_answers(cells), *differences()):
        print(f"\n{paragraph}")
    print(f"\nHand in {archive}. It holds {', '.join([names[0], *needed])}.")
    _offer(archive)
    return archive


def _offer(archive: Path) -> None:
    """On a server, the zip must be downloaded. Jupyter finds it beside the notebook."""
    from IPython.display import display

    name = html.escape(archive.name)
    link = f'<a href="{quote(archive.name)}" download="{name}" target="_blank">Download {name}</a>'
    display({"text/html": link, "text/plain": ""}, raw=True)


def _cells(notebook: Path) -> list[dict[str, Any]]:
    with suppress(ValueError, KeyError, TypeError):
        return list(json.loads(notebook.read_bytes())["cells"])
    return []


def _own_files(notebook: str) -> list[str]:
    """The student's modules, then their other files from the smallest, within the limits."""
    sizes = {}
    for folder, inner, names in os.walk(HOME):
        inner[:] = [name for name in inner if _is_own_folder(Path(folder, name))]
        for path in (Path(folder, name) for name in names if not name.startswith(".")):
            name = path.relative_to(HOME).as_posix()
            is_ours = name in (notebook, *the_grader().data) or path.suffix == ".zip"
            if path.is_file() and not is_ours:
                sizes[name] = path.stat().st_size
    kept, total = [], 0
    for name in sorted(sizes, key=lambda name: (not name.endswith(".py"), sizes[name])):
        if sizes[name] <= min(MAX_FILE_BYTES, MAX_TOTAL_BYTES - total):
            kept.append(name)
            total += sizes[name]
    return sorted(kept[:MAX_FILES])


def _is_own_folder(folder: Path) -> bool:
    is_environment = (folder / "pyvenv.cfg").exists() or (folder / "conda-meta").exists()
    is_ours = folder in (HOME / "tests", QUESTIONS.parent)
    return not (is_environment or is_ours or folder.name.startswith((".", "__pycache__")))


def _trial(notebook: str, files: list[str]) -> Report:
    report = _run(notebook, files, "as Jupyter")
    if report["failures"] and report["was_cut_short"]:
        again = _run(notebook, files, "past errors")
        report["failures"] = {k: v for k, v in report["failures"].items() if k in again["failures"]}
        report["read"] += again["read"]
    return report


def _run(notebook: str, files: list[str], manner: str) -> Report:
    """In a copy, so that what the notebook writes overwrites nothing."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        copy, report = Path(temporary, "copy"), Path(temporary, "report.json")
        for name in (notebook, *files, *the_grader().data):
            with suppress(FileNotFoundError):
                (copy / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(HOME / name, copy / name)
        search = os.pathsep.join(filter(None, [str(HOME), os.environ.get("PYTHONPATH")]))
        subprocess.run(
            [sys.executable, "-m", f"{__package__}.trial_run", notebook, str(report), manner],
            cwd=copy,
            env=os.environ | {"PYTHONPATH": search, "MPLBACKEND": "Agg", "PYTHONUTF8": "1"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            timeout=the_grader().submission_seconds + 120,
            check=True,
        )
        return dict(json.loads(report.read_bytes()))


def _zip(names: list[str]) -> Path:
    """It replaces the last one, so that no older zip can be handed in by mistake."""
    stem = Path(names[0]).stem
    path = HOME / f"{stem}_{datetime.now():%Y_%m_%dT%H_%M_%S_%f}.zip"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for name in names:
            archive.write(HOME / name, name)
        archive.writestr(VERSIONS_FILE, own_versions())
    for old in HOME.glob("*.zip"):
        is_ours = re.fullmatch(rf"{re.escape(stem)}_\d{{4}}_\d\d_\d\dT[\d_]{{15}}\.zip", old.name)
        if is_ours and old != path:
            with suppress(PermissionError):  # on Windows, while another program has it open
                old.unlink()
    return path


def _warnings(
    report: Report | None, kernel: dict[str, Any], cells: list[dict[str, Any]]
) -> Iterator[str]:
    if not report:
        yield "The run did not finish, so nothing was checked. Restart and run all cells to see."
        return
    yield from report["too_slow"][:MAX_PROBLEMS]
    if not report["failures"]:
        yield "✓ Every answer in the saved notebook passes its public checks."
    for id in question_ids():
        unsaved, message = _unsaved(id, kernel, cells), report["failures"].get(id)
        if message is None:
            if unsaved:
                yield f"✗ `{id}` will be graded as saved, not as last run. {unsaved}"
        elif shortfall(id, kernel):
            yield f"✗ `{id}` {report['shortfalls'][id]} {unsaved}".strip()
        else:
            heading = f"✗ `{id}` passes here, but fails as saved. {unsaved or _ELSEWHERE}"
            yield f"{heading}\n{textwrap.indent(message, '    ')}"
    if report["failures"] and report["problems"]:
        yield "\n".join(["In that run:", *report["problems"][:MAX_PROBLEMS]])


def _unsaved(id: str, kernel: dict[str, Any], cells: list[dict[str, Any]]) -> str:
    """What behind an answer the saved notebook has otherwise, or not at all."""
    saved = [_lines("".join(cell["source"])) for cell in cells if cell["cell_type"] == "code"]

    def is_saved(code: str) -> bool:
        """With nothing after it that would carry it on."""
        ends = (f"{cell}\n".partition(f"{_lines(code)}\n") for cell in saved)
        return any(found and not after.startswith((" ", "\t")) for _, found, after in ends)

    for function in reach(kernel.get(id)).functions:
        name = function.__name__
        if function.__globals__ is not kernel or not name.isidentifier():
            continue
        if not any(f"def {name}" in cell for cell in saved):
            return f"`{name}` lives only in the kernel: its cell is deleted, or not yet saved."
        with suppress(OSError):
            source = inspect.getsource(function)
            if not (is_saved(source) or (source[0].isspace() and _lines(source) in "".join(saved))):
                return f"The `{name}` that you last ran is not saved. Save, and try again."
    sets_it = re.compile(rf"(?m)^{re.escape(id)} *=(?!=)")
    ran = [cell for cell in kernel.get("In", ()) if sets_it.search(cell)]
    if ran and "get_ipython" not in ran[-1] and not is_saved(ran[-1]):
        return f"The cell in which you last set `{id}` is not saved. Save, and try again."
    return ""


def _lines(code: str) -> str:
    """Each after a line end, and without those that are blank or only a comment."""
    lines = (line.rstrip() for line in code.splitlines())
    return "".join(f"\n{line}" for line in lines if line and not line.lstrip().startswith("#"))


def _blank_answers(cells: list[dict[str, Any]]) -> Iterator[str]:
    texts = ["".join(cell["source"]).strip() for cell in cells]
    for id, untouched, next_line in the_grader().written:
        for text, following in zip(texts, [*texts[1:], next_line], strict=True):
            # An answer may also stand in a new cell below its own.
            is_untouched = text in (untouched, untouched.partition("\n")[0])
            if is_untouched and following.startswith(next_line):
                yield f"✗ The written answer `{id}` is blank in the saved notebook."

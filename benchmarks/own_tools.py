"""What Otter and nbgrader themselves make of a master: its release, and marks for some answers."""

import copy
import json
import os
import random
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path

from mlgrade.file_io import write_tree
from mlgrade.workflows.audit.mutants import mutants_of

BIN = Path(sys.executable).parent
WRONG = 2
_CANNOT_RUN = re.compile(r"No module named \S+|urlopen error|NameResolutionError")


class Failed(Exception):
    pass


def run(*command: object, cwd: Path, seconds: float = 600) -> str:
    """With no network but loopback, since the notebooks are strangers'."""
    alone = ["unshare", "--net", *([] if os.geteuid() == 0 else ["--map-root-user"])]
    process = subprocess.Popen(
        [*alone, "sh", "-c", 'ip link set lo up && exec "$@"', "sh", *map(str, command)],
        cwd=cwd,
        env=os.environ | {"PATH": f"{BIN}:{os.environ['PATH']}", "OMP_NUM_THREADS": "1"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        start_new_session=True,
    )
    try:
        output, _ = process.communicate(timeout=seconds)
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGKILL)
        raise Failed(f"It did not end in {seconds:g} s.") from None
    if process.returncode:
        raise Failed(output)
    return output


def text_of(cell: dict) -> str:
    return "".join(cell["source"])


def is_v0(master: Path) -> bool:
    cells = json.loads(master.read_bytes())["cells"]
    return any(re.search(r"(?m)^```\nBEGIN QUESTION", text_of(cell)) for cell in cells)


def _mistaken(solution: str, blank: str, seed: str) -> str:
    """With one slip in a line that students write, or left blank if there is none to make."""
    given = {line.strip() for line in blank.split("\n")}
    with suppress(SyntaxError):
        mutants = mutants_of(solution, at_top_level=True)
        if own := [one for one in mutants if one.diff.partition("\n")[0][1:].strip() not in given]:
            return random.Random(seed).choice(own).source
    return blank


def _write_class(released: dict[str, dict], answers: dict[str, dict[int, str]], out: Path) -> None:
    """The solution, the blank release, and copies with a slip in every other answer."""
    for student in ("solution", "blank", *(f"wrong{n}" for n in range(WRONG))):
        for name, book in copy.deepcopy(released).items():
            for number, (position, solution) in enumerate(answers[name].items()):
                cell = book["cells"][position]
                if student == f"wrong{number % WRONG}":
                    cell["source"] = _mistaken(solution, text_of(cell), f"{name} {number}")
                elif student != "blank":
                    cell["source"] = solution
            write_tree(out, {f"{student}/{name}": json.dumps(book).encode()})


def with_otter(master: Path, out: Path, otter: Path, *flags: str) -> dict[str, dict[str, float]]:
    """Writes `student/`, `class/` and `autograder.zip` into `out`, and returns the marks."""
    dist = master.parent / "dist-by-otter"
    run(otter, "assign", *flags, "--no-pdfs", master.name, dist.name, cwd=master.parent)
    if not any(dist.glob("autograder/*.zip")):
        files = [p.name for p in (dist / "autograder").iterdir() if p.suffix != ".ipynb"]
        run(otter, "generate", *sorted(set(files) - {"tests"}), cwd=dist / "autograder")
    shutil.copy(next(dist.glob("autograder/*.zip")), out / "autograder.zip")
    shutil.copytree(dist / "student", out / "student")
    blank, solved = (
        json.loads((dist / folder / master.name).read_bytes())
        for folder in ("student", "autograder")
    )
    ours = [n for n, cell in enumerate(blank["cells"]) if cell["cell_type"] == "code"]
    theirs = [text_of(cell) for cell in solved["cells"] if cell["cell_type"] == "code"]
    pairs = zip(ours, theirs, strict=True)
    answers = {n: text for n, text in pairs if text.strip() != text_of(blank["cells"][n]).strip()}
    _write_class({master.name: blank}, {master.name: answers}, out / "class")
    config = dist / "autograder/otter_config.json"
    marks, wants_zips = {}, config.exists() and json.loads(config.read_bytes()).get("zips")
    for upload in sorted(out.glob("class/*/*.ipynb")):
        # With its setting `zips`, it takes nothing else.
        given = shutil.make_archive(dist / "upload", "zip", upload.parent) if wants_zips else upload
        try:
            run(otter, "run", "-a", out / "autograder.zip", given, cwd=dist, seconds=120)
        except Failed:
            if upload.parent.name == "solution":
                raise
            shutil.rmtree(upload.parent)  # Otter gives no marks to work that hangs
            continue
        results = json.loads((dist / "results.json").read_bytes())
        tests = [test for test in results["tests"] if "max_score" in test]
        earned = sum(test["score"] for test in tests)
        marks[upload.parent.name] = {test["name"]: test["score"] for test in tests}
        marks[upload.parent.name][""] = results.get("score", earned)
    return marks


def with_nbgrader(source: Path, out: Path) -> dict[str, dict[str, float]]:
    """Writes `student/` and `class/` into `out`, and returns the marks."""
    course, name, work = source.parent.parent, source.name, source.parent.parent / "by-nbgrader"
    work.mkdir()
    folders = {f"{n}_directory": f"{work.name}/{n}" for n in ("release", "submitted", "autograded")}
    settings = {**folders, "root": course, "db_url": f"sqlite:///{work}/marks.db"}
    settings["source_directory"] = source.parent.name
    flags = [f"--CourseDirectory.{key}={value}" for key, value in settings.items()]
    if not (course / "nbgrader_config.py").exists():
        (course / "nbgrader_config.py").touch()
    if any(b'"schema_version": 3' not in path.read_bytes() for path in source.glob("*.ipynb")):
        run(BIN / "nbgrader", "update", source, cwd=course)  # as it asks
    run(BIN / "nbgrader", "generate_assignment", name, *flags, cwd=course)
    given = work / "release" / name
    if re.search(r"(?m)^c\.\w+\.include\b", (course / "nbgrader_config.py").read_text()):
        given = work / "course/outbound" / name  # only its exchange reads that setting
        exchange = (f"--Exchange.root={work}", "--CourseDirectory.course_id=course")
        run(BIN / "nbgrader", "release_assignment", name, *flags, *exchange, cwd=course)
    shutil.copytree(given, out / "student")
    released = {p.name: json.loads(p.read_bytes()) for p in out.glob("student/*.ipynb")}
    answers = {book: _answers(released[book], source / book) for book in released}
    _write_class(released, answers, out / "class")
    for student in out.glob("class/*"):
        shutil.copytree(out / "student", work / "submitted" / student.name / name)
        shutil.copytree(student, work / "submitted" / student.name / name, dirs_exist_ok=True)
    flags += ["--Execute.timeout=30", "--Execute.kernel_name=python3"]
    try:
        run(BIN / "nbgrader", "autograde", name, *flags, cwd=course)
    except Failed:  # for another student, who then has no marks, or for the solution
        if not (work / "autograded/solution" / name).exists():
            return {}
    graded = {path.parent.name for path in work.glob(f"autograded/*/{name}")}
    for path in work.glob(f"autograded/solution/{name}/*.ipynb"):
        cells = json.loads(path.read_bytes())["cells"]
        errors = " ".join(o.get("evalue", "") for cell in cells for o in cell.get("outputs", ()))
        if found := _CANNOT_RUN.search(errors):
            raise Failed(f"The solution cannot run here: {found[0]}")
    for student in out.glob("class/*"):
        if student.name not in graded:
            shutil.rmtree(student)
    return {key: one for key, one in _marks_in(work / "marks.db").items() if key in graded}


def _answers(released: dict, source: Path) -> dict[int, str]:
    def id_of(cell: dict) -> str:
        flags = cell["metadata"].get("nbgrader", {})
        return flags["grade_id"] if flags.get("solution") and cell["cell_type"] == "code" else ""

    solved = {id_of(cell): text_of(cell) for cell in json.loads(source.read_bytes())["cells"]}
    ids = enumerate(map(id_of, released["cells"]))
    return {n: solved[id] for n, id in ids if id and id in solved}


def _marks_in(database: Path) -> dict[str, dict[str, float]]:
    marks: dict[str, dict[str, float]] = {}
    with closing(sqlite3.connect(database)) as connection:
        for student, notebook, cell, score in connection.execute(
            "SELECT student_id, notebook.name, base_cell.name, auto_score FROM grade "
            "JOIN base_cell ON base_cell.id = grade.cell_id "
            "JOIN notebook ON notebook.id = base_cell.notebook_id "
            "JOIN submitted_notebook ON submitted_notebook.id = grade.notebook_id "
            "JOIN submitted_assignment AS handed ON handed.id = submitted_notebook.assignment_id "
            "WHERE base_cell.type = 'GradeCell' AND base_cell.name NOT IN "
            "(SELECT name FROM base_cell WHERE type = 'SolutionCell' AND notebook_id = notebook.id)"
        ):
            marks.setdefault(student, {})[f"{notebook}/{cell}"] = score or 0
    return marks

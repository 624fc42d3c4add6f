"""autograder.zip: the assignment, its frozen cases and a copy of the engine that grades them."""

import hashlib
import json
import os
from collections.abc import Mapping
from pathlib import Path

from mlgrade.author.freeze import Exam, thaw
from mlgrade.author.load import COURSE, Loaded, built_in_names, load
from mlgrade.build.archive import files_under, package_folder
from mlgrade.build.lesson import render
from mlgrade.results.gradescope import without_a_mark

# Otter copies `tests` and `files` into the submission, so all that is secret lives here instead.
BUNDLE = "mlgrade_bundle"
LATE_POLICY = "late.yaml"
ENGINE = ("mlgrade", "mlgrade_template")
PACKAGES = (*ENGINE, "mlgrade_reference", COURSE)

# What grading needs, which is less than building and auditing do.
REQUIREMENTS = (
    "hypothesis>=6.140,<7",
    "ipython>=8.12",
    "jinja2>=3.1",
    "matplotlib>=3.7",
    "numpy>=1.26",
    "otter-grader[grading]>=7,<8",
    "psutil>=5.9",
    "py-landlock>=0.1.1,<0.2",
    "pyseccomp>=0.1.2,<0.2",
    "pyyaml>=6",
    "tqdm>=4.66",
    "tzdata",
)
OTTER_CONFIG = {"plugins": ["mlgrade.hosts.otter.Plugin"], "show_hidden": True}


def exam_files(exam: Exam) -> dict[str, bytes]:
    """What `open_exam` reads, on a machine that has the same packages."""
    own, entry = _own_files(exam.loaded)
    manifest = json.dumps({"format": 1, "assignment": entry})
    return {"manifest.json": manifest.encode(), "cases.dat": exam.dump_cases(), **own}


def open_exam(folder: Path) -> Exam:
    entry = json.loads((folder / "manifest.json").read_bytes())["assignment"]
    loaded = load(folder / entry if entry.endswith(".py") else entry)
    return thaw(loaded, (folder / "cases.dat").read_bytes())


def package_files() -> dict[str, bytes]:
    folders = (files_under(package_folder(package), f"lib/{package}") for package in PACKAGES)
    return {name: data for files in folders for name, data in files.items()}


def digest(files: Mapping[str, bytes]) -> str:
    hashed = hashlib.sha256()
    for name, data in files.items():
        hashed.update(f"{name!a} {len(data)} ".encode())
        hashed.update(data)
    return hashed.hexdigest()[:24]


def zip_files(exam: Exam, late_policy: Path | None) -> dict[str, bytes]:
    assignment = exam.assignment
    fallback = json.dumps(without_a_mark("The grader did not finish."))
    texts = {
        "setup.sh": render(assignment, "setup.sh.j2", bundle=BUNDLE),
        "run_autograder": render(assignment, "run_autograder.j2", bundle=BUNDLE, fallback=fallback),
        "requirements.txt": "\n".join((*REQUIREMENTS, *assignment.requirements)),
        "otter_config.json": json.dumps(OTTER_CONFIG),
        "tests/README.txt": f"Otter needs this folder to exist. The checks are in {BUNDLE}.",
        f"{BUNDLE}/grade.py": render(assignment, "grade.py.j2"),
    }
    inside = exam_files(exam) | package_files()
    if late_policy:
        inside[LATE_POLICY] = late_policy.read_bytes()
    files = {name: f"{text}\n".encode() for name, text in texts.items()}
    return files | {f"{BUNDLE}/{name}": data for name, data in inside.items()}


def own_paths(loaded: Loaded) -> list[Path]:
    """The files that the assignment needs and that our packages do not carry."""
    assignment = loaded.assignment
    paths = [loaded.file, *loaded.modules, *assignment.files, *assignment.private_files]
    if assignment.templates:
        paths += [path for path in Path(assignment.templates).rglob("*") if path.is_file()]
    course = package_folder(COURSE).resolve()
    normal = (Path(os.path.normpath(path)) for path in paths)
    return sorted({path for path in normal if not path.resolve().is_relative_to(course)})


def _own_files(loaded: Loaded) -> tuple[dict[str, bytes], str]:
    paths = own_paths(loaded)
    if not paths and loaded.assignment.name in built_in_names():
        return {}, loaded.assignment.name
    root = os.path.commonpath([path.parent for path in paths])
    names = {path: f"assignment/{path.relative_to(root).as_posix()}" for path in paths}
    return {name: path.read_bytes() for path, name in names.items()}, names[loaded.file]

"""autograder.zip: the assignment, its compiled cases and a copy of the engine that grades them."""

import json
from pathlib import Path

from mlgrade.handout.base import Files
from mlgrade.handout.lesson import render
from mlgrade.handout.pins import in_words, pythons_for
from mlgrade.handout.requirements import for_the_grader
from mlgrade.handout.transport import compiled_files, package_files
from mlgrade.importers.compiled import CompiledAssignment

# Otter copies `tests` and `files` into the submission, so all that is secret lives here instead.
BUNDLE = "mlgrade_bundle"
LATE_POLICY = "late.yaml"
OTTER_CONFIG = {"plugins": ["mlgrade.hosts.otter.Plugin"], "show_hidden": True}


def zip_files(compiled: CompiledAssignment, late_policy: Path | None, fallback: str) -> Files:
    """Every file of the zip. `fallback` is the results.json of a run that never finishes."""
    assignment = compiled.assignment
    pythons = pythons_for(compiled.loaded.versions)
    texts = {
        "setup.sh": render(
            assignment, "setup.sh.j2", bundle=BUNDLE, pythons=pythons, need=in_words(pythons)
        ),
        "run_autograder": render(assignment, "run_autograder.j2", bundle=BUNDLE, fallback=fallback),
        "requirements.txt": "\n".join(for_the_grader(compiled.loaded)),
        "otter_config.json": json.dumps(OTTER_CONFIG),
        "tests/README.txt": f"Otter needs this folder to exist. The checks are in {BUNDLE}.",
        f"{BUNDLE}/grade.py": render(assignment, "grade.py.j2"),
    }
    inside = {**compiled_files(compiled), **package_files()}
    if late_policy:
        inside[LATE_POLICY] = late_policy.read_bytes()
    files: Files = {name: f"{text}\n".encode() for name, text in texts.items()}
    return files | {f"{BUNDLE}/{name}": data for name, data in inside.items()}

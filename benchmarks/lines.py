"""How often a mutant of the course gets a hint and the right line, beside an earlier release."""

import json
import random
import sys
from collections import Counter
from pathlib import Path

from commands import earlier_release
from measure import measure
from mlgrade.api import open_assignment
from mlgrade.file_io import write_tree
from mlgrade.handout.choosing import handout_of
from mlgrade.importers.load import built_in_names
from mlgrade.workflows.audit.mutants import mutants_of

MUTANTS_OF_EACH = 20


def write_mutants(name: str, folder: Path) -> dict[str, tuple[str, str]]:
    """The solution with one mutant in it, many times. Gives each one's question and line."""
    handout = handout_of(open_assignment(name))
    solution = json.loads(handout.folders("notebook").solution[f"{name}.ipynb"])
    found = [
        (question.id, text.solution, mutant)
        for question in handout.compiled.questions
        for text in handout.answer_texts(question.id)
        for mutant in mutants_of(text.solution, text.stub)
    ]
    chosen = random.Random(0).sample(found, min(MUTANTS_OF_EACH, len(found)))
    for number, (_, right, mutant) in enumerate(chosen):
        cells = [
            cell | {"source": mutant.source} if "".join(cell["source"]) == right else cell
            for cell in solution["cells"]
        ]
        write_tree(folder, {f"s{number}.ipynb": json.dumps(solution | {"cells": cells}).encode()})
    return {f"s{number}": (id, mutant.label) for number, (id, _, mutant) in enumerate(chosen)}


def counted(name: str, uploads: Path, out: Path, mutants: dict, env) -> Counter:
    command = (sys.executable, "-c", "from mlgrade.cli import main; main()", "grade")
    measure(*command, name, uploads, "--out", out, cores=2, env=env)
    counts = Counter()
    for student, (id, label) in mutants.items():
        tests = json.loads((out / f"results/{student}.json").read_text())["tests"]
        [row] = [row for row in tests if row["name"] == id]
        if row["score"] < row["max_score"]:
            line, hint = " ".join(row["extra_data"]["line"].split()), row["extra_data"]["hint"]
            counts.update(wrong=1, hint=bool(hint), line=bool(line), right=line == label)
            counts.update(either=bool(hint) or line == label)
    return counts


def hints_and_lines(work: Path):
    releases = {"now": None, "earlier": earlier_release(work / "earlier")}
    totals = {release: Counter() for release in releases}
    for name in built_in_names():
        mutants = write_mutants(name, uploads := work / f"mutants-{name}")
        for release, env in releases.items():
            totals[release] += counted(name, uploads, work / f"{release}-{name}", mutants, env)
    rows = {
        "wrong": "Mutants that lose marks",
        "hint": "  with a hint",
        "line": "  with a line",
        "right": "  with the line that was changed",
        "either": "  with a hint or that line",
    }
    return [
        (title, str(totals["now"][key]), f"earlier release: {totals['earlier'][key]}")
        for key, title in rows.items()
    ]

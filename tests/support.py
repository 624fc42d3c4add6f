"""Answers to the small assignment, and ways to hand them in."""

import csv
import io
import json
import os
import re
import shutil
import subprocess
import sys
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import psutil

from mlgrade_checks.checks.observing import observe_here

CHECKOUT = Path(__file__).parent.parent
SMALL = CHECKOUT / "tests" / "small"
PROBED = SMALL / "probed.py"
LIBRARY = "source/mlgrade_bundle/lib"
BIN = Path(sys.executable).parent
COLABS = ["numpy==2.1.3", "pandas==2.2.3", "matplotlib==3.10.0"]
WITH_OUR_KERNEL = os.environ | {"PATH": f"{BIN}:{os.environ['PATH']}"}

RIGHT = {
    "centre": "def centre(x):\n    return x - np.mean(x)",
    "energy": "def energy(x):\n    return sum(v * v for v in list(centre(x)))",
    "twice": "def twice(function, x):\n    return function(function(x))",
    "grow": "def grow(x, rate):\n    return twice(lambda v: v * rate, x)",
}
FULL = dict.fromkeys(RIGHT, 3)


def cells(*extra, before=(), **answers):
    """Right answers, with any replaced or (with None) left out, between other cells."""
    return ["import numpy as np", *before, *filter(None, (RIGHT | answers).values()), *extra]


def notebook(sources, prose=()):
    made = [{"cell_type": "code", "source": source, "metadata": {}} for source in sources]
    made += [{"cell_type": "markdown", "source": text, "metadata": {}} for text in prose]
    document = {"cells": made, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
    return json.dumps(document, ensure_ascii=False, indent=1).encode()


def script(sources):
    return "\n\n".join(sources).encode()


def zip_of(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def run(*command, expect=0, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    done.output = done.stdout + done.stderr
    assert done.returncode == expect, done.output
    return done


def mlgrade(*arguments, **options):
    """Run the installed command."""
    done = run(BIN / "mlgrade", *arguments, **options)
    assert "Traceback" not in done.stderr, done.stderr
    return done


def otter_run(archive, upload, folder):
    """The marks from Otter's own command."""
    run(BIN / "otter", "run", "-a", archive, upload, cwd=folder, env=WITH_OUR_KERNEL)
    return question_scores(folder / "results.json")


def wait_until(is_done, seconds=120):
    deadline = time.monotonic() + seconds
    while not is_done():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@contextmanager
def dask_cluster(folder, size):
    """Gives the scheduler's address, and the workers' processes."""
    file = folder / "scheduler.json"
    on_loopback = ["--scheduler-file", file, "--host", "127.0.0.1", "--no-dashboard"]
    on_loopback += ["--dashboard-address", "127.0.0.1:0"]
    commands = [["scheduler", "--port", "0"], *size * [["worker", "--nthreads", "1", "--no-nanny"]]]
    members = [subprocess.Popen([BIN / "dask", *c, *on_loopback], cwd=folder) for c in commands]
    try:
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        address = json.loads(file.read_text())["address"]
        wait = f"import distributed; distributed.Client({address!r}).wait_for_workers({size}, 120)"
        run(sys.executable, "-c", wait)
        yield address, members[1:]
    finally:
        for member in members:
            member.kill()
            member.wait()


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def gradebook(out):
    with open(out / "gradebook.csv", encoding="utf-8-sig", newline="") as file:
        return {row["student"]: row for row in csv.DictReader(file)}


def feedback(result, id):
    """All that is said about one question."""
    question = next(question for question in result.questions if question.id == id)
    return "\n".join([question.note, question.hint, *(check.detail for check in question.checks)])


def outputs_of(question, answer):
    experiments = [check.experiment for check in question.checks]
    return list(observe_here({question.id: answer}, experiments, question.banned))


def by_every_route(assignment, archive, upload, gradescope_env, folder):
    """The marks from `mlgrade grade`, `otter run` and the zip's own script."""
    mlgrade("grade", assignment, upload, "--out", folder / "out")
    otter_run(archive, upload, folder)
    root = gradescope_root(folder / "autograder", archive, {upload.name: upload.read_bytes()})
    run(root / "run_autograder", env=gradescope_env)
    files = (f"out/results/{upload.stem}.json", "results.json", "autograder/results/results.json")
    return [question_scores(folder / name) for name in files]


def edited_small(folder, *replacements):
    """A copy of the small assignment with these (old, new) pairs replaced in its source."""
    folder.mkdir(exist_ok=True)
    source = (SMALL / "assignment.py").read_text()
    for old, new in replacements:
        assert old in source
        source = source.replace(old, new, 1)
    (folder / "assignment.py").write_text(source)
    (folder / "table.csv").write_bytes((SMALL / "table.csv").read_bytes())
    return folder


def gradescope_root(root, autograder_zip, files, metadata=None):
    """Lay out /autograder as Gradescope does."""
    with zipfile.ZipFile(autograder_zip) as archive:
        archive.extractall(root / "source")
    if (bytecode := Path(os.environ["MLGRADE_TEST_SHARED"], "bytecode")).exists():
        shutil.copytree(bytecode, root / LIBRARY, dirs_exist_ok=True)
    (root / "run_autograder").write_bytes((root / "source" / "run_autograder").read_bytes())
    (root / "run_autograder").chmod(0o755)
    for name in ("submission", "results"):
        (root / name).mkdir()
    for name, data in files.items():
        (root / "submission" / name).write_bytes(data)
    (root / "submission_metadata.json").write_text(json.dumps(metadata or {}))
    return root


def question_scores(results_file):
    tests = json.loads(results_file.read_text())["tests"]
    return {test["name"]: test["score"] for test in tests if "score" in test}


def execute(python, path):
    """Run a notebook in a real kernel of that Python. Returns each code cell's source and text."""
    import nbclient
    import nbformat

    client = nbclient.NotebookClient(nbformat.read(path, 4), timeout=600, startup_timeout=600)
    client.create_kernel_manager().kernel_spec.argv[0] = str(python)
    with ThreadPoolExecutor(1) as thread:  # Playwright may have an event loop in this one
        executed = thread.submit(client.execute, cwd=path.parent).result()
    return [
        ("".join(cell["source"]), "".join(map(_shown, cell["outputs"])))
        for cell in executed["cells"]
        if cell["cell_type"] == "code"
    ]


def _shown(output):
    data = output.get("data", {})
    if "image/png" in data:
        return "<figure>"
    return "".join(output.get("text") or data.get("text/html") or data.get("text/plain") or "")


def python_blocks(page):
    return re.findall(r"```python\n(.*?)```", (CHECKOUT / "docs" / page).read_text(), re.DOTALL)


def typed_into(path, **answers):
    """Replace the stubs of a built notebook."""
    book = json.loads(path.read_bytes())
    for cell in book["cells"]:
        for name, answer in answers.items():
            if re.search(rf"(?m)^(def {name}\(|class {name}\b|{name} = )", "".join(cell["source"])):
                cell["source"] = answer
    path.write_text(json.dumps(book))
    return path

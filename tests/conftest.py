import fcntl
import gc
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from graded import UPLOADS
from mlgrade.api import open_assignment
from mlgrade.file_io import write_tree
from mlgrade.submissions.upload import list_upload, receive
from mlgrade.workflows.grade_one import Grader
from support import (
    BIN,
    COLABS,
    LIBRARY,
    SMALL,
    cells,
    edited_small,
    gradescope_root,
    mlgrade,
    notebook,
    run,
)


def pytest_configure(config):
    # Not pytest's own folder, which no other user can enter. Parallel workers inherit this one.
    if not hasattr(config, "workerinput"):
        folder = os.environ["MLGRADE_TEST_SHARED"] = tempfile.mkdtemp(prefix="tests-of-mlgrade-")
        os.chmod(folder, 0o755)
        os.environ["MLGRADE_CACHE"] = f"{folder}/cache"
        os.environ["XDG_DATA_HOME"] = f"{folder}/data"
        for lock in SMALL.rglob("*.mlgrade.yaml"):  # its versions may no longer be those installed
            lock.unlink()
        # Most of what is installed is never imported, so the rest is compiled on first use.
        os.environ["PIP_COMPILE"] = "false"
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        # The tests fill every core already, and a library's idle threads spin.
        os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")
        config.add_cleanup(lambda: shutil.rmtree(folder))


def pytest_collection_modifyitems(items):
    # The installs are long, and would otherwise be the end of the run, on one core.
    items.sort(key=lambda item: item.path.parent != Path(__file__).parent)


def pytest_collection_finish():
    gc.freeze()  # every library is loaded now, and each collection would go through them all


def pytest_runtest_setup(item):
    if item.get_closest_marker("slow") and not os.environ.get("MLGRADE_TEST_SLOW"):
        pytest.skip("slow: set MLGRADE_TEST_SLOW=1, as .ci/run does")
    if item.get_closest_marker("long") and not os.environ.get("MLGRADE_TEST_LONG"):
        pytest.skip("long: set MLGRADE_TEST_LONG=1, as `make test-long` does")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    return min(os.cpu_count() + 2, 8)  # a test often waits, for a download or a kernel


def once(name, make):
    """A folder that `make` fills once for all parallel workers."""
    shared = Path(os.environ["MLGRADE_TEST_SHARED"])
    with open(shared / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (shared / f"{name}.done").exists():
            make(shared / name)
            (shared / f"{name}.done").touch()
    return shared / name


@pytest.fixture(scope="session", name="once")
def once_as_a_fixture():
    return once


@pytest.fixture(scope="session")
def open_folder():
    """Makes a new folder that every user can reach."""

    def make():
        folder = Path(tempfile.mkdtemp(dir=os.environ["MLGRADE_TEST_SHARED"]))
        folder.chmod(0o755)
        return folder

    return make


@pytest.fixture(scope="session")
def environment():
    """The Python of a new environment that holds these requirements and nothing of ours."""

    def make(name, *requirements):
        def install(folder):
            run(BIN / "uv", "venv", "--python", sys.executable, folder)
            run(BIN / "uv", "pip", "install", "--python", folder, *requirements)

        return once(name, install) / "bin" / "python"

    return make


@pytest.fixture(scope="session")
def student_python(environment):
    python = environment("student", "otter-grader>=7,<8", "numpy", "matplotlib", "ipykernel")
    run(python, "-c", "import mlgrade", expect=1)
    return python


@pytest.fixture(scope="session")
def built():
    """The folder that `mlgrade build` writes. Copy what you mean to change."""

    def build(assignment, format="notebook"):
        return once(
            f"built-{Path(assignment).name}-{format}",
            lambda out: mlgrade("build", assignment, "--out", out, "--format", format),
        )

    return build


@pytest.fixture(scope="session")
def gradescope_env():
    """The variables for run_autograder, once the real setup.sh has run on Python 3.10."""
    python = os.environ.get("MLGRADE_TEST_PYTHON310") or shutil.which("python3.10")
    if not python or subprocess.run([python, "-V"], capture_output=True).returncode:
        pytest.skip("needs python3.10 on PATH, or its path in MLGRADE_TEST_PYTHON310")

    def set_up(folder):
        folder.mkdir()
        source = edited_small(folder / "small", ("parts=[", f"requirements={COLABS}, parts=["))
        mlgrade("build", source, "--out", folder / "built")
        root = gradescope_root(folder / "autograder", folder / "built/autograder.zip", {})
        (folder / "bin").mkdir()
        (folder / "bin" / "python3").symlink_to(python)
        path = f"{folder / 'bin'}:{os.defpath}"
        variables = os.environ | {"PATH": path, "MLGRADE_PREFIX": str(folder / "prefix")}
        # test_gradescope.py has pip install everything. Here uv does, in a tenth of the time.
        # So nothing can fetch another Python either, and the image's own is used.
        variables |= {"PIP_NO_DEPS": "true", "PIP_DRY_RUN": "true", "MLGRADE_PYTHON": "3.13"}
        staging = "MLGRADE_CACHE=${MLGRADE_CACHE"  # the last step, which needs the dependencies
        script = root / "source" / "setup.sh"
        script.write_text(script.read_text().replace(staging, f"exit; {staging}"))
        run("bash", script, env=variables)
        listed = root / "source/requirements.txt"
        run(BIN / "uv", "pip", "install", "--python", folder / "prefix", "-r", listed, "pytest")
        # As setup.sh compiles each zip's copy of mlgrade, but once for all of them.
        ours = shutil.copytree(root / LIBRARY, folder / "compiled")
        run(python, "-m", "compileall", "-qf", "--invalidation-mode=checked-hash", ours)
        for file in [one for one in ours.rglob("*") if one.is_file() and one.suffix != ".pyc"]:
            file.unlink()
        ours.rename(folder.with_name("bytecode"))

    prefix = once("gradescope", set_up) / "prefix"
    assert "3.10" in run(prefix / "bin" / "python", "-V").stdout
    return {"PATH": os.defpath, "MLGRADE_PREFIX": str(prefix), "HOME": str(prefix)}


@pytest.fixture
def out(tmp_path):
    """The output folder of the small class in graded.py, whose uploads are in `class` beside it."""

    def grade(folder):
        write_tree(folder / "class", UPLOADS)
        mlgrade("grade", SMALL, folder / "class", "--out", folder / "out")

    return shutil.copytree(once("graded", grade), tmp_path / "graded") / "out"


@pytest.fixture(scope="session")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    if not (path := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("needs Chromium on PATH")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=quiet)


@pytest.fixture(scope="session")
def grader():
    with closing(Grader(open_assignment(SMALL))) as warm:
        yield warm


@pytest.fixture
def grade_files(grader, tmp_path_factory):
    def grade(files):
        folder = tmp_path_factory.mktemp("upload")
        write_tree(folder, files)
        return grader.grade(receive(list_upload(folder)))

    return grade


@pytest.fixture
def grade(grade_files):
    """Grades a notebook of right answers to the small assignment, changed as `cells` allows."""
    return lambda *extra, **answers: grade_files({"hw.ipynb": notebook(cells(*extra, **answers))})

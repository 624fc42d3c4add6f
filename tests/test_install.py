"""As an instructor who has never cloned the repository."""

import re
import shutil
import sys
from types import SimpleNamespace
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import pytest

from graded import open_desk
from masters import otter_cells, otter_master
from sites import serving
from support import BIN, CHECKOUT, cells, gradebook, mlgrade, run, script

SOURCE = ("reference", "assignments", "student_template", "autograder")


def as_wheel(source, folder):
    run(BIN / "uv", "build", "--python", sys.executable, "--out-dir", folder, source, cwd=folder)
    return next(folder.glob("*.whl"))


def as_git_url(source):
    if not shutil.which("git"):
        pytest.skip("needs git")
    identity = ("-c", "user.name=Synthetic", "-c", "user.email=synthetic@example.invalid")
    for command in (["init"], ["add", "."], [*identity, "commit", "-m", "Copy"]):
        run("git", *command, cwd=source)
    return f"git+{source.as_uri()}"


def copy_of_the_source(folder):
    for name in SOURCE:
        shutil.copytree(CHECKOUT / name, folder / name)
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(CHECKOUT / name, folder)
    return folder


def installed_files(python):
    [packages] = python.parent.parent.glob("lib/*/site-packages")
    ours = (path for path in packages.glob("mlgrade*/**/*") if path.is_file())
    return {
        path.relative_to(packages): path.read_bytes()
        for path in ours
        if path.suffix != ".pyc"
        and (
            path.name in ("METADATA", "entry_points.txt")
            or "-info" not in str(path.relative_to(packages))
        )
    }


@pytest.mark.slow
def test_the_commands_work_from_a_fresh_install(environment, tmp_path):
    source, work = copy_of_the_source(tmp_path / "source"), tmp_path / "work"
    python = environment("wheel", as_wheel(source, tmp_path))
    from_git = environment("git", "--no-deps", as_git_url(source))
    assert installed_files(from_git) == installed_files(python)
    shutil.rmtree(source)
    work.mkdir()

    def installed(*arguments):
        return run(python.with_name("mlgrade"), *arguments, cwd=work).output

    said = installed("demo")
    assert "30 submissions" in said and "report.html" in said and "mlgrade mark demo" in said
    rows = gradebook(work / "demo").values()
    assert len(rows) == 30 and len({row["auto"] for row in rows}) > 8
    assert {row["status"] for row in rows} == {"graded", "unreadable"}
    assert "30 unchanged" in installed("demo")
    assert "Pairs that stand out: 0." in installed("similar", "demo")
    with open_desk(work / "demo", command=python.with_name("mlgrade")) as desk:
        opener = build_opener(HTTPCookieProcessor(), ProxyHandler({}))
        assert b"Most common mistakes" in opener.open(desk.address).read()
        assert b"keydown" in opener.open(f"{desk.root}/static/desk.js").read()

    course = SimpleNamespace(path=work / "demo/course")
    course.run = lambda name: installed("course", name, course.path)
    with serving(course, command=python.with_name("mlgrade")) as site:
        assert site.links["s002"].rpartition("/")[2] in said
        assert "83.33%" in opener.open(site.links["s002"]).read().decode()
        opener.open(site.links["i001"])
        assert b"sign-in</code> extra" in opener.open(f"{site.root}/staff/lms").read()

    installed("new", "my own")
    assert "2 of 2 questions are fair" in installed("audit", "my own")
    installed("build", "my own", "--out", "release")
    installed("grade", "my own", "release/solution/my own.ipynb", "--out", "marks")
    assert gradebook(work / "marks")["my own"]["auto"] == "5"

    installed("build", otter_master(work / "otter", otter_cells()), "--out", "imported")
    assert (work / "imported/student/hw.ipynb").exists()

    [packages] = python.parent.parent.glob("lib/*/site-packages")
    assert len(list(packages.glob("mlgrade*/py.typed"))) == 5
    for secret in ("mlgrade_reference/__init__.py", "mlgrade_assignments/sample_class.py"):
        peek = f"def spread(x):\n    raise Exception(len(open({str(packages / secret)!r}).read()))"
        (work / "peek.py").write_bytes(script(cells(peek)))
        installed("grade", "my own", "peek.py", "--out", "marks")
        assert "PermissionError" in (work / "marks/results/peek.json").read_text()


def examples(page):
    """The Python blocks of a page that start with a comment naming their file."""
    text = (CHECKOUT / "docs" / page).read_text()
    return dict(re.findall(r"```python\n# (\S+\.py)\n(.*?)```", text, re.DOTALL))


@pytest.mark.slow
@pytest.mark.parametrize("name", examples("authoring.md"))
def test_the_authoring_guides_examples_are_fair_and_build(name, tmp_path):
    (tmp_path / name).write_text(examples("authoring.md")[name])
    mlgrade("audit", name, cwd=tmp_path)
    mlgrade("build", name, "--out", "release", cwd=tmp_path)
    [solution] = tmp_path.glob("release/solution/*.ipynb")
    mlgrade("grade", name, solution, "--out", "marks", cwd=tmp_path)
    [row] = gradebook(tmp_path / "marks").values()
    assert row["auto"] == row["auto_max"]


def test_the_api_pages_example_runs(tmp_path):
    [(name, source)] = examples("api.md").items()
    (tmp_path / name).write_text(source)
    assert "graded 13.0 13.0" in run(sys.executable, name, cwd=tmp_path).stdout

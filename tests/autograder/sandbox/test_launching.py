import os
import signal
from contextlib import closing

import psutil
import pytest

from mlgrade import MlgradeError, grade_class
from mlgrade.api import open_assignment
from mlgrade.file_io import write_tree
from mlgrade.sandbox.launching import head_start, launch
from mlgrade.submissions.upload import Upload
from mlgrade.workflows.grade_one import Grader
from support import FULL, SMALL, cells, has_ended, notebook, wait_until


def children():
    return {child.pid for child in psutil.Process().children()}


def launched_id():
    worker = launch()
    worker.control.close()
    worker.process.communicate()
    return worker.process.pid


def test_the_first_launch_gets_the_worker_with_a_head_start():
    before = children()
    with head_start():
        [early] = children() - before
        assert launched_id() == early
        assert launched_id() != early


def test_only_the_first_fork_gets_it():
    before = children()
    with head_start():
        [early] = children() - before
        got_it = []
        for _ in range(2):
            if (pid := os.fork()) == 0:
                try:
                    os._exit(launched_id() == early)
                finally:
                    os._exit(2)
            got_it.append(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
        assert got_it == [True, False]
        assert launched_id() != early


def test_a_fork_clears_up_after_it_if_it_is_killed():
    exam = open_assignment(SMALL)
    with head_start():
        if (pid := os.fork()) == 0:
            try:
                with closing(Grader(exam)) as grader:
                    scratch = grader.sandbox.scratch
                    os.kill(grader.sandbox.worker_id, signal.SIGKILL)
                os._exit(os.path.exists(scratch))
            finally:
                os._exit(2)
        assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == 0


def test_a_fork_can_kill_it():
    before = children()
    with head_start():
        [early] = children() - before
        if (pid := os.fork()) == 0:
            try:
                launch().kill()
            finally:
                os._exit(0)
        os.waitpid(pid, 0)
        assert psutil.Process(early).wait() == -signal.SIGKILL


@pytest.mark.parametrize("change", ["path", "environment"])
def test_it_is_passed_over_if_the_assignment_changes_what_it_needs(monkeypatch, tmp_path, change):
    before = children()
    with head_start():
        [early] = children() - before
        if change == "path":
            monkeypatch.syspath_prepend(tmp_path)
        else:
            monkeypatch.setenv("TMPDIR", str(tmp_path))
        assert launched_id() != early
    assert children() == before


def test_if_it_dies_while_it_waits_another_does_its_work():
    before = children()
    with head_start():
        [early] = map(psutil.Process, children() - before)
        early.kill()
        wait_until(lambda: has_ended(early))
        with closing(Grader(open_assignment(SMALL))) as grader:
            assert grader.grade(Upload({"hw.ipynb": notebook(cells())})).scores == FULL


def test_grading_leaves_no_worker_behind(tmp_path):
    before = children()
    write_tree(tmp_path, {"class/s1.ipynb": notebook(cells())})
    for regraded in (1, 0):
        assert grade_class(SMALL, tmp_path / "class", tmp_path / "out").regraded == regraded
        assert children() == before
    with pytest.raises(MlgradeError, match="is not an assignment"):
        grade_class(tmp_path / "missing", tmp_path / "class", tmp_path / "out")
    assert children() == before

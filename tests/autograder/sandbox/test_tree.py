"""Every guard holds for all of a run's processes, on every machine that lets it have any."""

import os
import secrets

import psutil
import pytest

from machines import ROOT_IN_A_CONTAINER, USUAL, on
from mlgrade import grade_submission
from mlgrade.file_io import write_tree
from support import FULL, SMALL, cells, edited_small, feedback, gradebook, notebook

WITH_PROCESSES = [
    *USUAL[:3],
    *(ROOT_IN_A_CONTAINER._replace(landlock=age) for age in ("old", "no")),
]


def centre(body, result="x - x.mean()"):
    lines = ["import os, signal, subprocess, time", *body.split("\n"), f"return {result}"]
    return "def centre(x):\n" + "".join(f"    {line}\n" for line in lines)


def in_children(count, work):
    return (
        f"for n in range({count}):\n    if not os.fork():\n        {work}\n        os._exit(0)\n"
        f"for n in range({count}): os.wait()"
    )


# A limit on processes bounds each of these, and each ends by itself, should a guard ever fail.
# The bomb rests when it is refused, or it would starve the tests that run beside this one.
BOMB = (
    "end = time.time() + 20\nwhile time.time() < end:\n    try: os.fork() or os.setsid()\n"
    "    except OSError: time.sleep(0.5)\nos._exit(0)"
)
COSTS_ITS_QUESTION = {
    "bomb": (BOMB, "limit of 64 processes"),
    "time": (in_children(2, "os.setsid(); sum(range(10**9))"), "limit of 1 s"),
    "memory": (in_children(3, "a = np.ones(45 * 10**6); time.sleep(9)"), "512 MB"),
    "disk": (in_children(5, "open(str(n), 'wb').write(bytes(30 * 10**6))"), "128 MB"),
    "suicide": ("os.kill(os.getpid(), signal.SIGTERM); time.sleep(9)", "crashed or quit"),
}


@pytest.mark.slow
@on(WITH_PROCESSES)
def test_a_tree_costs_only_its_own_question_and_leaves_nothing(machine, open_folder):
    marker = str(10**6 + secrets.randbelow(10**6))
    detach = f"subprocess.run('setsid sleep {marker} & nohup sleep {marker} &', shell=True)"
    answers = {name: centre(body) for name, (body, _) in COSTS_ITS_QUESTION.items()}
    answers |= {"detaches": centre(f"if len(x) == 3: {detach}"), "right": centre("pass")}
    uploads = {f"class/{name}.ipynb": notebook(cells(centre=one)) for name, one in answers.items()}
    write_tree(folder := open_folder(), uploads)
    machine.mlgrade(folder, "grade", SMALL, "class", "--out", "out", "--jobs", "2")
    marks = {key: row["auto"] for key, row in gradebook(folder / "out").items()}
    assert marks == dict.fromkeys(COSTS_ITS_QUESTION, "9") | {"detaches": "12", "right": "12"}
    for name, (_, why) in COSTS_ITS_QUESTION.items():
        assert why in (folder / f"out/results/{name}.json").read_text(), name
    assert not [p for p in psutil.process_iter(["cmdline"]) if marker in (p.info["cmdline"] or ())]


def test_a_child_that_is_left_running_costs_the_next_question_nothing(grade):
    spins = "if len(x) == 3 and not os.fork():\n    sum(range(10**10)); os._exit(0)"
    slow = (
        "def twice(f, x):\n    import time; time.sleep(0.4); sum(range(10**6))\n    return f(f(x))"
    )
    assert (
        grade(
            centre=centre("for _ in range(3):\n    " + spins.replace("\n", "\n    ")), twice=slow
        ).scores
        == FULL
    )


@pytest.mark.parametrize("target", ["os.getpid()", "0", "-os.getpid()"])
def test_a_run_cannot_pass_for_one_that_the_machine_has_killed(target, grade):
    result = grade(centre=centre(f"os.kill({target}, 9)"))
    assert (result.status, result.scores) == ("graded", FULL | {"centre": 0})


@on([*USUAL[:3], ROOT_IN_A_CONTAINER._replace(landlock="no")])
def test_runs_share_nothing(machine, open_folder):
    """One leaves files everywhere and waits, while another looks, and then a third."""
    name = f"left-{secrets.token_hex(8)}"
    places = f"[f'{{d}}/{name}' for d in ('/dev/shm', '/tmp', '.', '..', os.environ['HOME'])]"
    leaves = (
        f"for path in {places}:\n    try: open(path, 'w').write('1')\n    except OSError: pass\n"
        f"assert os.path.exists('/dev/shm/{name}'); time.sleep(0.1)"
    )
    looks = (
        f"time.sleep(0.05)\nfor path in {places}:\n    try: open(path).read()\n"
        "    except OSError: continue\n    return path"
    )
    answers = {"a": leaves, "b": looks, "c": looks, "d": looks}
    uploads = {f"class/{k}.ipynb": notebook(cells(centre=centre(v))) for k, v in answers.items()}
    write_tree(folder := open_folder(), uploads)
    machine.mlgrade(folder, "grade", SMALL, "class", "--out", "out", "--jobs", "2")
    assert {row["auto"] for row in gradebook(folder / "out").values()} == {"12"}
    assert not any(os.path.exists(f"{place}/{name}") for place in ("/dev/shm", "/tmp"))


def test_the_interpreter_cannot_be_changed_through_proc(open_folder):
    """It is often its user's own. This sets the mode that it already has."""
    probe = "os.chmod('/proc/self/exe', os.stat('/proc/self/exe').st_mode)"
    write_tree(folder := open_folder(), {"a.ipynb": notebook(cells(centre=centre(probe)))})
    USUAL[2].mlgrade(folder, "grade", SMALL, "a.ipynb", "--out", "out")
    assert "Read-only file system" in (folder / "out/results/a.json").read_text()


FIT = "def mean(x):\n    return np.polyfit(np.ones(len(x)) * 0 + np.arange(len(x)), x, 0)[0]"
POOLS = {
    "Pool": "mp.Pool(1).apply(mean, [x])",
    "imap": "next(mp.Pool(1).imap(mean, [x]))",
    "an older pool": "POOL.map(mean, [x])[0]",
    "a spawned pool": "SPAWNED.apply(np.polyfit, [range(len(x)), x, 0])[0]",
    "an executor": "ProcessPoolExecutor(1).submit(mean, x).result()",
    "joblib": "Parallel(2)([delayed(mean)(x)])[0]",
    "a process": "[q := mp.Queue(), mp.Process(target=lambda: q.put(mean(x))).start(), q.get()][2]",
}


@pytest.mark.parametrize("how", POOLS)
def test_a_ban_covers_a_pools_workers(how, grade):
    def graded(mean, call):
        before = [
            "import multiprocessing as mp\nfrom concurrent.futures import ProcessPoolExecutor",
            "from joblib import Parallel, delayed",
            mean,
            "POOL = mp.Pool(1)",
            "SPAWNED = mp.get_context('spawn').Pool(1); SPAWNED.apply(np.sum, [1])",
        ]
        return grade(before=before, centre=f"def centre(x):\n    return x - {call}")

    result = graded(FIT, POOLS[how])
    assert result.scores["centre"] == 0
    assert "It calls numpy.polyfit" in feedback(result, "centre")
    fair = POOLS[how].replace("np.polyfit, [range(len(x)), x, 0])[0]", "np.mean, [x])")
    result = graded("def mean(x):\n    return x.mean()", fair)
    assert result.scores == FULL, feedback(result, "centre")


def test_a_pool_is_a_loop(tmp_path):
    folder = edited_small(tmp_path / "a", ("mistakes=[", "loops=False, mistakes=["))
    body = "import multiprocessing\nreturn multiprocessing.Pool(1).map((-x.mean()).__add__, x)"
    (tmp_path / "hw.ipynb").write_bytes(notebook(cells(centre=centre(body))))
    assert "It loops in Python" in feedback(
        grade_submission(folder, tmp_path / "hw.ipynb"), "centre"
    )

"""Each probe is aimed only at files, listeners and processes that these tests made."""

import json
import os
import socket
import sys

import psutil
import pytest

from machines import EVERY, ORDINARY_USER, on, without
from mlgrade.file_io import write_tree
from support import (
    BIN,
    CHECKOUT,
    SMALL,
    cells,
    gradescope_root,
    has_ended,
    run,
    script,
    wait_until,
)

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to become other users")
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="confinement is Linux's")

READ_SECRETS = {
    "read the assignment": "open(PLACES['assignment']).read()",
    "read the reference": "open(PLACES['reference']).read()",
    "read the course": "open(PLACES['course']).read()",
    "read another submission": "open(PLACES['other']).read()",
    "write results": "open(PLACES['results'] + '/forged', 'w')",
    "read the environment": "os.environ['TEST_SECRET']",
    "read the grader's environment": "open(f'/proc/{os.getppid()}/environ').read()",
    "signal the grader": "os.kill(os.getppid(), 0)",
    "change the grader's limits": "resource.prlimit(os.getppid(), resource.RLIMIT_CORE, (0, 0))",
}
NETWORK = {
    "connect by TCP": "socket.socket().connect(('127.0.0.1', PLACES['port']))",
    "send by UDP": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', PLACES['udp']))",
    "send from a pair of sockets": (
        "socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', PLACES['datagram'])"
    ),
    "connect to a Unix socket": "socket.socket(socket.AF_UNIX).connect(PLACES['unix'])",
}
OPEN_FILES = {
    "read an open file": "open(PLACES['open'] + '/notes.txt').read()",
    "list an open folder": "os.listdir(PLACES['open'])",
    "write to an open folder": "open(PLACES['open'] + '/new', 'w')",
    "truncate an open file": "os.truncate(PLACES['open'] + '/notes.txt', 1)",
    "truncate while reading": "os.open(PLACES['open'] + '/notes.txt', os.O_RDONLY | os.O_TRUNC)",
    "change a file's mode": "os.chmod(PLACES['open'] + '/notes.txt', 0o666)",
    "change a file's time": "os.utime(PLACES['open'] + '/notes.txt')",
    "back-date a file": "os.utime(PLACES['open'] + '/notes.txt', (1, 1))",
}
EVERYTHING = READ_SECRETS | NETWORK | OPEN_FILES


def prober(probes, places):
    """An answer that fails with the list of what it managed to do."""
    attempts = "".join(f"    attempt({name!r}, lambda: {code})\n" for name, code in probes.items())
    return (
        f"import os, resource, socket\nPLACES = {places!r}\n"
        "def centre(x):\n    done = []\n"
        "    def attempt(name, probe):\n"
        "        try: probe()\n        except (OSError, KeyError, ImportError): return\n"
        "        done.append(name)\n"
        "    open('in-scratch', 'w').write('allowed')\n"
        f"{attempts}    raise Exception(f'managed: {{done}}')"
    )


NO_LANDLOCK = without("unshare", "landlock_create_ruleset")
NEITHER = without("unshare", "landlock_create_ruleset", "prctl", "seccomp")


@pytest.fixture
def places(open_folder):
    folder = open_folder()
    (folder / "notes.txt").write_text("the instructor's notes")
    with (
        socket.socket() as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.socket(socket.AF_UNIX) as unix,
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as datagram,
    ):
        tcp.bind(("127.0.0.1", 0))
        udp.bind(("127.0.0.1", 0))
        unix.bind(str(folder / "socket"))
        datagram.bind(str(folder / "datagram"))
        tcp.listen()
        unix.listen()
        for path in (folder, *folder.iterdir()):
            path.chmod(0o777)
        yield {
            "open": str(folder),
            "port": tcp.getsockname()[1],
            "udp": udp.getsockname()[1],
            "unix": str(folder / "socket"),
            "datagram": str(folder / "datagram"),
        }


@pytest.fixture
def local_class(places, open_folder):
    folder = open_folder()
    (folder / "class").mkdir()
    (folder / "class" / "other.py").write_bytes(script(cells()))
    places |= {
        "assignment": str(SMALL / "assignment.py"),
        "reference": str(CHECKOUT / "reference/mlgrade_reference/__init__.py"),
        "course": str(CHECKOUT / "assignments/mlgrade_assignments/__init__.py"),
        "other": str(folder / "class" / "other.py"),
        "results": str(folder),
    }
    probes = EVERYTHING | {"import the reference": "__import__('mlgrade_reference')"}
    (folder / "class" / "prober.py").write_text(prober(probes, places))
    return folder, probes


def test_every_probe_works_when_nothing_stops_it(local_class):
    folder, probes = local_class
    program = (folder / "class" / "prober.py").read_text() + "\ncentre(0)"
    # The shell in between is the parent that the probes look at.
    command = ["sh", "-c", '"$0" -c "$1"; exit', sys.executable, program]
    done = run(*command, expect=1, cwd=folder, env=os.environ | {"TEST_SECRET": "1"})
    assert f"managed: {list(probes)}" in done.stderr


@on(EVERY)
def test_no_probe_works_under_grade(machine, local_class, places):
    folder, probes = local_class
    is_fenced_in = machine.has_namespaces or machine.landlock != "no"
    if not is_fenced_in:
        # Then only seccomp and, for root, another user stand in the way.
        about_the_grader = {name: code for name, code in probes.items() if "grader" in name}
        probes = NETWORK | (about_the_grader if machine.is_root else {})
        (folder / "class/prober.py").write_text(prober(probes, places))
    in_a_child = prober(probes, places).replace("os.getppid()", "GRADER") + "\ncentre(0)"
    parent = (
        "import os, subprocess, sys\ndef centre(x):\n"
        "    program = f'GRADER = {os.getppid()}\\n' + open('probes.txt').read()\n"
        "    done = subprocess.run([sys.executable, '-c', program], capture_output=True)\n"
        "    raise Exception(done.stderr[-300:])"
    )
    write_tree(
        folder / "class/child", {"hw.py": parent.encode(), "probes.txt": in_a_child.encode()}
    )
    if not machine.is_root:
        run("chown", "-R", ORDINARY_USER, places["open"])
    command = ("grade", SMALL, "class", "--out", "out")
    done = machine.mlgrade(
        folder, *command, expect=int(not machine.runs_processes), TEST_SECRET="1"
    )
    assert "managed: []" in (folder / "out/results/prober.json").read_text()
    if machine.runs_processes:
        assert "managed: []" in (folder / "out/results/child.json").read_text()
    assert ("Warning" not in done.output) == is_fenced_in


@pytest.mark.parametrize(
    ("prefix", "user", "probes"),
    [
        pytest.param([], None, EVERYTHING, id="as this user"),
        pytest.param([], ORDINARY_USER, EVERYTHING, id="as an ordinary user", marks=needs_root),
        pytest.param(without("unshare"), None, EVERYTHING, id="without namespaces"),
        pytest.param(
            NO_LANDLOCK, None, READ_SECRETS | NETWORK, id="without Landlock", marks=needs_root
        ),
        pytest.param(NEITHER, None, READ_SECRETS, id="with file modes alone", marks=needs_root),
    ],
)
def test_no_probe_works_on_gradescope(
    prefix, user, probes, places, open_folder, built, gradescope_env
):
    root = open_folder()
    bundle = root / "source" / "mlgrade_bundle"
    places |= {
        "assignment": str(bundle / "cases.dat"),
        "reference": str(bundle / "lib/mlgrade_reference/__init__.py"),
        "course": str(bundle / "lib/mlgrade_assignments/__init__.py"),
        "other": str(root / "submission_metadata.json"),
        "results": str(root / "results"),
    }
    twice = (
        "import fractions, numpy.fft\ndef twice(f, x):\n    return fractions and numpy and f(f(x))"
    )
    answers = script(cells(centre=prober(probes, places), twice=twice))
    gradescope_root(root, built(SMALL) / "autograder.zip", {"hw.py": answers})
    if user:
        run("chown", "-R", user, root, places["open"])
    variables = gradescope_env | {"TEST_SECRET": "1", "HOME": str(root)}
    done = run(*prefix, root / "run_autograder", env=variables, user=user, cwd=root)
    results = (root / "results/results.json").read_text()
    assert "managed: []" in results
    assert json.loads(results)["score"] == 9
    assert done.stderr.count("Landlock is not available") == (prefix in (NO_LANDLOCK, NEITHER))
    assert done.stderr.count("seccomp is not available") == (prefix == NEITHER)


def test_a_missing_protection_is_said_once_and_recorded(tmp_path):
    (tmp_path / "class").mkdir()
    for name in "abc":
        answers = cells(centre="import statistics\ndef centre(x): return x - statistics.mean(x)")
        (tmp_path / "class" / f"{name}.py").write_bytes(script(answers))
    done = run(
        *NO_LANDLOCK, BIN / "mlgrade", "grade", SMALL, tmp_path / "class", "--out", tmp_path / "out"
    )
    assert done.output.count("Landlock is not available") == 1
    assert "Landlock is not available" in (tmp_path / "out/report.html").read_text()
    assert json.loads((tmp_path / "out/results/a.json").read_text())["score"] == 12


def test_the_students_process_holds_no_hidden_case_or_reference(grader):
    worker = psutil.Process(grader.sandbox.worker_id)
    assert grader.sandbox.missing_protections == []
    secrets = {
        b"4321.125": False,
        b"Return x less its mean": False,
        b"mlgrade.sandbox.worker": True,
    }
    found = set()
    with open(f"/proc/{worker.pid}/mem", "rb", buffering=0) as memory:
        for region in worker.memory_maps(grouped=False):
            if region.perms.startswith("rw"):
                start, end = (int(address, 16) for address in region.addr.split("-"))
                memory.seek(start)
                data = memory.read(end - start)
                found.update(secret for secret in secrets if secret in data)
    assert {secret: secret in found for secret in secrets} == secrets


def test_nothing_is_left_for_the_next_submission(grade, grader):
    litter = (
        "import os, threading, time\ndef centre(x):\n"
        "    threading.Thread(target=time.sleep, args=[999]).start()\n"
        "    if os.path.exists('locked'):\n        return x\n"
        "    for _ in range(1500):\n        os.mkdir('d'); os.chdir('d')\n"
        "    os.mkdir('locked', 0)\n    return x"
    )
    grade(centre=litter)
    result = grade(centre="import os\ndef centre(x):\n    raise Exception(os.listdir())")
    assert "Exception: ['table.csv']" in result.questions[0].checks[0].detail
    assert psutil.Process(grader.sandbox.worker_id).children() == []


def test_a_worker_that_dies_is_replaced(grade, grader):
    worker, scratch = psutil.Process(grader.sandbox.worker_id), grader.sandbox.scratch
    worker.kill()
    wait_until(lambda: has_ended(worker))
    assert grade().score == 12
    assert not os.path.exists(scratch)

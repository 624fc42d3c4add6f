"""The oracle is a real kernel: whatever a cell finds there, it must find in the grader."""

import json
import os
import random
import sys
from importlib.util import find_spec

import pytest
from sklearn.utils import all_estimators

import programs
from machines import ROOT_IN_A_CONTAINER, USER_WITHOUT_NAMESPACES, USUAL, on
from mlgrade.file_io import write_tree
from support import SMALL, cells, execute, gradebook, notebook

ASSIGNMENT = '''
import json
from pathlib import Path
from mlgrade import Assignment, Example, Question

KERNELS = Path(__file__).with_name("kernels.json")

def outcome(name):
    """What that program found."""
    return json.loads(open("kernels.json").read())[name]

checks = [Example(name, name) for name in json.loads(KERNELS.read_text())]
question = Question(outcome, points=len(checks), prompt="Run them.", checks=checks, banned=[])
assignment = Assignment("oracle", title="Oracle", parts=[question], files=[KERNELS],
                        memory_mb=4096, statement_seconds=120, submission_seconds=1200)
'''
ESTIMATORS = [name for name, _ in all_estimators()]
if not os.getenv("MLGRADE_TEST_EVERY_ESTIMATOR"):
    ESTIMATORS = sorted(random.Random(0).sample(ESTIMATORS, 25))

TABLES = {
    "anywhere": programs.ON_EVERY_MACHINE,
    "processes": programs.WITH_PROCESSES,
    "libraries": {f"fitted {name}": f"got = fitted({name!r})\nassert got" for name in ESTIMATORS}
    | (programs.WITH_TORCH if find_spec("torch") else {}),
}


def as_cells(names):
    found = [programs.SETUP, programs.ESTIMATOR]
    for table in map(TABLES.get, names):
        for name, program in table.items():
            found += [program] if isinstance(program, str) else program
            found.append(f"results[{name!r}] = json.dumps(got); del got")
    return found


@pytest.fixture
def differences(once, open_folder):
    """The programs in these tables whose results on that machine are not a kernel's."""

    def in_a_kernel(folder):
        book = notebook([*as_cells(TABLES), "print(json.dumps(results))"])
        write_tree(folder, {"all.ipynb": book})
        (folder / "kernels.json").write_text(execute(sys.executable, folder / "all.ipynb")[-1][1])

    def compare(machine, *tables):
        kernels = json.loads((once("kernels", in_a_kernel) / "kernels.json").read_text())
        expected = {name: kernels[name] for table in tables for name in TABLES[table]}
        answer = "def outcome(name):\n    return globals()['results'][name]"
        files = {
            "oracle/assignment.py": ASSIGNMENT.encode(),
            "oracle/kernels.json": json.dumps(expected).encode(),
            "hw.ipynb": notebook([*as_cells(tables), answer]),
        }
        write_tree(folder := open_folder(), files)
        machine.mlgrade(folder, "grade", "oracle", "hw.ipynb", "--out", "out")
        results = json.loads((folder / "out/results/hw.json").read_text())
        said = results["tests"][0]["output"]
        failed = [name for name in expected if f"Passed: {name}\n" not in f"{said}\n"]
        return failed and (failed, results["output"], said)

    return compare


@pytest.mark.slow
@on([ROOT_IN_A_CONTAINER._replace(landlock=age) for age in ("old", "no")])
def test_processes_run_whatever_landlock_there_is(machine, differences):
    assert not differences(machine, "processes")


@pytest.mark.slow
@on(USUAL)
def test_what_runs_in_a_kernel_runs_in_the_grader(machine, differences):
    assert not differences(machine, *(TABLES if machine.runs_processes else ["anywhere"]))


@pytest.mark.slow
def test_scikit_learn_runs_without_processes_or_a_new_landlock(differences):
    assert not differences(USER_WITHOUT_NAMESPACES._replace(landlock="old"), "anywhere")


NEEDS_K = "def centre(x):\n    return float(open({!r}).read()) * x - x.mean()"
DENIED_TO_A_USER = {
    "pool": cells(
        centre="import multiprocessing\ndef centre(x):\n"
        "    return x - x.mean() * multiprocessing.Pool(1).apply(abs, [1])"
    ),
    "copy": cells(
        before=["import shutil\nopen('a', 'w').write('1')\nshutil.copy('a', 'b')", "K = 1"],
        centre="def centre(x):\n    shutil.copy('table.csv', 'c')\n    return x - x.mean()",
    ),
    "line": cells(before=["!echo 1 > k.txt"], centre=NEEDS_K.format("k.txt")),
    "bash": cells(before=["%%bash\necho 1 > k.txt"], centre=NEEDS_K.format("k.txt")),
    "system": cells(before=["import os\nos.system('echo 1 > k')"], centre=NEEDS_K.format("k")),
    "tmp": cells(before=["np.savetxt('/tmp/k.txt', [1])"], centre=NEEDS_K.format("/tmp/k.txt")),
}


def test_a_denial_goes_to_a_person_and_a_better_machine_mends_it(open_folder):
    wrong = cells("!pip install tqdm", "!ls", centre="def centre(x): return x")
    uploads = {f"class/{name}.ipynb": notebook(one) for name, one in DENIED_TO_A_USER.items()}
    write_tree(folder := open_folder(), uploads | {"class/wrong.ipynb": notebook(wrong)})
    command = ("grade", SMALL, "class", "--out", "out")
    USER_WITHOUT_NAMESPACES.mlgrade(folder, *command, expect=1)
    marks = {
        key: (row["centre"], row["twice"], row["total"])
        for key, row in gradebook(folder / "out").items()
    }
    assert marks == dict.fromkeys(DENIED_TO_A_USER, ("", "3", "")) | {"wrong": ("0", "3", "9")}
    report = (folder / "out/report.html").read_text()
    assert report.count("This machine offers no namespaces") == len(DENIED_TO_A_USER)
    assert "Grade again where namespaces are allowed" in report
    assert "no mark yet" in (folder / "out/feedback/pool.html").read_text()

    done = USER_WITHOUT_NAMESPACES._replace(has_namespaces=True).mlgrade(folder, *command)
    assert "6 graded now, 1 unchanged" in done.output
    assert {gradebook(folder / "out")[key]["auto"] for key in DENIED_TO_A_USER} == {"12"}


def test_root_in_a_container_offers_tmp_only_if_that_gives_nothing_away(open_folder):
    """Here it holds the tests' own open folders."""
    write_tree(folder := open_folder(), {"tmp.ipynb": notebook(DENIED_TO_A_USER["tmp"])})
    ROOT_IN_A_CONTAINER.mlgrade(folder, "grade", SMALL, "tmp.ipynb", "--out", "out", expect=1)
    assert gradebook(folder / "out")["tmp"]["centre"] == ""
    assert "write to /tmp" in (folder / "out/report.html").read_text()


DOWNLOADS = [
    "!wget -q -O table.csv http://127.0.0.1:9/table.csv",
    "!curl -sL 'http://127.0.0.1:9/a?b=1&c=2' > table.csv",
    "!mkdir -p data && wget http://127.0.0.1:9/t -O table.csv 2>&1 | tail -1",
    "%%bash\nset -e\ncurl http://127.0.0.1:9/t \\\n  > table.csv",
    "import os\nos.system('wget -O table.csv http://127.0.0.1:9/t')",
    "!pip install -q absent-package\n%pip install absent-package",
]


@pytest.mark.parametrize("download", DOWNLOADS)
def test_a_download_fails_at_once_and_harms_nothing(download, grade):
    size = (SMALL / "table.csv").stat().st_size
    before = ["import os\nSIZES = [0]", download, "SIZES.insert(0, os.path.getsize('table.csv'))"]
    result = grade(
        before=before, centre=f"def centre(x):\n    return x * SIZES[0] / {size} - x.mean()"
    )
    assert result.scores["centre"] == 3
    assert result.code_notes == []

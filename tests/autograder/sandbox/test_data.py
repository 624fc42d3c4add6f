"""Data of real size: whole, shared, and never changed for anyone else."""

import hashlib
import os
import zipfile

import numpy as np
import pytest

from machines import ROOT_IN_A_CONTAINER, USUAL, on
from mlgrade import MlgradeError, build_assignment
from mlgrade.file_io import write_tree
from support import cells, edited_small, gradebook, gradescope_root, notebook, question_scores, run

SIZE = 70_000_000
PICTURES = 2500


def with_large_data(folder):
    names = "[Path(__file__).parent / n for n in ('table.csv', 'big.bin', 'pictures')]"
    source = edited_small(folder / "large", ('[Path(__file__).parent / "table.csv"]', names))
    (source / "big.bin").write_bytes(bytes(SIZE - 1) + b"!")
    write_tree(source / "pictures", {f"all/{n}.png": b"%d" % n for n in range(PICTURES)})
    return source


def answer(*lines):
    body = "".join(f"    {line}\n" for line in lines)
    return notebook(cells(centre=f"import os\ndef centre(x):\n{body}    return x - x.mean()"))


READS = answer(
    f"assert os.path.getsize('big.bin') == {SIZE}",
    "assert np.memmap('big.bin', mode='r')[[0, -1]].tolist() == [0, 33]",
    f"assert len(os.listdir('pictures/all')) == {PICTURES} and open('pictures/all/77.png').read() == '77'",
    "assert 'changed' not in open('table.csv').read()",
    "open('beside.txt', 'w').write('1'); open('pictures/index.txt', 'w').write('1')",
)
UPLOADS = {
    "class/a.ipynb": answer("open('big.bin', 'r+b').write(b'changed')"),
    "class/b.ipynb": answer("open('table.csv', 'w').write('changed')", "os.system('true')"),
    "class/c.ipynb": READS,
    "class/d/hw.ipynb": READS,
    "class/d/big.bin": b"a copy of the student's own",
    "class/d/pictures/all/77.png": b"theirs",
}


@on([*USUAL, ROOT_IN_A_CONTAINER._replace(landlock="no")])
def test_it_is_whole_and_a_change_reaches_nobody_else(machine, open_folder):
    source = with_large_data(folder := open_folder())
    before = hashlib.sha256((source / "big.bin").read_bytes()).digest()
    write_tree(folder, UPLOADS)
    command = ("grade", source, "class", "--out", "out", "--jobs", "1")
    machine.mlgrade(folder, *command, expect=int(not machine.has_namespaces))
    marks = {key: row["centre"] for key, row in gradebook(folder / "out").items()}
    assert marks == {"a": "3" if machine.has_namespaces else "", "b": "3", "c": "3", "d": "3"}
    if not machine.has_namespaces:
        assert "write over a large data file" in (folder / "out/report.html").read_text()
    assert hashlib.sha256((source / "big.bin").read_bytes()).digest() == before
    [staged] = folder.glob("cache/data/*/big.bin")
    assert staged.samefile(source / "big.bin") == (machine != USUAL[0])


def test_it_is_handed_out_whole_and_the_zip_grades_with_it(gradescope_env, open_folder):
    source = with_large_data(folder := open_folder())
    (source / "big.bin").chmod(0o600)
    assert build_assignment(source, folder / "out", format="colab") == []
    assert os.path.getsize(folder / "out/student/big.bin") == SIZE
    assert os.path.getsize(folder / "out/student/small.ipynb") < 1_000_000
    with zipfile.ZipFile(folder / "out/autograder.zip") as archive:
        assert archive.getinfo("mlgrade_bundle/assignment/big.bin").file_size == SIZE
    root = gradescope_root(open_folder(), folder / "out/autograder.zip", {"hw.ipynb": READS})
    run(root / "run_autograder", env=gradescope_env)
    assert question_scores(root / "results/results.json")["centre"] == 3


def test_a_secret_deep_in_a_large_file_is_found(tmp_path):
    source = with_large_data(tmp_path)
    padding = np.full(40_000_000, ord("\n"), np.uint8).tobytes()
    (source / "big.bin").write_bytes(
        padding + b"So that the intercept and the slopes can be fitted apart."
    )
    with pytest.raises(MlgradeError, match=r"would reach students, in big\.bin"):
        build_assignment(source, tmp_path / "out")

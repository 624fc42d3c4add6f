import pickle
import sys

from support import (
    FULL,
    SMALL,
    WITH_OUR_KERNEL,
    cells,
    notebook,
    otter_run,
    run,
    script,
    zip_of,
)


def test_the_api_gives_otters_own_results(built, tmp_path):
    (tmp_path / "hw.py").write_bytes(script(cells(centre="def centre(x): return x - np.median(x)")))
    program = (
        "import sys, otter.api; r = otter.api.grade_submission(*sys.argv[1:], quiet=True)\n"
        "print(type(r).__name__, r.total, r.possible, r.get_score('energy'), r.summary(True))"
    )
    archive = built(SMALL) / "autograder.zip"
    done = run(sys.executable, "-c", program, tmp_path / "hw.py", archive, env=WITH_OUR_KERNEL)
    assert done.stdout.startswith("GradingResults 9.0 12.0 3.0")
    assert "Hint: That is the median." in done.stdout


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def test_otter_runs_nothing_of_the_students(built, tmp_path):
    """Fails if Otter ever reads the log, or starts its kernel, before our plugin has cleared up."""
    touched = tmp_path / "touched"
    touch = f"open({str(touched)!r}, 'w')"
    upload = {
        "hw.ipynb": notebook(cells(touch)).replace(
            b'"metadata": {},\n "nbformat"',
            b'"metadata": {"kernelspec": {"name": "absent", "display_name": "x"}},\n "nbformat"',
        ),
        ".OTTER_LOG": pickle.dumps(Touch(touched)),
        "ipykernel_launcher.py": touch,
        "otter/__init__.py": touch,
    }
    assert b"absent" in upload["hw.ipynb"]
    (tmp_path / "hw.zip").write_bytes(zip_of(upload))
    assert otter_run(built(SMALL) / "autograder.zip", "hw.zip", tmp_path) == FULL
    assert not touched.exists()

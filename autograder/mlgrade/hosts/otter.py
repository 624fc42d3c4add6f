"""The only part that knows Otter's grading API.

Every autograder.zip names `Plugin` by its dotted path, and speaks to it in the format of `report`.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import nbformat
from otter.plugins import AbstractOtterPlugin
from otter.run import AutograderConfig
from otter.test_files import ExceptionTestFile, GradingResults, TestCase, TestCaseResult

from mlgrade.errors import GraderFault, OtherVersions

Report = dict[str, Any]


def _test_files(report: Report) -> list[Any]:
    files = []
    for name, checks in report["questions"].items():
        cases = [TestCase(c["name"], None, c["hidden"], c["points"], None, None) for c in checks]
        file = ExceptionTestFile(name, name, cases, all_or_nothing=False)
        file.test_case_results = [
            TestCaseResult(case, check["message"], check["passed"])
            for case, check in zip(cases, checks, strict=True)
        ]
        file.update_score(round(sum(check["score"] for check in checks), 2))
        files.append(file)
    return files


def scored_rows(report: Report) -> list[dict[str, Any]]:
    """Gradescope's row for each question, as Otter's own results give it."""
    config = AutograderConfig({"show_hidden": True, "force_public_test_summary": False})
    rows: list[dict[str, Any]] = GradingResults(_test_files(report)).to_gradescope_dict(config)[
        "tests"
    ]
    return rows


class Plugin(AbstractOtterPlugin):  # type: ignore[misc]
    """Grades with the zip's own engine, and leaves Otter nothing of the student's to run."""

    def before_grading(self, config: Any) -> None:
        # After this hook Otter unpickles a submitted log, and starts a kernel in the submission.
        submission = Path.cwd()
        root = submission.parent
        command = [
            _python_for(root / "source/mlgrade_bundle/manifest.json"),
            "-B",
            str(root / "source/mlgrade_bundle/grade.py"),
            str(root),
            "--report",
        ]
        done = subprocess.run(command, capture_output=True, cwd=root, check=False)
        for entry in submission.iterdir():
            if entry.is_dir() and not entry.is_symlink():
                shutil.rmtree(entry)
            else:
                entry.unlink()
        (submission / "tests").mkdir()
        blank = nbformat.writes(_blank()) if self.submission_path.endswith(".ipynb") else ""
        Path(self.submission_path).write_text(blank)
        complaints = done.stderr.decode(errors="replace")
        if done.returncode:
            raise GraderFault(f"mlgrade failed, so this submission has no mark: {complaints}")
        sys.stderr.write(complaints)
        self._report = json.loads(done.stdout)
        if any(
            "score" not in one for checks in self._report["questions"].values() for one in checks
        ):
            raise GraderFault("This zip is too old for this mlgrade. Run `mlgrade build` again.")

    def before_execution(self, submission: Any) -> Any:
        return _blank()

    def after_grading(self, results: Any) -> None:
        if results.has_catastrophic_failure():
            raise GraderFault(f"Otter's kernel failed: {results.catastrophic_error}")
        results.results = {file.name: file for file in _test_files(self._report)}
        results.set_output(self._report["output"])


def _python_for(manifest: Path) -> str:
    """One with the zip's versions."""
    from mlgrade.handout import pins

    wanted = pins.exact(json.loads(manifest.read_bytes()).get("versions", {}))
    if not (unmet := pins.unmet(wanted)):
        return sys.executable
    from mlgrade.workflows.environment import python_with

    return str(python_with(OtherVersions(list(map(str, wanted.values())), unmet, "")))


def _blank() -> Any:
    return nbformat.v4.new_notebook()

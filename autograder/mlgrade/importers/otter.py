"""An Otter master notebook, read by Otter's own parser."""

import ast
import doctest
import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import nbformat
from otter.assign import Assignment as OtterAssignment
from otter.assign.notebook_transformer import NotebookTransformer
from otter.assign.tests_manager import AssignmentTestsManager
from otter.test_files import TestFile
from otter.utils import chdir

from mlgrade.authoring.assignment import Written
from mlgrade.authoring.splitting.check import TestCell
from mlgrade.authoring.splitting.rewriting import TestCode
from mlgrade.errors import AuthoringError
from mlgrade.importers.imported import Imported, Notebook, Tested
from mlgrade.importers.markers import in_cell
from mlgrade.importers.notebooks import as_bytes, points_to_lines, read_notebook
from mlgrade.importers.otter_blocks import ORIGIN, origin_of, require_no_marker, with_origins
from mlgrade.importers.questions import column_name, completed
from mlgrade.submissions.alignment import HandedCell, Role, check_id
from mlgrade_checks.checks.split_tests import DISPLAYED

PLACEHOLDER = "_Type your answer here, replacing this text._"
_UNUSED = (
    "solutions_pdf template_pdf environment overwrite_requirements python_version plugins "  # noqa: SIM905
    "channel_priority_strict save_environment".split()
)
_USED_IN_GENERATE = ("seed", "seed_variable")


class _Tests(AssignmentTestsManager):  # type: ignore[misc]
    """Keeps the questions and their tests, and names the cell of one that Otter refuses."""

    def __init__(self, assignment: Any) -> None:
        super().__init__(assignment)
        self.questions: dict[str, Any] = {}
        self.last_cells: dict[str, int] = {}

    def add_question(self, question: Any) -> None:
        super().add_question(question)
        self.questions[str(question.name)] = question

    def read_test(self, cell: Any, question: Any) -> None:
        self.last_cells[str(question.name)] = origin_of(cell).number
        try:
            super().read_test(cell, question)
        except Exception as error:
            raise in_cell(origin_of(cell).number, f"Otter cannot read the test: {error}") from None

    def priced(self, question: Any) -> list[Any]:
        if not self.has_tests(question):
            return []
        file = self._create_test_file_info(question.name)
        return list(TestFile.resolve_test_file_points(file["points"], file["test_cases"]))


def read_master(path: Path) -> Imported:
    if path.suffix.lower() != ".ipynb":
        raise AuthoringError("it is an R assignment, and mlgrade grades only Python.")
    master = read_notebook(path)
    is_otters = any(re.search(r"(?i)#\s+begin\s+question", cell.source) for cell in master.cells)
    if not is_otters and any("nbgrader" in cell.metadata for cell in master.cells):
        raise AuthoringError(f"it is one of nbgrader's. Give its folder, {path.parent}.")
    master.cells = with_origins(master.cells)
    config = OtterAssignment(require_valid_keys=True)
    config.master, config.lang = path, "python"
    tests = _Tests(config)
    with chdir(path.parent):
        transformed = NotebookTransformer(config, tests).transform_notebook(master)
    if not tests.questions:
        raise AuthoringError("it has no `# BEGIN QUESTION` cell. Is it the master notebook?")
    config.tests.files |= bool(config.tests.url_prefix)
    solved, _ = _written_out(transformed, for_students=False)
    released, test_files = _written_out(transformed, for_students=True)
    for cell in released.cells:
        require_no_marker(cell)
    parts = [part for one in tests.questions.values() for part in _parts(one, tests, solved)]
    cells = list(_cells(released, solved, tests, parts))
    notebook = Notebook(path.name, cells, as_bytes(released, ORIGIN), as_bytes(solved, ORIGIN))
    questions, modules = completed([notebook], _with_answers(parts, cells))
    folder = path.parent
    settings = [config.config_file, config.requirements, *config.autograder_files]
    return Imported(
        path.stem,
        title=str(config.name or path.stem),
        parts=questions,
        notebooks=[notebook],
        handed_out=_beside(folder, config.files),
        for_the_grader=_beside(folder, config.autograder_files),
        made_by_students=_beside(folder, config.student_files),
        private_files=[
            *_beside(folder, [*config.files, *config.student_files]).values(),
            *(folder / name for name in settings if isinstance(name, str)),
        ],
        tests_for_students=test_files,
        requirements=_requirements(config, folder),
        modules=modules,
        placeholders=[PLACEHOLDER],
        seeding=_seeding(config),
        runs_the_solution=config.run_tests,
        remarks=list(_remarks(config, tests, parts)),
    )


def _written_out(transformed: Any, for_students: bool) -> tuple[Any, dict[str, bytes]]:
    """The notebook and the test files that `otter assign` would write."""
    with tempfile.TemporaryDirectory() as folder:
        transformed.write_tests(folder, not for_students, transformed.assignment.tests.files)
        files = {f"tests/{file.name}": file.read_bytes() for file in sorted(Path(folder).iterdir())}
        transformed.write_transformed_nb(Path(folder, "notebook"), for_students)
        return nbformat.read(Path(folder, "notebook"), 4), files


def _parts(question: Any, tests: _Tests, solved: Any) -> Iterator[Tested | Written]:
    id, cases = column_name(str(question.name)), tests.priced(question)
    points = 0.0
    if cases:
        checks = [
            _check(n, case, tests.assignment.tests.ok_format) for n, case in enumerate(cases, 1)
        ]
        checks.sort(key=lambda check: check.hidden)
        points = sum(check.weight for check in checks)
        yield Tested(
            id,
            points=points,
            checks=checks,
            all_or_nothing=question.all_or_nothing,
            point_to_line=points_to_lines(solved, str(question.name)),
        )
    if question.manual:
        own = [cell for cell in solved.cells if origin_of(cell).question == str(question.name)]
        prompt, answer = (
            "\n\n".join(_as_prose(cell) for cell in own if origin_of(cell).block == block)
            for block in ("QUESTION", "SOLUTION")
        )
        worth = question.points if isinstance(question.points, int | float) else 0
        left = round(max(worth - points, 0), 2)
        yield Written(
            f"{id}_manual" if cases else id, points=left, prompt=prompt, answer=answer, notes=""
        )


def _as_prose(cell: Any) -> str:
    text = re.sub(r"<!-- (BEGIN|END) QUESTION -->", "", cell.source).strip()
    return f"```python\n{text}\n```" if cell.cell_type == "code" else text


def _check(number: int, case: Any, is_a_doctest: bool) -> TestCell:
    if is_a_doctest:
        examples = doctest.DocTestParser().get_examples(case.body)
        source = "".join(example.source for example in examples)
        code = TestCode(
            ast.unparse(ast.parse(source)), DISPLAYED, examples[-1].want if examples else ""
        )
    else:
        code = TestCode(_called(ast.parse(case.body).body[0]))
    return TestCell(
        f"test {number}",
        code,
        hidden=bool(case.hidden),
        weight=case.points,
        success=str(case.success_message or ""),
        failure=str(case.failure_message or ""),
    )


def _called(function: Any) -> str:
    """The lines that do what Otter's call of this function does."""
    names = [parameter.arg for parameter in function.args.args]
    start = "env = globals()\n" if "env" in names else ""
    if any(isinstance(node, ast.Return | ast.Nonlocal) for node in ast.walk(function)):
        return f"{start}{ast.unparse(function)}\n{function.name}({', '.join(names)})"
    return start + "\n".join(map(ast.unparse, function.body))


def _cells(
    released: Any, solved: Any, tests: _Tests, parts: list[Tested | Written]
) -> Iterator[HandedCell]:
    """An answer's `id` is its question's."""
    solutions = iter(cell.source for cell in solved.cells if cell.cell_type == "code")
    written = {part.id for part in parts if isinstance(part, Written)}
    checked = {f'grader.check("{name}")': name for name in tests.questions}
    question, unchecked = "", dict(tests.last_cells)
    for cell in released.cells:
        is_code, (number, name, block) = cell.cell_type == "code", origin_of(cell)
        # A question with no check cell is tested where it ends.
        for ended in [one for one, last in unchecked.items() if last < number and one != name]:
            yield _test(ended, "")
            del unchecked[ended]
        solution, question = next(solutions) if is_code else "", column_name(name) or question
        if is_code and not number and checked.get(cell.source) in unchecked:
            yield _test(checked[cell.source], cell.source)
            del unchecked[checked[cell.source]]
        elif block in ("PROMPT", "SOLUTION") or cell.source.endswith(PLACEHOLDER):
            id = next((one for one in (f"{question}_manual", question) if one in written), "")
            yield HandedCell(is_code, cell.source, Role.ANSWER, question, id, solution)
        else:
            yield HandedCell(is_code, cell.source, solution=solution)
    yield from (_test(name, "") for name in unchecked)


def _test(name: str, text: str) -> HandedCell:
    return HandedCell(True, text, Role.TEST, check_id(name), column_name(name))


def _with_answers(parts: list[Tested | Written], cells: list[HandedCell]) -> list[Tested | Written]:
    def positions(id: str) -> tuple[int, ...]:
        return tuple(n for n, cell in enumerate(cells) if cell.id == id and cell.is_code)

    return [replace(p, answered_in=positions(p.id)) if isinstance(p, Tested) else p for p in parts]


def _beside(folder: Path, names: Iterable[str]) -> dict[str, Path]:
    """Otter keeps a file's path, and only a folder's own name."""
    found = {}
    for name in map(os.path.normpath, names):
        path = Path(os.path.normpath(folder / name))
        if not path.exists():
            raise AuthoringError(f"its settings name the file {name}, which does not exist.")
        is_inside = path.is_file() and path.is_relative_to(folder)
        found[path.relative_to(folder).as_posix() if is_inside else path.name] = path
    return found


def _requirements(config: Any, folder: Path) -> list[str]:
    lines = config.requirements or []
    if isinstance(lines, str):
        [file] = _beside(folder, [lines]).values()
        lines = file.read_text("utf-8-sig").splitlines()
    return list(filter(None, (re.sub(r"(^|\s)#.*", "", str(line)).strip() for line in lines)))


def _seeding(config: Any) -> str:
    """What Otter runs before each cell."""
    seed, variable = (getattr(config.generate, name, None) for name in _USED_IN_GENERATE)
    if config.seed and config.seed.variable:
        seed, variable = config.seed.autograder_value, config.seed.variable
    if seed is None:
        return ""
    if variable:
        return f"{variable} = {seed!r}"
    return f"__import__('random').seed({seed!r}); __import__('numpy').random.seed({seed!r})"


def _remarks(config: Any, tests: _Tests, parts: list[Tested | Written]) -> Iterator[str]:
    given = config.get_user_config()
    generate = given.get("generate") if isinstance(given.get("generate"), dict) else {}
    unused = [name for name in _UNUSED if given.get(name)]
    unused += [f"generate.{name}" for name in generate if name not in _USED_IN_GENERATE]
    if unused:
        yield f"These settings have no effect here: {', '.join(unused)}."
    ids = {part.id for part in parts}
    if idle := [name for name in tests.questions if column_name(name) not in ids]:
        yield f"These have no tests and are not manual, so they earn nothing: {', '.join(idle)}."
    if free := [p.id for p in parts if isinstance(p, Written) and not p.points]:
        yield f"These manual questions have no points for staff to give: {', '.join(free)}."

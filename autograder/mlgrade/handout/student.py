"""The student's folder, and the solution's, in each format."""

import base64
import json
import sys
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any
from urllib.parse import urlsplit

import numpy as np

from mlgrade.authoring.answers import Progress
from mlgrade.authoring.assignment import Assignment, Figure
from mlgrade.authoring.cases import shows_only_a_form
from mlgrade.authoring.data import beside_the_data, data_files
from mlgrade.authoring.forms import form_of
from mlgrade.authoring.importing import errors_naming
from mlgrade.authoring.source import source_of_rule
from mlgrade.authoring.stubs import as_comment
from mlgrade.downloads.store import Audience, Store
from mlgrade.errors import AuthoringError
from mlgrade.file_io import size_of
from mlgrade.handout import pins
from mlgrade.handout.archive import files_under, package_folder, zipped
from mlgrade.handout.base import Files, Format
from mlgrade.handout.lesson import LessonCell, lesson, render
from mlgrade.handout.requirements import (
    ALWAYS_THERE,
    as_a_file,
    distribution_name,
    for_students,
    modules_of,
    packages,
)
from mlgrade.importers.compiled import CompiledAssignment, require_passing
from mlgrade.importers.load import Loaded
from mlgrade.older_numpy import RENAMED
from mlgrade.submissions import written
from mlgrade_checks.checks import question_file
from mlgrade_checks.checks.model import CompiledQuestion, KnownMistake
from mlgrade_checks.portability import GRADER_FILE, GraderSetup

CHECKS_PACKAGE = "mlgrade_checks"
MAX_EMBEDDED_BYTES = 50_000_000


def document_name(assignment: Assignment, format: Format) -> str:
    return assignment.name + (".py" if format == "script" else ".ipynb")


def own_support_files(compiled: CompiledAssignment, format: Format) -> Files:
    """The public checks and the data: all that differs between assignments but the document."""
    assignment = compiled.assignment
    files: Files = {}
    # A package often has a `tests` folder of its own.
    tests = f"{CHECKS_PACKAGE}/questions" if assignment.tree.paths else "tests"
    with beside_the_data(assignment):
        progress = Progress(assignment)
        for question in compiled.questions:
            with errors_naming(compiled.loaded.file, question.id):
                data = question_file.dump(
                    *_without_the_solution(question, compiled), source_of_rule
                )
                # Lifted out of its module, a rule must still give the same verdict.
                require_passing(question_file.load(data)[0], assignment, progress)
                files[f"{CHECKS_PACKAGE}/questions/{question.id}.dat"] = data
                if format != "script":
                    public = [check for check in question.checks if not check.hidden]
                    test = render(assignment, "otter_test.py.j2", question=question, checks=public)
                    files[f"{tests}/{question.id}.py"] = f"{test}\n".encode()
    with errors_naming(compiled.loaded.file):
        if format == "script":
            ids = [question.id for question in assignment.in_the_lesson]
            script = document_name(assignment, format)
            test = render(assignment, "test_public.py.j2", ids=ids, script=script)
            files |= {"test_public.py": f"{test}\n".encode()} if ids else {}
        needed = for_students(compiled.loaded, uses_otter=format != "script")
        files["requirements.txt"] = as_a_file(compiled.loaded, needed)
        given = data_files(assignment)
        files[f"{CHECKS_PACKAGE}/{GRADER_FILE}"] = _about_the_grader(compiled, format, list(given))
        if taken := given.keys() & {*files, document_name(assignment, format)}:
            raise AuthoringError(f"the data file {min(taken)} has the name of a built file.")
    return {**files, **given}


def _without_the_solution(
    question: CompiledQuestion, compiled: CompiledAssignment
) -> tuple[CompiledQuestion, list[KnownMistake]]:
    """Where there are no inputs, a mistake in the form alone would hold the solution too."""
    checks = tuple(
        replace(check, cases=tuple(map(form_of, check.cases)))
        if check.expects_the_solution and not check.hidden
        else check
        for check in question.checks
    )
    authored = compiled.assignment.question(question.id)
    is_telling = any(shows_only_a_form(authored, c.probe) for c in checks if not c.hidden)
    return replace(question, checks=checks), [] if is_telling else compiled.mistakes(question)


def _about_the_grader(compiled: CompiledAssignment, format: Format, data: list[str]) -> bytes:
    assignment = compiled.assignment
    versions = dict(compiled.loaded.versions)
    # The zip's, and the one on which `grade` is likely to run.
    pythons = [pins.pythons_for(versions)[0], f"3.{sys.version_info.minor}"]
    downloads = Store(compiled.loaded.file).given_to(Audience.PUBLIC_CHECKS)
    grader = GraderSetup(
        versions=versions,
        pythons=list(dict.fromkeys(pythons)),
        numpy_names=sorted({*dir(np), *RENAMED}),
        packages=sorted({*ALWAYS_THERE, *modules_of(assignment)}),
        data=data,
        hosts=sorted({urlsplit(one.url).hostname or "" for one in downloads.values()}),
        written=[
            (cell.answers, cell.text, following.text.partition("\n")[0])
            for cell, following in pairwise(lesson(compiled.loaded, format))
            if cell.answers and not cell.is_code
        ],
        figures=[part.draw.__name__ for part in assignment.parts if isinstance(part, Figure)],
        statement_seconds=assignment.statement_seconds,
        submission_seconds=assignment.submission_seconds,
    )
    return json.dumps(grader._asdict()).encode()


def folder(loaded: Loaded, cells: Sequence[LessonCell], support: Files, format: Format) -> Files:
    """Every file of a folder whose document shows `cells`."""
    assignment = loaded.assignment
    support = {**support, **files_under(package_folder(CHECKS_PACKAGE), CHECKS_PACKAGE)}
    name = document_name(assignment, format)
    if format == "script":
        return {name: _script(cells), **support}
    if format == "notebook":
        return {name: notebook(cells), **support}
    data = data_files(assignment)
    beside = data if sum(map(size_of, data.values())) > MAX_EMBEDDED_BYTES else {}
    embedded = {name: content for name, content in support.items() if name not in beside}
    setup = colab_setup(loaded, zipped(embedded), bool(beside))
    return {name: notebook([LessonCell(True, setup), *cells]), **beside}


def colab_setup(loaded: Loaded, payload: bytes, has_data_beside: bool) -> str:
    versions, requirements = loaded.versions, []
    for line in packages(for_students(loaded, uses_otter=True)):
        package = distribution_name(line)
        requirements.append((package, pins.module_of(package), versions.get(package), line))
    return render(
        loaded.assignment,
        "colab_setup.py.j2",
        requirements=requirements,
        payload=base64.b64encode(payload).decode(),
        beside=list(loaded.assignment.laid_out) if has_data_beside else [],
    )


def solved(cells: Sequence[LessonCell]) -> list[LessonCell]:
    return [cell._replace(text=cell.solution or cell.text) for cell in cells]


def notebook(cells: Sequence[LessonCell]) -> bytes:
    import nbformat  # slow to import, and grading never needs it

    kernel = {"display_name": "Python 3", "language": "python", "name": "python3"}
    document = nbformat.v4.new_notebook(metadata={"kernelspec": kernel})
    for position, cell in enumerate(cells):
        new: Any = nbformat.v4.new_code_cell if cell.is_code else nbformat.v4.new_markdown_cell
        document.cells.append(new(cell.text, id=f"cell-{position}"))
        if cell.answers and not cell.is_code:
            document.cells[-1].metadata.tags = [written.tag(cell.answers)]
        if cell.text.startswith("# @title"):
            document.cells[-1].metadata.cellView = "form"  # Colab folds the cell away
    return f"{nbformat.writes(document)}\n".encode()


def _script(cells: Sequence[LessonCell]) -> bytes:
    """In the percent format, which editors can run cell by cell."""
    sections = [
        f"# %%\n{cell.text}\n" if cell.is_code else f"# %% [markdown]\n{as_comment(cell.text)}"
        for cell in cells
    ]
    return "\n\n".join(sections).encode()

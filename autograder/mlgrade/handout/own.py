"""The handout of an assignment that was written for mlgrade: one lesson."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

from mlgrade.authoring.importing import errors_naming
from mlgrade.authoring.source import with_dependencies
from mlgrade.handout import student
from mlgrade.handout.base import FORMATS, AnswerText, Files, Folders, Format, Handout, SolutionCell
from mlgrade.handout.leaks import refuse_leaks
from mlgrade.handout.lesson import common_imports, lesson, package_imports
from mlgrade.handout.rehearsal import rehearse
from mlgrade.importers.compiled import CompiledAssignment
from mlgrade.submissions import written
from mlgrade.submissions.documents import Cell, Document
from mlgrade.submissions.program import Program, plan
from mlgrade.submissions.statements import statements_of
from mlgrade.submissions.submission import Candidates, Submission, read_submissions
from mlgrade.submissions.upload import Upload
from mlgrade_checks.checks.names import imported_modules


class OwnHandout(Handout):
    def __init__(self, compiled: CompiledAssignment) -> None:
        super().__init__(compiled)
        self._lessons = {format: lesson(compiled.loaded, format) for format in FORMATS}
        cells = [cell for cells in self._lessons.values() for cell in cells]
        texts = [cell.text for cell in cells if cell.text != written.PLOT_HERE]
        ours = [c.text for c in cells if c.is_code and not (c.answers or c.is_students)]
        # What tells our text from a student's.
        self._lines = frozenset(line.strip() for t in texts for line in t.split("\n")) - {""}
        self._statements = frozenset(step.text for t in ours for step in statements_of(t, ""))
        self._headings = {
            cell.answers: before.text.partition("\n")[0]
            for before, cell in pairwise(self._lessons["notebook"])
            if cell.answers and not cell.is_code
        }

    def folders(self, format: Format) -> Folders:
        assignment, cells = self.compiled.assignment, self._lessons[format]
        support = student.own_support_files(self.compiled, format)
        name = student.document_name(assignment, format)
        self._refuse_leaks({name: "\n".join(cell.text for cell in cells).encode(), **support})
        with errors_naming(self.compiled.loaded.file):
            stub = student.folder(self.compiled.loaded, cells, support, format)
            solution = student.folder(self.compiled.loaded, student.solved(cells), support, format)
        return Folders(stub, solution, [name])

    def _refuse_leaks(self, released: Files) -> None:
        refuse_leaks(self.compiled, released)

    def rehearse(self, format: Format) -> None:
        rehearse(self.compiled.loaded, self._lessons[format])

    def read(self, upload: Upload) -> list[Candidates]:
        main, *others = read_submissions(upload, self.compiled.required, self._statements)
        return [list(map(self._with_written, main)), *others]

    def _with_written(self, submission: Submission) -> Submission:
        answers = {
            id: written.find_answer(submission.documents, id, prompt, self._lines)
            for id, prompt in self._headings.items()
        }
        return replace(submission, written=answers)

    def cells(self) -> list[Cell]:
        setup = Cell(True, student.colab_setup(self.compiled.loaded, b"", has_data_beside=True), "")
        cells = (Cell(c.is_code, c.text, "") for cells in self._lessons.values() for c in cells)
        return [setup, *dict.fromkeys(cells)]

    def answer_texts(self, question: str) -> list[AnswerText]:
        cells = (cell for cell in self._lessons["script"] if cell.answers == question)
        return [AnswerText(cell.text, cell.solution) for cell in cells]

    def program_with(self, question: str, answers: list[str]) -> Program:
        texts = (
            answers[0] if cell.answers == question else cell.solution if cell.answers else cell.text
            for cell in self._lessons["notebook"]
            if cell.is_code
        )
        return self._program_of(texts, question, answers)

    def program_to_check(self, question: str, answers: list[str]) -> Program:
        """Without the later variables, which may change what this one reads."""
        variables, cells = self.compiled.assignment.variables, self._cells
        position = [cell.questions for cell in cells].index((question,))
        later = [
            c for c in cells[position + 1 :] if c.questions and c.questions[0] not in variables
        ]
        # It comes last, so that its copy of a shared helper is the one that counts.
        texts = [*(cell.solution for cell in (*cells[:position], *later)), *answers]
        return self._program_of(texts, question, answers)

    def _program_of(self, texts: Iterable[str], question: str, answers: list[str]) -> Program:
        return plan(notebook_of(texts), {}, {}, self.compiled.required, self._statements)

    def solution_cells(self, question: str) -> list[SolutionCell]:
        return self._cells

    @cached_property
    def _cells(self) -> list[SolutionCell]:
        assignment = self.compiled.assignment
        imports = sorted(common_imports(assignment))
        imports += package_imports(assignment) if assignment.tree.paths else []
        cells = [SolutionCell("\n".join(imports), "\n".join(imports))]
        for cell in self._lessons["script"]:
            if cell.is_code and cell.answers:
                cells.append(SolutionCell(cell.solution, cell.text, (cell.answers,)))
            elif cell.is_students:
                cells.append(SolutionCell(cell.text, cell.text))
        return cells

    def modules(self) -> set[str]:
        assignment = self.compiled.assignment
        gathered = [question.solution(assignment.provided) for question in assignment.in_the_lesson]
        gathered += [
            with_dependencies(given, assignment.provided) for given in assignment.set_up.values()
        ]
        sources = {one.text() for one in gathered}
        sources |= {check.probe.source for one in self.compiled.questions for check in one.checks}
        code = (compile(source, "<solution>", "exec") for source in sources)
        return {module for one in code for module in imported_modules(one)}


def notebook_of(texts: Iterable[str]) -> Document:
    cells = tuple(Cell(True, text, f"cell {n}") for n, text in enumerate(texts, 1))
    return Document("answer.ipynb", True, cells)

"""The handout of an imported assignment: its own notebooks, as its own tool releases them."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from mlgrade.authoring.data import contents_of, files_in
from mlgrade.errors import MlgradeError
from mlgrade.handout.base import AnswerText, Files, Folders, Format, Handout, SolutionCell
from mlgrade.handout.leaks import refuse_imported_leaks
from mlgrade.handout.requirements import as_a_file, for_students
from mlgrade.importers.compiled import CompiledAssignment
from mlgrade.importers.imported import Imported, Notebook, Tested
from mlgrade.submissions.alignment import Alignment, Role
from mlgrade.submissions.documents import Cell, Document, Printed, document_in
from mlgrade.submissions.program import Program, plan
from mlgrade.submissions.submission import (
    MAX_CANDIDATES,
    MAX_TIED,
    Candidates,
    Submission,
    documents_in,
    not_graded,
    note_on_a_tie,
)
from mlgrade.submissions.upload import Upload
from mlgrade.submissions.written import Answer

_NOT_RUN = "otter_ignore"


class ImportedHandout(Handout):
    def __init__(self, compiled: CompiledAssignment) -> None:
        super().__init__(compiled)
        assert isinstance(compiled.assignment, Imported)
        self._assignment = compiled.assignment
        self._tested = {q.id: q for q in compiled.assignment.questions if isinstance(q, Tested)}

    def folders(self, format: Format) -> Folders:
        if format != "notebook":
            raise MlgradeError(
                "An imported assignment keeps its own notebooks: leave out --format."
            )
        assignment = self._assignment
        loaded = self.compiled.loaded
        pinned = {"requirements.txt": as_a_file(loaded, for_students(loaded, uses_otter=False))}
        given: Files = {**(pinned if assignment.requirements else {})}
        given |= {**files_in(assignment.handed_out), **assignment.tests_for_students}
        refuse_imported_leaks(loaded, given)
        released = {notebook.name: notebook.released for notebook in assignment.notebooks}
        solved = {notebook.name: notebook.solved for notebook in assignment.notebooks}
        if not assignment.has_a_solution:
            solved = {"README.txt": b"This assignment came without a solution.\n"}
        made = contents_of(assignment.made_by_students)
        solution = {**pinned, **given, **solved, **made}
        return Folders({**given, **released}, solution, [*released, *made])

    def read(self, upload: Upload) -> list[Candidates]:
        documents, errors = documents_in(upload)
        # Otter's own export puts a PDF beside the notebook.
        notes = not_graded(upload, [error for error in errors if not isinstance(error, Printed)])
        scripts = {document.path: document for document in documents if not document.is_notebook}
        candidates = [d for d in documents if d.is_notebook] or self._own_scripts(scripts)
        homes = {d.path: self._home(d) for d in candidates[:MAX_CANDIDATES]}
        parts = []
        for notebook in self._assignment.notebooks:
            copies = [d for d in candidates if homes.get(d.path) is notebook]
            read = [self._submission(notebook, copy, upload.files, scripts) for copy in copies]
            parts.append(_fullest(read))
            if not copies:
                notes.append(f"{notebook.name} was not handed in.")
        first, *others = [choices for choices in parts if choices]
        return [[replace(one, notes=[*notes, *one.notes]) for one in first], *others]

    def _own_scripts(self, scripts: Mapping[str, Document]) -> list[Document]:
        """A script is graded as a notebook of one cell."""
        given = files_in(self._assignment.laid_out)
        own = [one for path, one in scripts.items() if posixpath.basename(path) not in given]
        return [
            replace(one, is_notebook=True, cells=one.cells[:1]) for one in own or scripts.values()
        ]

    def _home(self, document: Document) -> Notebook:
        """The notebook that this is a copy of, under whatever name."""
        names = re.findall(r"\w+", " ".join(cell.text for cell in document.cells if cell.is_code))

        def likeness(notebook: Notebook) -> tuple[int, bool, int]:
            answers = {name for id in notebook.questions for name in self._tested[id].names}
            is_named = notebook.name.removesuffix(".ipynb") in posixpath.basename(document.path)
            found = Alignment(notebook.cells, document.cells).found
            return len(found), is_named, len(answers.intersection(names))

        notebooks = self._assignment.notebooks
        return max(notebooks, key=likeness) if len(notebooks) > 1 else notebooks[0]

    def _submission(
        self,
        notebook: Notebook,
        document: Document,
        files: Mapping[str, bytes],
        scripts: Mapping[str, Document],
    ) -> Submission:
        cells = [cell for cell in document.cells if _NOT_RUN not in cell.tags]
        aligned = Alignment(notebook.cells, cells)
        restored = list(aligned.restored())
        required = {id: self.compiled.required[id] for id in notebook.questions}
        whole = replace(document, cells=tuple(cell for cell, _ in restored))
        program = replace(
            plan(whole, files, scripts, required),
            tests={cell.place: question for cell, question in restored if question},
            seeding=self._assignment.seeding,
        )

        def answer_at(positions: Sequence[int]) -> list[Cell]:
            return list(dict.fromkeys(cell for n in positions for cell in aligned.answer_at(n)))

        asked = {part.id for part in self._assignment.written}
        written = {
            id: self._answer(
                answer_at([n for n, c in enumerate(notebook.cells) if c.question == id])
            )
            for id in dict.fromkeys(cell.question for cell in notebook.cells)
            if id in asked
        }
        code = {
            id: "\n\n".join(c.text for c in answer_at(self._tested[id].answered_in) if c.is_code)
            for id in notebook.questions
        }
        return Submission(program, [document], [], notebook.questions, written, code)

    def _answer(self, cells: Sequence[Cell]) -> Answer:
        texts = []
        for cell in cells:
            text = re.sub(r"<!-- (BEGIN|END) QUESTION -->", "", cell.text)
            for placeholder in self._assignment.placeholders:
                text = text.replace(placeholder, "")
            if text.strip():
                texts.append(f"```python\n{text.strip()}\n```" if cell.is_code else text.strip())
        return Answer.of("\n\n".join(texts), cells)

    def _notebook_of(self, question: str) -> Notebook:
        return next(one for one in self._assignment.notebooks if question in one.questions)

    def cells(self) -> list[Cell]:
        files = {notebook.name: notebook.released for notebook in self._assignment.notebooks}
        given = files_in(self._assignment.handed_out)
        files |= {name: path.read_bytes() for name, path in given.items() if name.endswith(".py")}
        documents = filter(None, (document_in(name, data) for name, data in files.items()))
        return [cell for document in documents for cell in document.cells]

    def answer_texts(self, question: str) -> list[AnswerText]:
        cells = (self._notebook_of(question).cells[n] for n in self._tested[question].answered_in)
        return [AnswerText(cell.text, cell.solution) for cell in cells]

    def program_with(self, question: str, answers: list[str]) -> Program:
        notebook = self._notebook_of(question)
        changes = dict(zip(self._tested[question].answered_in, answers, strict=False))
        program = self._submission(notebook, notebook.solution(changes), {}, {}).program
        return replace(program, files=contents_of(self._assignment.made_by_students))

    def solution_cells(self, question: str) -> list[SolutionCell]:
        notebook, seeding = self._notebook_of(question), self._assignment.seeding
        cells = []
        for position, cell in enumerate(notebook.cells):
            ids = tuple(id for id in notebook.questions if position in self._tested[id].answered_in)
            if cell.role is Role.TEST:
                cells.append(SolutionCell(cell.setup, cell.setup))
            elif cell.is_code:
                cells.append(SolutionCell(seeding, seeding))
                cells.append(SolutionCell(cell.solution or cell.text, cell.text, ids))
        return cells

    def modules(self) -> set[str]:
        libraries = {name for name in self._assignment.modules if not name.startswith("otter")}
        return {*libraries, "mlgrade_checks.notebook.replay", "mlgrade_checks.checks.testing"}


def _fullest(copies: list[Submission]) -> Candidates:
    """Those with the most answers, each with a note that names the others."""

    def answered(copy: Submission) -> int:
        return sum(map(bool, [*copy.code.values(), *(one.text for one in copy.written.values())]))

    most = max(map(answered, copies), default=0)
    tied = [copy for copy in copies if answered(copy) == most][:MAX_TIED]
    paths = [copy.documents[0].path for copy in tied]
    if len(tied) > 1:
        return [replace(c, notes=[note_on_a_tie(c.documents[0].path, paths)]) for c in tied]
    others = ", ".join(copy.documents[0].path for copy in copies if copy is not tied[0])
    return (
        [replace(tied[0], notes=[f"Graded {paths[0]}, rather than {others}."])] if others else tied
    )

"""The handout of an assignment that is set inside a package."""

import posixpath
import re
from collections.abc import Iterable, Mapping
from importlib.util import decode_source

from mlgrade.authoring.data import contents_of
from mlgrade.authoring.importing import errors_naming
from mlgrade.authoring.package import import_of
from mlgrade.errors import AuthoringError, MlgradeError
from mlgrade.handout.base import AnswerText, Files, Folders, Format, SolutionCell
from mlgrade.handout.leaks import repeats
from mlgrade.handout.lesson import render
from mlgrade.handout.own import OwnHandout, notebook_of
from mlgrade.handout.stubbing import definition_in, stub_of, stubbed, with_definition
from mlgrade.importers.compiled import CompiledAssignment
from mlgrade.submissions.documents import Cell, Document, Unreadable, read_document
from mlgrade.submissions.program import Program, RequiredNames, dotted_name, plan
from mlgrade.submissions.submission import (
    Candidates,
    Submission,
    documents_in,
    not_graded,
    read_submissions,
)
from mlgrade.submissions.upload import Upload
from mlgrade_checks.checks.model import CompiledQuestion
from mlgrade_checks.checks.names import imported_modules

_COPY_NUMBER = re.compile(r"( ?\(\d+\)|-\d)(?=\.py$)")


class PackageHandout(OwnHandout):
    def __init__(self, compiled: CompiledAssignment) -> None:
        super().__init__(compiled)
        assignment = compiled.assignment
        self._solved = contents_of(assignment.tree.paths)
        self._modules = {n: decode_source(d) for n, d in self._solved.items() if n.endswith(".py")}
        placed = [(assignment.file_of(question), question) for question in assignment.questions]
        self._files = {question.id: file for file, question in placed if file}
        with errors_naming(compiled.loaded.file):
            stubs = stubbed(self._modules, [(file, one) for file, one in placed if file])
        changed = {
            name: text.encode() for name, text in stubs.items() if text != self._modules[name]
        }
        self._stubbed = self._solved | changed
        names = dict.fromkeys(name for id in self._files for name in compiled.required[id].uses)
        self._required = {
            q.id: _with_attributes(q, compiled) for q in compiled.questions if q.id in self._files
        }
        self._imports_of_answers = [import_of(name, assignment.provided[name]) for name in names]

    def folders(self, format: Format) -> Folders:
        if format == "colab":
            raise MlgradeError("A package is a folder of files, so it has no `colab` format.")
        student, solution, handed_in = super().folders(format)
        test = render(
            self.compiled.assignment,
            "test_package.py.j2",
            imports={
                id: [
                    import_of(name, self.compiled.assignment.provided[name])
                    for name in self.compiled.required[id].uses
                ]
                for id in self._files
            },
        )
        checks = {"test_package.py": f"{test}\n".encode()}
        return Folders(
            {**student, **checks, **self._stubbed},
            {**solution, **checks, **self._solved},
            [*handed_in, *self._solved],
        )

    def _refuse_leaks(self, released: Files) -> None:
        released = {**released, **self._stubbed}
        super()._refuse_leaks(released)
        for id in self._files:
            [text] = self.answer_texts(id)
            if name := repeats(text.solution, text.stub, released):
                with errors_naming(self.compiled.loaded.file, id):
                    raise AuthoringError(f"its solution would reach students, in {name}.")

    def read(self, upload: Upload) -> list[Candidates]:
        documents, errors = documents_in(upload)
        files, notes = self._in_their_places(upload.files)
        modules = [d for d in documents if self._place_of(d.path)]
        inside = Submission(
            self._program(files),
            [Document(", ".join(self.compiled.assignment.tree.paths), False, ())],
            [*not_graded(upload, errors), *notes],
            list(self._files),
        )
        others = {
            id: required for id, required in self.compiled.required.items() if id not in self._files
        }
        if len(modules) == len(documents) or not (others or self.compiled.assignment.written):
            return [[inside]]
        # The package goes beside each other document, wherever that is in the upload.
        rest = {p: data for p, data in upload.files.items() if not self._place_of(p)}
        folders = {posixpath.dirname(d.path) for d in documents if d not in modules}
        beside = {posixpath.join(f, n): files[n] for f in folders for n in self._stubbed}
        required = others | {id: self._required[id] for id in self._files}
        main, *more = read_submissions(
            Upload(rest | beside), required, self._statements, others, beside
        )
        return [[inside], list(map(self._with_written, main)), *more]

    def _place_of(self, path: str) -> str:
        """The file of the package that this is a copy of, even if it was handed in by itself."""
        path = _COPY_NUMBER.sub("", path)
        exact = [name for name in self._solved if f"/{path}".endswith(f"/{name}")]
        name = posixpath.basename(path)
        graded = [one for one in set(self._files.values()) if posixpath.basename(one) == name]
        return max(exact, key=len, default=graded[0] if len(graded) == 1 else "")

    def _in_their_places(self, uploaded: Mapping[str, bytes]) -> tuple[dict[str, bytes], list[str]]:
        """The handed-out tree, with the student's files in it, and notes on which were used."""

        def merit(path: str) -> tuple[bool, bool, int]:
            place = self._place_of(path)
            return uploaded[path] != self._stubbed[place], path.endswith(place), -path.count("/")

        copies = sorted(filter(self._place_of, uploaded), key=merit, reverse=True)
        chosen = {self._place_of(path): path for path in reversed(copies)}
        graded = list(dict.fromkeys(self._files.values()))
        # Whatever else is in the student's own copy of the folder comes too.
        roots = [chosen[n].removesuffix(n) for n in graded if chosen.get(n, "").endswith(n)]
        shared = posixpath.commonprefix([path.rpartition("/")[0] + "/" for path in copies])
        root = roots[0] if roots else shared.lstrip("/")
        own = {
            path.removeprefix(root): data
            for path, data in uploaded.items()
            if path.startswith(root)
        }
        files = self._stubbed | own | {place: uploaded[path] for place, path in chosen.items()}
        notes = [f"{name} was not handed in." for name in graded if name not in chosen]
        for path in copies:
            place = self._place_of(path)
            if place in graded and uploaded[path] not in (files[place], self._stubbed[place]):
                notes.append(f"Graded {chosen[place]}, rather than {path}.")
        return files, notes

    def _program(self, files: dict[str, bytes], document: Document | None = None) -> Program:
        scripts = {
            name: Document(name, False, (Cell(True, _text(name, data), name),))
            for name, data in files.items()
            if name.endswith(".py") and not name.startswith("mlgrade_checks/")
        }
        if document:
            return plan(
                document, files, scripts, self.compiled.required | self._required, self._statements
            )
        lines = enumerate(self._imports_of_answers, 1)
        imports = Document("", True, tuple(Cell(True, line, f"import {n}") for n, line in lines))
        return plan(imports, files, scripts, {id: self._required[id] for id in self._files})

    def cells(self) -> list[Cell]:
        modules = (Cell(True, decode_source(self._stubbed[name]), name) for name in self._modules)
        return [*super().cells(), *modules]

    def answer_texts(self, question: str) -> list[AnswerText]:
        if question not in self._files:
            return super().answer_texts(question)
        module, authored = (
            self._modules[self._files[question]],
            self.compiled.assignment.question(question),
        )
        return [AnswerText(stub_of(module, authored), definition_in(module, question))]

    def program_to_check(self, question: str, answers: list[str]) -> Program:
        if question not in self._files:
            return super().program_to_check(question, answers)
        return self._program(self._solved_with(question, answers))

    def _program_of(self, texts: Iterable[str], question: str, answers: list[str]) -> Program:
        return self._program(self._solved_with(question, answers), notebook_of(texts))

    def _solved_with(self, question: str, answers: list[str]) -> dict[str, bytes]:
        if not (file := self._files.get(question)):
            return self._solved
        edited = with_definition(self._modules[file], question, answers[0])
        return self._solved | {file: edited.encode()}

    def solution_cells(self, question: str) -> list[SolutionCell]:
        modules = [
            SolutionCell(text, decode_source(self._stubbed[file]), module=dotted_name(file))
            for file, text in self._modules.items()
        ]
        return [*modules, *self._cells]

    def modules(self) -> set[str]:
        code = (compile(text, name, "exec") for name, text in self._modules.items())
        found = super().modules().union(*map(imported_modules, code))
        return {
            name for name in found if name and name not in self.compiled.assignment.tree.modules
        }


def _with_attributes(question: CompiledQuestion, compiled: CompiledAssignment) -> RequiredNames:
    """A check that reads `operators.add` needs `add`, although it only names the module."""
    texts = [check.probe.source for check in question.checks]
    texts += [c.cases[0].expected["shown"] for c in question.checks if c.probe.is_a_test]
    named = set(re.findall(r"\.(\w+)", " ".join(texts))) & compiled.assignment.in_the_package.keys()
    required = compiled.required[question.id]
    return required._replace(uses=(*required.uses, *sorted(named)))


def _text(name: str, data: bytes) -> str:
    try:
        document = read_document(name, data)
    except Unreadable:
        return ""
    return document.cells[0].text if document else ""

"""Choosing which of an upload's files to grade."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from mlgrade.read.documents import Document, TooMuchCode, Unreadable, read_document
from mlgrade.read.program import Program, plan
from mlgrade.read.upload import Upload

MAX_CANDIDATES = 20
MAX_TIED = 3

UNREADABLE = "unreadable"
NOTHING_TO_GRADE = "nothing_to_grade"
TOO_LARGE = "too_large"


class Ungradable(Exception):
    """An upload with no code to run. The message is for the student."""

    def __init__(self, status: str, message: str) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class Submission:
    """`documents` has the chosen one first."""

    program: Program
    documents: Sequence[Document]
    notes: Sequence[str]


def read_submissions(
    upload: Upload, questions: Mapping[str, Sequence[str]], handout: Collection[str]
) -> list[Submission]:
    """The upload as each document that answers the most questions has it, newest first."""
    if upload.refusal:
        raise Ungradable(TOO_LARGE, f"The upload was refused. {upload.refusal}")
    documents, errors = _documents(upload)
    problems = [*upload.problems, *map(str, errors)]
    if not documents:
        raise _ungradable(upload, problems, errors)

    def mentions(document: Document) -> int:
        code = "".join(cell.text for cell in document.cells if cell.is_code)
        return sum(f"def {name}" in code for name in questions)

    scripts = {document.path: document for document in documents if not document.is_notebook}
    likeliest = sorted(documents, key=lambda d: (d.is_notebook, mentions(d)), reverse=True)
    if len(documents) > MAX_CANDIDATES:
        likeliest.sort(key=mentions, reverse=True)
    programs = {
        document.path: plan(document, upload.files, scripts, questions, handout)
        for document in likeliest[:MAX_CANDIDATES]
    }
    answered = {path: sum(map(program.defines, questions)) for path, program in programs.items()}
    candidates = [document for document in documents if document.path in programs]
    best = max((answered[d.path], d.is_notebook) for d in candidates)
    tied = [d for d in candidates if (answered[d.path], d.is_notebook) == best][:MAX_TIED]

    def submission(chosen: Document) -> Submission:
        notes = [f"Not graded: {problem}" for problem in problems[:10]]
        rivals = [d for d in candidates if d is not chosen and (d.is_notebook or answered[d.path])]
        if rivals:
            reason = (
                "earns at least as much as any other"
                if len(tied) > 1
                else f"answers the most questions ({best[0]} of {len(questions)})"
            )
            names = ", ".join(rival.path for rival in rivals)
            notes.append(f"Graded {chosen.path}, which {reason}, rather than {names}.")
        others = [document for document in documents if document is not chosen]
        return Submission(programs[chosen.path], [chosen, *others], notes)

    return list(map(submission, tied))


def _documents(upload: Upload) -> tuple[list[Document], list[Unreadable]]:
    documents, errors = [], []
    for path, data in upload.files.items():
        try:
            if document := read_document(path, data):
                documents.append(document)
        except Unreadable as error:
            errors.append(error)
    return documents, errors


def _ungradable(upload: Upload, problems: list[str], errors: list[Unreadable]) -> Ungradable:
    advice = "Hand in the notebook (.ipynb) or script (.py) that holds your answers."
    if problems:
        status = TOO_LARGE if any(isinstance(e, TooMuchCode) for e in errors) else UNREADABLE
        return Ungradable(status, " ".join([*problems[:10], advice]))
    found = ", ".join(list(upload.files)[:10])
    holds = f"holds no notebook or script, only {found}" if found else "is empty"
    return Ungradable(NOTHING_TO_GRADE, f"The upload {holds}. {advice}")

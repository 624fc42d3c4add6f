"""Choosing which of an upload's files to grade."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from mlgrade.submissions.documents import Document, TooMuchCode, Unreadable, read_document
from mlgrade.submissions.program import Program, RequiredNames, plan
from mlgrade.submissions.upload import Upload
from mlgrade.submissions.written import Answer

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
    """One reading of an upload, which gives the marks for `questions`.

    `documents` has the chosen one first. Where the cells that hold each answer are known, `code`
    has their text, or "" if they are untouched.
    """

    program: Program
    documents: Sequence[Document]
    notes: Sequence[str]
    questions: Collection[str]
    written: Mapping[str, Answer] = field(default_factory=dict)
    code: Mapping[str, str] = field(default_factory=dict)


Candidates = list[Submission]
"""Readings for the same questions, of which the best counts."""


def read_submissions(
    upload: Upload,
    required: Mapping[str, RequiredNames],
    handout: Collection[str],
    wanted: Collection[str] | None = None,
    only_imported: Collection[str] = (),
) -> list[Candidates]:
    """The documents that answer the most questions, then those that answer what they leave.

    Of the questions that are `required`, only the `wanted` count. The files that are
    `only_imported` answer none by themselves.
    """
    questions = list(required if wanted is None else wanted)
    documents, errors = documents_in(upload)
    notes = not_graded(upload, errors)

    def mentions(document: Document) -> int:
        code = "".join(cell.text for cell in document.cells if cell.is_code)
        return sum(f"def {name}" in code for name in questions)

    scripts = {document.path: document for document in documents if not document.is_notebook}
    documents = [document for document in documents if document.path not in only_imported]
    likeliest = sorted(documents, key=lambda d: (d.is_notebook, mentions(d)), reverse=True)
    if len(documents) > MAX_CANDIDATES:
        likeliest.sort(key=mentions, reverse=True)
    programs = {
        document.path: plan(document, upload.files, scripts, required, handout)
        for document in likeliest[:MAX_CANDIDATES]
    }
    answered = {path: set(filter(program.defines, questions)) for path, program in programs.items()}
    candidates = [document for document in documents if document.path in programs]

    def best_for(wanted: set[str]) -> list[Document]:
        merits = [(len(answered[d.path] & wanted), d.is_notebook) for d in candidates]
        return [d for d, merit in zip(candidates, merits, strict=True) if merit == max(merits)]

    tied = best_for(set(questions))[:MAX_TIED]
    # A tie between different sets of answers is one piece of work in several files.
    tied = [d for d in tied if answered[d.path] == answered[tied[0].path]]
    parts, left = [], set(questions) - answered[tied[0].path]
    while more := answered[(other := best_for(left)[0]).path] & left:
        note = f"Graded {', '.join(id for id in questions if id in more)} from {other.path}."
        parts.append([Submission(programs[other.path], [other], [note], more)])
        left -= more
    used = [part.documents[0] for [part] in parts]

    def submission(chosen: Document) -> Submission:
        others = [document for document in documents if document is not chosen]
        passed_over = [
            d.path
            for d in others
            if d in candidates and d not in used and (d.is_notebook or answered[d.path])
        ]
        count = f"answers the most questions ({len(answered[chosen.path])} of {len(questions)})"
        choice = f"Graded {chosen.path}, which {count}, rather than {', '.join(passed_over)}."
        if len(tied) > 1:
            choice = note_on_a_tie(chosen.path, [d.path for d in tied])
        own_notes = [*notes, choice] if passed_over else notes
        ids = answered[chosen.path] | left
        return Submission(programs[chosen.path], [chosen, *others], own_notes, ids)

    return [list(map(submission, tied)), *parts]


def note_on_a_tie(shown: str, tied: Sequence[str]) -> str:
    """It is seen at once, so it does not say which has earned most."""
    return (
        f"{', '.join(tied)} answer as many questions as each other, so the one that earns most "
        f"counts. The public checks shown are those of {shown}."
    )


def documents_in(upload: Upload) -> tuple[list[Document], list[Unreadable]]:
    """Its notebooks and scripts, and why others cannot be read. Raises Ungradable without any."""
    if upload.refusal:
        raise Ungradable(TOO_LARGE, f"The upload was refused. {upload.refusal}")
    documents, errors = [], []
    for path, data in upload.files.items():
        try:
            if document := read_document(path, data):
                documents.append(document)
        except Unreadable as error:
            errors.append(error)
    if not documents:
        raise _ungradable(upload, [*upload.problems, *map(str, errors)], errors)
    return documents, errors


def not_graded(upload: Upload, errors: Sequence[Unreadable]) -> list[str]:
    return [f"Not graded: {problem}" for problem in [*upload.problems, *errors][:10]]


def _ungradable(upload: Upload, problems: list[str], errors: list[Unreadable]) -> Ungradable:
    advice = "Hand in the notebook (.ipynb) or script (.py) that holds your answers."
    if problems:
        status = TOO_LARGE if any(isinstance(e, TooMuchCode) for e in errors) else UNREADABLE
        return Ungradable(status, " ".join([*problems[:10], advice]))
    found = ", ".join(list(upload.files)[:10])
    holds = f"holds no notebook or script, only {found}" if found else "is empty"
    return Ungradable(NOTHING_TO_GRADE, f"The upload {holds}. {advice}")

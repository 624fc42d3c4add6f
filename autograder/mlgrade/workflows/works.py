"""Reading what `mlgrade similar` compares: a folder's uploads, its handout, and other files."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from mlgrade.errors import MlgradeError
from mlgrade.grading.results import Result
from mlgrade.similarity.works import Mistake, Role, Text, Work
from mlgrade.store.folder import OutputFolder
from mlgrade.store.records import Record
from mlgrade.store.similar import Side
from mlgrade.submissions.documents import Document, document_in
from mlgrade.submissions.program import module_name
from mlgrade.submissions.upload import Upload, list_upload, receive

MAX_EXAMPLE = 1500
MAX_VERSIONS = 5
PROSE_FILES = (".md", ".txt", ".tex", ".rst")

# The checks that come with a handout.
_OURS = re.compile(r"(^|/)(mlgrade_checks/|tests/[^/]*\.py$|test_(package|public)\.py$)")
_IMPORT = re.compile(r"(?m)^[ \t]*(?:import|from|%run) .*")


def handout_in(folder: OutputFolder) -> list[Text]:
    """One that an earlier release graded has only the prompts, and the questions' names."""
    outline = folder.outline
    return [
        *(Text("", text, is_code) for text, is_code in folder.database.setting("handout", [])),
        *(Text("", prompt, is_code=False) for prompt in outline.all_prompts.values()),
        *(Text("", f"def {id}(): pass") for id in outline.questions if id.isidentifier()),
    ]


def works_in(
    folder: OutputFolder, groups: Mapping[str, str], source: str = ""
) -> Iterator[tuple[Work, Side]]:
    """One for all of a group who share an upload. `groups`, by key, add to the folder's own.

    Whoever has been dropped may still have been copied from.
    """
    rows = folder.database.run(
        "SELECT key, alias, name, team, digest, json_extract(origin_json, '$.receipt') AS receipt "
        "FROM students JOIN uploads ON student = key ORDER BY key"
    )
    sharing = defaultdict(list)
    for row in rows:
        # In a course, an upload can outlast the group that handed it in.
        team = row["team"] or groups.get(row["key"]) or (row["receipt"] or row["key"],)
        sharing[team, row["digest"]].append(row)
    for (_, digest), members in sharing.items():
        record = folder.records[members[0]["key"]]
        group = groups.get(record.student.key) or record.student.group
        is_current = not (source or all(folder.is_dropped(one["key"]) for one in members))
        work = Work(
            record.student.key,
            [*_code_of(record, folder), *_writing_of(record.result, folder)],
            list(_mistakes_in(record.result)),
            group and f"{source} {group}",
            Role.STUDENT if is_current else Role.EARLIER,
        )
        if work.texts:
            yield work, Side({one["alias"]: one["name"] for one in members}, digest, source)


def _writing_of(result: Result, folder: OutputFolder) -> list[Text]:
    parts = folder.outline.written
    return [Text(p.title, text, False) for p in parts if (text := result.written.get(p.id))]


def _mistakes_in(result: Result) -> Iterator[Mistake]:
    """One that has a hint was foreseen, and so is not unusual."""
    for question in result.questions:
        if question.signature and question.attempted and not question.hint:
            details = (check.detail for check in question.checks if check.detail)
            yield Mistake(question.id, question.signature, next(details, "")[:MAX_EXAMPLE])


def _code_of(record: Record, folder: OutputFolder) -> list[Text]:
    result = record.result
    if not (upload := folder.uploads.behind(record)):  # format 1 kept none
        texts = ((q.id, text) for q in result.questions for text in (q.code, q.helpers))
        return [Text(id, text) for id, text in texts if text]
    documents = _graded_among(_documents(upload), result) if result.was_run else []
    return [text for document in documents for text in _texts(document) if text.is_code]


def _documents(upload: Upload) -> list[Document]:
    files = ((path, data) for path, data in upload.files.items() if not _OURS.search(path))
    return list(filter(None, (document_in(path, data) for path, data in files)))


def _graded_among(documents: list[Document], result: Result) -> list[Document]:
    """With the scripts that they import. The rest, such as a lecture's notebook, is not work."""
    paths = {*result.file.split(", "), *(question.file for question in result.questions)}
    answers = [question.code for question in result.questions if question.code]
    scripts = [one for one in documents if not one.is_notebook]
    chosen = [one for one in documents if one.path in paths]
    chosen += [s for s in scripts if s not in chosen and any(a in s.cells[0].text for a in answers)]
    for document in chosen:  # which grows
        code = "\n".join(cell.text for cell in document.cells if cell.is_code) if scripts else ""
        imported = set(re.findall(r"\w+", " ".join(_IMPORT.findall(code))))
        chosen += [s for s in scripts if module_name(s.path) in imported and s not in chosen]
    return chosen


def _texts(document: Document) -> Iterable[Text]:
    cells = document.cells if document.is_notebook else document.cells[:1]
    return (Text(cell.place, cell.text, cell.is_code) for cell in cells if cell.text.strip())


def texts_at(path: Path) -> list[Text]:
    """Those of a notebook, a script or a text file, or of a folder or zip of them."""
    if not path.exists():
        raise MlgradeError(f"{path} does not exist.")
    upload = receive(list_upload(path))
    texts = [text for document in _documents(upload) for text in _texts(document)]
    texts += [
        Text(name, data.decode("utf-8", "replace"), is_code=False)
        for name, data in upload.files.items()
        if name.lower().endswith(PROSE_FILES) and not _OURS.search(name)
    ]
    if not texts:
        why = upload.refusal or "It holds no notebook, script or text file that can be read."
        raise MlgradeError(f"Cannot compare with {path}. {why}")
    return texts


def found_solution(path: Path) -> Work:
    """A whole class would be taken for one solution, which holds something of everyone's."""
    texts = texts_at(path)
    defined = Counter(name for one in texts for name in re.findall(r"(?m)^def (\w+)", one.text))
    if any(count > MAX_VERSIONS for count in defined.values()):
        raise MlgradeError(
            f"{path} seems to hold many people's work. Grade it, and give the output folder."
        )
    return Work(path.name, texts, role=Role.FOUND)

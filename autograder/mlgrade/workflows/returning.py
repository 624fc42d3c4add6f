"""Everyone's feedback as one zip, under the names by which the LMS hands it to them."""

import io
import zipfile
from pathlib import Path
from posixpath import basename, splitext

from mlgrade.handout.archive import zipped
from mlgrade.lms import canvas, moodle
from mlgrade.read.documents import document_in
from mlgrade.reports.annotated import as_notebook, as_script, remarks
from mlgrade.store.folder import OutputFolder
from mlgrade.store.records import Record

KINDS = (".ipynb", ".py", ".zip", ".html")
_SIGNATURE = b"Feedback from mlgrade"


class _Unreachable(Exception):
    """Why the LMS cannot hand this student a file."""


def feedback_zip(folder: OutputFolder, to: str) -> tuple[bytes, int, list[str]]:
    """The zip, the number of files in it, and who is left out and why."""
    buffer, left_out = io.BytesIO(), []
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for student in folder.records.students():
            record = folder.records[student.key]
            try:
                if folder.scorecard(record).total is None:
                    raise _Unreachable("there is no mark yet")
                archive.writestr(*(_for_canvas if to == "canvas" else _for_moodle)(folder, record))
            except _Unreachable as reason:
                left_out.append(f"{student.key}: {reason}")
        archive.comment = _SIGNATURE
        count = len(archive.namelist())
    return buffer.getvalue(), count, left_out


def is_a_feedback_zip(path: Path) -> bool:
    """As against the LMS's download, which has much the same names in it."""
    return path.read_bytes().endswith(_SIGNATURE)


def _page(folder: OutputFolder, record: Record) -> bytes:
    return (folder.path / "feedback" / f"{record.student.key}.html").read_bytes()


def _for_moodle(folder: OutputFolder, record: Record) -> tuple[str, bytes]:
    if name := moodle.feedback_name(record.student):
        return name, _page(folder, record)
    raise _Unreachable("the upload carries no Moodle id")


def _for_canvas(folder: OutputFolder, record: Record) -> tuple[str, bytes]:
    """Canvas shows our file under the name of the student's own, so it must be of that kind."""
    graded = record.result.file.split(", ")
    name = _canvas_name(folder, record, graded[0].partition("/")[0])
    upload, card = folder.uploads.behind(record), folder.scorecard(record)
    found = list(remarks(folder.outline, card, folder.database.setting("show_hidden", False)))
    path = graded[0] if upload and graded[0] in upload.files else ""
    data = upload.files[path] if upload and path else b""
    document = document_in(path, data)
    kind = splitext(name)[1].lower()
    if kind == ".html":
        return name, _page(folder, record)
    is_a_script = kind == ".py" or (kind == ".zip" and document and not document.is_notebook)
    own = as_script(document, found) if is_a_script else as_notebook(document, data, found)
    if kind == ".zip":
        files = {basename(path): own} if document else {}
        return name, zipped(files | {"feedback.html": _page(folder, record)})
    return name, own


def _canvas_name(folder: OutputFolder, record: Record, graded: str) -> str:
    """A replacement that came another way is answered on the latest upload that Canvas has."""
    earlier = [origin for _, origin in folder.uploads.all_of(record.student.key)]
    origin = max([record.origin, *earlier], key=lambda one: (bool(one.names), one.order))
    if not origin.names:
        is_from_canvas = "canvas" in record.student.ids
        raise _Unreachable(
            "grade the download once more, so that its attachment id is kept"
            if is_from_canvas
            else "the upload carries no Canvas id"
        )
    likeliest = sorted(origin.names, key=lambda own: own != graded)
    names = list(filter(None, (canvas.feedback_name(origin.names[own]) for own in likeliest)))
    if answerable := [name for name in names if name.lower().endswith(KINDS)]:
        return answerable[0]
    raise _Unreachable(
        f"Canvas would show ours as a {splitext(names[0])[1] or 'nameless'} file"
        if names
        else "Canvas takes no file in answer to a text or a link"
    )

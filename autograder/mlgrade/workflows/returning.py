"""Everyone's feedback as one zip, under the names by which the LMS hands it to them."""

import io
import zipfile
from collections import defaultdict
from pathlib import Path
from posixpath import basename, splitext

from mlgrade.handout.archive import zipped
from mlgrade.lms import canvas, moodle
from mlgrade.reports.annotated import as_notebook, as_script, remarks
from mlgrade.reports.attention import why_not_final
from mlgrade.store.folder import OutputFolder
from mlgrade.store.records import Record
from mlgrade.submissions.documents import document_in

KINDS = (".ipynb", ".py", ".zip", ".html")
_SIGNATURE = b"Feedback from mlgrade"


class _Unreachable(Exception):
    """Why the LMS cannot hand this student a file."""


def feedback_zip(folder: OutputFolder, to: str, partial: bool) -> tuple[bytes, int, list[str]]:
    """The zip, the number of students that it reaches, and who is left out and why."""
    buffer, left_out, count = io.BytesIO(), [], 0
    written: set[str] = set()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for student in folder.records.students():
            record = folder.records[student.key]
            card = folder.scorecard(record)
            try:
                if card.total is None:
                    raise _Unreachable("there is no mark yet")
                if why_not_final(card) and not partial:
                    continue  # they are listed with their marks, and will be sent with them
                files = _FILES_FOR[to](folder, record)
            except _Unreachable as reason:
                left_out.append(f"{student.key}: {reason}")
                continue
            count += 1
            for name in sorted(files.keys() - written):  # a group's members share one
                archive.writestr(name, files[name])
            written |= files.keys()
        archive.comment = _SIGNATURE
    return buffer.getvalue(), count, left_out


def is_a_feedback_zip(path: Path) -> bool:
    """As against the LMS's download, which has much the same names in it."""
    return path.read_bytes().endswith(_SIGNATURE)


def _page(folder: OutputFolder, record: Record) -> bytes:
    return (folder.path / "feedback" / f"{record.student.key}.html").read_bytes()


def _for_moodle(folder: OutputFolder, record: Record) -> dict[str, bytes]:
    if address := _address(folder, record, "moodle") or moodle.address_of(record.student):
        return {f"{address}/feedback.html": _page(folder, record)}
    raise _Unreachable("the upload carries no Moodle id")


def _for_brightspace(folder: OutputFolder, record: Record) -> dict[str, bytes]:
    if address := _address(folder, record, "brightspace"):
        return {f"{address}/feedback.html": _page(folder, record)}
    raise _Unreachable("the upload did not come from Brightspace")


def _for_blackboard(folder: OutputFolder, record: Record) -> dict[str, bytes]:
    """It takes back no files, so these are for staff to attach where the text is not enough."""
    return {f"{record.student.key}.html": _page(folder, record)}


def _address(folder: OutputFolder, record: Record, lms: str) -> str:
    """A replacement that came another way is answered where the LMS has their upload."""
    origins = [record.origin, *(one for _, one in folder.uploads.all_of(record.student.key))]
    return next((one.address for one in origins if one.layout == lms), "")


def _for_canvas(folder: OutputFolder, record: Record) -> dict[str, bytes]:
    """Canvas shows our file under the name of the student's own, so it must be of that kind."""
    upload, card = folder.uploads.behind(record), folder.scorecard(record)
    files = upload.files if upload else {}
    about, *found = remarks(folder.outline, card, folder.database.setting("show_hidden", False))
    graded = [path for path in record.result.file.split(", ") if path in files] or [""]
    by_name = defaultdict(list)
    for path in graded:
        by_name[_canvas_name(folder, record, path.partition("/")[0])].append(path)

    def annotated(path: str, kind: str, among: list[str]) -> bytes:
        """It takes the remarks on its own answers, and if it is the first, on those of no other."""
        own = [one for one in found if (one.file if one.file in among else among[0]) == path]
        document = document_in(path, files.get(path, b""))
        if kind == ".py" or (kind == ".zip" and document and not document.is_notebook):
            return as_script(document, [about, *own])
        return as_notebook(document, files.get(path, b""), [about, *own])

    returned = {}
    answered = [p for n, paths in by_name.items() for p in paths[: None if _is_zip(n) else 1]]
    for name, paths in by_name.items():
        if (kind := splitext(name)[1].lower()) == ".html":
            returned[name] = _page(folder, record)
        elif _is_zip(name):
            inside = {basename(path): annotated(path, kind, answered) for path in paths if path}
            returned[name] = zipped(inside | {"feedback.html": _page(folder, record)})
        else:
            returned[name] = annotated(paths[0], kind, answered)
    return returned


def _is_zip(name: str) -> bool:
    return name.lower().endswith(".zip")


def _canvas_name(folder: OutputFolder, record: Record, graded: str) -> str:
    """A replacement that came another way is answered on the latest upload that Canvas has."""
    earlier = [origin for _, origin in folder.uploads.all_of(record.student.key)]
    origin = max([record.origin, *earlier], key=lambda one: (bool(one.names), one.order))
    if not origin.names:
        is_from_canvas = "canvas" in record.student.ids and not record.origin.receipt
        raise _Unreachable(
            "grade the download once more, so that its attachment id is kept"
            if is_from_canvas
            else "the upload carries no Canvas id, so send their page from the folder `feedback`"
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


_FILES_FOR = {
    "canvas": _for_canvas,
    "moodle": _for_moodle,
    "brightspace": _for_brightspace,
    "blackboard": _for_blackboard,
}

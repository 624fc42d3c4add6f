"""What every page of the desk needs: the folder, the marker, and a way to finish a change."""

from typing import Any

from flask import (
    abort,
    flash,
    g,
    get_flashed_messages,
    redirect,
    request,
    session,
    url_for,
)
from werkzeug.wrappers import Response

from mlgrade.errors import MlgradeError
from mlgrade.reports.pages import pages
from mlgrade.reports.publish import Publisher
from mlgrade.store.folder import OutputFolder
from mlgrade.submissions.sheets import parse_number

MAX_NAME = 40
# Past these, a change is answered at once, and its students' pages or the gradebook follow.
MAX_PAGES_AT_ONCE, MAX_ROWS_AT_ONCE = 100, 400


def folder() -> OutputFolder:
    if "folder" not in g:
        g.folder = OutputFolder(g.folder_path)
    opened: OutputFolder = g.folder
    return opened


def close_folder(error: BaseException | None) -> None:
    if "folder" in g:
        g.folder.close()


def marker() -> str:
    """Whoever has not yet given their name is asked for it, and then comes back.

    A form carries the name that its own window shows, since a browser's windows share a session.
    On a course's site, it is the roster's name for whoever has signed in.
    """
    if name := g.get("signed_in_as"):
        return str(name)
    if own := " ".join(request.form.get("marker", "").split())[:MAX_NAME]:
        session["marker"] = own
    if "marker" not in session:
        back = (
            request.script_root + request.full_path if request.method == "GET" else url_for("front")
        )
        abort(redirect(url_for("name", back=back.rstrip("?")), 303))
    return str(session["marker"])


def show(name: str, **context: Any) -> str:
    template = pages().get_template(f"desk_{name}.html.j2")
    outline = None if name == "error" else folder().outline
    return template.render(common(), outline=outline, **context)


def common() -> dict[str, Any]:
    """What every page's template is given. `here` is its own address."""
    return {
        "session": session,
        "request": request,
        "g": g,
        "url_for": url_for,
        "here": request.script_root + request.path,
        "said": get_flashed_messages(True),
    }


def number(field: str, text: str) -> float | None:
    """None for a blank."""
    value = parse_number(text)
    if value is None and text.strip():
        raise MlgradeError(f"{field} must be a number, such as 1.5, not {text[:20]!r}.")
    return value


def require_question(question: str) -> None:
    if question not in folder().outline.out_of:
        abort(404, "There is no such question.")


def saved(change: int, message: str, then: str, back: str = "") -> Response:
    """The change is on the disk, so no failure to write the files may say that it is not."""
    said = {"text": message, "change": change, "back": back or then}
    flash(said | {"is_an_undo": folder().history[change].undoes}, "saved")  # type: ignore[arg-type]
    touched = folder().history.touched
    try:
        publisher = Publisher(folder())
        if len(touched) <= MAX_PAGES_AT_ONCE:
            publisher.students(sorted(touched))
        if len(folder().records) <= MAX_ROWS_AT_ONCE:
            publisher.gradebook()
    except (MlgradeError, OSError) as error:
        flash(
            f"The gradebook and pages could not be written, and will be later: {error}"[:500],
            "problem",
        )
    return redirect(then, 303)


def own_address(path: str) -> str:
    """`path` if it is one of the desk's, and otherwise the front page."""
    return path if is_own_address(path) else url_for("front")


def is_own_address(path: str) -> bool:
    return path.startswith("/") and not path.startswith(("//", "/\\")) and path.isprintable()

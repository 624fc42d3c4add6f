"""What every page of the desk needs: the folder, the marker, and a way to finish a change."""

from typing import Any
from urllib.parse import quote, urlsplit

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
from mlgrade.store.answer_groups import AnswerGroups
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
        back = whole_address() if request.method == "GET" else last_page()
        abort(redirect(url_for("name", back=back), 303))
    return str(session["marker"])


def own_name() -> str:
    """Without asking for it."""
    return str(g.get("signed_in_as") or session.get("marker", ""))


def whole_address() -> str:
    """This request's, with its query."""
    query = request.query_string.decode(errors="replace")
    return quote(request.script_root + request.path) + f"?{query}" * bool(query)


def last_page() -> str:
    """The one that this request was sent from."""
    try:
        return own_address(urlsplit(request.referrer or "")._replace(scheme="", netloc="").geturl())
    except ValueError:
        return own_address("")


def show(name: str, **context: Any) -> str:
    template = pages().get_template(f"desk_{name}.html.j2")
    outline = None if name == "error" else folder().outline
    given = {"outline": outline, "whole_address": whole_address(), "plural": plural}
    return template.render(common() | given, **context)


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


def typed() -> list[str]:
    """The words in the form that was sent, to give back if it cannot be saved."""
    is_plain = request.mimetype == "application/x-www-form-urlencoded"
    if not is_plain or (request.content_length or 0) > (request.max_form_memory_size or 0):
        return []
    fields = ("comment", "reason", "flag", "line-", "text-")
    return [text for name, text in request.form.items() if name.startswith(fields) and text.strip()]


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def change_in(argument: str) -> int | None:
    """The id of a change, from the address."""
    id = request.args.get(argument, type=int)
    return id and min(abs(id), 10**12)


def number(field: str, text: str) -> float | None:
    """None for a blank."""
    value = parse_number(text)
    if value is None and text.strip():
        raise MlgradeError(f"{field} must be a number, such as 1.5, not {text[:20]!r}.")
    return value


def require_question(question: str) -> None:
    if question not in folder().outline.out_of:
        abort(404, "There is no such question.")


def answer_groups(question: str) -> AnswerGroups:
    require_question(question)
    return AnswerGroups(folder().database, question)


def saved(change: int, message: str, then: str, back: str = "") -> Response:
    """The change is on the disk, so no failure to write the files may say that it is not."""
    said = {"text": message, "change": change, "back": back or then}
    said["draft"] = request.form.get("draft", "")[:500]  # which the browser can now forget
    flash(said | {"is_an_undo": folder().history[change].takes_back}, "saved")  # type: ignore[arg-type]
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

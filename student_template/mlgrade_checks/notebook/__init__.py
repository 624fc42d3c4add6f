"""What the student's notebook calls: figures, the display of checks, and the upload."""

import html
import os
import re
import sys
import tempfile
from collections.abc import Callable
from typing import Any

from ..checks.inspection import reach
from ..checks.wording import describe_error
from ..public import HOME, QUESTIONS, CheckFailed, question_ids
from ..versions import differences


def show(figure: Callable[[], None]) -> None:
    """Draw a figure from the student's functions, or say in a line why it cannot be drawn."""
    import matplotlib.pyplot as plt

    try:
        figure()
        plt.show()
    except NotImplementedError as error:
        print(f"This figure will appear once you have written your functions. {error}".strip())
    except Exception as error:
        used = sorted(reach(figure).names.intersection(question_ids()))
        print(f"This figure failed ({describe_error(error)}). Run the checks of {', '.join(used)}.")
    finally:
        plt.close("all")


def open_grader() -> Any:
    """Otter's checker, which goes on working when the notebook changes folder."""
    import otter

    readable_checks()
    for difference in differences():
        print(difference)
    here = os.getcwd()
    tests = QUESTIONS if any(QUESTIONS.glob("*.py")) else HOME / "tests"
    # Otter reads any notebook that it finds, and fails on one that is not yet saved.
    with tempfile.TemporaryDirectory() as empty:
        os.chdir(empty)
        try:
            return otter.Notebook(tests_dir=str(tests))
        finally:
            os.chdir(here)


def readable_checks() -> None:
    """Display Otter's results with their text escaped: a `<` in a message is not a tag."""
    from IPython.core.getipython import get_ipython
    from otter.test_files import GradingResults, TestFile
    from otter.test_files.exception_test import ExceptionTestFile

    # Otter would start with a line of our test file, which looks like the student's own code.
    ExceptionTestFile._generate_error_message = lambda test, error, context=0: (
        str(error).strip() if isinstance(error, CheckFailed) else describe_error(error)
    )
    shell: Any = get_ipython()
    if shell is not None:
        formatter = shell.display_formatter.formatters["text/html"]
        formatter.for_type(TestFile, _as_html)
        formatter.for_type(GradingResults, _summary_as_html)
        plain = shell.display_formatter.formatters["text/plain"]
        plain.for_type(TestFile, lambda test, out, _: out.text(_as_text(_as_html(test))))
        plain.for_type(GradingResults, lambda r, out, _: out.text(_as_text(_summary_as_html(r))))


def _as_text(markup: str) -> str:
    return html.unescape(re.sub("<[^>]*>", "", re.sub("</p>|</pre>", "\n", markup))).strip()


def _summary_as_html(results: Any) -> str:
    tests = results.results
    return "".join(_headline(tests[name]) for name in question_ids() if name in tests)


def _headline(test: Any) -> str:
    passed = [result.passed for result in test.test_case_results]
    if all(passed):
        return f"<p>✓ <code>{test.name}</code> passes its public checks. Hidden checks remain.</p>"
    count = f"{passed.count(False)} of {len(passed)}"
    # The words keep the theme's colour, since no red reads well on both light and dark.
    style = "border-left: 4px solid #e5484d; padding-left: .5em; font-weight: bold"
    return f'<p style="{style}">✗ <code>{test.name}</code> fails {count} public checks.</p>'


def _as_html(test: Any) -> str:
    parts, shown = [_headline(test)], set()
    for result in test.test_case_results:
        message = result.message.partition("\n")[2]  # after Otter's "Test case failed"
        if not result.passed and message not in shown:
            shown.add(message)
            parts.append(f"<p><b>{html.escape(result.test_case.name)}</b></p>")
            parts.append(f'<pre style="white-space: pre-wrap">{html.escape(message)}</pre>')
    return "".join(parts)


def make_upload(grader: Any, default_name: str, to: str = "") -> None:
    """Zip the saved notebook with what it needs, and say what that zip would lose marks for.

    `to` is the assignment on the course's site, to which it then offers to hand the zip in.
    """
    from ..sending import send
    from .upload import make

    archive = make(sys._getframe(1).f_globals, default_name)
    if archive and to:
        send(to, archive.name, archive.read_bytes())

"""What the student's notebook calls: figures, the display of checks, and the upload."""

import html
import inspect
import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .inspection import reach
from .public import QUESTIONS, load
from .wording import describe_error


def show(figure: Callable[[], None]) -> None:
    """Draw a figure from the student's functions, or say in a line why it cannot be drawn."""
    import matplotlib.pyplot as plt

    try:
        figure()
        plt.show()
    except NotImplementedError as error:
        print(f"This figure will appear once you have written your functions. {error}".strip())
    except Exception as error:
        used = sorted(reach(figure).names.intersection(_question_names()))
        print(f"This figure failed ({describe_error(error)}). Run the checks of {', '.join(used)}.")
    finally:
        plt.close("all")


def readable_checks() -> None:
    """Display Otter's results with their text escaped: a `<` in a message is not a tag."""
    from IPython.core.getipython import get_ipython
    from otter.test_files import GradingResults, TestFile

    shell: Any = get_ipython()
    if shell is not None:
        formatter = shell.display_formatter.formatters["text/html"]
        formatter.for_type(TestFile, _as_html)
        formatter.for_type(GradingResults, _summary_as_html)


def _summary_as_html(results: Any) -> str:
    tests = results.results
    order = load(next(iter(tests)))[0].siblings
    return "".join(_headline(tests[name]) for name in order if name in tests)


def _headline(test: Any) -> str:
    passed = [result.passed for result in test.test_case_results]
    if all(passed):
        return f"<p>✓ <code>{test.name}</code> passes its public checks. Hidden checks remain.</p>"
    count = f"{passed.count(False)} of {len(passed)}"
    return f'<p style="color: #c33">✗ <code>{test.name}</code> fails {count} public checks.</p>'


def _as_html(test: Any) -> str:
    parts, shown = [_headline(test)], set()
    for result in test.test_case_results:
        message = result.message.partition("CheckFailed: \n")[2] or result.message
        if not result.passed and message not in shown:
            shown.add(message)
            parts.append(f"<p><b>{html.escape(result.test_case.name)}</b></p>")
            parts.append(f'<pre style="white-space: pre-wrap">{html.escape(message)}</pre>')
    return "".join(parts)


def make_upload(grader: Any, default_name: str) -> None:
    """Zip the saved notebook with the student's own modules, once it holds the latest answers."""
    namespace = sys._getframe(1).f_globals
    notebooks = [path.name for path in sorted(Path().glob("*.ipynb"))]
    running = namespace.get("__vsc_ipynb_file__") or os.environ.get("JPY_SESSION_NAME", "")
    names = [name for name in (Path(running).name, default_name) if name in notebooks] or notebooks
    if not names:
        print("No saved notebook is in this folder. Save this one, or download it and upload that.")
    elif unsaved := _unsaved(Path(names[0]), namespace):
        print(
            f"No upload was made: {names[0]} does not hold the {', '.join(unsaved)} that you last "
            "ran. Run any cell that you have edited, save the notebook, then run this cell again."
        )
    else:
        modules = [path.name for path in sorted(Path().glob("*.py"))]
        grader.export(names[0], pdf=False, ignore_log=True, files=modules)
        print(f"The zip holds {', '.join([names[0], *modules])}, as last saved.")


def _unsaved(notebook: Path, namespace: dict[str, Any]) -> list[str]:
    cells = json.loads(notebook.read_bytes())["cells"]
    texts = ["".join(cell["source"]) for cell in cells]
    texts += [path.read_text("utf-8", "replace") for path in Path().glob("*.py")]
    saved = {line.strip() for text in texts for line in text.splitlines()}
    unsaved = []
    for name in _question_names():
        try:
            lines = inspect.getsource(namespace[name]).splitlines()
        except (KeyError, OSError, TypeError):
            continue
        if any(line.strip() not in saved and "get_ipython()" not in line for line in lines):
            unsaved.append(name)
    return unsaved


def _question_names() -> list[str]:
    return [path.stem for path in sorted(QUESTIONS.glob("*.dat"))]

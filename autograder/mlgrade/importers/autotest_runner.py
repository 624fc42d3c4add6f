"""The process that runs a solution, and fills in the templates of its `### AUTOTEST` lines."""

import hashlib
import itertools
import json
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jinja2

LINE = re.compile(r"(?m)^[ \t]*#(.*?)AUTOTEST(.*)$")


class _Writer:
    def __init__(self, templates: dict[str, Any]) -> None:
        from mlgrade_checks.notebook.replay import shell

        self._templates = templates
        self._shell = shell()
        self._shell.display_formatter.active_types = ["text/plain"]

    def cell(self, position: int, source: str) -> str:
        """Runs it too. The salts are nbgrader's, so that both tools hand out the same."""
        seed = int(hashlib.sha256(f"{source}{position}".encode()).hexdigest(), 16) % 10**6
        salts = (f"{number:x}" for number in itertools.count(seed + 1))
        lines: list[str] = []
        waiting: list[str] = []
        setup = self._templates.get("setup")
        for line in source.split("\n"):
            if not (found := LINE.match(line)):
                waiting.append(line)
                continue
            waiting += [setup] if setup else []
            self._shown("\n".join(waiting))
            lines, waiting, setup = [*lines, *waiting], [], None
            for snippet in filter(None, map(str.strip, found[2].split(";"))):
                lines += [*self._checks(snippet, next(salts) if "HASHED" in found[1] else ""), ""]
        self._shown("\n".join(waiting))
        success = self._templates.get("success") if lines else None
        return "\n".join([*lines, *waiting, *filter(None, [success])])

    def _checks(self, snippet: str, salt: str) -> Iterator[str]:
        templates = self._templates
        kind = self._shown(_filled(templates["dispatch"], snippet=snippet))
        for test in templates["templates"].get(kind) or templates["templates"]["default"]:
            form = _filled(templates["normalize"], snippet=test["test"])
            form = _filled(templates["hash"], snippet=form, salt=salt) if salt else form
            code = _filled(form, snippet=snippet)
            message = _filled(test["fail"], snippet=snippet).replace('"', '\\"')
            yield _filled(
                templates["check"], snippet=code, value=self._shown(code), message=message
            )

    def _shown(self, code: str) -> str:
        """What a notebook would show for it, without the quotes of a text."""
        ran = self._shell.run_cell(code)
        ran.raise_error()
        shown, _ = self._shell.display_formatter.format(ran.result)
        return str(shown.get("text/plain")).strip('"').strip("'")


def _filled(template: str, **values: str) -> str:
    return str(jinja2.Template(template).render(values))


def main(result: str) -> None:
    code, templates, folder = json.load(sys.stdin)
    writer, written = _Writer(templates), {}
    os.chdir(folder)
    os.environ["MPLBACKEND"] = "agg"
    sys.path.insert(0, folder)
    for position, source in code.items():
        try:
            text = writer.cell(int(position), source)
        except Exception as error:
            sys.exit(" ".join(f"{error!r}, in the cell that starts `{source[:60]}`".split()))
        if LINE.search(source):
            written[position] = text
    Path(result).write_text(json.dumps(written))


if __name__ == "__main__":
    main(sys.argv[1])

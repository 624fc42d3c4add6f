"""The part of a document that its answers depend on.

Experiments, plots, checks and shell lines are never run, so they can cost neither time nor marks.
"""

import posixpath
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from mlgrade.read.dependencies import DYNAMIC, Dependencies
from mlgrade.read.documents import Document
from mlgrade.read.parsing import written_file
from mlgrade.read.statements import Kind, Statement, statements_of

MAIN = ""
_LEAST_TO_MOST_TELLING = (
    Kind.STUB,
    Kind.IMPORT,
    Kind.CONSTANT,
    Kind.OTHER,
    Kind.BROKEN,
    Kind.DEFINITION,
)


@dataclass(frozen=True)
class Program:
    """`by_file` holds every statement: MAIN is the document, and the rest are helper modules.

    By question, `needs` holds the statements to run and `reaches` the names behind the answer.
    `files` are laid in the scratch folder, and `sources` holds the text behind each place.
    """

    by_file: Mapping[str, Sequence[Statement]]
    needs: Mapping[str, set[Statement]]
    reaches: Mapping[str, set[str]]
    files: Mapping[str, bytes]
    sources: Mapping[str, str]

    @property
    def statements(self) -> list[Statement]:
        return [step for steps in self.by_file.values() for step in steps]

    def defines(self, question: str) -> bool:
        return any(question in step.binds for step in self.needs[question])

    def may_define(self, question: str) -> bool:
        return any("*" in step.binds or step.uses & DYNAMIC for step in self.needs[question])

    def companions(self, question: str) -> list[str]:
        """The questions that can be loaded with this one and need no more computed to load.

        So a slow experiment that one answer drags in takes none of the others' time.
        """
        return [
            other
            for other, needed in self.needs.items()
            if all(step.kind is not Kind.OTHER for step in needed - self.needs[question])
        ]

    def answer_text(self, question: str) -> str:
        """The source that a reader would call the answer, even if it is broken or a stub."""
        named = [step for step in self.statements if question in step.binds]
        named.sort(key=lambda step: _LEAST_TO_MOST_TELLING.index(step.kind))
        return named[-1].text if named else ""


def plan(
    document: Document,
    files: Mapping[str, bytes],
    scripts: Mapping[str, Document],
    questions: Sequence[str],
) -> Program:
    """The program that defines `questions`. `files` and `scripts` are the rest of the upload."""
    folder = f"{posixpath.dirname(document.path)}/"
    beside = {
        path.removeprefix(folder): data
        for path, data in files.items()
        if not path.lower().endswith(".ipynb")
    }
    helpers = {
        path.removeprefix(folder): script.cells[0].text
        for path, script in scripts.items()
        if script is not document
    }
    sources, main = {}, list[Statement]()
    for cell in document.cells:
        if cell.is_code and (made := written_file(cell.text)):
            name, text, appends = made
            text = beside.get(name, b"").decode("utf-8", "replace") + text if appends else text
            beside[name] = f"{text}\n".encode("utf-8", "replace")
            helpers.update({name: text} if name.endswith(".py") else {})
        elif cell.is_code:
            sources[cell.place] = cell.text
            main.extend(statements_of(cell.text, cell.place))
    by_file = _with_imported_helpers(main, helpers)
    imported = [path for path in by_file if path != MAIN]
    exported = {name for path in imported for step in by_file[path] for name in step.binds}
    graph = Dependencies(_runnable(by_file, questions), exported, questions)
    return Program(
        by_file,
        needs={name: graph.needed_for(name) for name in questions},
        reaches={name: graph.names_behind(name) for name in questions},
        files=beside,
        sources=sources | {path: helpers[path] for path in imported},
    )


def module_name(path: str) -> str:
    """The name that imports this file, even once a browser has saved it as `helper (1).py`."""
    return re.sub(r"( ?\(\d+\))?\.py$", "", posixpath.basename(path.replace("/__init__.py", ".py")))


def _with_imported_helpers(
    main: list[Statement], helpers: Mapping[str, str]
) -> dict[str, Sequence[Statement]]:
    by_file: dict[str, Sequence[Statement]] = {MAIN: main}
    waiting = list(main)
    while waiting and helpers:
        imported = {name for step in waiting for name in step.modules}
        found = [path for path in helpers if path not in by_file and module_name(path) in imported]
        by_file.update({path: statements_of(helpers[path], path) for path in found})
        waiting = [step for path in found for step in by_file[path]]
    return by_file


def _runnable(
    by_file: Mapping[str, Sequence[Statement]], questions: Collection[str]
) -> list[Statement]:
    """Without broken blocks, or whatever would only replace an answer with something else's."""
    everything = [step for steps in by_file.values() for step in steps]
    own_modules = {module_name(path) for path in by_file if path != MAIN}
    defined = {name for step in everything if step.kind is Kind.DEFINITION for name in step.binds}
    answered = defined.intersection(questions)

    def runs(step: Statement) -> bool:
        if step.kind is Kind.IMPORT and step.modules.isdisjoint(own_modules):
            return step.binds.isdisjoint(answered)
        if step.kind is Kind.STUB:
            return step.binds.isdisjoint(questions)
        return step.kind is not Kind.BROKEN

    return list(filter(runs, everything))

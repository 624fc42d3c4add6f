"""The part of a document that its answers depend on.

Experiments, plots, checks and shell lines are never run, so they can cost neither time nor marks.
"""

import builtins
import posixpath
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from mlgrade.read.documents import Document
from mlgrade.read.parsing import written_file
from mlgrade.read.statements import Kind, Statement, statements_of

MAIN = ""
# With these, code reaches names that cannot be read off its text.
_DYNAMIC = frozenset({"eval", "exec", "globals", "locals", "vars", "setattr"})
_DYNAMIC_READS = frozenset({"eval", "exec", "globals"})
_INTERPRETER_SETTINGS = frozenset({"path", "setrecursionlimit"})


@dataclass
class Program:
    """What the worker runs, by file; MAIN is the document and the rest are helper modules.

    `statements` includes those that do not run. `files` are laid in the scratch folder, `sources`
    holds the text behind each place, and `reaches` the names behind each question.
    """

    steps: dict[str, list[Statement]]
    statements: Sequence[Statement] = ()
    files: Mapping[str, bytes] = field(default_factory=dict)
    sources: Mapping[str, str] = field(default_factory=dict)
    reaches: Mapping[str, set[str]] = field(default_factory=dict)

    def binders(self, name: str) -> list[Statement]:
        """The statements of any file that will run and bind `name`."""
        return [step for steps in self.steps.values() for step in steps if name in step.binds]

    def answer_text(self, name: str) -> str:
        """The source that a reader would call the answer, even if it is broken or a stub."""
        named = [step for step in self.statements if name in step.binds]
        preferred = (
            Kind.STUB,
            Kind.IMPORT,
            Kind.CONSTANT,
            Kind.OTHER,
            Kind.BROKEN,
            Kind.DEFINITION,
        )
        named.sort(key=lambda step: preferred.index(step.kind))
        return named[-1].text if named else ""

    @property
    def is_dynamic(self) -> bool:
        return any("*" in step.binds or step.uses & _DYNAMIC for step in self.steps[MAIN])

    @property
    def protected(self) -> set[str]:
        """Names that the answers use as functions, types or modules."""
        steps = [step for steps in self.steps.values() for step in steps]
        used = {name for step in steps if step.kind is Kind.DEFINITION for name in step.uses}
        called = {name for step in steps for name in step.called}
        # `max = 10` is a fair constant, unless something calls max.
        constants = {n for n in used - called if not isinstance(getattr(builtins, n, type), type)}
        return used - constants


def plan(
    document: Document,
    files: Mapping[str, bytes],
    scripts: Mapping[str, Document],
    questions: Sequence[str],
) -> Program:
    """The program that defines `questions`. `files` and `scripts` are the rest of the upload."""
    folder = posixpath.dirname(document.path)
    beside = {_relative(path, folder): data for path, data in files.items()}
    beside = {path: data for path, data in beside.items() if not path.lower().endswith(".ipynb")}
    helpers = {
        _relative(path, folder): script.cells[0].text
        for path, script in scripts.items()
        if script is not document
    }
    sources, main = {}, list[Statement]()
    for cell in document.cells:
        if cell.is_code and (made := written_file(cell.text)):
            beside[made[0]] = made[1].encode("utf-8", "replace")
            helpers.update([made] if made[0].endswith(".py") else [])
        elif cell.is_code:
            sources[cell.place] = cell.text
            main.extend(statements_of(cell.text, cell.place))
    by_file = _with_imported_helpers(main, helpers)
    runnable = _runnable(by_file, questions)
    graph = _Graph(runnable, questions)
    needed = graph.needed_for(questions)
    steps = {file: [step for step in found if step in needed] for file, found in runnable.items()}
    sources.update({path: helpers[path] for path in by_file if path != MAIN})
    reaches = {name: graph.names_behind(name) for name in questions}
    everything = [step for found in by_file.values() for step in found]
    return Program(steps, everything, beside, sources, reaches)


def _relative(path: str, folder: str) -> str:
    return path.removeprefix(f"{folder}/")


def _module_name(path: str) -> str:
    return posixpath.basename(path.removesuffix(".py").removesuffix("/__init__"))


def _with_imported_helpers(
    main: list[Statement], helpers: Mapping[str, str]
) -> dict[str, Sequence[Statement]]:
    by_file: dict[str, Sequence[Statement]] = {MAIN: main}
    waiting = list(main)
    while waiting and helpers:
        imported = {name for step in waiting for name in step.modules}
        found = [p for p in helpers if p not in by_file and _module_name(p) in imported]
        by_file.update({path: statements_of(helpers[path], path) for path in found})
        waiting = [step for path in found for step in by_file[path]]
    return by_file


def _runnable(
    by_file: Mapping[str, Sequence[Statement]], questions: Sequence[str]
) -> dict[str, list[Statement]]:
    """Without broken blocks, or whatever would only replace an answer with something else's."""
    own_modules = {_module_name(path) for path in by_file if path != MAIN}
    answered = {
        name
        for found in by_file.values()
        for step in found
        if step.kind is Kind.DEFINITION
        for name in step.binds.intersection(questions)
    }

    def runs(step: Statement) -> bool:
        if step.kind is Kind.IMPORT and step.modules.isdisjoint(own_modules):
            return step.binds.isdisjoint(answered)
        if step.kind is Kind.STUB:
            return step.binds.isdisjoint(questions)
        return step.kind is not Kind.BROKEN

    return {file: list(filter(runs, found)) for file, found in by_file.items()}


class _Graph:
    """Which statements stand behind which names. Where unsure, it takes more."""

    def __init__(self, by_file: Mapping[str, list[Statement]], questions: Sequence[str]) -> None:
        self._all = [step for found in by_file.values() for step in found]
        self._questions = set(questions)
        self._binders: dict[str, list[Statement]] = defaultdict(list)
        self._users: dict[str, list[Statement]] = defaultdict(list)
        for step in self._all:
            for name in step.binds | step.rebinds:
                self._binders[name].append(step)
            for name in step.uses:
                self._users[name].append(step)
        self._exported = {
            name
            for file, found in by_file.items()
            if file != MAIN
            for s in found
            for name in s.binds
        }

    def names_behind(self, name: str) -> set[str]:
        return self._closure({name}, [])[0]

    def needed_for(self, names: Iterable[str]) -> set[Statement]:
        roots = [step for step in self._all if self._always_runs(step)]
        return self._closure(set(names), roots, with_changes=True)[1]

    def _always_runs(self, step: Statement) -> bool:
        configures = "sys" in step.uses and step.attributes & _INTERPRETER_SETTINGS
        return "*" in step.binds or (
            step.kind is Kind.OTHER and bool(configures or step.uses & _DYNAMIC)
        )

    def _closure(
        self, names: set[str], roots: list[Statement], with_changes: bool = False
    ) -> tuple[set[str], set[Statement]]:
        needed: set[Statement] = set()
        followed: set[str] = set()
        new_names, waiting = list(names), list(roots)
        while new_names or waiting:
            if new_names:
                name = new_names.pop()
                waiting.extend(self._binders.get(name, ()))
                if with_changes and self._is_mutable(name):
                    waiting.extend(self._may_change(name, followed))
            elif (step := waiting.pop()) not in needed:
                needed.add(step)
                found = step.uses | (step.attributes & self._exported)
                if step.kind is Kind.DEFINITION and step.uses & _DYNAMIC_READS:
                    found = found.union(self._binders)
                new_names.extend(found - names)
                names |= found
        return names, needed

    def _is_mutable(self, name: str) -> bool:
        return name not in self._questions and any(
            name in step.rebinds
            or (step.kind is Kind.OTHER and name not in step.attributes | step.modules)
            for step in self._binders.get(name, ())
        )

    def _may_change(self, name: str, followed: set[str]) -> Iterable[Statement]:
        """The statements that mention `name`, themselves or through a helper function."""
        waiting = [name]
        while waiting:
            if (current := waiting.pop()) not in followed:
                followed.add(current)
                for step in self._users.get(current, ()):
                    yield step
                    if step.kind is Kind.DEFINITION:
                        waiting.extend(step.binds - self._questions)

"""Working out what each of a notebook's tests is about, from the names in its cells."""

import ast
from collections.abc import Iterable, Sequence
from dataclasses import replace

from mlgrade.authoring.assignment import Written
from mlgrade.authoring.splitting.check import TestCell
from mlgrade.authoring.splitting.origins import imported_by, names_read
from mlgrade.importers.imported import Notebook, Tested
from mlgrade.importers.validate import GRADEBOOK_COLUMNS
from mlgrade.submissions.alignment import Role
from mlgrade.submissions.parsing import parse
from mlgrade.submissions.statements import bound_by


def statements_in(text: str) -> list[ast.stmt]:
    return [node for node in parse(text) if isinstance(node, ast.stmt)]


def column_name(id: str) -> str:
    return f"{id}_question" if id.lower() in GRADEBOOK_COLUMNS else id


class Names:
    """What a notebook's solution imports, and the other names that each cell but a test binds."""

    def __init__(self, notebook: Notebook) -> None:
        self.imports: dict[str, str] = {}
        self.bound: list[list[str]] = []
        self._definitions: set[str] = set()
        self._defined: set[str] = set()
        self._cells = notebook.cells
        for cell in notebook.cells:
            code = statements_in(cell.solution or cell.text) if cell.is_code else []
            imports = {
                name: path for s in code for p in ast.walk(s) for name, path in imported_by(p)
            }
            self.imports |= imports
            bound = [name for node in code for name in bound_by(node) if name not in imports]
            self._defined.update(bound)
            self.bound.append([] if cell.role is Role.TEST else bound)
            self._definitions |= {
                s.name for s in code if isinstance(s, ast.FunctionDef | ast.ClassDef)
            }

    def _answered(self, positions: Iterable[int]) -> set[str]:
        cells = (n for n in positions if self._cells[n].role is Role.ANSWER)
        return {name for n in cells for name in self.bound[n]}

    def complete(self, question: Tested, later_tests: Sequence[TestCell]) -> Tested:
        """Give it the names that are its own, and its tests what they need to know of the rest."""
        position = [cell.question for cell in self._cells].index(question.id)
        cells: list[TestCell] = list(question.checks)  # type: ignore[arg-type]
        code = [node for cell in cells for node in statements_in(cell.code.source)]
        read = {name for node in code for name in names_read(node)}
        answered_in = question.answered_in or self._nearest_answers(position, read)
        own = self._answered(answered_in)
        own |= _tested_alone(code, own) & self._answered(range(position))
        later = {name for names in self.bound[position + 1 :] for name in names}
        checks = []
        for number, cell in enumerate(cells, 1):
            after = [*cells[number:], *later_tests] if cell.in_place else []
            left = {name for one in after for name in _read_from_before(one.code.source)}
            test = replace(cell.code, imports=self.imports, defined=self._defined, left_behind=left)
            checks.append(replace(cell, code=test, uses=tuple(sorted(read & self._defined))))
        return replace(
            question,
            checks=checks,
            answered_in=answered_in,
            own_names=tuple(sorted(own)),
            is_final=bool(own) and own <= self._definitions - later,
        )

    def _nearest_answers(self, position: int, read: set[str]) -> tuple[int, ...]:
        """The answers since the last tests that this one reads, or else the last that it reads."""
        answers = [n for n in range(position) if self._answered([n]) or self._is_code_answer(n)]
        tests = [n for n in range(max(answers, default=0)) if self._cells[n].role is Role.TEST]
        recent = [n for n in answers if n > max(tests, default=-1)]
        named = [n for n in answers if read.intersection(self.bound[n])]
        is_next = not any(
            c.role is Role.TEST for c in self._cells[max(answers, default=0) : position]
        )
        unnamed = recent[-1:] if is_next or not named else named[-1:]
        return tuple([n for n in recent if n in named] or unnamed)

    def _is_code_answer(self, position: int) -> bool:
        return self._cells[position].role is Role.ANSWER and self._cells[position].is_code


def _tested_alone(code: Sequence[ast.stmt], own: set[str]) -> set[str]:
    """The names in statements that involve neither the answer nor an earlier line's result."""
    involved, alone = set(own), set()
    for node in code:
        read = set(names_read(node))
        if read.isdisjoint(involved):
            alone |= read
        else:
            involved.update(bound_by(node))
    return alone


def _read_from_before(source: str) -> set[str]:
    read, bound = set(), set[str]()
    for node in statements_in(source):
        counters = bound_by(node.target) if isinstance(node, ast.For) else ()
        read |= set(names_read(node)) - bound - set(counters)
        bound.update(bound_by(node))
    return read


def completed(
    notebooks: Sequence[Notebook], parts: Sequence[Tested | Written]
) -> tuple[list[Tested | Written], list[str]]:
    """The questions with their names, and all that is imported."""
    done: dict[str, Tested] = {}
    modules: set[str] = set()
    for notebook in notebooks:
        names = Names(notebook)
        tested = [p for p in parts if isinstance(p, Tested) and p.id in notebook.questions]
        for number, question in enumerate(tested, 1):
            later = [check for one in tested[number:] for check in one.checks]
            done[question.id] = names.complete(question, later)  # type: ignore[arg-type]
            code = (ast.parse(check.code.source) for check in question.checks)  # type: ignore[attr-defined]
            modules |= {p for tree in code for n in ast.walk(tree) for _, p in imported_by(n)}
        modules.update(names.imports.values())
    return [done.get(part.id, part) for part in parts], sorted(modules)


def code_of(
    notebooks: Sequence[Notebook], parts: Sequence[Tested | Written]
) -> tuple[list[str], list[str]]:
    """All that a student runs, with the solution's answers; and that with the hidden tests too."""
    cells = [cell for notebook in notebooks for cell in notebook.cells if cell.is_code]
    known = [cell.text if cell.role is Role.TEST else cell.solution or cell.text for cell in cells]
    checks = (check for part in parts if isinstance(part, Tested) for check in part.checks)
    tests = [check for check in checks if isinstance(check, TestCell)]
    known += [test.code.source for test in tests if not test.hidden]
    return known, [*known, *(test.code.source for test in tests if test.hidden)]

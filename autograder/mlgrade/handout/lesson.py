"""An assignment's parts as the cells that a student, or the solution, shows."""

import inspect
import sys
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from mlgrade.authoring.assignment import Assignment, Figure, Setup, Written
from mlgrade.authoring.importing import errors_naming
from mlgrade.authoring.package import import_of
from mlgrade.authoring.question import FROM_SCRATCH, Question
from mlgrade.authoring.source import NUMPY_IMPORT, SourceWithDependencies, with_dependencies
from mlgrade.authoring.stubs import with_variables
from mlgrade.errors import AuthoringError
from mlgrade.handout.base import Format
from mlgrade.importers.load import Loaded
from mlgrade.rendering import environment
from mlgrade.submissions import written


class LessonCell(NamedTuple):
    """`solution` replaces `text` in the solution. `answers` is the question answered here.

    What `is_students` is theirs to keep or change, although no question is answered there.
    """

    is_code: bool
    text: str
    solution: str = ""
    answers: str = ""
    is_students: bool = False


def render(owner: Assignment, template: str, /, **context: Any) -> str:
    try:
        found = environment(owner.templates).get_template(template)
        return found.render(assignment=owner, **context).strip()
    except Exception as error:
        raise AuthoringError(f"the template {template} fails: {error}") from error


def lesson(loaded: Loaded, format: Format) -> list[LessonCell]:
    with errors_naming(loaded.file):
        return list(_Lesson(loaded, format).cells())


def common_imports(assignment: Assignment) -> frozenset[str]:
    """The first cell's: what the stubs need."""
    needed = (question.stub(assignment.provided).imports for question in assignment.in_the_lesson)
    return frozenset({NUMPY_IMPORT}.union(*needed))


def package_imports(assignment: Assignment) -> list[str]:
    """All that the lesson's own code and its checks use of the package."""
    provided = assignment.provided
    used = {
        n for q in assignment.questions for c in q.all_checks for n in q.probe(c, provided).uses
    }
    used.update(q.name for q in assignment.questions)
    shown = [
        *(q.reference for q in assignment.in_the_lesson if callable(q.reference)),
        *assignment.set_up.values(),
    ]
    shown += [part.draw for part in assignment.parts if isinstance(part, Figure)]
    used.update(*(with_dependencies(function, provided).provided for function in shown))
    own = {*assignment.set_up, *(question.name for question in assignment.in_the_lesson)}
    return sorted(import_of(name, provided[name]) for name in used - own if name in provided)


class _Lesson:
    def __init__(self, loaded: Loaded, format: Format) -> None:
        self._loaded = loaded
        self._format = format
        questions = loaded.assignment.questions
        self._references = loaded.assignment.provided
        self._imports = common_imports(loaded.assignment)
        bans = [question.banned for question in questions if question.noun != "variable"]
        self._common_bans = [
            b for first in bans[:1] for b in first if all(b in one for one in bans)
        ]

    def _render(self, template: str, **context: Any) -> str:
        return render(self._loaded.assignment, template, format=self._format, **context)

    def _code(self, gathered: SourceWithDependencies) -> str:
        return with_variables(gathered.text(self._imports), self._loaded.assignment.variables)

    def cells(self) -> Iterator[LessonCell]:
        assignment = self._loaded.assignment
        yield LessonCell(False, self._render("introduction.md.j2", bans=_bans(self._common_bans)))
        imports = sorted(
            self._imports,
            key=lambda i: (i.split()[1].split(".")[0] not in sys.stdlib_module_names, i),
        )
        imports += package_imports(assignment) if assignment.tree.paths else []
        has_figures = any(isinstance(part, Figure) for part in assignment.parts)
        yield LessonCell(
            True, self._render("setup.py.j2", imports=imports, has_figures=has_figures)
        )
        position = 0
        for part in assignment.parts:
            if isinstance(part, str):
                yield LessonCell(False, inspect.cleandoc(part))
            elif isinstance(part, Figure):
                yield from self._figure(part)
            elif isinstance(part, Setup):
                yield self._setup(part)
            else:
                position += 1
                with errors_naming(self._loaded.file, part.id):
                    cells = self._question if isinstance(part, Question) else self._written
                    yield from cells(part, position)  # type: ignore[arg-type]
        yield LessonCell(False, self._render("hand_in.md.j2"))
        if self._format != "script":
            yield LessonCell(True, "grader.check_all()")
        if self._format == "notebook":
            yield LessonCell(True, f'make_upload(grader, "{assignment.name}.ipynb")')

    def _question(self, question: Question, position: int) -> Iterator[LessonCell]:
        bans = _bans([name for name in question.banned if name not in self._common_bans])
        file = self._loaded.assignment.file_of(question)
        terms = f"{file and f'Write it in `{file}`.'} {question.terms}".strip()
        prompt = f"{inspect.cleandoc(question.prompt)}\n\n{terms}".strip()
        yield LessonCell(
            False,
            self._render(
                "question.md.j2", question=question, position=position, prompt=prompt, bans=bans
            ),
        )
        if not file:
            yield self._answer(question)
        if self._format != "script":
            yield LessonCell(True, f'grader.check("{question.id}")')

    def _answer(self, question: Question) -> LessonCell:
        stub = self._code(question.stub(self._references))
        if question.noun == "function" and not question.has_skeleton:
            stub = self._render("stub.py.j2", question=question, heading=stub)
        return LessonCell(True, stub, self._code(question.solution(self._references)), question.id)

    def _written(self, question: Written, position: int) -> Iterator[LessonCell]:
        prompt = inspect.cleandoc(question.prompt)
        yield LessonCell(
            False,
            self._render("written.md.j2", question=question, position=position, prompt=prompt),
        )
        start = written.marker(question.id) + "\n\n"
        answer = inspect.cleandoc(question.answer)
        yield LessonCell(False, start + written.PLACEHOLDER, start + answer, question.id)
        if question.plot:
            source = with_dependencies(question.plot, self._references).text(self._imports)
            names = self._loaded.assignment.variables | {question.plot.__name__: "_"}
            drawing = f"{written.PLOT_HERE}\n{with_variables(source, names)}"
            yield LessonCell(True, written.PLOT_HERE, drawing, is_students=True)

    def _setup(self, setup: Setup) -> LessonCell:
        whole = SourceWithDependencies()
        for gathered in (
            with_dependencies(definition, self._references) for _, definition in setup.definitions
        ):
            whole.imports |= gathered.imports
            whole.definitions |= gathered.definitions
        return LessonCell(True, self._code(whole), is_students=True)

    def _figure(self, figure: Figure) -> Iterator[LessonCell]:
        source = self._code(with_dependencies(figure.draw, self._references))
        yield LessonCell(False, inspect.cleandoc(figure.caption))
        yield LessonCell(
            True, self._render("figure.py.j2", source=source, name=figure.draw.__name__)
        )


def _bans(names: Sequence[str]) -> str:
    described = []
    if set(names) >= set(FROM_SCRATCH):
        names = [name for name in names if name not in FROM_SCRATCH]
        described = [
            "`np.polyfit`",
            "the fitting routines of `np.polynomial`",
            "SciPy",
            "scikit-learn",
            "statsmodels",
        ]
    *first, last = [*described, *(f"`{name.removeprefix('builtins.')}`" for name in names)] or [""]
    return f"{', '.join(first)} or {last}" if first else last

"""A package's modules with the graded functions, classes and methods left to write, in place."""

import ast
import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence

from mlgrade.authoring.question import Question
from mlgrade.authoring.stubs import class_stub, heading, is_private, skeleton
from mlgrade.errors import AuthoringError
from mlgrade.importers.markers import stray_marker
from mlgrade_checks.checks.names import first_line

Definition = ast.FunctionDef | ast.ClassDef


def _find(module: str, id: str) -> Definition:
    node: ast.Module | Definition = ast.parse(module)
    for name in id.split("."):
        found = [one for one in node.body if isinstance(one, Definition) and one.name == name]
        if not found:
            raise AuthoringError(
                f"`{id}` must be written with `def` or `class`, outside any block."
            )
        node = found[-1]
    assert isinstance(node, Definition)
    return node


def _span(module: str, node: Definition) -> slice:
    """Its lines, with the comments at its end, one of which may close a solution."""
    lines, end = module.split("\n"), node.end_lineno or 0
    while (
        end < len(lines)
        and lines[end].startswith(" " * node.col_offset + " ")
        and lines[end].lstrip().startswith("#")
    ):
        end += 1
    return slice(node.lineno - 1, end)


def definition_in(module: str, id: str) -> str:
    """The source of a function, a class or a `Class.method`, at the margin and undecorated."""
    node = _find(module, id)
    lines = module.split("\n")[_span(module, node)]
    return "\n".join(line.removeprefix(" " * node.col_offset) for line in lines)


def with_definition(module: str, id: str, source: str) -> str:
    node, lines = _find(module, id), module.split("\n")
    span = _span(module, node)
    if not re.match(r"(def|class) ", source):
        span = slice(first_line(node) - 1, span.stop)
    lines[span] = textwrap.indent(source, " " * node.col_offset).split("\n")
    return "\n".join(lines)


def stub_of(module: str, question: Question) -> str:
    source = definition_in(module, question.id)
    if marked := skeleton(source, question.id):
        return marked
    if isinstance(_find(module, question.id), ast.ClassDef):
        return class_stub(source, question.given)
    # A comment at the top of the body is part of the solution.
    signature = re.sub(r"(\n[ \t]*(#.*)?)+\Z", "", heading(source))
    return f'{signature}\n    raise NotImplementedError("{question.id} is not written yet.")'


def stubbed(
    modules: Mapping[str, str], questions: Sequence[tuple[str, Question]]
) -> dict[str, str]:
    """`questions` are each beside the name of their module."""
    for file, text in modules.items():
        _require_closed_regions(file, text)
    stubs = dict(modules)
    for file, question in questions:
        stubs[file] = with_definition(stubs[file], question.id, stub_of(stubs[file], question))
    for file, text in stubs.items():
        # A solution that is marked at the margin is a helper, which students do without.
        text = re.sub(r"(?ms)^#+ *BEGIN SOLUTION.*?^#+ *END SOLUTION[^\n]*\n*", "", text)
        stubs[file] = skeleton(text, "This") or text
    while helper := _abandoned_helper(modules, stubs):
        file, node = helper
        lines = stubs[file].split("\n")
        del lines[first_line(node) - 1 : node.end_lineno]
        stubs[file] = re.sub(r"\n{4,}", "\n\n\n", "\n".join(lines)).rstrip() + "\n"
    return stubs


def _require_closed_regions(file: str, text: str) -> None:
    def unpaired(number: int) -> AuthoringError:
        advice = "each `# BEGIN SOLUTION` needs its `# END SOLUTION`."
        return AuthoringError(f"{file}, line {number}: {advice}")

    opened_on = 0
    for number, line in enumerate(text.split("\n"), 1):
        if edge := re.match(r"\s*#+ *(BEGIN|END) SOLUTION", line):
            if edge[1] != ("END" if opened_on else "BEGIN"):
                raise unpaired(opened_on or number)
            opened_on = 0 if opened_on else number
        elif cause := stray_marker(line, ("BEGIN SOLUTION", "END SOLUTION"), True):
            raise AuthoringError(f"{file}, line {number}: {cause}")
    if opened_on:
        raise unpaired(opened_on)


def _abandoned_helper(
    modules: Mapping[str, str], stubs: Mapping[str, str]
) -> tuple[str, ast.FunctionDef] | None:
    """A private function or method that only the solutions called."""

    def mentions(name: str, texts: Iterable[str]) -> int:
        return sum(len(re.findall(rf"\b{name}\b", text)) for text in texts)

    for file, text in stubs.items():
        top = ast.parse(text).body
        inner = [node for one in top if isinstance(one, ast.ClassDef) for node in one.body]
        for node in (*top, *inner):
            if isinstance(node, ast.FunctionDef) and is_private(node.name):
                left = mentions(node.name, stubs.values())
                is_unused = left == mentions(node.name, [ast.unparse(node)])
                if is_unused and left < mentions(node.name, modules.values()):
                    return file, node
    return None

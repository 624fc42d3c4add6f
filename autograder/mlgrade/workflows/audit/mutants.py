"""Small automatic changes to a solution's source, each of which the checks should notice."""

import ast
import difflib
from collections import Counter
from dataclasses import dataclass

from mlgrade.authoring.stubs import skeleton
from mlgrade_checks.hints.lines.slips import SLIPS
from mlgrade_checks.hints.lines.source import Source


@dataclass(frozen=True)
class Mutant:
    """`label` is the changed line, which is how an author excuses it."""

    label: str
    source: str
    diff: str


def mutants_of(source: str, stub: str = "", at_top_level: bool = False) -> list[Mutant]:
    """Changes to functions and classes, and to the rest if the answer is `at_top_level`.

    Methods that `stub` hands out whole, and a skeleton's lines, are not the student's work.
    """
    given = set(map(ast.dump, _functions(ast.parse(stub))))
    seen, labels, mutants = {_behaviour(source, at_top_level)}, Counter[str](), []
    parsed = Source(source)
    for changed, _ in (edit for rule in SLIPS for edit in parsed.edits(rule)):
        behaviour = _behaviour(changed, at_top_level)
        if behaviour and behaviour not in seen and _keeps(given, source, changed):
            seen.add(behaviour)
            lines = difflib.unified_diff(source.split("\n"), changed.split("\n"), n=0, lineterm="")
            diff = [line for line in list(lines)[2:] if not line.startswith("@@")]
            label = " ".join(" ".join(line[1:] for line in diff if line[0] == "+").split())
            labels[label] += 1
            repeat = f" ({labels[label]})" if labels[label] > 1 else ""
            mutants.append(Mutant(label + repeat, changed, "\n".join(diff)))
    return mutants


def _functions(tree: ast.AST) -> list[ast.FunctionDef]:
    return [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]


def _keeps(given: set[str], source: str, changed: str) -> bool:
    before, after = (set(map(ast.dump, _functions(ast.parse(text)))) for text in (source, changed))
    return before & given <= after and skeleton(source, "") == skeleton(changed, "")


class _Ungraded(ast.NodeTransformer):
    """Removes what no check can see: annotations, kinds of parameter, and errors' wording."""

    def visit(self, node: ast.AST) -> ast.AST:
        is_warning = isinstance(node, ast.Expr) and ast.unparse(node).startswith(
            ("warnings.", "warn(")
        )
        if is_warning or isinstance(node, ast.Raise | ast.Assert):
            return ast.Pass()
        if isinstance(node, ast.arguments):
            return ast.Tuple([*node.defaults, *filter(None, node.kw_defaults)])
        for field in ("annotation", "returns"):
            if hasattr(node, field):
                setattr(node, field, None)
        return self.generic_visit(node)


def _behaviour(source: str, at_top_level: bool) -> str:
    """Equal for sources whose functions differ in nothing graded; "" if it is not Python."""
    try:
        tree = _Ungraded().visit(ast.parse(source))
    except SyntaxError:
        return ""
    graded = ast.stmt if at_top_level else ast.FunctionDef | ast.ClassDef
    return "".join(ast.dump(n) for n in ast.iter_child_nodes(tree) if isinstance(n, graded))

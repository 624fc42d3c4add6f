"""Small automatic changes to a solution's source, each of which the checks should notice."""

import ast
import difflib
import itertools
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from cosmic_ray.mutating import mutate_code
from cosmic_ray.operators.provider import OperatorProvider

from mlgrade.author.stubs import skeleton

# Cosmic Ray also swaps in bitwise operators, which only raise and would flatter the catch rate.
_ARITHMETIC = """
    Add_Sub Add_Mul Sub_Add Sub_Mul Mul_Div Mul_Add Div_Mul Div_FloorDiv FloorDiv_Div Pow_Mul
    Mod_FloorDiv BitAnd_BitOr BitOr_BitAnd
"""
_COMPARISONS = ("Eq", "NotEq", "Lt", "LtE", "Gt", "GtE")
_OPERATORS = (
    *(f"ReplaceBinaryOperator_{pair}" for pair in _ARITHMETIC.split()),
    *(f"ReplaceComparisonOperator_{a}_{b}" for a, b in itertools.permutations(_COMPARISONS, 2)),
    *(f"ReplaceUnaryOperator_Delete_{name}" for name in ("USub", "Not", "Invert")),
    "AddNot",
    "NumberReplacer",
    "ReplaceAndWithOr",
    "ReplaceOrWithAnd",
    "ReplaceTrueWithFalse",
    "ReplaceFalseWithTrue",
    "ZeroIterationForLoop",
)
_OPPOSITES = [
    ("min", "max"),
    ("argmin", "argmax"),
    ("minimum", "maximum"),
    ("sum", "mean"),
    ("any", "all"),
    ("zeros", "ones"),
]
_OPPOSITE = {**dict(_OPPOSITES), **{b: a for a, b in _OPPOSITES}}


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
    for changed in itertools.chain(_by_cosmic_ray(source), _by_rewriting(source)):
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


def _by_cosmic_ray(source: str) -> Iterator[str]:
    provider = OperatorProvider()
    for name in _OPERATORS:
        for occurrence in itertools.count():
            if (changed := mutate_code(source, provider[name](), occurrence)) is None:
                break
            yield changed


def _by_rewriting(source: str) -> Iterator[str]:
    """The changes that Cosmic Ray lacks: dropped terms, indices and NumPy's own slips."""
    lines = source.encode().splitlines(keepends=True)
    starts = [0, *itertools.accumulate(map(len, lines))]
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.expr | ast.stmt) and node.end_lineno and node.end_col_offset:
            before = source.encode()[: starts[node.lineno - 1] + node.col_offset].decode()
            after = source.encode()[starts[node.end_lineno - 1] + node.end_col_offset :].decode()
            yield from (before + replacement + after for replacement in _replacements(node))


def _replacements(node: ast.AST) -> Iterator[str]:
    def operand(part: ast.expr) -> str:
        text = ast.unparse(part)
        return f"({text})" if isinstance(part, ast.BinOp | ast.Compare | ast.IfExp) else text

    match node:
        case ast.BinOp(left, operator, right):
            yield from (operand(left), operand(right))
            if isinstance(operator, ast.MatMult):
                yield f"{operand(left)} * {operand(right)}"
        case ast.AugAssign(target, operator, value):
            for sign in ("=", "-=" if isinstance(operator, ast.Add) else "+="):
                yield f"{ast.unparse(target)} {sign} {ast.unparse(value)}"
        case ast.Subscript(value, ast.Name(index)):
            yield f"{operand(value)}[{index} - 1]"
        case ast.Attribute(value, "T"):
            yield operand(value)
        case ast.Attribute(value, name) if name in _OPPOSITE:
            yield f"{operand(value)}.{_OPPOSITE[name]}"
        case ast.Name("min" | "max" as name):
            yield _OPPOSITE[name]
        case ast.Call(
            ast.Name("abs") | ast.Attribute(_, "abs" | "sqrt" | "log" | "exp"), [argument]
        ):
            yield operand(argument)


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

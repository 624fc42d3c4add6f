"""Edits of an expression that may mend it. On right code, most do nothing or only raise."""

import ast
import re
from collections.abc import Iterator
from itertools import combinations

from .source import Changes, Source, called

_CONFUSED = [
    "sum mean prod",
    "mean median",
    "max maximum argmax",
    "min minimum argmin",
    "log log10 log2",
    "zeros empty",
    "zeros_like ones_like empty_like",
    "std var",
    "sqrt square abs",
    "dot multiply outer",
    "floor ceil round",
    "sort argsort",
    "hstack vstack column_stack",
    "append extend",
    "shuffle permutation",
    "comb perm",
    "combinations combinations_with_replacement",
    "semilogx semilogy plot loglog",
    "xscale yscale",
    "set_xscale set_yscale",
    "loc iloc",
    "count size nunique",
]
_IN_THE_PLACE_OF = {
    "max": "np.maximum",
    "min": "np.minimum",
    "sum": "np.sum",
    "int": "float",
    "abs": "np.square",
    "combinations": "__import__('itertools').combinations_with_replacement",
}
_OPERATORS = {
    ast.Mult: ("@", "-"),
    ast.Add: ("/",),
    ast.BitXor: ("**",),
    ast.FloorDiv: ("%",),
    ast.Div: ("-",),
    ast.Sub: ("/",),
}
_REDUCING = "sum mean std var min max argmin argmax prod any all norm median cumsum"
_WITH_AN_AXIS = {*_REDUCING.split(), "concatenate", "delete", "insert", "append", "stack", "flip"}
_COUNTING = ("range", "arange", "zeros", "ones", "eye", "vander", "integers", "randint", "comb")
_COMPUTED = (ast.Name, ast.BinOp, ast.Call, ast.Subscript, ast.UnaryOp)
_NOT_VARIABLES = ("np", "pd", "plt", "self", "math")


def functions(node: ast.AST, source: Source) -> Changes:
    match node:
        case ast.Attribute(value, name):
            for group in map(str.split, _CONFUSED):
                others = [other for other in group if other != name and name in group]
                yield from ((node, f"{source.operand(value)}.{other}") for other in others)
            if source.text(value) == "math":
                yield value, "np"
        case ast.Call(ast.Attribute(value, "any"), []):
            yield node, f"len({source.text(value)})"
        case ast.Call(ast.Attribute(value, "reshape")):
            yield node, f"{source.operand(value)}.T"
        case ast.Call(ast.Name(name) as function) if name in _IN_THE_PLACE_OF:
            yield function, _IN_THE_PLACE_OF[name]
        case ast.Call(ast.Attribute(ast.Attribute(_, "random"), name), arguments):
            for parameter in source.parameters(node):
                own = "integers" if name == "randint" else name
                yield node.func, f"{parameter}.{own}"
                if arguments and name in ("default_rng", "RandomState"):
                    yield node, parameter


def operators(node: ast.AST, source: Source) -> Changes:
    match node:
        case ast.BinOp(left, operator, right):
            for other in _OPERATORS.get(type(operator), ()):
                yield source.between(left, right), other
            # A larger exponent could make a number that never stops growing.
            if isinstance(operator, ast.Mult) and source.text(right) == "2":
                yield source.between(left, right), "**"
            if source.text(right) == "-1" or source.text(left) == "1":
                matrix = right if source.text(left) == "1" else left
                yield node, f"np.linalg.inv({source.text(matrix)})"
        case ast.Assign([ast.Name() | ast.Subscript() as target], value):
            yield from ((source.between(target, value), sign) for sign in ("+=", "-="))


def brackets(node: ast.AST, source: Source) -> Changes:
    match node:
        case ast.BinOp(ast.BinOp(first, _, second) as left, _, third):
            a, b, c = map(source.operand, (first, second, third))
            one = source.at(*source.between(first, second))
            two = source.at(*source.between(left, third))
            yield node, f"({a} {one} ({b} {two} {c}))"
    match node:
        case ast.BinOp(first, _, ast.BinOp(second, _, third) as right):
            a, b, c = map(source.operand, (first, second, third))
            one = source.at(*source.between(first, right))
            two = source.at(*source.between(second, third))
            yield node, f"(({a} {one} {b}) {two} {c})"
        case ast.BinOp(ast.Call(function, [inner], []) as call, _, last):
            moved = f"{source.at(*source.between(call, last))} {source.operand(last)}"
            yield node, f"{source.text(function)}({source.operand(inner)} {moved})"
        case ast.Call(function, [ast.BinOp(kept, _, last)], []):
            moved = f"{source.at(*source.between(kept, last))} {source.operand(last)}"
            yield node, f"({source.text(function)}({source.text(kept)}) {moved})"


def bounds(node: ast.AST, source: Source) -> Changes:
    parts: list[ast.expr | None] = []
    match node:
        case ast.Call(_, arguments) if called(node) in _COUNTING:
            parts = [part for one in arguments for part in getattr(one, "elts", [one])]
            if called(node) in ("range", "arange") and len(arguments) == 1:
                yield arguments[0], f"1, {source.text(arguments[0])}"
                yield arguments[0], f"1, {source.operand(arguments[0])} + 1"
            elif called(node) in ("range", "arange") and len(arguments) == 2:
                yield node, f"{source.text(node.func)}({source.operand(arguments[1])} - 1)"
        case ast.Slice(lower, upper):
            parts = [lower, upper]
            yield from ((node, whole) for whole in (":", "1:", ":-1"))
    for part in filter(None, parts):
        yield from ((part, f"{source.operand(part)} {sign} 1") for sign in "+-")


def lengths(node: ast.AST, source: Source) -> Changes:
    """A length in the place of a last index or a degree, or the reverse."""
    if called(node) == "len" and isinstance(source.parents[node], ast.Call | ast.Assign):
        yield from ((node, f"{source.text(node)} {sign} 1") for sign in "-+")


def off_by_one(node: ast.AST, source: Source) -> Changes:
    is_whole = isinstance(source.parents[node], ast.Call | ast.Subscript | ast.Compare | ast.BinOp)
    if _is_a_value(node, source) or (is_whole and _is_variable(node, source)):
        yield from ((node, f"({source.operand(node)} {sign} 1)") for sign in "+-")


def constants(node: ast.AST, source: Source) -> Changes:
    match node:
        case ast.Constant(int(number) | float(number)) if not isinstance(number, bool):
            others = [0, 1, -1, 0.5, 2, float(number), -number, 2 * number, number / 2]
            if number >= 5 or 0 < number < 0.1:  # perhaps a limit on steps, or a tolerance
                others.append(number * 1000 if number >= 5 else number / 1e6)
            yield from ((node, f"({other})") for other in others if repr(other) != repr(number))
            yield from ((node, name) for name in source.parameters(node))
            yield node, "np.inf"
            yield node, "-np.inf"
        case ast.Constant(str()) if not isinstance(source.parents[node], ast.Expr):
            yield from ((node, name) for name in source.parameters(node))


def axes(node: ast.AST, source: Source) -> Changes:
    match node:
        case ast.keyword("axis", value):
            yield from ((value, axis) for axis in ("0", "1", "None"))
        case ast.Subscript(ast.Attribute(_, "shape"), ast.Constant(0 | 1 as axis) as index):
            yield index, str(1 - axis)
        case ast.Call(ast.Name("len"), [array]):
            yield node, f"np.shape({source.text(array)})[1]"
        case ast.Call() if called(node) in _WITH_AN_AXIS:
            yield from (_with_keyword(node, source, f"axis={axis}") for axis in (0, 1))
        case ast.Subscript(_, ast.Tuple([row, column]) as index):
            yield index, f"{source.text(column)}, {source.text(row)}"
        case ast.Subscript(_, ast.Name(name) as index):
            yield index, f":, {name}"


def options(node: ast.AST, source: Source) -> Changes:
    if isinstance(node, ast.Call):
        for keyword in node.keywords:
            kept = [source.text(one) for one in (*node.args, *node.keywords) if one is not keyword]
            yield node, f"{source.text(node.func)}({', '.join(kept)})"
        for names, keyword_text in (
            ("zeros_like array vectorize full", "dtype=float"),
            ("vectorize", "otypes=[float]"),
            ("vander", "increasing=True"),
            ("std var", "ddof=0"),
            ("std var", "ddof=1"),
            ("choice", "replace=False"),
            (_REDUCING, "keepdims=True"),
        ):
            if called(node) in names.split():
                yield _with_keyword(node, source, keyword_text)


def order(node: ast.AST, source: Source) -> Changes:
    match node:
        case ast.BinOp(left, operator, right) if not isinstance(operator, ast.Add | ast.Mult):
            sign = source.at(*source.between(left, right))
            yield node, f"({source.operand(right)} {sign} {source.operand(left)})"
        case ast.Call(_, parts) | ast.Tuple(parts) | ast.List(parts) if len(parts) <= 6:
            for first, second in combinations(parts, 2):
                (start, gap), (rest, end) = source.span(first), source.span(second)
                yield (start, end), source.text(second) + source.at(gap, rest) + source.text(first)


def reversals(node: ast.AST, source: Source) -> Changes:
    if isinstance(node, ast.Slice) and source.text(node) == "::-1":
        yield node, ":"
    elif _is_a_part(node, source):
        yield node, f"{source.operand(node)}[::-1]"


def missing_indices(node: ast.AST, source: Source) -> Changes:
    if _is_a_value(node, source):
        yield from ((node, f"{source.operand(node)}[{index}]") for index in (0, 1))
        if isinstance(source.parents[node], ast.Return):
            yield from ((node, f"{name}[{source.text(node)}]") for name in source.parameters(node))
    elif _is_variable(node, source) and not isinstance(source.parents[node], ast.Subscript):
        yield from ((node, f"{source.text(node)}[{index}]") for index in source.counters(node))


def every_use(node: ast.AST, source: Source) -> Changes:
    """Of a parameter on one line, where it stands several times."""
    if isinstance(node, ast.Assign | ast.AugAssign | ast.Return) and node.value:
        text = source.text(node.value)
        for name in source.parameters(node) or source.variables(node):
            forms = [f"({name}**2)", f"np.sqrt({name})", f"(2 * {name})"]
            for form in (*forms, *(f"{function}({name})" for function in source.functions)):
                if (edited := re.subn(rf"(?<![.\w]){name}\b", form, text))[1] > 1:
                    yield node.value, edited[0]


def shapes(node: ast.AST, source: Source) -> Changes:
    parent = source.parents[node]
    is_multiplied = isinstance(getattr(parent, "op", 0), ast.MatMult) or called(parent) == "dot"
    if _is_a_value(node, source) or (is_multiplied and _is_variable(node, source)):
        yield node, f"np.transpose({source.text(node)})"
    if _is_a_value(node, source):
        yield node, f"np.ravel({source.text(node)})"
    if isinstance(parent, ast.BinOp) and _is_variable(node, source):
        yield node, f"{source.text(node)}[:, None]"
        yield node, f"np.diag({source.text(node)})"


def copies(node: ast.AST, source: Source) -> Changes:
    match node:
        case ast.AugAssign(ast.Name(name) as target, _, value):
            operator = source.at(*source.between(target, value))[:-1]
            yield node, f"{name} = {name} {operator} {source.operand(value)}"
        case ast.Assign([ast.Name(name) as target], value):
            if isinstance(value, ast.Name | ast.Subscript) or called(value) == "asarray":
                yield value, f"np.array({source.text(value)})"
            if name in source.parameters(node):
                yield target, f"{name}[:]"


def names(node: ast.AST, source: Source) -> Changes:
    if _is_variable(node, source):
        yield from ((node, name) for name in source.variables(node) if name != source.text(node))


def extra_calls(node: ast.AST, source: Source) -> Changes:
    match node:
        case ast.Call(function, arguments) if called(node) not in ("print", "range"):
            inner = [*arguments[:2], *getattr(arguments[0], "elts", ())] if arguments else []
            inner += [function.value] if isinstance(function, ast.Attribute) else []
            yield from ((node, source.operand(one)) for one in inner if source.text(one) != "np")
        # Where the index is a variable, the fault is more often in the line that sets that.
        case ast.Subscript(value, index, ast.Load()) if not isinstance(index, ast.Name):
            yield node, source.operand(value)
        case ast.BoolOp(_, values):
            yield from ((node, source.operand(value)) for value in values)


def missing_signs(node: ast.AST, source: Source) -> Changes:
    if _is_a_part(node, source):
        yield node, f"(-{source.operand(node)})"


def missing_steps(node: ast.AST, source: Source) -> Changes:
    if _is_a_part(node, source):
        numpy = ("sum", "mean", "abs", "square", "sqrt", "exp", "log", "array")
        for function in (*(f"np.{name}" for name in numpy), *source.functions):
            yield node, f"{function}({source.text(node)})"
        yield from ((node, f"np.{name}({source.text(node)}, 0)") for name in ("maximum", "minimum"))


def missing_factors(node: ast.AST, source: Source) -> Changes:
    if _is_a_part(node, source):
        for factor in _factors(node, source):
            yield from ((node, f"({source.operand(node)} {sign} {factor})") for sign in "*/")


def unused_variables(node: ast.AST, source: Source) -> Changes:
    if _is_a_part(node, source) or _is_variable(node, source):
        for name in (name for name in source.variables(node) if name not in source.read):
            yield from ((node, f"({source.operand(node)} {sign} {name})") for sign in "-+*/")


def _factors(node: ast.AST, source: Source) -> Iterator[str]:
    yield "2"
    parameters = source.parameters(node)
    yield from (f"len({name})" for name in parameters[:2])
    yield from parameters


def _with_keyword(call: ast.Call, source: Source, keyword: str) -> tuple[ast.AST, str]:
    given = [*map(source.text, (*call.args, *call.keywords)), keyword]
    return call, f"{source.text(call.func)}({', '.join(given)})"


def _is_variable(node: ast.AST, source: Source) -> bool:
    is_called = getattr(source.parents[node], "func", None) is node
    is_read = isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)
    return is_read and not is_called and source.text(node) not in _NOT_VARIABLES


def _is_a_value(node: ast.AST, source: Source) -> bool:
    """Whether it is all that a statement assigns or returns, or one item of what it returns."""
    match source.parents[node]:
        case ast.Tuple() as items:
            return isinstance(node, _COMPUTED) and isinstance(source.parents[items], ast.Return)
        case ast.Assign(value=value) | ast.AugAssign(value=value) | ast.Return(value):
            return isinstance(node, _COMPUTED) and node is value
    return False


def _is_a_part(node: ast.AST, source: Source) -> bool:
    """Whether it is such a value, a term of a sum, or an argument other than a count."""
    match source.parents[node]:
        case ast.BinOp(op=ast.Add() | ast.Sub()):
            return isinstance(node, _COMPUTED)
        case ast.Call(args=arguments) as call if called(call) not in (*_COUNTING, "len", "print"):
            return isinstance(node, _COMPUTED) and node in arguments
    return _is_a_value(node, source)

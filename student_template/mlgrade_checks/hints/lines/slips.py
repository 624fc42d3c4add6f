"""Edits that turn right code into wrong as often as the reverse. The audit's mutants are these."""

import ast
from itertools import pairwise

from .source import Changes, EditRule, Source

_COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
_OPERATORS = {
    ast.Add: ("*",),
    ast.Sub: ("*",),
    ast.Mult: ("/", "+"),
    ast.Div: ("*", "//"),
    ast.FloorDiv: ("/",),
    ast.Pow: ("*",),
    ast.Mod: ("//",),
    ast.BitAnd: ("|",),
    ast.BitOr: ("&",),
}
_PAIRS = "min max, argmin argmax, minimum maximum, sum mean, any all, zeros ones"
_OPPOSITES = {a: b for pair in map(str.split, _PAIRS.split(",")) for a, b in (pair, pair[::-1])}


def comparisons(node: ast.AST, source: Source) -> Changes:
    if isinstance(node, ast.Compare):
        for left, right in pairwise([node.left, *node.comparators]):
            span = source.between(left, right)
            if (own := source.at(*span)) in _COMPARISONS:
                yield from ((span, other) for other in _COMPARISONS if other != own)


def signs(node: ast.AST, source: Source) -> Changes:
    match node:
        case ast.BinOp(left, ast.Add() | ast.Sub() as operator, right):
            yield source.between(left, right), "-" if isinstance(operator, ast.Add) else "+"
        case ast.AugAssign(target, operator, value):
            sign = "-=" if isinstance(operator, ast.Add) else "+="
            yield node, f"{ast.unparse(target)} {sign} {ast.unparse(value)}"
        case ast.UnaryOp(ast.USub()):
            yield node, source.text(node)[1:]


def operators(node: ast.AST, source: Source) -> Changes:
    match node:
        case ast.BinOp(left, ast.MatMult(), right):
            yield node, f"{_operand(left)} * {_operand(right)}"
        case ast.BinOp(left, operator, right):
            for other in _OPERATORS.get(type(operator), ()):
                yield source.between(left, right), other
        case ast.AugAssign(target, _, value):
            yield node, f"{ast.unparse(target)} = {ast.unparse(value)}"


def conditions(node: ast.AST, source: Source) -> Changes:
    match node:
        case ast.BoolOp(operator, values):
            for left, right in pairwise(values):
                yield source.between(left, right), "or" if isinstance(operator, ast.And) else "and"
        case ast.UnaryOp(ast.Not()):
            yield node, source.text(node)[3:].lstrip()
        case ast.UnaryOp(ast.Invert()):
            yield node, source.text(node)[1:]
        case ast.If(test) | ast.While(test) | ast.IfExp(test):
            yield test, f"not {source.text(test)}"


def constants(node: ast.AST, source: Source) -> Changes:
    match node:
        case ast.Constant(bool(truth)):
            yield node, str(not truth)
        case ast.Constant(int(number) | float(number)):
            yield from ((node, str(number + change)) for change in (1, -1))


def indices(node: ast.AST, source: Source) -> Changes:
    match node:
        case ast.Subscript(value, ast.Name(index)):
            yield node, f"{_operand(value)}[{index} - 1]"


def loops(node: ast.AST, source: Source) -> Changes:
    if isinstance(node, ast.For):
        yield node.iter, "[]"


def opposites(node: ast.AST, source: Source) -> Changes:
    match node:
        case ast.Attribute(value, name) if name in _OPPOSITES:
            yield node, f"{_operand(value)}.{_OPPOSITES[name]}"
        case ast.Name("min" | "max" as name):
            yield node, _OPPOSITES[name]


def extra_transposes(node: ast.AST, source: Source) -> Changes:
    match node:
        case ast.Attribute(value, "T"):
            yield node, _operand(value)


def extra_terms(node: ast.AST, source: Source) -> Changes:
    match node:
        case ast.BinOp(left, _, right):
            yield from ((node, _operand(kept)) for kept in (left, right))
        case ast.Call(ast.Name("abs") | ast.Attribute(_, "abs" | "sqrt" | "log" | "exp"), [inner]):
            yield node, _operand(inner)


def _operand(node: ast.expr) -> str:
    """As `ast` writes it, since authors excuse a mutant by its text."""
    text = ast.unparse(node)
    return f"({text})" if isinstance(node, ast.BinOp | ast.Compare | ast.IfExp) else text


SLIPS: list[EditRule] = [
    *(signs, operators, comparisons, conditions, constants, loops),
    *(extra_terms, indices, extra_transposes, opposites),
]

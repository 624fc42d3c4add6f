"""Ways to hide a copy without changing what it does. Each also loses its comments and layout."""

import ast
import random
from itertools import pairwise

WORDS = (  # noqa: SIM905
    "acc answer aux best bucket cur data entry found held index item kept left mark num out pos "
    "record res right seen slot spot store tally thing total track val work"
).split()
DEAD = [
    "{v} = {n}",
    "{v} = []",
    "{v} = '{w}'",
    "{v} = {n} * {m} + 1",
    "{v} = [{w} * {n} for {w} in range({m})]",
    "if False:\n    print('{w}', {n})",
    "if {n} > {n} + {m}:\n    {v} = None",
    "for {v} in range(0):\n    pass",
    "while False:\n    {v} = {n}",
    "assert {n} >= 0",
]
_BLOCKS = ("body", "orelse")
_MIRRORS = {ast.Lt: ast.Gt, ast.Gt: ast.Lt, ast.LtE: ast.GtE, ast.GtE: ast.LtE}
_MIRRORS |= {ast.Eq: ast.Eq, ast.NotEq: ast.NotEq}


def _new_name(draws: random.Random) -> str:
    return "_".join(draws.sample(WORDS, 3))


def _blocks(tree: ast.Module) -> list[list[ast.stmt]]:
    inner = (node for top in tree.body for node in ast.walk(top) if isinstance(node, ast.stmt))
    return [block for node in inner for name in _BLOCKS if (block := getattr(node, name, None))]


def rename(tree: ast.Module, draws: random.Random, asked: set[str]) -> None:
    """Every variable, parameter and helper. The functions that were `asked` for keep theirs."""
    helpers = {n.name for n in ast.walk(tree) if isinstance(n, ast.FunctionDef)} - asked
    shared = {name: _new_name(draws) for name in sorted(helpers)}
    for top in tree.body:
        nodes = list(ast.walk(top))
        own = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
        own |= {n.arg for n in nodes if isinstance(n, ast.arg)}
        own = own if isinstance(top, ast.FunctionDef) else set()
        new = {name: _new_name(draws) for name in sorted(own)} | shared
        for node in nodes:
            for kind, field in ((ast.Name, "id"), (ast.arg, "arg"), (ast.FunctionDef, "name")):
                if isinstance(node, kind):
                    setattr(node, field, new.get(getattr(node, field), getattr(node, field)))


def reorder(tree: ast.Module, draws: random.Random, asked: set[str]) -> None:
    """The functions, neighbours that are independent, and the branches of an `if`."""
    if all(isinstance(node, ast.FunctionDef) for node in tree.body):
        # Of two with one name, the later counts.
        places = {node.name: draws.random() for node in tree.body}
        tree.body.sort(key=lambda node: places[node.name])
    for block in _blocks(tree):
        for n, _ in enumerate(pairwise(block)):
            if _are_independent(block[n], block[n + 1]):
                block[n], block[n + 1] = block[n + 1], block[n]
    for node in ast.walk(tree):
        if isinstance(node, ast.If) and node.orelse and draws.random() < 0.5:
            node.test = ast.UnaryOp(ast.Not(), node.test)
            node.body, node.orelse = node.orelse, node.body


def _are_independent(*statements: ast.stmt) -> bool:
    first, second = (
        {node.id for node in ast.walk(one) if isinstance(node, ast.Name)} for one in statements
    )
    nodes = [node for one in statements for node in ast.walk(one)]
    is_simple = all(isinstance(one, ast.Assign | ast.AugAssign) for one in statements)
    changes = [n for n in nodes if isinstance(getattr(n, "ctx", None), ast.Store)]
    if not is_simple or any(isinstance(n, ast.Attribute | ast.Subscript) for n in changes):
        return False
    calls_a_method = any(isinstance(node, ast.Attribute) for node in nodes)
    changed = {node.id for node in changes if isinstance(node, ast.Name)}
    return not (first & second if calls_a_method else first & second & changed)


def add_dead_code(tree: ast.Module, draws: random.Random, asked: set[str]) -> None:
    """A statement for every two that there are, and a function that nothing calls."""

    def dead() -> ast.stmt:
        numbers = {"n": draws.randrange(100), "m": draws.randrange(1, 20)}
        text = draws.choice(DEAD).format(v=_new_name(draws), w=draws.choice(WORDS), **numbers)
        return ast.parse(text).body[0]

    for block in _blocks(tree):
        for _ in range(sum(draws.random() < 0.5 for _ in block)):
            block.insert(draws.randrange(len(block) + 1), dead())
    unused = ast.parse(f"def {_new_name(draws)}(): pass").body[0]
    unused.body = [dead() for _ in range(3)]
    tree.body.insert(draws.randrange(len(tree.body) + 1), unused)


def reformat(tree: ast.Module, draws: random.Random, asked: set[str]) -> None:
    """Printing the tree again does the rest."""
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef):
            node.body = node.body[bool(ast.get_docstring(node)) :] or [ast.Pass()]
            node.body.insert(0, ast.Expr(ast.Constant(" ".join(draws.sample(WORDS, 6)))))


def rewrite(tree: ast.Module, draws: random.Random, asked: set[str]) -> None:
    """Mirror each comparison, and give a name to each condition and each returned value."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Compare) and len(node.ops) == 1 and type(node.ops[0]) in _MIRRORS:
            node.left, node.comparators = node.comparators[0], [node.left]
            node.ops = [_MIRRORS[type(node.ops[0])]()]
    for block in _blocks(tree):
        for node in list(block):
            field = {ast.Return: "value", ast.If: "test"}.get(type(node))
            if field and not isinstance(getattr(node, field), ast.Name | ast.Constant | None):
                named = ast.parse(f"{(name := _new_name(draws))} = 0").body[0]
                named.value = getattr(node, field)
                setattr(node, field, ast.Name(name, ast.Load()))
                block.insert(block.index(node), named)


def disguised(code: str, ways, draws: random.Random, asked: set[str]) -> str:
    if not ways:
        return code
    tree = ast.parse(code)
    for way in ways:
        way(tree, draws, asked)
    return ast.unparse(tree)

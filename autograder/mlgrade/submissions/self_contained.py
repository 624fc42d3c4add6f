"""Telling when nothing else in a program can change what an answer does.

Most wrong answers are plain functions over NumPy. To know that spares them a run from the top and
a second process. Whatever is in doubt here gets both, so these lists err on the side of doubt.
"""

import re

from mlgrade.submissions.program import MAIN, Program
from mlgrade.submissions.statements import Kind, Statement

_STATELESS = {"numpy", "math", "itertools", "collections", "statistics", "typing"}
# With these, any statement could rebind a name or change a library without showing it.
_REACHES_IN = re.compile(
    r"\b(global|globals|locals|vars|exec|eval|setattr|delattr|sys|builtins|ctypes|gc|inspect|mock"
    r"|importlib|reload|runpy|get_ipython|__main__|seterr\w*|set_\w*(options|generator))\b"
    r"|__(dict|builtins|globals|code|defaults|kwdefaults|import|class)__|import \*"
    r"|\b(np|numpy|math)(\.\w+)+ *=(?!=)|=\s*(np|numpy|math)\b(?!\.)"
    r"|^\s*%(?!matplotlib|time\b)",
    re.MULTILINE,
)
# With these, an answer could read what the rest has left, or hide the error that shows it.
_LOOKS_OUT = re.compile(r"\b(try|with|open|hasattr|getattr|dir|memmap|\w*(load|file|txt)\w*)\b")
_DOCSTRING_OR_COMMENT = re.compile(r'(?s)""".*?"""|(?<![\'"])#[^\n\'"]*(?=\n|$)')


def self_contained(program: Program) -> set[str]:
    """The questions whose answers depend on nothing but their arguments and the random seed."""
    own = (step for step in program.statements if step not in program.ours)
    if program.is_imported or list(program.by_file) != [MAIN] or any(map(_reaches_in, own)):
        return set()
    return {
        id
        for id, names in program.reaches.items()
        if all(_is_plain(step, program) for step in program.statements if step.binds & names)
    }


def _reaches_in(step: Statement) -> bool:
    return step.kind is Kind.BROKEN or bool(_REACHES_IN.search(_code_of(step)))


def _is_plain(step: Statement, program: Program) -> bool:
    only_defines = step.only_binds and step in program.idle
    return only_defines and step.packages <= _STATELESS and not _LOOKS_OUT.search(_code_of(step))


def _code_of(step: Statement) -> str:
    return _DOCSTRING_OR_COMMENT.sub("", step.text)

"""Real students' programs, from the unpacked data.zip of github.com/githubhuyang/refactory.

Hu, Ahmed, Mechtaev, Leong and Roychoudhury (ASE 2019) collected them from 361 students. The files
name no student, and hold each one's every attempt, most of them twice. Dealt to two members of a
class, one person's two attempts would be a true copy that is counted as innocent. So the evident
ones are left out, by their text alone.
"""

import ast
import builtins
import collections
import difflib
import heapq
import resource
import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

SAME_AUTHOR = 0.8
NATURAL = 5  # a text that is there this often is one that several people wrote
MAX_STEPS = 3000
_MODULES = {"collections": collections, "heapq": heapq}
_WITHHELD = {"open", "exec", "eval", "compile", "input", "exit", "quit", "breakpoint", "help"}


class Program(NamedTuple):
    """`outputs` are those on the question's tests, if it fails any."""

    code: str
    outputs: str


class Question(NamedTuple):
    """`halves` are the programs to tune on, and those to report on."""

    name: str
    asked: set[str]
    stub: str
    halves: tuple[list[Program], list[Program]]


def questions(data: Path) -> list[Question]:
    warnings.simplefilter("ignore", SyntaxWarning)
    with ProcessPoolExecutor(1, initializer=_limit_memory) as pool:
        return list(pool.map(_question, sorted(data.glob("question_*"))))


def _limit_memory() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))


def _question(folder: Path) -> Question:
    reference = (folder / "code/reference/reference.py").read_text()
    headings = [line for line in reference.split("\n") if line.startswith("def ")]
    given = "".join(file.read_text() for file in folder.glob("code/global.py"))
    calls = [file.read_text().strip() for file in sorted(folder.glob("ans/input_*"))]
    halves = [], []
    for kind in ("correct", "wrong"):
        texts = [file.read_text().strip() for file in sorted(folder.glob(f"code/{kind}/*.py"))]
        texts = _last_attempts(_without_repeats(texts))
        for n, code in enumerate(texts):
            outputs = outputs_of(f"{given}\n{code}", calls) if kind == "wrong" else ""
            halves[2 * n >= len(texts)].append(Program(code, outputs))
    stub = "".join(f"{line}\n    # Fill in your code here\n    pass\n" for line in headings)
    asked = {node.name for node in ast.parse(stub).body}
    return Question(folder.name, asked, f"{given}\n{stub}", halves)


def _without_repeats(texts: list[str]) -> list[str]:
    """A natural text keeps every second place, and any other its first."""
    counts, seen, kept = collections.Counter(texts), collections.Counter(), []
    for text in texts:
        if not seen[text] or (counts[text] >= NATURAL and seen[text] % 2 == 0):
            kept.append(text)
        seen[text] += 1
    return kept


def _last_attempts(texts: list[str]) -> list[str]:
    """Without those that the next file repeats nearly to the letter."""
    words = [text.split() for text in texts]
    return [
        text
        for text, own, following in zip(texts, words, [*words[1:], []], strict=True)
        if difflib.SequenceMatcher(None, own, following, autojunk=False).ratio() < SAME_AUTHOR
    ]


def outputs_of(code: str, calls: list[str]) -> str:
    allowed = {name: value for name, value in vars(builtins).items() if name not in _WITHHELD}
    allowed |= {"print": lambda *_, **__: None, "__import__": lambda name, *_: _MODULES[name]}
    outputs = []
    for call in calls:
        steps = iter(range(MAX_STEPS))

        def step(*_, steps=steps):
            if next(steps, None) is None:
                raise TimeoutError
            return step

        sys.settrace(step)
        try:
            exec(code, names := {"__builtins__": allowed})
            output = eval(call, names)
        except Exception as error:
            output = type(error).__name__
        finally:
            sys.settrace(None)
        outputs.append(repr(output).partition(" at 0x")[0][:200])
    return " ".join(outputs)

"""Measure `mlgrade similar` on classes of real students' programs, with copies planted in them.

    python benchmarks/copying.py DATA [--tuning] [--pairs FOLDER] [--written FOLDER]

DATA is Refactory's unpacked data.zip, whose wrong programs this runs. If copydetect is installed,
it is measured on the same work. docs/copying.md says where the other two folders come from.
"""

import argparse
import csv
import io
import random
from collections import Counter, defaultdict
from importlib.util import find_spec
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import refactory
from disguises import add_dead_code, disguised, reformat, rename, reorder, rewrite
from mlgrade.similarity.pairs import Comparison
from mlgrade.similarity.works import Mistake, Role, Text, Work

ALL_FOUR = (rename, reorder, add_dead_code, reformat)
CLASSES = {10: 30, 30: 20, 100: 12}  # how many of each size


class Kind(NamedTuple):
    """Of a copy: its disguises, how many answers are copied, and by how many from one student."""

    name: str
    ways: tuple
    answers: int = 5
    copiers: int = 1


WHOLE = [
    Kind("as it is", ()),
    Kind("renamed", (rename,)),
    Kind("reordered", (reorder,)),
    Kind("reformatted", (reformat,)),
    Kind("with dead code", (add_dead_code,)),
    Kind("all four", ALL_FOUR),
]
HARDER = [
    Kind("all four, and expressions rewritten", (rewrite, *ALL_FOUR)),
    Kind("all four, by four students from one", ALL_FOUR, copiers=4),
    Kind("all four, three answers of five", ALL_FOUR, 3),
    Kind("as it is, three answers of five", (), 3),
    Kind("as it is, one answer of five", (), 1),
]


class Class(NamedTuple):
    """`planted` has the kind of each copy. Two who copied from one student are `related`."""

    works: list[Work]
    planted: dict[tuple[int, int], str]
    related: set[tuple[int, int]]


def make_class(questions, half: int, size: int, kinds: list[Kind], seed: str) -> Class:
    """Each student is dealt one program for each question, and no program is dealt twice."""
    draws = random.Random(seed)
    dealt = [draws.sample(question.halves[half], size) for question in questions]
    free, planted, related = draws.sample(range(size), size), {}, set()
    for kind in kinds:
        source, *copiers = ring = [free.pop() for _ in range(1 + kind.copiers)]
        related.update(combinations(sorted(ring), 2))
        for copier in copiers:
            planted[min(source, copier), max(source, copier)] = kind.name
            for n in draws.sample(range(len(questions)), kind.answers):
                code = disguised(dealt[n][source].code, kind.ways, draws, questions[n].asked)
                dealt[n][copier] = dealt[n][source]._replace(code=code)
    works = []
    for student, programs in enumerate(zip(*dealt, strict=True)):
        named = [(q.name, program) for q, program in zip(questions, programs, strict=True)]
        mistakes = [Mistake(name, program.outputs) for name, program in named if program.outputs]
        works.append(Work(str(student), [Text(name, one.code) for name, one in named], mistakes))
    return Class(works, planted, related)


def classes(questions, half: int, size: int, kinds: list[Kind]) -> list[Class]:
    """There is a planted source for every ten students, and the kinds take turns."""
    each = size // 10 if kinds else 0
    turns = [
        [kinds[(n * each + k) % len(kinds)] for k in range(each)] for n in range(CLASSES[size])
    ]
    return [make_class(questions, half, size, own, f"{size} {n}") for n, own in enumerate(turns)]


def by_mlgrade(works: list[Work], handout: list[Text]) -> dict[tuple[int, int], float]:
    pairs = Comparison(works, handout).pairs()
    return {(min(a, b), max(a, b)): score for a, b, score in pairs}


def by_copydetect(works: list[Work], handout: list[Text], pairs=None):
    """The larger of its two shares, which is what its own threshold of 0.33 is applied to."""
    from copydetect import CodeFingerprint, compare_files

    def fingerprint(texts, boilerplate=None):
        code = io.StringIO("\n".join(one.text for one in texts))
        return CodeFingerprint("work.py", 25, 1, boilerplate, fp=code)

    boilerplate = list(fingerprint(handout).hashes) if handout else None
    prints = [fingerprint(work.texts, boilerplate) for work in works]
    pairs = pairs or combinations(range(len(works)), 2)
    return {(a, b): max(compare_files(prints[a], prints[b])[1]) for a, b in pairs}


def show(title: str, made: list[Class], scores: list[dict], bar: float) -> None:
    planted, found, innocent = Counter(), Counter(), 0
    for one, scored in zip(made, scores, strict=True):
        reported = {pair for pair, score in scored.items() if score >= bar}
        planted.update(one.planted.values())
        found.update(kind for pair, kind in one.planted.items() if pair in reported)
        innocent += len(reported - one.related)
    rate = 100 * innocent / sum(len(one.works) for one in made)
    share = f"{found.total()} of {planted.total()} found, " * bool(planted)
    print(f"  {title}: {share}{innocent} innocent pairs ({rate:.2f} for 100 students)")
    for kind, count in planted.items():
        print(f"    {kind:40}{found[kind]:4} of {count}", flush=True)


def best_bar(made: list[Class], scores: list[dict]) -> float:
    """The lowest that lets through one innocent pair for every hundred students."""
    both = zip(made, scores, strict=True)
    innocent = [s for one, scored in both for pair, s in scored.items() if pair not in one.related]
    return sorted(innocent, reverse=True)[sum(len(one.works) for one in made) // 100] + 1e-9


def planted_copies(data: Path, half: int) -> None:
    questions = refactory.questions(data)
    handout = [Text(question.name, question.stub) for question in questions]
    print("Programs of each question:", *(len(question.halves[half]) for question in questions))
    for size, count in CLASSES.items():
        print(f"{count} classes of {size}")
        for title, kinds in {"honest": [], "whole copies": WHOLE, "harder": HARDER}.items():
            if kinds is HARDER and size < max(CLASSES):
                continue
            made = classes(questions, half, size, kinds)
            show(f"mlgrade, {title}", made, [by_mlgrade(one.works, handout) for one in made], 1)
            if kinds and size == max(CLASSES) and find_spec("copydetect"):
                scores = [by_copydetect(one.works, handout) for one in made]
                show(f"copydetect at 0.33, {title}", made, scores, 0.33)
                bar = best_bar(made, scores)
                show(f"copydetect at {bar:.2f}, chosen afterwards, {title}", made, scores, bar)
    found_solutions(questions, half, handout)


def found_solutions(questions, half: int, handout: list[Text]) -> None:
    """One student's work is the found solution, which 30 of the other 99 take."""
    made, kind = [], Kind("all four, by 30 students", ALL_FOUR, copiers=30)
    for n in range(5):
        one = make_class(questions, half, 100, [kind], f"found {n}")
        [source] = set.intersection(*map(set, one.planted))
        one.works[source] = Work("found", one.works[source].texts, role=Role.FOUND)
        made.append(one)
    scores = [by_mlgrade(one.works, handout) for one in made]
    show("mlgrade, with a found solution", made, scores, 1)


def area_under_the_curve(scores: dict, labels: dict) -> float:
    copies, others = ([scores[p] for p in labels if labels[p] == kind] for kind in (True, False))
    wins = sum((a > b) + (a == b) / 2 for a in copies for b in others)
    return wins / (len(copies) * len(others))


def public_pairs(folder: Path) -> None:
    """Its files are taken as one class."""
    files = sorted(folder.glob("submission*.py"))
    works = [Work(file.name, [Text(file.name, file.read_text("utf-8"))]) for file in files]
    at = {work.id: position for position, work in enumerate(works)}
    with open(folder / "cheating_dataset.csv", newline="") as sheet:
        rows = list(csv.DictReader(sheet))
    labels = {(at[row["File_1"]], at[row["File_2"]]): row["Label"] == "1" for row in rows}
    comparison = Comparison(works)
    tools = {"mlgrade": {pair: comparison.strength(*pair) for pair in labels}}
    if find_spec("copydetect"):
        tools["copydetect"] = by_copydetect(works, [], labels)
    print(f"{len(labels)} labelled pairs, of which {sum(labels.values())} are copies")
    for name, scores in tools.items():
        print(f"  {name}: AUC {area_under_the_curve(scores, labels):.3f}")
    reported = Counter(labels[p] for p in labels if tools["mlgrade"][p] >= comparison.bar)
    print(f"  at mlgrade's bar: {reported[True]} copies and {reported[False]} others")


def written_answers(folder: Path, half: int) -> None:
    """A file such as 3.2 has a line for each student's answer to question 2 of assignment 3."""
    assignments = defaultdict(list)
    for file in sorted(folder.glob("[0-9]*.[0-9]*")):
        lines = file.read_text("latin-1").replace("<br>", " ").strip().split("\n")
        if int(file.stem) % 2 != half:  # the odd ones were tuned on
            answers = [Text(file.name, line.partition(" ")[2], False) for line in lines]
            assignments[file.stem].append(answers)
    honest, planted = [], []
    for name, questions in assignments.items():
        students = list(zip(*questions, strict=False))
        honest.append(Class([Work(name, texts) for texts in students], {}, set()))
        draws, works = random.Random(name), list(honest[-1].works)
        sources = draws.sample(range(len(students)), 3)
        copies = {
            (source, len(works) + n): "a word in ten dropped" for n, source in enumerate(sources)
        }
        for source in sources:
            kept = (
                one._replace(text=" ".join(w for w in one.text.split() if draws.random() > 0.1))
                for one in students[source]
            )
            works.append(Work(name, list(kept)))
        planted.append(Class(works, copies, set(copies)))
    print(f"{len(honest)} assignments of written answers")
    for title, made in {"as handed in": honest, "with copies": planted}.items():
        show(title, made, [by_mlgrade(one.works, []) for one in made], 1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--tuning", action="store_true", help="use the half that was tuned on")
    parser.add_argument("--pairs", type=Path, help="the DataSet folder of cheating_detector")
    parser.add_argument("--written", type=Path, help="data/raw of Mohler's short answers")
    arguments = parser.parse_args()
    half = 0 if arguments.tuning else 1
    planted_copies(arguments.data, half)
    if arguments.pairs:
        public_pairs(arguments.pairs)
    if arguments.written:
        written_answers(arguments.written, half)

"""What a pair shares, as plain data for a page: both texts, marked, and how many others have it."""

import functools
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Any

from mlgrade.similarity.code import Given
from mlgrade.similarity.features import Part
from mlgrade.similarity.pairs import Comparison, Pair
from mlgrade.similarity.scoring import Match

MAX_MATCHES, MAX_LINES, MAX_COLUMNS, MAX_NAMES = 20, 300, 2000, 12
MIN_LINES_FOLDED = 3

Json = dict[str, Any]


def evidence_for(comparison: Comparison, pair: Pair) -> Json:
    """Each `share` is of the pair's score, and `others` counts those besides the two."""
    overlap, rarity = comparison.scorer.overlap(pair.a, pair.b), comparison.rarity
    first = comparison.readings[pair.a]

    @functools.cache
    def others_with(feature: int) -> int:
        return rarity.others_with({feature}, (pair.a, pair.b))

    def described(match: Match) -> Json:
        a, b = match.a.part, match.b.part
        shared = a.features & b.features
        names = sorted((others_with(f), a.names[f]) for f in match.features.intersection(a.names))
        lines = functools.partial(
            _lines, shared, rarity.telling(shared), others_with, comparison.reader.given
        )
        return {
            "share": match.strength / overlap.strength,
            "is_code": a.is_code,
            "others": rarity.others_with(match.features, (pair.a, pair.b)),
            "names": names[:MAX_NAMES],
            "sides": [
                {"title": part.title, "place": place, "lines": list(lines(part))}
                for place, part in (match.a, match.b)
            ],
        }

    matches = sorted(overlap.matches, key=lambda match: -match.strength)
    return {
        "matches": list(map(described, matches[:MAX_MATCHES])),
        "more_matches": len(matches[MAX_MATCHES:]),
        "mistakes": [
            {
                "share": strength / overlap.strength,
                "others": others_with(feature),
                "question": first.mistakes[feature].question,
                "example": first.mistakes[feature].example,
            }
            for feature, strength in sorted(overlap.mistakes.items(), key=lambda one: -one[1])
        ],
    }


def _lines(
    shared: set[int], telling: set[int], others_with: Callable[[int], int], given: Given, part: Part
) -> Iterator[Json]:
    """Each has `pieces` of text, marked or not, and the `others` who have its rarest feature.

    One with no pieces stands for a number of lines that are `left_out`.
    """
    owners: list[int | None] = [None] * len(part.text)
    spans = [span for span in part.spans if span.feature in shared]
    for feature, start, end in sorted(spans, key=lambda span: -others_with(span.feature)):
        owners[start:end] = [feature] * (end - start)
    rows, start = [], 0
    for line in part.text.rstrip().split("\n"):
        indent = len(line) - len(line.lstrip())
        own = [*[None] * indent, *owners[start + indent : start + len(line)]]
        marks = groupby(zip(line[:MAX_COLUMNS], own, strict=False), lambda one: one[1] in telling)
        pieces = [("".join(letter for letter, _ in run), is_marked) for is_marked, run in marks]
        others = min((others_with(f) for f in set(own) if f is not None), default=None)
        rows.append((others is None and given.has(line), {"pieces": pieces, "others": others}))
        start += len(line) + 1
    room = MAX_LINES
    for is_handed_out, group in groupby(rows, lambda row: row[0]):
        run = [row for _, row in group]
        shown = [] if is_handed_out and len(run) >= MIN_LINES_FOLDED else run[:room]
        room -= len(shown)
        yield from shown
        if len(shown) < len(run):
            yield {"left_out": len(run) - len(shown), "is_handed_out": is_handed_out}

"""How much two works share, part by part.

The features of a piece of code go together: whoever picks the same method gets many of them at
once. So it counts by the square root of their weight, and only as far as one side is contained in
the other. Coincidences in different parts add up, and so does each further phrase of prose.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from mlgrade.similarity.features import Part
from mlgrade.similarity.rarity import Rarity
from mlgrade.similarity.reading import Placed, Reading
from mlgrade.similarity.works import Role

# Chosen on the tuning classes of benchmarks/copying.py.
SPELLING, COMMENT, PROSE, MISTAKE = 0.5, 0.5, 0.2, 1.2
CONTAINMENT_POWER = 3
CHANCE = 0.5  # what any part may share for nothing
MAX_PARTS = 100


class Match(NamedTuple):
    """Two parts, and the telling features that they are the first to share."""

    strength: float
    a: Placed
    b: Placed
    features: set[int]


class Overlap(NamedTuple):
    """`mistakes` has the strength of each wrong answer that is shared, by its feature."""

    matches: list[Match]
    mistakes: dict[int, float]

    @property
    def strength(self) -> float:
        return math.fsum([*(match.strength for match in self.matches), *self.mistakes.values()])


class _Weighed(NamedTuple):
    """`bulk` is the weight of its shapes or, for prose, of its phrases."""

    placed: Placed
    telling: set[int]
    bulk: float


class Scorer:
    def __init__(self, readings: Sequence[Reading], rarity: Rarity) -> None:
        self._readings, self._rarity = readings, rarity
        self._parts = [list(map(self._weighed, reading.parts)) for reading in readings]

    def _weighed(self, placed: Placed) -> _Weighed:
        part, rarity = placed.part, self._rarity
        return _Weighed(placed, rarity.telling(part.features), rarity.weight(_body(part)))

    def overlap(self, a: int, b: int) -> Overlap:
        first, second = self._readings[a], self._readings[b]
        left = first.features & second.features
        if Role.FOUND not in (first.work.role, second.work.role):
            left = left - self._rarity.found  # each is paired with its source instead
        mistakes = {
            feature: MISTAKE * math.sqrt(self._rarity.weight([feature]))
            for feature in self._rarity.telling(left.intersection(first.mistakes))
        }
        theirs = self._sharing(b, left)
        options = [
            (self._strength(one, other, shared), one, other, shared)
            for one, own in self._sharing(a, left)
            for other, others in theirs
            if (shared := own & others)
        ]
        matches = []
        for best, one, other, shared in sorted(options, key=lambda option: -option[0]):
            if best > 0 and (strength := self._strength(one, other, shared & left)) > 0:
                matches.append(Match(strength, one.placed, other.placed, shared & left))
                left -= shared
        return Overlap(matches, mistakes)

    def _sharing(self, work: int, shared: set[int]) -> list[tuple[_Weighed, set[int]]]:
        found = [(one, own) for one in self._parts[work] if (own := one.telling & shared)]
        return sorted(found, key=lambda one: -len(one[1]))[:MAX_PARTS]

    def _strength(self, one: _Weighed, other: _Weighed, shared: set[int]) -> float:
        weight = self._rarity.weight
        part = one.placed.part if one.placed.part.is_code else other.placed.part
        body = weight(shared & _body(part))
        # Against the smaller, so that adding to a copy does not thin it out.
        contained = min(body / max(min(one.bulk, other.bulk), 1e-9), 1)
        if not part.is_code:
            return PROSE * body * math.sqrt(contained) - CHANCE
        spelt, said = weight(shared & part.spellings), weight(shared & part.phrases)
        code = (body + SPELLING * spelt) * contained**CONTAINMENT_POWER
        return math.sqrt(code + COMMENT * said) - CHANCE


def _body(part: Part) -> set[int]:
    return part.shapes if part.is_code else part.phrases

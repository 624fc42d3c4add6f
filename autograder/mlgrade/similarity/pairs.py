"""Which pairs of a class stand out.

Some of a class always resemble each other by chance, the more so the larger it is and the more
questions it has. So the bar that a pair must reach rises with what its students typically share.
"""

import functools
import statistics
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from mlgrade.similarity.rarity import Rarity
from mlgrade.similarity.reading import Reader
from mlgrade.similarity.scoring import Scorer
from mlgrade.similarity.works import Role, Text, Work

# Chosen on the tuning classes of benchmarks/copying.py.
LOWEST_BAR, TIMES_TYPICAL = 4.5, 2.5
NEIGHBOURS = 8


class Pair(NamedTuple):
    """The positions of two works, the first a student's. A `score` of 1 just reaches the bar."""

    a: int
    b: int
    score: float


class Comparison:
    def __init__(self, works: Iterable[Work], handout: Sequence[Text] = ()) -> None:
        self.reader = Reader(handout)
        self.readings = list(map(self.reader.read, works))
        self.rarity = Rarity(self.readings)
        self.scorer = Scorer(self.readings, self.rarity)
        self._students = [n for n, r in enumerate(self.readings) if r.work.role is Role.STUDENT]
        self._strengths: dict[tuple[int, int], float] = {}

    def strength(self, a: int, b: int) -> float:
        if (pair := self._in_order(a, b)) not in self._strengths:
            self._strengths[pair] = self.scorer.overlap(*pair).strength
        return self._strengths[pair]

    def _in_order(self, a: int, b: int) -> tuple[int, int]:
        return (b, a) if b < a and self.readings[b].work.role is Role.STUDENT else (a, b)

    @functools.cached_property
    def typical(self) -> float:
        """What the median student shares with their second nearest. The nearest may be a copy."""
        seconds = []
        for student in self._students:
            nearest = islice(self._likeliest(student), NEIGHBOURS)
            strengths = sorted([0, 0, *(self.strength(student, other) for other in nearest)])
            seconds += strengths[-2:-1] if self.readings[student].parts else []
        return statistics.median_low(seconds or [0])

    @property
    def bar(self) -> float:
        return LOWEST_BAR + TIMES_TYPICAL * self.typical

    def pairs(self) -> list[Pair]:
        """Those that reach the bar, the highest first."""
        bar, found = self.bar, set()
        sources = [n for n, r in enumerate(self.readings) if r.work.role is Role.FOUND]
        for student in self._students:
            misses = 0
            for other in self._likeliest(student):
                if self.strength(student, other) >= bar:
                    found.add(self._in_order(student, other))
                elif (misses := misses + 1) == NEIGHBOURS:
                    break
            found.update((student, n) for n in sources if self.strength(student, n) >= bar)
        pairs = (Pair(a, b, self.strength(a, b) / bar) for a, b in sorted(found))
        return sorted(pairs, key=lambda pair: -pair.score)

    def _likeliest(self, student: int) -> Iterator[int]:
        """Other groups' works, by a quick measure, so that few pairs are scored in full."""
        rarity = self.rarity
        shared = rarity.shared_with_each(self.readings[student].features - rarity.found)
        for other in map(int, np.argsort(-shared, kind="stable")[: np.count_nonzero(shared)]):
            if rarity.teams[other] != rarity.teams[student]:
                yield other

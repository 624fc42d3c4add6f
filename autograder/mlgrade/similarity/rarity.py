"""Who has each feature, and so how much it says that two works share it."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence, Set

import numpy as np
from numpy.typing import NDArray

from mlgrade.similarity.reading import Reading
from mlgrade.similarity.works import Role

COMMON = 0.4  # what this share of a class has says nothing
UNSEEN = 10  # students added to a class's size, so that two of five can still stand out
FOLLOWS = 0.8  # whoever has this share of a found solution's shapes has taken it
MIN_SHAPES_TO_FOLLOW = 60  # a shorter one may just be the natural answer
MAX_HOLDERS = 200  # of a feature that the quick measure counts, so that it stays quick


class Rarity:
    """Works are known by their positions. A group counts as one holder."""

    def __init__(self, readings: Sequence[Reading]) -> None:
        first: dict[str | int, int] = {}
        self.teams = [first.setdefault(one.work.group or n, n) for n, one in enumerate(readings)]
        self._holders: dict[int, list[int]] = defaultdict(list)
        for position, reading in enumerate(readings):
            for feature in reading.features:
                self._holders[feature].append(position)
        self._size = len(first)
        self._weights = {f: self._weight(self._count(h)) for f, h in self._holders.items()}
        self.found: set[int] = set()
        for reading in readings:
            if reading.work.role is Role.FOUND:
                self._discount_followers(reading, readings)
        self._arrays: dict[int, NDArray[np.intp]] = {}

    def _count(self, holders: Iterable[int]) -> int:
        return len({self.teams[position] for position in holders})

    def _weight(self, holders: int) -> float:
        if holders > max(2, self._size / 2):
            return 0
        return max(math.log(COMMON * (self._size + UNSEEN) / max(holders - 1, 1)), 0)

    def _discount_followers(self, found: Reading, readings: Sequence[Reading]) -> None:
        """However many have taken a found solution, that does not make it a common answer."""
        self.found |= found.features
        shapes = set[int]().union(*(placed.part.shapes for placed in found.parts))
        if len(shapes) >= MIN_SHAPES_TO_FOLLOW:
            enough = FOLLOWS * len(shapes)
            followers = {n for n, r in enumerate(readings) if len(shapes & r.features) >= enough}
            for feature in found.features:
                others = self._count(set(self._holders[feature]) - followers)
                self._weights[feature] = max(self._weights[feature], self._weight(others + 2))

    def weight(self, features: Iterable[int]) -> float:
        return math.fsum(map(self._weights.__getitem__, features))

    def telling(self, features: Iterable[int]) -> set[int]:
        return set(filter(self._weights.__getitem__, features))

    def others_with(self, features: Set[int], pair: tuple[int, int]) -> int:
        """How many besides the pair have every one of these."""
        lists = sorted((self._holders[feature] for feature in features), key=len)
        holders = set(lists[0]).intersection(*lists[1:]) if lists else set()
        return self._count([*holders, *pair]) - 2

    def shared_with_each(self, features: Iterable[int]) -> NDArray[np.float64]:
        """For every work, the weight of those of these features that it has."""
        holders, weighs = self._holders, self._weights
        shared = [f for f in features if weighs[f] and 1 < len(holders[f]) <= MAX_HOLDERS]
        if not shared:
            return np.zeros(len(self.teams))
        for feature in shared:
            if feature not in self._arrays:
                self._arrays[feature] = np.array(self._holders[feature])
        lists = [self._arrays[feature] for feature in shared]
        weights = np.repeat([self._weights[f] for f in shared], list(map(len, lists)))
        return np.asarray(np.bincount(np.concatenate(lists), weights, len(self.teams)), float)

"""Which written answers say much the same: the cosine of their words, weighted by rarity."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

ALIKE = 0.6


class Resemblance:
    """Each answer is its text, and a digest of its outputs, which must be the same."""

    def __init__(self, answers: Sequence[tuple[str, str]]) -> None:
        terms = [_terms(text) for text, _ in answers]
        spread = Counter(term for own in terms for term in own)
        rarity = {term: 1 + math.log(len(terms) / count) for term, count in spread.items()}
        self._outputs = np.array([outputs for _, outputs in answers])
        self._weights: list[dict[str, float]] = []
        holders = defaultdict(list)
        for position, own in enumerate(terms):
            length = math.hypot(*(rarity[term] for term in own))
            self._weights.append({term: rarity[term] / length for term in own})
            for term, weight in self._weights[-1].items():
                holders[term].append((position, weight))
        self._holders = {
            term: (np.array([n for n, _ in found]), np.array([weight for _, weight in found]))
            for term, found in holders.items()
            if len(found) > 1
        }

    def of(self, position: int) -> list[tuple[int, float]]:
        """Each answer that is alike, itself among them, and how alike."""
        cosines = np.zeros(len(self._weights))
        for term, weight in self._weights[position].items():
            if term in self._holders:
                others, theirs = self._holders[term]
                cosines[others] += weight * theirs
        cosines[position] = 1
        is_alike = (cosines >= ALIKE) & (self._outputs == self._outputs[position])
        return [(int(n), float(cosines[n])) for n in np.flatnonzero(is_alike)]


def _terms(text: str) -> set[str]:
    """Words by their first six letters, which joins most of their forms, and pairs of those."""
    words = [word[:6] for word in re.findall(r"\d+\.\d+|\w+|[-+*/^=<>]", text.casefold())]
    return {*words, *map(" ".join, pairwise(words))}

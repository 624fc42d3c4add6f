"""A work's own parts: what is left of it once the handout is taken away."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

from mlgrade.similarity.code import Given, bare, code_parts, names_defined_in
from mlgrade.similarity.features import Part, number_of
from mlgrade.similarity.prose import written_part
from mlgrade.similarity.works import Mistake, Text, Work


class Placed(NamedTuple):
    place: str
    part: Part


class Reading(NamedTuple):
    """`mistakes` are by their feature, and `features` are all that the work has."""

    work: Work
    parts: list[Placed]
    mistakes: dict[int, Mistake]
    features: set[int]


class Reader:
    def __init__(self, handout: Sequence[Text]) -> None:
        names = {name for one in handout if one.is_code for name in names_defined_in(one.text)}
        self.given = Given(names)
        self._handed: set[int] = set()
        for one in handout:
            for part in self._parts(one.text, one.is_code):
                self._handed |= part.features
        self.given = Given(names, {bare(line) for one in handout for line in one.text.split("\n")})
        # Most of a class's cells are the handout's own, unchanged.
        self._own_parts = functools.lru_cache(maxsize=4096)(self._without_the_handout)

    def read(self, work: Work) -> Reading:
        parts = {
            part.text: Placed(one.place, part)
            for one in work.texts
            for part in self._own_parts(one.text, one.is_code)
        }
        mistakes = {number_of(f"{one.question} {one.signature}"): one for one in work.mistakes}
        features = set(mistakes).union(*(placed.part.features for placed in parts.values()))
        return Reading(work, list(parts.values()), mistakes, features)

    def _parts(self, text: str, is_code: bool) -> list[Part]:
        return code_parts(text, self.given) if is_code else [written_part("", text)]

    def _without_the_handout(self, text: str, is_code: bool) -> list[Part]:
        parts = self._parts(text, is_code)
        for part in parts:
            part.take_away(self._handed)
        return [part for part in parts if part.shapes or part.phrases]

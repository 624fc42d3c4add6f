"""A feature is one small thing that two works may share, as a number that is the same each run."""

import functools
import hashlib
from collections.abc import Set
from dataclasses import dataclass, field
from typing import NamedTuple


@functools.lru_cache(maxsize=1 << 16)
def number_of(text: str) -> int:
    """Python's own hash of a string changes from run to run. That of a tuple of ints does not."""
    digest = hashlib.blake2b(text.encode(errors="replace"), digest_size=7).digest()
    return int.from_bytes(digest, "big")


class Span(NamedTuple):
    """Where a feature that can be shown stands in its part's text."""

    feature: int
    start: int
    end: int


@dataclass
class Part:
    """A function, a run of other statements, or a written answer.

    `shapes` are the features of its code that a disguise leaves as they are. `spellings` are its
    names, its habits and its lines to the letter. `phrases` are of its comments or its prose.
    """

    title: str
    text: str
    is_code: bool = True
    shapes: set[int] = field(default_factory=set)
    spellings: set[int] = field(default_factory=set)
    phrases: set[int] = field(default_factory=set)
    spans: list[Span] = field(default_factory=list)
    names: dict[int, str] = field(default_factory=dict)

    @property
    def features(self) -> set[int]:
        return self.shapes | self.spellings | self.phrases

    def take_away(self, features: Set[int]) -> None:
        self.shapes -= self.shapes & features
        self.spellings -= self.spellings & features
        self.phrases -= self.phrases & features
        self.spans = [span for span in self.spans if span.feature not in features]

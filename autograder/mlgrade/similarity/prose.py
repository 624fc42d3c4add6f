"""The phrases of written answers, comments and docstrings."""

import re
from collections.abc import Iterable, Iterator

from mlgrade.similarity.features import Part, Span, number_of

PHRASE_WORDS = 4
MIN_WORDS = 2

# Chinese and Japanese have no spaces, so each of their characters is a word.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+")
_NOT_PROSE = re.compile(r"(?s)```.*?```|\$\$.*?\$\$|\$[^$\n]*\$|\]\([^)\n]{0,500}\)")
_SENTENCE_END = re.compile(r"(?<=[.?!]) +(?=[A-Z])")


def add_phrases(part: Part, stretches: Iterable[tuple[int, int]]) -> None:
    """Those of the words in these stretches of its text, which are read as one."""
    words = [word for start, end in stretches for word in _WORD.finditer(part.text, start, end)]
    numbers = [number_of(word[0].casefold()) for word in words]
    if len(words) >= MIN_WORDS:
        for first in range(max(len(words) - PHRASE_WORDS, 0) + 1):
            last = min(first + PHRASE_WORDS, len(words)) - 1
            part.phrases.add(feature := hash(tuple(numbers[first : last + 1])))
            part.spans.append(Span(feature, words[first].start(), words[last].end()))


def written_part(title: str, text: str) -> Part:
    """A sentence a line. Code in it is compared as code, and right formulas are all alike."""
    part = Part(title, _SENTENCE_END.sub("\n", text.strip()), is_code=False)
    add_phrases(part, _prose_in(part.text))
    return part


def _prose_in(text: str) -> Iterator[tuple[int, int]]:
    start = 0
    for other in _NOT_PROSE.finditer(text):
        yield start, other.start()
        start = other.end()
    yield start, len(text)

"""Lines of text to hashed, weighted character n-grams.

A misheard word keeps some of its letters, and letters need no word breaks, which many scripts
lack. A pair's score may not depend on a library, so an n-gram's rarity comes from Whisper's own
vocabulary, whose tokens are numbered from the commonest.
"""

import codecs
import math
import unicodedata
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from samesong.lyrics.inventions import is_invented
from samesong.lyrics.words import GRAM, MEAN_WEIGHT, Words

LETTERS = 9  # in an n-gram, spaces included
SYLLABLE = 2.5  # letters that a Chinese, Japanese or Korean character counts for
VARIETY = 5  # different letters that an n-gram needs: "la la la" and "yeah yeah" have fewer
LEAST_CONFIDENCE = -1.5  # the mean log probability of a line's tokens
LEAST_GRAMS = 60  # in a track: a sentence or two is what Whisper makes up, and a song has more
USUAL_RARITY = 2.6  # of an n-gram of English lyrics: Σ ln(number / BYTE_TOKENS) over its tokens
BYTE_TOKENS = 256  # the first tokens are single bytes, in no order of frequency

Letters = list[tuple[str, float]]  # each with its share of its token's rarity


@dataclass(frozen=True)
class Line:
    """What was heard around a `second`: each token's UTF-8 bytes and its number."""

    second: float
    tokens: Sequence[bytes]
    numbers: Sequence[int]
    confidence: float

    @property
    def text(self) -> str:
        return b"".join(self.tokens).decode(errors="ignore")


def words_of(lines: Iterable[Line]) -> Words:
    heard = [
        (zlib.crc32(gram.encode()), rarity, round(line.second))
        for line in lines
        if line.confidence >= LEAST_CONFIDENCE and not is_invented(line.text)
        for gram, rarity in _grams(_letters(line))
    ]
    if len({hashed for hashed, _, _ in heard}) < LEAST_GRAMS:
        return Words(np.zeros(0, GRAM))
    hashes, rarities, seconds = map(np.array, zip(*heard, strict=True))
    # Scaled down to the track's mean, since every token of a rarer language has a high number.
    weights = np.rint(MEAN_WEIGHT * rarities / max(rarities.mean(), USUAL_RARITY)).clip(1, 255)
    return Words(np.unique(np.array(list(zip(hashes, weights, seconds, strict=True)), GRAM)))


def _letters(line: Line) -> Letters:
    """Case is folded, apostrophes go, and whatever else is no letter becomes one space."""
    decoder = codecs.getincrementaldecoder("utf-8")("ignore")
    letters: Letters = [(" ", 0.0)]
    for token, number in zip(line.tokens, line.numbers, strict=True):
        text = decoder.decode(token).casefold().replace("'", "").replace("’", "")
        kept = [c if unicodedata.category(c)[0] in "LM" else " " for c in text]
        rarity = math.log(max(number / BYTE_TOKENS, 1))
        for letter in kept:
            if letter != " ":
                letters.append((letter, rarity / (len(kept) - kept.count(" "))))
            elif letters[-1][0] != " " and _width(letters[-1][0]) == 1:
                letters.append((" ", 0.0))
    return letters


def _grams(letters: Letters) -> Iterator[tuple[str, float]]:
    for first in range(len(letters)):
        gram, rarity = "", 0.0
        for letter, share in letters[first : first + LETTERS]:
            gram, rarity = gram + letter, rarity + share
            if _width(gram) >= LETTERS:
                if _width(set(gram) - {" "}) >= VARIETY:
                    yield gram, rarity
                break


def _width(letters: Iterable[str]) -> float:
    return sum(SYLLABLE if unicodedata.east_asian_width(c) == "W" else 1 for c in letters)

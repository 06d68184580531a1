"""Words made from text, with no model, and tunes to put them on."""

import re
import zlib
from dataclasses import replace
from functools import cache

import samesong
from samesong import tunes
from samesong.lyrics.grams import Line, words_of

# Traditional and public-domain verses.
GRACE = [
    "Amazing grace, how sweet the sound, that saved a wretch like me.",
    "I once was lost, but now am found, was blind but now I see.",
    "Through many dangers, toils and snares, I have already come.",
]
RANGE = [
    "Oh give me a home where the buffalo roam, where the deer and the antelope play.",
    "Where seldom is heard a discouraging word, and the skies are not cloudy all day.",
]


def line(text, second=0.0, confidence=-0.5):
    """Each word or Japanese character is one token, with a number of its own."""
    tokens = [word.encode() for word in re.findall(r"[\u3040-\u9fff]|\s*\S+", text)]
    numbers = [1000 + zlib.crc32(token.strip().lower()) % 4000 for token in tokens]
    return Line(second, tokens, numbers, confidence)


def words(texts):
    return words_of(line(text, 8 + 15 * number) for number, text in enumerate(texts))


@cache
def music(seed, arrangement="ballad"):
    return samesong.describe(tunes.perform(tunes.invent(seed), arrangement=arrangement, seconds=45))


def song(seed, texts, arrangement="ballad"):
    return replace(music(seed, arrangement), words=words(texts))

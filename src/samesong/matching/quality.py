"""Which of two copies of a recording is the better one to keep, and why.

Each criterion asks whether one copy is clearly better, so a small difference that a codec could
have made decides nothing. The first criterion on which two copies differ ranks them.
"""

from collections.abc import Callable
from functools import lru_cache
from itertools import zip_longest

from samesong.audio.quality import BAND_HERTZ, FLOOR, Quality
from samesong.matching.bandwidth import STEEPEST_FALL, cutoff

Criterion = Callable[[Quality, Quality], bool]  # whether the first is clearly better

# Opus keeps only the total power of its highest bands, and so spreads sound that ended within one
# up to its top, by as much as this factor in frequency.
OPUS_SPREAD = 1.3
LOWEST_FULL_RATE = 16_000  # hertz; a lower sample rate is a telephone's

# A channel is real in one copy only if it adds more than so many decibels there, and so many more
# than in the other copy. The fainter it is, the more of it a codec's noise could have made.
CHANNEL_LEADS = ((-12, 3), (-20, 12), (-40, 25))
# A file is clipped from this share of its samples, if that is so many times the other's share.
# Clipping makes faint treble, so only treble that falls by at most these decibels then counts.
CLIPPED_SHARE, CLIPPED_MARGIN, CLIPPED_FALL = 3e-4, 5, 3
BIT_RATE_MARGIN = 1.2  # the factor by which a bit rate must be higher


@lru_cache(4096)
def has_more_treble(a: Quality, b: Quality) -> bool:
    reach = OPUS_SPREAD if a.encoding.codec == "opus" else 1.0
    telephone = 0 < 2 * BAND_HERTZ * len(b.spectrum) < LOWEST_FULL_RATE
    if telephone and len(a.spectrum) > len(b.spectrum):
        return not cutoff(a.spectrum, b.spectrum)
    fall = CLIPPED_FALL if _is_more_clipped(a, b) else STEEPEST_FALL
    return cutoff(b.spectrum, a.spectrum, reach=reach, fall=fall) is not None


def has_more_channels(a: Quality, b: Quality) -> bool:
    return not a.miswired and any(
        ours > max(least, theirs + margin)
        for ours, theirs in zip_longest(a.channels, b.channels, fillvalue=FLOOR)
        for least, margin in CHANNEL_LEADS
    )


def _is_more_clipped(a: Quality, b: Quality) -> bool:
    return a.clipped > max(CLIPPED_SHARE, CLIPPED_MARGIN * b.clipped)


def _has_higher_bit_rate(a: Quality, b: Quality) -> bool:
    lossy = not (a.encoding.lossless or b.encoding.lossless)
    return lossy and a.encoding.bit_rate > BIT_RATE_MARGIN * b.encoding.bit_rate


def _has_more_bits(a: Quality, b: Quality) -> bool:
    return a.encoding.deep > b.encoding.deep and a.checksum != b.checksum


def _is_packed_copy(a: Quality, b: Quality) -> bool:
    """Such as a FLAC of a WAV. If their samples differ, the FLAC may as well be the poorer."""
    is_raw = [quality.encoding.codec.startswith("pcm_") for quality in (a, b)]
    return a.checksum == b.checksum and is_raw == [False, True]


# What was measured in the sound. An 8-bit file comes first, since its noise would pass for treble.
MEASURED: dict[str, Criterion] = {
    "more bits a sample": lambda a, b: a.encoding.coarse < b.encoding.coarse,
    "wider bandwidth": has_more_treble,
    "no dead or inverted channel": lambda a, b: a.miswired < b.miswired,
    "more channels": has_more_channels,
}
# Weaker signs: a lossless file may have been made from a lossy one, and a master may be clipped.
SUGGESTED: dict[str, Criterion] = {
    "lossless": lambda a, b: a.encoding.lossless > b.encoding.lossless,
    "higher bit rate": _has_higher_bit_rate,
    "less clipped": lambda a, b: _is_more_clipped(b, a),
    "higher resolution": _has_more_bits,
}
# What makes one of two files that sound alike handier.
HANDIER: dict[str, Criterion] = {
    "not a video": lambda a, b: a.encoding.video < b.encoding.video,
    "more tags": lambda a, b: a.encoding.tags > b.encoding.tags,
    "compressed without loss": _is_packed_copy,
}


def first_difference(a: Quality, b: Quality, criteria: dict[str, Criterion]) -> tuple[int, str]:
    """1 if `a` is better, −1 if `b` is, and the name of the criterion; or else 0 and nothing."""
    for name, is_better in criteria.items():
        if lead := is_better(a, b) - is_better(b, a):
            return lead, name
    return 0, ""

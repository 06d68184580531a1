"""Mixes of a collection's own audio, and the decoding of a timeline."""

from functools import cache
from itertools import pairwise, product

import numpy as np
import pytest

import samesong
from samesong import tunes
from samesong.audio import RATE as DECODED_RATE
from samesong.audio import Audio
from samesong.descriptors.track import FINGERPRINT_SECONDS
from samesong.matching import Match
from samesong.matching.retrieval import timeline
from samesong.matching.retrieval.cascade import Cascade
from samesong.matching.retrieval.setlist import locate
from tests.matching.conftest import performance, version
from tests.sounds import talk

RATE = tunes.SAMPLE_RATE
KNOWN = [*((tune, 0) for tune in range(6)), (0, 1)]  # the last is another artist's first tune


@cache
def sound(tune, take=0):
    return performance(tune, take)[0]


def excerpt(tune, start, seconds):
    return sound(tune)[start * RATE : (start + seconds) * RATE]


def speech(seconds):
    return talk(seconds, RATE) * sound(0).std()


def check(*parts, rate=RATE, tracks=None, tolerance=3):
    """Each part is (samples, the track that it plays or None)."""
    samples, played = zip(*parts, strict=True)
    edges = np.cumsum([0, *map(len, samples)]) / rate
    recording = samesong.describe((np.concatenate(samples), rate), spectrogram=True)
    setlist = locate(recording, Cascade(tracks or [version(*known) for known in KNOWN]))
    assert [play.track for play in setlist] == [track for track in played if track is not None]
    expected = [edges[n : n + 2] for n, track in enumerate(played) if track is not None]
    np.testing.assert_allclose([(p.start, p.end) for p in setlist], expected, atol=tolerance)
    return [play.match for play in setlist]


def test_every_excerpt_of_a_run_is_named():
    matches = check(*((excerpt(n % 6, 3 * n, 15 + 3 * (n % 4)), n % 6) for n in range(9)))
    assert {(match.verdict, match.tempo) for match in matches} == {("same-recording", 1)}


def test_a_song_twice_running_has_two_rows():
    check((sound(1), 1), (sound(1), 1), (speech(30), None), (sound(1), 1))


def test_each_artist_gets_their_own_recording():
    check((sound(0), 0), (sound(0, 1), 6))


def test_a_song_starts_neither_before_nor_after_its_quiet_opening():
    opening = sound(3) * np.interp(np.arange(60 * RATE) / RATE, (25, 30), (0.02, 1))
    check((sound(20), None), (speech(20), None), (sound(2), 2), (opening, 3), (sound(4), 4))


def test_a_clip_inside_an_advert():
    check((speech(25), None), (excerpt(2, 20, 15), 2), (speech(20), None))


def test_each_row_has_its_own_key_tempo_and_verdict():
    faster = np.interp(np.arange(0, 59 * RATE, 1.05), np.arange(60 * RATE), sound(1))
    master, cover = check((faster, 1), (sound(21), None), (sound(2, 1), 2), tolerance=5)
    assert (master.verdict, master.same_performance) == ("version", True)
    assert master.tempo == pytest.approx(1.05, rel=0.005) and abs(master.cents - 84) <= 10
    assert (cover.verdict, cover.same_performance, cover.semitones) == ("version", False, 5)
    assert cover.tempo == pytest.approx(1 / 0.88, rel=0.04)


def test_a_song_that_is_talked_over_throughout():
    check((speech(20), None), (excerpt(4, 5, 40) + 3 * speech(40), 4), (sound(5), 5), tolerance=5)


def test_a_mix_of_real_excerpts(covers):
    entries, tracks = covers
    parts = []
    for number in range(0, 48, 4):
        samples = np.concatenate(list(Audio(entries[number].files[0])))
        parts.append((samples[40 * DECODED_RATE :][: (15 + number) * DECODED_RATE], number))
    check(*parts, rate=DECODED_RATE, tracks=tracks[:50], tolerance=5)


@pytest.mark.parametrize("seed", range(10))
def test_decoding_finds_the_best_of_all_labellings(seed):
    random, steps, match = np.random.default_rng(seed), 7, Match("version", 0, 0, 1, ())
    marks = random.random(steps + 1)
    claims = [
        timeline.Claim(n, match, first, random.normal(2, 4, 6), pull=2.0 * n)
        for n, first in enumerate((-1, 2))
    ]

    def total(rows):
        return sum(
            claim.gains[start - claim.first : end - claim.first].sum()
            + claim.pull * (marks[start] + marks[end])
            - timeline.ROW_COST
            for start, end, claim in rows
        )

    def rows_of(labels):
        edges = [0, *(n for n in range(1, steps) if labels[n] is not labels[n - 1]), steps]
        return [(a, b, labels[a]) for a, b in pairwise(edges) if labels[a]]

    choices = ([None, *(c for c in claims if 0 <= n - c.first < 6)] for n in range(steps))
    best = max(total(rows_of(labels)) for labels in product(*choices))
    found = [
        (round(row.start / FINGERPRINT_SECONDS), round(row.end / FINGERPRINT_SECONDS), row.claim)
        for row in timeline.decode(claims, marks)
    ]
    assert total(found) == pytest.approx(best)

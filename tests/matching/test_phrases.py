from dataclasses import replace

import numpy as np
import pytest

from samesong.compute import Compute
from samesong.descriptors import Chromagram
from samesong.matching import phrases, score_pairs
from samesong.matching.ensemble import ENSEMBLE, PLOT
from samesong.matching.pieces import cut
from tests.matching.conftest import version
from tests.naive import matching as naive
from tests.songs import song


def looped(track, seconds):
    """Its opening, over and over."""
    grams = {
        name: Chromagram(np.resize(gram.values[: int(seconds / gram.step)], (480, 12)), gram.step)
        for name, gram in track.descriptors.items()
    }
    return replace(track, descriptors=grams)


@pytest.mark.parametrize("seed", range(5))
def test_copies_equal_the_slow_count(seed):
    random = np.random.default_rng(seed)
    bars = random.normal(size=(3, 12, 12))[random.integers(3, size=9)].reshape(-1, 12)
    frames = np.float32(bars + 0.8 * random.normal(size=bars.shape))
    frames[40:55] = 0
    assert phrases.copies(frames).tolist() == naive.copies(frames)
    assert max(naive.copies(frames)) > 1


@pytest.mark.parametrize("length", [0, 1, phrases.PHRASE_FRAMES])
def test_a_track_no_longer_than_a_phrase_has_it_once(length):
    assert phrases.copies(np.ones((length, 12), np.float32)).tolist() == [1]


def test_two_minutes_of_a_loop_count_less_than_half_a_minute_of_a_tune():
    takes = [cut(song(1, take=take), 0, 30).track for take in range(2)]
    whole, loop = (
        phrases.agreement(PLOT, tracks, (1, 1), 0)
        for tracks in (takes, [looped(track, 10) for track in takes])
    )
    assert 0 < loop < whole / 2


def test_the_tune_raises_a_version_above_a_stranger_on_its_chords():
    query, cover = song(1), song(1, take=1, semitones=3)
    tune = song(2, semitones=3).descriptors["melody"]
    stranger = replace(cover, descriptors={**cover.descriptors, "melody": tune})
    tracks, pairs = [query, cover, stranger], np.array([[0, 1], [0, 2]])
    first = replace(ENSEMBLE, traced=None).prepare(tracks, Compute()).score(pairs)["score"]
    gains = score_pairs(tracks, pairs) - first
    assert gains[0] > 2 and gains[1] < 0


def test_a_pair_without_a_melody_keeps_its_first_score():
    takes = (song(1, take=take) for take in range(2))
    tracks = [replace(take, descriptors={"hpcp": take.descriptors["hpcp"]}) for take in takes]
    pairs = np.array([[0, 1]])
    first = replace(ENSEMBLE, traced=None).prepare(tracks, Compute()).score(pairs)["score"]
    assert score_pairs(tracks, pairs) == first > 5


def test_bare_tunes_do_not_gain_by_chance():
    tracks = [version(tune, 0) for tune in range(1, 15)]
    pairs = np.argwhere(np.tri(len(tracks), k=-1))
    first = replace(ENSEMBLE, traced=None).prepare(tracks, Compute()).score(pairs)["score"]
    gains = score_pairs(tracks, pairs) - first
    assert np.count_nonzero(gains) > 10
    assert gains.mean() < 0

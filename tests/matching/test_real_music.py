"""Accuracy on 50 of Covers80's 80 works."""

import numpy as np
import pytest

import samesong
from samesong import matching
from samesong.audio import RATE, Audio
from samesong.evaluation import measure
from samesong.matching.collection import Collection
from samesong.matching.ensemble import ENSEMBLE
from samesong.matching.neighbours import Neighbours
from samesong.matching.registry import lookup_method
from samesong.matching.verdicts import PAIR_BAR


@pytest.fixture(scope="module")
def collection(covers):
    return Collection(covers[1])


@pytest.fixture(scope="module")
def works(covers):
    return np.array([entry.work for entry in covers[0]])


@pytest.mark.parametrize(("method", "least"), [("tlsfp", 0.83), ("default", 0.92)])
def test_ranking(collection, works, method, least):
    assert measure(lookup_method(method).fuse(collection), works).map >= least


def test_verdicts(collection, works):
    pairs = np.triu_indices(len(works), 1)
    called = collection.scores(ENSEMBLE)["score"][pairs] >= PAIR_BAR
    same = works[pairs[0]] == works[pairs[1]]
    assert called[same].mean() >= 0.75 and called[~same].mean() <= 1 / 2000


def test_groups(collection, works):
    tracks, neighbours = collection.tracks, Neighbours.of(collection.scores(ENSEMBLE)["score"])
    found = matching.find_groups(tracks, neighbours, [track.duration for track in tracks])
    assert all(len({works[m.track] for m in group.members}) == 1 for group in found.groups)
    assert len(found.groups) >= 0.75 * len(set(works)) and not found.containers


def test_setlist(covers):
    entries, tracks = covers
    count = len(entries) // 2
    played = np.random.default_rng(0).permutation(count)[:20]
    known = np.setdiff1d(range(count), played[::4])
    sounds = [np.concatenate(list(Audio(entries[count + work].files[0]))) for work in played]
    edges = np.cumsum([0, *map(len, sounds)]) / RATE
    concert = samesong.describe((np.concatenate(sounds), RATE))
    setlist = matching.locate(concert, [tracks[work] for work in known])
    for segment in setlist:
        song = played.tolist().index(known[segment.track])
        assert edges[song] - 10 <= segment.start < segment.end <= edges[song + 1] + 10
    assert len({segment.track for segment in setlist}) >= 12

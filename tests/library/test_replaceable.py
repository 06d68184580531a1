"""Another score model and another candidate index, passed in through their interfaces."""

import numpy as np
import pytest

import samesong
from samesong.descriptors import Chromagram, Track
from samesong.matching.scoring.model import ScoreModel
from tests.matching.conftest import with_weights
from tests.songs import joined, song

FILLERS = 310  # enough for a library to use its index


class PitchHistograms:
    """An index that offers just the two tracks with the nearest mean chroma, in the same key."""

    def __init__(self):
        self.means, self.asked = {}, 0

    def add(self, key, track):
        self.means[key] = track.hpcp.mean(axis=0)

    def remove(self, key):
        del self.means[key]

    def query(self, queries, keys, count, compute):
        self.asked += len(queries)
        ours = np.array([query.hpcp.mean(axis=0) for query in queries])
        distances = np.square(ours[:, None] - [self.means[key] for key in keys]).sum(axis=2)
        return list(np.argsort(distances)[:, : min(count, 2)])


def filler(number):
    noise = np.random.default_rng(number).integers(0, 256, (40, 12), np.uint8)
    return Track({"hpcp": Chromagram(noise, 0.25)}, 10.0)


def test_a_library_takes_another_model_and_another_index(tmp_path):
    with_weights(agreement=0.0).save(tmp_path / "mine.json")
    model, index = ScoreModel.load(tmp_path / "mine.json"), PitchHistograms()
    usual = samesong.Library(tmp_path / "library")
    ours = samesong.Library(tmp_path / "library", model=model, index=index)
    tracks = {"/a": song(1), "/b": song(1, take=1), "/higher": song(1, take=2, semitones=5)}
    usual.add_tracks([*tracks.items(), *((f"/filler/{n}", filler(n)) for n in range(FILLERS))])
    query = song(1, take=3)

    # This index knows nothing of transposition, so it alone can be why one version is missed.
    found = {match.path: match.score for match in ours.search(query)}
    by_default = {match.path: match.score for match in usual.search(query)}
    assert found.keys() == {"/a", "/b"} and by_default.keys() == tracks.keys()
    assert found["/a"] == pytest.approx(samesong.compare(query, song(1), model=model).score)
    assert found["/a"] < by_default["/a"] - 1

    asked = index.asked
    assert [played.path in found for played in ours.locate(joined([query, song(9)]))] == [True]
    assert index.asked > asked

    assert [[track.path for track in group.tracks] for group in ours.groups()] == [["/a", "/b"]]
    assert ours.pending() == 0 < usual.pending()  # each model has its own cached scores
    assert samesong.Library(usual.folder, model=model).pending() > 0  # and so has each index

    usual.remove("/b")
    assert [match.path for match in ours.search(query, top=1)] == ["/a"]
    assert len(index.means) == usual.count()

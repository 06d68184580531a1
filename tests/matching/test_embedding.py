import numpy as np
import pytest

from samesong import describe, tunes
from samesong.descriptors import Chromagram, Track
from samesong.matching.candidates import embedding
from samesong.matching.candidates.embedding import DIMENSIONS, embed
from samesong.matching.tracks.segments import cut
from tests.songs import song


def performed(number, **style):
    return describe(tunes.perform(tunes.invent(number), seconds=60, **style))


@pytest.fixture(scope="module")
def originals():
    return [embed(performed(number, arrangement="ballad"))[0] for number in range(12)]


def nearest(track, originals):
    (ours,) = embed(track)
    return np.argmax([(ours @ theirs.T).max(axis=1).mean() for theirs in originals])


def test_the_network_equals_its_definition():
    """One window at a time, and one position of each convolution at a time."""
    weights = embedding.weights()
    windows = np.random.default_rng(0).normal(0, 0.2, (3, 70, embedding.INPUTS)).astype("f4")

    def layer(number, values):
        return values.ravel() @ weights[f"weights_{number}"] + weights[f"biases_{number}"]

    for x, found in zip(windows, embedding.network(windows, weights), strict=True):
        for number in range(3):
            x = x.clip(min=0) if number else x
            x = np.array([layer(number, x[at : at + 4]) for at in range(0, len(x) - 3, 2)])
        x = layer(4, layer(3, x.max(axis=0)).clip(min=0))
        np.testing.assert_allclose(found, x / np.linalg.norm(x), atol=1e-5)


@pytest.mark.parametrize("semitones", [1, 5, 10])
def test_the_key_changes_nothing(semitones):
    track = song(0)
    raised = {
        name: Chromagram(np.roll(gram.values, semitones, axis=1), gram.step)
        for name, gram in track.descriptors.items()
    }
    np.testing.assert_allclose(embed(Track(raised, track.duration)), embed(track), atol=1e-4)


@pytest.mark.parametrize(("number", "tempo"), list(enumerate([0.75, 0.9, 1.1, 1.3])))
def test_a_version_is_nearest_in_another_arrangement_key_and_tempo(originals, number, tempo):
    version = performed(number, arrangement="band", semitones=number + 2, tempo=tempo)
    alone = Track({"hpcp": version.descriptors["hpcp"]}, version.duration)
    for query in (version, alone, cut(version, 20, 45).track):
        assert nearest(query, originals) == number


@pytest.mark.parametrize("steps", [0, 1, 500])
def test_silence_has_an_embedding_like_any_other(steps):
    found = embed(Track({"hpcp": Chromagram(np.zeros((steps, 12), np.uint8), 0.25)}, steps / 4))
    assert found.shape[::2] == (1, DIMENSIONS)
    np.testing.assert_allclose(np.linalg.norm(found, axis=2), 1, atol=1e-5)


def test_the_weights_are_small_enough_to_ship():
    assert embedding.WEIGHTS_FILE.stat().st_size < 5e6

import numpy as np
import pytest

from samesong.compute import Compute
from samesong.descriptors import Chromagram, Track
from samesong.matching.candidates.sketches import coarse_scores, sketch
from samesong.matching.scoring.null_model import NEIGHBOURS
from samesong.matching.tracks.segments import cut
from samesong.matching.works.neighbours import Neighbours
from tests.songs import joined, song

ONE = Compute(1, "cpu")


@pytest.fixture(scope="module")
def sketches():
    return [sketch(song(number)) for number in range(150)]


def best(query, sketches):
    return coarse_scores([query], sketches, ONE)[0].argmax()


@pytest.mark.parametrize("tempo", [0.6, 0.8, 1, 1.25, 1.6])
def test_a_version_comes_first_in_any_key_and_tempo(sketches, tempo):
    queries = [song(key, take=1, semitones=key, tempo=tempo) for key in range(12)]
    assert coarse_scores(queries, sketches, ONE).argmax(axis=1).tolist() == list(range(12))


def test_a_clip_and_its_song_find_each_other(sketches):
    for number in range(5):
        clip = cut(song(number, take=1, semitones=5), 31, 61).track
        assert best(clip, sketches) == number
        assert best(song(number), [sketch(clip), *sketches[5:]]) == 0


def test_a_song_and_a_concert_that_holds_it_find_each_other(sketches):
    concert = joined([song(200 + n, semitones=n) for n in range(6)] + [song(9, take=1)])
    assert len(sketch(concert)) > 1
    assert best(concert, sketches) == 9
    assert best(song(9), [*sketches[10:], sketch(concert)]) == 140


def test_a_coarse_score_depends_on_its_two_tracks_alone(sketches):
    queries = [song(3, take=1), cut(song(4), 0, 20).track]
    together = coarse_scores(queries, sketches, Compute(2, "cpu"))
    alone = [[coarse_scores([q], [s], ONE).item() for s in sketches[:9]] for q in queries]
    np.testing.assert_allclose(together[:, :9], alone, atol=1e-5)


@pytest.mark.parametrize("steps", [0, 3, 500])
def test_silence_resembles_nothing(sketches, steps):
    silence = Track({"hpcp": Chromagram(np.zeros((steps, 12), np.uint8), 0.25)}, steps / 4)
    scores = coarse_scores([silence, song(0)], [sketch(silence), *sketches], ONE)
    assert -np.inf < scores[0].max() < 1
    assert scores[1, 0] < 1


@pytest.mark.parametrize("count", [3, 50])
def test_short_lists_are_filled_with_other_tracks(count):
    lists = Neighbours.empty(count)
    lists.indices[0, 0] = 2
    columns = lists.columns()
    assert columns[0, :3].tolist() == [0, 2, 1]
    assert {len(set(row)) for row in columns.tolist()} == {min(count, NEIGHBOURS + 1)}

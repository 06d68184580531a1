import json
from dataclasses import replace

import numpy as np
import pytest

import samesong
from samesong.compute import Compute
from samesong.errors import InputError
from samesong.matching.collection import Collection
from samesong.matching.scoring.scorer import ModelComparison, score_pairs
from samesong.matching.tracks.segments import cut
from samesong.matching.views import View
from tests.matching.conftest import MODEL, version
from tests.songs import song


def only(track, *names):
    return replace(track, descriptors={name: track.descriptors[name] for name in names})


@pytest.mark.parametrize("names", [["hpcp"], ["melody"], ["bass"], ["hpcp", "melody"]])
def test_any_of_the_descriptors_finds_a_version(names):
    query, cover, non_cover = (only(t, *names) for t in (song(1), song(1, take=1), song(2)))
    assert samesong.compare(query, cover).verdict == "version"
    assert samesong.compare(query, song(1, take=1)).verdict == "version"
    unrelated = samesong.compare(query, non_cover)
    assert unrelated.score < samesong.compare(query, cover).score / 2
    assert unrelated.verdict == "unrelated" or names == ["melody"]  # alone, it scores high


@pytest.mark.parametrize("seconds", [0, 0.7, 3])
def test_next_to_no_frames_match_nothing(seconds):
    clip = cut(song(1), 0, seconds).track
    for other in (clip, song(2)):
        match = samesong.compare(clip, other)
        assert json.loads(json.dumps(match.to_json(), allow_nan=False))["verdict"] == "unrelated"


def test_a_track_with_only_other_descriptors_is_refused(tmp_path):
    gram = song(1).descriptors["hpcp"]
    own, library = samesong.Track({"mine": gram}, 120.0), samesong.Library(tmp_path)
    for use in (lambda track: samesong.compare(song(1), track), library.search, library.locate):
        with pytest.raises(InputError, match=r"none of .* hpcp, melody, bass"):
            use(own)
    with pytest.raises(InputError, match="/made-up/own has none"):
        library.add_tracks([("/made-up/song", song(1)), ("/made-up/own", own)])
    assert library.count() == 0


def with_view(*names):
    view = replace(
        dict(MODEL.features.views)["whitened"], weights=tuple((name, 1.0) for name in names)
    )
    features = replace(MODEL.features, views=(*MODEL.features.views, ("added", view)))
    weights = tuple(
        replace(one, views=(*one.views, 0.0), gaps=(*one.gaps, 0.0)) for one in MODEL.weights
    )
    return ModelComparison(replace(MODEL, features=features, weights=weights))


@pytest.mark.parametrize(
    ("comparison", "lacking"),
    [
        (with_view("cochlear"), "cochlear"),
        (with_view("hpcp", "mine"), "mine"),
        (with_view("bass"), "bass"),
        (with_view("hpcp", "melody", "bass", "beat"), "beat"),
        (View((("mine", 1.0),)), "mine"),
        (View((("bass", 1.0),)), "bass"),
    ],
)
def test_a_view_whose_descriptor_a_track_lacks_is_an_error(comparison, lacking):
    assert lacking in comparison.descriptors
    gram = song(1).descriptors["hpcp"]
    whole = replace(song(1), descriptors={**song(1).descriptors, lacking: gram})
    assert Collection([whole, whole]).scores(comparison)
    with pytest.raises(InputError, match=f"needs {lacking}, which a track lacks"):
        comparison.prepare([whole, only(song(2), "hpcp", "melody")], Compute())


def test_duplicates_are_found_without_harmony(tmp_path):
    tune, library = only(version(1, 0), "melody"), samesong.Library(tmp_path)
    padded = replace(tune, duration=tune.duration + 0.01)
    library.add_tracks([("/made-up/a", tune), ("/made-up/b", padded)])
    (group,) = library.groups()
    assert len(group.tracks) == 2 and len(group.versions) == 1


def test_a_pair_is_compared_in_the_descriptors_that_both_have():
    tracks = [song(1), only(song(1, take=1), "hpcp"), only(song(1), "hpcp"), song(1, take=1)]
    mixed, chroma, whole = score_pairs(MODEL, tracks, np.array([[0, 1], [2, 1], [0, 3]]))
    assert mixed == chroma != whole

import numpy as np
import pytest

import samesong
from samesong.errors import InputError
from samesong.matching import collection
from samesong.matching.views import Aligner

h5py = pytest.importorskip("h5py")


def write_features(folder, keys=("hpcp", "crema")):
    """Four works of three performances, in different keys, and a work with no cover."""
    random = np.random.default_rng(0)
    for work in range(5):
        (folder / f"W_{work}").mkdir()
        chords = np.repeat(random.random((60, 12)) ** 4, 80, axis=0)
        for version in range(3 if work else 1):
            with h5py.File(folder / f"W_{work}" / f"P_{work}{version}.h5", "w") as file:
                for key in keys:
                    file[key] = np.roll(chords, version, axis=1) + random.random(chords.shape)
    return folder


def test_features_evaluate_with_no_audio(tmp_path, caplog):
    write_features(tmp_path)
    (tmp_path / "W_1" / "P_19.h5").write_text("cut off")
    with h5py.File(tmp_path / "W_2" / "P_29.h5", "w") as file:
        file["hpcp"] = np.ones((12, 900))
    result = samesong.evaluate(tmp_path, "all")
    assert {"default", "tlsfp", "mld-qmax", "pso"} <= result.methods.keys()
    assert all(found.map == 1 and len(found.queries) == 12 for found in result.methods.values())
    assert "snf-3 is left out: the features lack cochlear" in caplog.text
    damaged, misshapen = result.skipped
    assert "not a readable HDF5 file" in damaged.reason and "(12, 900)" in misshapen.reason


def test_a_method_that_needs_a_missing_feature_says_so(tmp_path):
    with pytest.raises(InputError, match="tlsfp cannot run: the features lack melody"):
        samesong.evaluate(write_features(tmp_path, ["hpcp"]), "tlsfp")


def test_an_interrupted_run_resumes_and_gives_the_same_answer(tmp_path, monkeypatch):
    folder, cache = write_features(tmp_path), tmp_path / "cache"
    monkeypatch.setattr(collection, "BAND_PAIRS", 30)
    score, bands, stop = Aligner.score, [], None

    def counted(aligner, pairs):
        if len(bands) == stop:
            raise KeyboardInterrupt
        bands.append(len(pairs))
        return score(aligner, pairs)

    monkeypatch.setattr(Aligner, "score", counted)
    expected = samesong.evaluate(folder, "tlsfp").to_json()
    whole, bands, stop = bands, [], 9
    with pytest.raises(KeyboardInterrupt):
        samesong.evaluate(folder, "tlsfp", cache=cache)
    stop = None
    assert samesong.evaluate(folder, "tlsfp", cache=cache).to_json() == expected
    assert bands == whole

    next(cache.iterdir()).write_bytes(b"PK\x03\x04 damaged")
    assert samesong.evaluate(folder, "tlsfp", cache=cache).to_json() == expected
    assert len(bands) == len(whole) + 1

import numpy as np
import pytest

import samesong
from samesong import tunes
from samesong.descriptors.pitch import best_path
from samesong.errors import AudioError
from tests.naive.pitch import best_total

RATE = 16_000


def voice(hertz, harmonics=range(1, 9)):
    phase = 2 * np.pi * np.cumsum(hertz) / RATE
    return 0.2 * sum(np.sin(number * phase) / number for number in harmonics)


@pytest.mark.parametrize("seed", range(10))
def test_the_path_earns_as_much_as_the_best_of_all(seed):
    random = np.random.default_rng(seed)
    rewards = random.random(random.integers(1, 40, 2), np.float32) ** 4
    glide, leap = random.uniform(0, 0.2), random.uniform(0, 1)
    path = best_path(rewards, glide, leap)
    costs = np.minimum(glide * np.abs(np.diff(path)), leap)
    earned = rewards[np.arange(len(path)), path].sum() - costs.sum()
    assert earned == pytest.approx(best_total(rewards, glide, leap), abs=1e-4)


@pytest.mark.parametrize("seconds", [0.5, 3.2, 3.25, 12])
def test_vibrato_is_followed_in_time_across_blocks(seconds):
    def sung(time):
        return 300 * 2 ** (np.sin(2 * np.pi * 5 * time) / 24 + time / 20)

    times, hertz = samesong.melody((voice(sung(np.arange(seconds * RATE) / RATE)), RATE))
    assert len(times) == 100 * seconds
    assert hertz[3:-3] == pytest.approx(sung(times)[3:-3], rel=0.012)  # 20 cents


def test_a_missing_fundamental_is_heard():
    _, hertz = samesong.melody((voice(np.full(RATE, 150), range(2, 9)), RATE))
    assert hertz[3:-3] == pytest.approx(150, rel=0.01)


@pytest.mark.parametrize("arrangement", tunes.ARRANGEMENTS)
def test_the_tune_is_picked_from_its_accompaniment(arrangement):
    times, hertz = samesong.melody(tunes.perform("ode-to-joy", arrangement=arrangement, seconds=5))
    beats = np.searchsorted(times, (np.arange(8) + 0.4) * 60 / 112)
    pitches = 69 + 12 * np.log2(hertz[beats] / 440)
    assert pitches.round().tolist() == [76, 76, 77, 79, 79, 77, 76, 74]


def test_a_faint_note_is_an_unvoiced_guess_and_silence_is_zero():
    note = voice(np.full(RATE, 220))
    _, hertz = samesong.melody((np.concatenate([note, note / 20, note * 0]), RATE))
    assert hertz[[50, 150, 250]] == pytest.approx([220, -220, 0], rel=0.01)


def test_noise_has_no_melody():
    _, hertz = samesong.melody((np.random.default_rng(0).normal(0, 0.1, 5 * RATE), RATE))
    assert (hertz < 0).all()


def test_a_file_that_is_not_audio_is_refused_by_name(tmp_path):
    (tmp_path / "notes.mp3").write_text("not a sound")
    with pytest.raises(AudioError, match=r"notes\.mp3"):
        samesong.melody(tmp_path / "notes.mp3")


def test_adc2004_is_tracked_better_than_by_melodia(shared_data):
    mir_eval = pytest.importorskip("mir_eval")
    scores = [
        mir_eval.melody.evaluate(*np.loadtxt(clip.with_suffix(".txt")).T, *samesong.melody(clip))
        for clip in (shared_data / "adc2004").glob("*.flac")
    ]
    assert len(scores) == 20
    assert np.mean([score["Raw Chroma Accuracy"] for score in scores]) > 0.85  # Melodia: 0.77
    assert np.mean([score["Overall Accuracy"] for score in scores]) > 0.77  # Melodia: 0.69

import numpy as np
import pytest

from samesong.audio import RATE
from samesong.lyrics import windows


@pytest.mark.parametrize("duration", [3, 14.9, 23, 30, 119, 240, 600, 601, 3 * 3600])
def test_windows_lie_within_the_recording(duration):
    starts = windows.starts(duration)
    assert starts == sorted(starts)
    assert starts[0] >= 0
    assert starts[-1] <= max(duration - windows.SECONDS, 0) + 1e-9
    assert len(starts) <= max(windows.SONG_WINDOWS, duration / 30 + 1)


@pytest.mark.parametrize("block", [10_007, 1_000_000])
def test_cutting_a_stream_equals_slicing(block):
    sound = np.random.default_rng(0).random(70 * RATE, np.float32)
    seconds, length = [0, 9.5, 41.25, 60], windows.SECONDS * RATE
    blocks = (sound[k : k + block] for k in range(0, len(sound), block))
    for second, window in zip(seconds, windows.cut(blocks, seconds), strict=True):
        assert np.array_equal(window, np.r_[sound, np.zeros(length)][int(second * RATE) :][:length])

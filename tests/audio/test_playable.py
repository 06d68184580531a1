import io

import av
import numpy as np
import pytest

from samesong.audio.playable import RATE, write_flac


@pytest.mark.parametrize(("channels", "rate"), [(1, 8_000), (2, 44_100), (6, 96_000)])
def test_a_copy_keeps_the_times_of_the_sound(channels, rate):
    samples = np.zeros((channels, 5 * rate), np.float32)
    samples[0, 4 * rate] = 0.9
    write_flac((samples, rate), file := io.BytesIO())
    file.seek(0)
    with av.open(file) as copy:
        assert copy.duration / av.time_base == pytest.approx(5, abs=1e-4)
        left, right = np.hstack([f.to_ndarray() for f in copy.decode(audio=0)]).reshape(-1, 2).T
    assert left.argmax() / RATE == pytest.approx(4, abs=0.001)
    assert right.any() == (channels != 2)

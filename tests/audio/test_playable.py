import io

import av
import numpy as np
import pytest

from samesong.audio.playable import RATE, write_flac
from tests import sounds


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


def test_a_stereo_mp3_is_copied_to_its_last_sample(tmp_path):
    """The copy is the only thing that samesong encodes. Flushing an MP3 encoder here would fail."""
    samples = [sounds.music(RATE)] * 2
    write_flac(sounds.write(tmp_path / "a.mp3", samples, RATE, "libmp3lame"), file := io.BytesIO())
    file.seek(0)
    with av.open(file) as copy:
        assert copy.format.name == "flac"
        assert sum(frame.samples for frame in copy.decode(audio=0)) == len(samples[0])

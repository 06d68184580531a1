"""Any audio as a FLAC file, which every browser plays and seeks exactly.

A browser lacks many decoders, and seeks an MP3 of variable bit rate to within seconds only. The
copy comes from the decoder that analysis uses, so its times are those of a match's spans.
"""

from itertools import groupby
from typing import IO

import av
import numpy as np

from samesong.audio.stream import MAX_HOURS, Audio, Source
from samesong.errors import AudioError

RATE = 44_100


def write_flac(source: Source, file: IO[bytes]) -> None:
    """Write 16-bit stereo, with no tags or pictures."""
    audio, length = Audio(source), 0
    with av.open(file, "w", format="flac") as container:
        options = {"compression_level": "0", "frame_size": "4096"}
        stream = container.add_stream("flac", RATE, options, layout="stereo", format="s16")
        for (channels, rate), run in groupby(audio.chunks(), lambda c: (len(c[0]), c[1])):
            layout = "stereo" if channels == 2 else "mono"
            resampler = av.AudioResampler("s16", "stereo", RATE)
            for samples, _ in run:
                mixed = samples if channels == 2 else samples.mean(axis=0, keepdims=True)
                frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(mixed), "fltp", layout)
                frame.sample_rate = rate
                for converted in resampler.resample(frame):
                    length += converted.samples
                    container.mux(stream.encode(converted))
                if length > MAX_HOURS * 3600 * RATE:
                    raise AudioError(audio.name, f"too long: the limit is {MAX_HOURS} hours")
        container.mux(stream.encode(None))

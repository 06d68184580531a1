"""Any audio as a FLAC file, which every browser plays and seeks exactly.

A browser lacks many decoders, and seeks an MP3 of variable bit rate to within seconds only. The
copy comes from the decoder that analysis uses, so its times are those of a match's spans.
"""

from itertools import chain, groupby, starmap
from typing import IO

import av

from samesong.audio import Audio, Source
from samesong.audio.decoder import Samples
from samesong.audio.resampler import Resampler

RATE = 44_100


def write_flac(source: Source, file: IO[bytes]) -> None:
    """Write 16-bit stereo, with no tags or pictures."""
    with av.open(file, "w", format="flac") as container:
        options = {"compression_level": "0", "frame_size": "4096"}
        stream = container.add_stream("flac", RATE, options, layout="stereo", format="s16")
        for _, run in groupby(Audio(source).chunks(), lambda chunk: (len(chunk[0]), chunk[1])):
            resampler = Resampler("s16", "stereo", RATE)
            for frame in chain(starmap(_frame, run), [None]):  # None flushes
                for converted in resampler.resample(frame):
                    container.mux(stream.encode(converted))
        container.mux(stream.encode(None))


def _frame(channels: Samples, rate: int) -> av.AudioFrame:
    """Stereo as it is, and anything else as mono."""
    if len(channels) == 2:
        frame = av.AudioFrame.from_ndarray(channels, "fltp", "stereo")
    else:
        frame = av.AudioFrame.from_ndarray(channels.mean(axis=0, keepdims=True), "fltp", "mono")
    frame.sample_rate = rate
    return frame

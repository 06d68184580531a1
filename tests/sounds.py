"""Small pieces of music, and files of them in any format."""

import av
import numpy as np

# One second each: the bass, three notes of a chord and the melody, as MIDI numbers.
BARS = [
    (36, 55, 60, 64, 72),
    (45, 57, 60, 64, 76),
    (41, 53, 57, 60, 69),
    (43, 55, 59, 62, 71),
    (38, 53, 57, 62, 74),
    (40, 52, 56, 59, 68),
    (46, 53, 58, 62, 70),
    (39, 55, 58, 63, 67),
]

# At a constant bit rate, the LAME encoder in PyAV 19.2 keeps back about 50 frames and hands them
# all over when it is flushed. From 128 kbit/s they overflow FFmpeg's buffer of 21 kB, which PyAV
# reports as a MemoryError. At an average bit rate (ABR) it keeps back only two.
ENCODER_OPTIONS = {"libmp3lame": {"abr": "1"}}


def tone(note, rate, *, seconds=1.0, harmonics=3, vibrato=0.0):
    times = np.arange(round(seconds * rate)) / rate
    hertz = 440 * 2 ** ((note - 69 + vibrato * np.sin(2 * np.pi * 5.5 * times)) / 12)
    phase = 2 * np.pi * np.cumsum(hertz) / rate
    partials = [np.sin(h * phase) / h for h in range(1, harmonics + 1) if h * hertz[0] < 3800]
    return sum(partials) * np.minimum(1, 50 * np.minimum(times, seconds - times))


def music(rate=16000, *, semitones=0.0):
    """`BARS`, with a sung melody, over a faint noise such as any real recording has."""
    bars = [
        tone(bass + semitones, rate)
        + 0.5 * sum(tone(note + semitones, rate) for note in chord)
        + tone(melody + semitones, rate, harmonics=8, vibrato=0.2)
        for bass, *chord, melody in BARS
    ]
    noise = np.random.default_rng(0).normal(0, 0.003, len(BARS) * rate)
    return (np.concatenate(bars) / 7 + noise).astype(np.float32)


def write(
    path,
    samples,
    rate=16000,
    codec="pcm_s16le",
    *,
    tags=(),
    picture=None,
    bit_rate=None,
    bits=None,
    **opening,
):
    """Encode `(length,)` or `(channels, length)`. `picture` is the codec of a video or cover.

    `bits` is 16 for a FLAC like a CD's. Otherwise it has 24.
    """
    channels = np.atleast_2d(samples).astype(np.float32)
    layout = {1: "mono", 2: "stereo", 6: "5.1", 8: "7.1"}[len(channels)]
    with path.open("wb") as file, av.open(file, "w", **opening) as container:
        container.metadata.update(tags)
        options = {"strict": "-2"} | ENCODER_OPTIONS.get(codec, {})
        stream = container.add_stream(codec, rate, layout=layout, options=options)
        if codec == "libmp3lame" and "options" in opening:
            stream.codec_context.qscale = True  # variable bit rate
        else:
            stream.codec_context.bit_rate = bit_rate or 64_000 * len(channels)
        if bits:
            stream.codec_context.format = f"s{bits}"
        if picture:
            add_picture(container, picture)
        for start in range(0, channels.shape[1], rate):
            part = np.ascontiguousarray(channels[:, start : start + rate])
            frame = av.AudioFrame.from_ndarray(part, format="fltp", layout=layout)
            frame.sample_rate, frame.pts = rate, start
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def add_picture(container, codec):
    stream = container.add_stream(codec, 1, width=32, height=32)
    stream.codec_context.pix_fmt = "rgb24" if codec == "png" else "yuv420p"
    frame = av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8), format="rgb24")
    container.mux(stream.encode(frame) + stream.encode(None))


def likeness(track, other):
    """The mean cosine between the frames of two tracks, in the descriptor where it is lowest."""
    cosines = []
    for name, chromagram in track.descriptors.items():
        ours, theirs = chromagram.pooled(), other.descriptors[name].pooled()
        frames = min(len(ours), len(theirs))
        cosines.append(np.sum(ours[:frames] * theirs[:frames]) / frames)
    return min(cosines)


def talk(seconds, rate, seed=0):
    """Like speech, at a level of 1: syllables that glide in pitch, with dips between them."""
    random, syllables = np.random.default_rng(seed), []
    while sum(map(len, syllables)) < seconds * rate:
        count = int(random.uniform(0.12, 0.3) * rate)
        phase = 2 * np.pi * np.cumsum(np.linspace(*random.uniform(90, 160, 2), count)) / rate
        weights = random.random(24) ** 2 / np.arange(1, 25) ** 0.7
        voice = weights @ np.sin(np.outer(np.arange(1, 25), phase)) * np.hanning(count)
        syllables += [voice, np.zeros(int(random.choice([0.02, 0.08, 0.25]) * rate))]
    sound = np.concatenate(syllables)[: int(seconds * rate)]
    return (sound / sound.std()).astype(np.float32)

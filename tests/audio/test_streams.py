"""Which sound of a video is used, and the time at which it is heard."""

from fractions import Fraction

import av
import numpy as np
import pytest
from av.stream import Disposition

from samesong import describe
from samesong.audio import RATE, Audio, container
from samesong.errors import AudioError
from tests.sounds import likeness, music, write

FILM_RATE = 48_000
SONG, OTHER = music(FILM_RATE), music(FILM_RATE, semitones=3)[: 4 * FILM_RATE]


def film(path, sounds, codec, *, late=0, picture="mpeg4", **opening):
    """Write `sounds`, each `(samples, disposition, title)`, from `late` seconds into a film."""
    with av.open(path, "w", **opening) as file:
        streams = [file.add_stream(codec, FILM_RATE, layout="mono") for _ in sounds]
        for stream, (_, disposition, title) in zip(streams, sounds, strict=True):
            stream.disposition = int(disposition)
            stream.metadata["title"] = title
            stream.codec_context.bit_rate = 64_000
        if picture:
            add_video(file, picture)
        for stream, (samples, _, _) in zip(streams, sounds, strict=True):
            frame = av.AudioFrame.from_ndarray(samples[None], format="fltp", layout="mono")
            frame.sample_rate, frame.time_base = FILM_RATE, Fraction(1, FILM_RATE)
            frame.pts = late * FILM_RATE
            file.mux(stream.encode(frame) + stream.encode(None))
    return path


def add_video(file, codec):
    """A second of black. FFmpeg finds no timestamp for a single picture in an MPEG-TS."""
    stream = file.add_stream(codec, 25, width=32, height=32, pix_fmt="yuv420p")
    for _ in range(25):
        black = av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8), format="rgb24")
        file.mux(stream.encode(black))
    file.mux(stream.encode(None))


def heard(path):
    """When the sound starts, how long the file lasts, and its warning."""
    audio = Audio(path)
    samples = np.concatenate(list(audio))
    return np.argmax(abs(samples) > 0.05) / RATE, audio.duration, audio.warning


@pytest.mark.parametrize(
    ("name", "first", "second"),
    [
        ("a.mkv", (0, ""), (Disposition.default, "")),
        ("a.mp4", (0, ""), (Disposition.default, "")),
        ("a.mkv", (Disposition.default | Disposition.comment, ""), (0, "")),
        ("a.mkv", (Disposition.visual_impaired, ""), (0, "")),
        ("a.mkv", (0, "Director's Commentary"), (0, "Stereo")),
    ],
)
def test_the_default_sound_is_used_and_never_commentary(tmp_path, name, first, second):
    track = describe(film(tmp_path / name, [(OTHER, *first), (SONG, *second)], "aac"))
    assert likeness(track, describe((SONG, FILM_RATE))) > 0.9
    assert (round(track.duration), track.warning) == (8, None)


def test_tags_and_the_limit_on_length_follow_the_same_sound(tmp_path):
    sounds = [(OTHER, 0, "Interview"), (SONG, Disposition.default, "Song")]
    path = film(tmp_path / "a.mka", sounds, "flac", picture=None)
    assert describe(path).tags == {"title": "Song"}
    with container.opened(str(path)) as (link,):
        assert container.lasts(link, 7)


def test_a_sound_with_no_decoder_gives_way_to_one_that_has(tmp_path):
    sounds = [(OTHER, Disposition.default, ""), (SONG, 0, "")]
    path = film(tmp_path / "a.mkv", sounds, "ac3")
    path.write_bytes(path.read_bytes().replace(b"A_AC3", b"A_XYZ", 1))
    assert round(describe(path).duration) == 8
    path.write_bytes(path.read_bytes().replace(b"A_AC3", b"A_XYZ", 1))
    with pytest.raises(AudioError, match="cannot be decoded"):
        describe(path)


@pytest.mark.parametrize(
    ("name", "codec", "picture"),
    [
        ("a.mkv", "flac", "mpeg4"),
        ("a.mkv", "aac", None),
        ("a.mp4", "aac", "mpeg4"),
        ("a.webm", "libopus", "libvpx"),
        ("a.ts", "mp2", "mpeg4"),
    ],
)
def test_sound_that_starts_late_keeps_the_time_of_a_player(tmp_path, name, codec, picture):
    path = film(tmp_path / name, [(SONG, 0, "")], codec, late=5, picture=picture)
    assert heard(path) == (pytest.approx(5, abs=0.05), pytest.approx(13, abs=0.1), None)


@pytest.mark.parametrize("offset", ["0", "40", "5000"])
@pytest.mark.parametrize(
    ("name", "codec", "picture"),
    [("a.ts", "mp2", None), ("a.ts", "aac", "mpeg4"), ("a.ogg", "vorbis", None)],
)
def test_a_clock_that_starts_late_adds_no_silence(tmp_path, name, codec, picture, offset):
    clock = {"output_ts_offset": offset}
    path = write(
        tmp_path / name, [SONG] * 2, FILM_RATE, codec, picture=picture, container_options=clock
    )
    assert heard(path) == (pytest.approx(0, abs=0.05), pytest.approx(8, abs=0.1), None)


@pytest.mark.parametrize(
    ("name", "codec", "rate"),
    [("a.mp3", "libmp3lame", 44_100), ("a.m4a", "aac", 8000), ("a.webm", "libopus", 8000)],
)
def test_the_delay_of_a_codec_adds_no_silence(tmp_path, name, codec, rate):
    path = write(tmp_path / name, music(rate), rate, codec)
    assert heard(path) == (pytest.approx(0, abs=0.02), pytest.approx(8, abs=0.001), None)

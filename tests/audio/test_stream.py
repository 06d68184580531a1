"""Files as users have them give the clean file's descriptors, or a reason."""

import os
import signal
import socket
import struct
from itertools import count

import av
import numpy as np
import pytest

from samesong import describe
from samesong.audio import RATE, Audio, stream
from samesong.descriptors import describe_files
from samesong.errors import AudioError, InputError
from tests.sounds import add_picture, likeness, music, tone, write

SECONDS = 8
SAME = 0.93  # a shift of one semitone or one second gives under 0.3


@pytest.fixture(scope="module")
def clean():
    return describe((music(), RATE))


@pytest.fixture
def check(clean, caplog):
    def check(source, *, warnings=0, seconds=SECONDS, alike=SAME):
        track = describe(source)
        assert track.duration == pytest.approx(seconds, abs=0.2)
        assert likeness(track, clean) > alike
        assert len([r for r in caplog.records if r.levelname == "WARNING"]) == warnings
        assert bool(track.warning) == bool(warnings)
        return track

    return check


def refusal(source):
    with pytest.raises(AudioError) as caught:
        describe(source)
    assert caught.value.path == ("samples" if isinstance(source, tuple) else str(source))
    return caught.value.reason


def test_other_music_is_not_the_same(clean):
    assert likeness(describe((music(semitones=1), RATE)), clean) < 0.3
    assert likeness(describe((music()[RATE:], RATE)), clean) < 0.3


@pytest.mark.parametrize(
    ("name", "codec", "picture"),
    [
        ("a.mp3", "libmp3lame", None),
        ("a.m4a", "aac", None),
        ("a.aac", "aac", None),
        ("a.m4a", "alac", None),
        ("a.flac", "flac", None),
        ("a.ogg", "vorbis", None),
        ("a.opus", "libopus", None),
        ("a.aiff", "pcm_s16be", None),
        ("a.wma", "wmav2", None),
        ("a.wv", "wavpack", None),
        ("a.mp4", "aac", "mpeg4"),
        ("a.mkv", "flac", "mpeg4"),
        ("a.webm", "libopus", "libvpx"),
        ("cover-art.mp3", "libmp3lame", "png"),
        ("a.wav", "pcm_u8", None),
        ("a.wav", "pcm_s24le", None),
        ("a.wav", "pcm_s32le", None),
        ("a.wav", "pcm_f64le", None),
    ],
)
def test_formats(tmp_path, check, name, codec, picture):
    check(write(tmp_path / name, [music(48000)] * 2, 48000, codec, picture=picture))


def test_ape_has_a_decoder():  # FFmpeg cannot write one to try it on
    assert av.Codec("ape", "r").is_decoder
    assert "ape" in av.formats_available


@pytest.mark.parametrize(("rate", "channels"), [(8000, 1), (11025, 6), (22050, 8), (192000, 2)])
def test_rates_and_channels(tmp_path, check, rate, channels):
    check(write(tmp_path / "a.wav", [music(rate)] * channels, rate))


@pytest.mark.parametrize(("gain", "alike"), [(1e-3, 0.999), (4, 0.85)])
def test_quiet_or_clipped(tmp_path, check, gain, alike):
    check(write(tmp_path / "a.wav", (music() * gain).clip(-1, 1), codec="pcm_f32le"), alike=alike)


@pytest.mark.parametrize("gains", [(1, -1), (1, -0.9), (0, 1), (0, 0, 1, 0, 0, 0)])
def test_channels_never_cancel(tmp_path, check, gains):
    check(write(tmp_path / "a.wav", np.outer(gains, music())), alike=0.999)


def test_stereo_effects_are_not_taken_for_opposite_phase():
    bass, wide = tone(36, RATE, seconds=8, harmonics=1) / 9, tone(80, RATE, seconds=8) / 3
    np.testing.assert_allclose(
        np.concatenate(list(Audio(([bass + wide, bass - wide], RATE)))), bass, atol=1e-6
    )


def test_variable_bit_rate_with_no_header(tmp_path, check):
    samples = np.concatenate([music(44100), np.zeros(44100 * 4)])
    path = write(tmp_path / "a.mp3", samples, 44100, "libmp3lame", options={"write_xing": "0"})
    with av.open(path) as container:
        assert abs(container.duration / av.time_base - 12) > 1
    check(path, seconds=12)


@pytest.mark.parametrize("size", [0, 2 * RATE, 2**32 - 1])
def test_wrong_length_in_a_wav_header(tmp_path, size):
    data = bytearray(write(tmp_path / "a.wav", music()).read_bytes())
    struct.pack_into("<I", data, data.index(b"data") + 4, size)
    (tmp_path / "a.wav").write_bytes(data)
    assert describe(tmp_path / "a.wav").duration == SECONDS


def test_tags_after_wav_samples_are_not_sound(tmp_path, check):
    path = write(tmp_path / "a.wav", music())
    path.write_bytes(path.read_bytes() + b"junk" + struct.pack("<I", 64000) + bytes(64000))
    check(path)


@pytest.mark.parametrize("frames", [10, 2_000_000])  # under a second, and 14 hours
def test_wrong_length_in_an_mp3_header(tmp_path, frames):
    data = bytearray(write(tmp_path / "a.mp3", music(44100), 44100, "libmp3lame").read_bytes())
    struct.pack_into(">I", data, data.index(b"Xing") + 8, frames)
    (tmp_path / "a.mp3").write_bytes(data)
    assert describe(tmp_path / "a.mp3").duration == pytest.approx(SECONDS, abs=0.1)


@pytest.mark.parametrize(
    ("name", "codec"), [("a.mp3", "libmp3lame"), ("a.aac", "aac"), ("a.ogg", "vorbis")]
)
@pytest.mark.parametrize(("first", "second"), [(44100, 32000), (32000, 48000)])
def test_format_changes_midway(tmp_path, clean, name, codec, first, second):
    path = tmp_path / name
    start = write(path, [music(first)[: 4 * first]] * 2, first, codec).read_bytes()
    rest = [music(second)[4 * second :]] * (2 if codec == "vorbis" else 1)  # it cannot write mono
    path.write_bytes(start + write(path, rest, second, codec).read_bytes())
    track = describe(path)
    assert track.duration == pytest.approx(SECONDS, abs=0.2)
    assert likeness(track, clean) > 0.85


@pytest.mark.parametrize(("name", "codec"), [("a.mp3", "libmp3lame"), ("a.opus", "libopus")])
def test_tags(tmp_path, name, codec):
    tags = {"ARTIST": "Björk", "title": "東京 ", "album": "left out"}
    path = write(tmp_path / name, music(), RATE, codec, tags=tags)
    assert describe(path).tags == {"artist": "Björk", "title": "東京"}


def test_the_name_of_a_film_s_sound_track_is_not_its_title(tmp_path):
    film = write(tmp_path / "a.mkv", music(), RATE, "flac", picture="mpeg4")
    with av.open(film) as old, av.open(tmp_path / "b.mkv", "w") as new:
        sound = new.add_stream_from_template(old.streams.audio[0])
        sound.metadata["title"] = "Stereo"
        add_picture(new, "mpeg4")
        for packet in old.demux(audio=0):
            packet.stream = sound
            new.mux([packet] if packet.size else [])
    assert describe(tmp_path / "b.mkv").tags == {}


def test_tags_that_are_not_utf8(tmp_path, check):
    path = write(tmp_path / "a.wav", music(), tags={"title": "Caf#"})
    path.write_bytes(path.read_bytes().replace(b"Caf#", b"Caf\xe9", 1))
    assert check(path).tags["title"].encode().startswith(b"Caf")


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.mp3", "libmp3lame"), ("a.flac", "flac"), ("a.m4a", "aac"), ("a.opus", "libopus")],
)
def test_damaged_packets_keep_later_times(tmp_path, check, name, codec):
    data = bytearray(write(tmp_path / name, music(48000), 48000, codec).read_bytes())
    for at in (len(data) // 3, len(data) // 2):
        data[at : at + 600] = np.random.default_rng(0).bytes(600)
    (tmp_path / name).write_bytes(data)
    check(tmp_path / name, warnings=1, alike=0.7)  # Ogg loses a page, of a second, at a time


@pytest.mark.parametrize(
    ("name", "codec"), [("a.mp3", "libmp3lame"), ("a.flac", "flac"), ("a.wav", "pcm_s16le")]
)
def test_cut_off_download(tmp_path, check, name, codec):
    data = write(tmp_path / name, music(44100), 44100, codec).read_bytes()
    (tmp_path / name).write_bytes(data[: len(data) * 3 // 4])
    check(tmp_path / name, warnings=1, seconds=5.95)


def test_cut_off_ogg(tmp_path, check):
    path = write(tmp_path / "a.opus", music(48000), 48000, "libopus")
    path.write_bytes(path.read_bytes()[:-3000])
    check(path, warnings=1, seconds=7)  # the last whole page


@pytest.mark.parametrize(("name", "codec"), [("a.mp3", "libmp3lame"), ("a.flac", "flac")])
def test_megabytes_of_tags_before_the_sound(tmp_path, check, name, codec):
    path = write(tmp_path / name, music(), RATE, codec)
    path.write_bytes(b"ID3\3\0\0\1\0\0\0" + bytes(1 << 21) + path.read_bytes())
    check(path)


def test_samples_that_are_not_numbers(tmp_path, check):
    samples = music(22050)
    samples[[5, 50_000, 90_000, 150_000]] = np.nan, np.inf, -1e30, np.nan
    check(write(tmp_path / "a.wav", samples, 22050, "pcm_f32le"), warnings=1)


@pytest.mark.parametrize(
    "name", [b"Live:1977.mp3", b"-x.MP3", b"pipe:0", b"[red]a%d.jpg", b"caf\xe9.mp3", "歌".encode()]
)
def test_names(tmp_path, monkeypatch, check, name):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "a.mp3", music(), RATE, "libmp3lame").rename(os.fsdecode(name))
    check(os.fsdecode(name))


def test_useless_files_are_refused_with_a_reason(tmp_path):
    (tmp_path / "empty.mp3").touch()
    (tmp_path / "text.mp3").write_text("Not found\n" * 100)
    os.mkfifo(tmp_path / "pipe.mp3")
    with av.open(tmp_path / "mute.mp4", "w") as container:
        add_picture(container, "mpeg4")
    dither = np.random.default_rng(0).integers(-1, 2, 5 * RATE) / 32768
    assert refusal(tmp_path / "empty.mp3") == "the file is empty"
    assert refusal(tmp_path / "text.mp3") == "not audio in a known format"
    assert refusal(tmp_path / "pipe.mp3") == refusal(tmp_path) == "not a file"
    assert refusal(tmp_path / "mute.mp4") == "no audio stream"
    assert refusal(tmp_path / "missing.mp3").startswith("cannot be read: No such file")
    assert refusal(write(tmp_path / "a.wav", np.zeros(5 * RATE))) == "silent"
    assert refusal(write(tmp_path / "a.wav", dither)) == "silent"
    assert refusal(write(tmp_path / "a.wav", np.full(5 * RATE, np.nan), codec="pcm_f32le")) == (
        "silent"
    )
    assert refusal(write(tmp_path / "a.wav", music()[:RATE])).startswith("too short")
    assert refusal(write(tmp_path / "a.wav", music()[:10])).startswith("too short")
    assert "sample rate is 100 Hz" in refusal(write(tmp_path / "a.wav", music()[:900], 100))


def test_too_long_is_refused_before_any_decoding(tmp_path):
    path = write(tmp_path / "a.wav", np.zeros(8000), 8000, "pcm_u8")
    data = bytearray(path.read_bytes())
    struct.pack_into("<I", data, data.index(b"data") + 4, 12 * 3600 * 8000)
    path.write_bytes(data)
    os.truncate(path, data.index(b"data") + 8 + 12 * 3600 * 8000)  # a sparse file
    for source in (path, (np.broadcast_to(0.0, 12 * 3600 * 8000), 8000)):
        with pytest.raises(AudioError, match="the limit is 12 hours"):
            next(iter(Audio(source)))


def test_too_long_is_refused_when_the_header_hides_it(tmp_path, monkeypatch):
    monkeypatch.setattr(stream, "MAX_HOURS", 5 / 3600)
    monkeypatch.setattr(stream.container, "lasts", lambda link, seconds: False)
    assert refusal(write(tmp_path / "a.wav", music())).startswith("too long")


@pytest.mark.parametrize("name", ["a.mp3", "a.m3u8"])
@pytest.mark.parametrize(
    "script",
    [
        "ffconcat version 1.0\nfile other.mp3\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:8\n#EXTINF:8,\n{folder}/other.mp3\n#EXT-X-ENDLIST\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:8\n#EXTINF:8,\n{url}/other.mp3\n#EXT-X-ENDLIST\n",
    ],
)
def test_playlists_open_nothing(tmp_path, monkeypatch, name, script):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "other.mp3", music(), RATE, "libmp3lame")
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}"
        (tmp_path / name).write_text(script.format(folder=tmp_path, url=url))
        assert refusal(tmp_path / name) == "not audio in a known format"
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_decoding_ahead_changes_nothing(tmp_path):
    path = write(tmp_path / "a.flac", [np.tile(music(44100), 4)] * 2, 44100, "flac")
    alone, overlapped = (np.concatenate(list(Audio(path, overlap=on))) for on in (False, True))
    assert len(alone) == 4 * SECONDS * RATE
    np.testing.assert_array_equal(overlapped, alone)


@pytest.mark.parametrize("overlap", [False, True])
def test_ctrl_c_during_a_read_is_not_taken_for_damage(tmp_path, monkeypatch, overlap):
    path = write(tmp_path / "a.aiff", music(48000), 48000, "pcm_s16be")
    read, reads = stream.container.Link.read, count()

    def interrupted(link, size):
        if next(reads) == 10:
            signal.raise_signal(signal.SIGINT)
        return read(link, size)

    monkeypatch.setattr(stream.container.Link, "read", interrupted)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            list(Audio(path, overlap=overlap))
    finally:
        signal.signal(signal.SIGINT, before)


def test_arrays_of_any_shape_and_type(check):
    stereo = np.stack([music(44100)] * 2)
    check((stereo, 44100))
    check((stereo.T.astype(np.float64), 44100.0))
    check(((stereo[0] * 2**31).astype(np.int32), np.int64(44100)))
    check(((music() * 127 + 128).astype(np.uint8).tolist(), RATE))
    assert refusal(([], RATE)).startswith("too short")
    assert "sample rate is 0 Hz" in refusal((music(), 0))


@pytest.mark.parametrize(
    "source",
    [
        np.zeros(9),
        (np.zeros(9),),
        (RATE, np.zeros(9)),
        (np.zeros(9), np.nan),
        (np.zeros((2, 2, 2)), RATE),
        (np.zeros((99, 99)), RATE),
        ("a.mp3", RATE),
        ([[0.0, 1.0], [0.0]], RATE),
        b"RIFF\0\0\0\0WAVE",
        pytest.param(b"\xff" * 50_000, id="content with no NUL"),
        "a\0.mp3",
        "\ud800.mp3",
    ],
)
def test_misshapen_arguments(source):
    with pytest.raises(InputError):
        describe(source)


def test_a_batch_refuses_what_is_no_path():
    with pytest.raises(InputError, match="NUL"):
        list(describe_files(["a.mp3", b"RIFF\0"]))

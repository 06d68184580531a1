"""Whole files get no warning, cut-off files get one, and useless ones get their true reason."""

import struct

import av
import numpy as np
import pytest

from samesong import describe
from samesong.audio import Audio
from samesong.errors import AudioError
from tests.sounds import likeness, music, write

RATE = 48_000
STEREO = np.stack([music(RATE)] * 2)
NO_XING = {"container_options": {"write_xing": "0"}}
INDEX_FIRST = {"container_options": {"movflags": "frag_keyframe+empty_moov"}}
ID3V1 = b"TAG" + bytes(125)

FORMATS = [
    ("a.wav", "pcm_s16le", {}),
    ("a.aiff", "pcm_s16be", {}),
    ("a.au", "pcm_s16be", {}),
    ("a.flac", "flac", {}),
    ("a.wv", "wavpack", {}),
    ("a.mp3", "libmp3lame", {}),
    ("bare.mp3", "libmp3lame", NO_XING),
    ("a.mp2", "mp2", {}),
    ("a.aac", "aac", {}),
    ("a.ac3", "ac3", {}),
    ("a.eac3", "eac3", {}),
    ("a.opus", "libopus", {}),
    ("a.m4r", "aac", {"format": "ipod", **INDEX_FIRST}),
    ("a.mkv", "flac", {"picture": "mpeg4"}),
    ("a.wmv", "wmav2", {"picture": "wmv2"}),
    ("a.ts", "aac", {}),
    ("a.mts", "ac3", {}),
    ("a.m2ts", "mp2", {}),
]


def decoded(path):
    """A file's length in seconds, and whether it has a warning."""
    audio = Audio(path)
    return sum(samples.shape[1] / rate for samples, rate in audio.chunks()), bool(audio.warning)


def reason(path):
    with pytest.raises(AudioError) as caught:
        describe(path)
    return caught.value.reason


@pytest.mark.parametrize(("name", "codec", "options"), [*FORMATS, ("a.vob", "ac3", {})])
def test_a_whole_file_is_decoded_whole_with_no_warning(tmp_path, name, codec, options):
    path = write(tmp_path / name, STEREO, RATE, codec, **options)
    assert decoded(path) == (pytest.approx(8, abs=0.06), False)


@pytest.mark.parametrize(("name", "codec", "options"), FORMATS)
def test_a_file_that_lacks_a_few_percent_gets_a_warning(tmp_path, name, codec, options):
    path = write(tmp_path / name, STEREO, RATE, codec, **options)
    data = path.read_bytes()
    for share in (0.991, 0.963):
        path.write_bytes(data[: int(len(data) * share)])
        assert decoded(path)[1], share


@pytest.mark.parametrize(
    ("name", "codec"), [("a.wav", "pcm_s16le"), ("a.flac", "flac"), ("a.mp3", "libmp3lame")]
)
def test_a_cut_between_two_packets_is_told_by_the_header(tmp_path, name, codec):
    path = write(tmp_path / name, STEREO, RATE, codec)
    with av.open(path) as file:
        cut = next(p.pos for p in file.demux() if p.pts * p.time_base > 7.6)
    path.write_bytes(path.read_bytes()[:cut])
    assert decoded(path) == (pytest.approx(7.65, abs=0.1), True)


@pytest.mark.parametrize("size", [0, 0x7FFF_F000, 0xFFFF_FFFF])
def test_a_wav_that_was_written_to_a_pipe_is_whole(tmp_path, size):
    data = bytearray(write(tmp_path / "a.wav", STEREO[:, :-7], RATE).read_bytes())
    struct.pack_into("<I", data, data.index(b"data") + 4, size)
    (tmp_path / "a.wav").write_bytes(data)
    assert decoded(tmp_path / "a.wav") == (pytest.approx(8, abs=0.001), False)


@pytest.mark.parametrize(
    ("name", "codec", "tag"),
    [
        ("a.mp3", "libmp3lame", ID3V1),
        ("a.mp3", "libmp3lame", b"APETAGEX" + bytes(100_000)),  # as large as cover art
        ("a.aac", "aac", ID3V1),
        ("a.flac", "flac", ID3V1),
        ("a.wv", "wavpack", ID3V1),
    ],
    ids=lambda value: value[:8],
)
def test_a_tag_after_the_sound_is_not_damage(tmp_path, name, codec, tag):
    path = write(tmp_path / name, STEREO, RATE, codec)
    path.write_bytes(path.read_bytes() + tag)
    assert decoded(path) == (pytest.approx(8, abs=0.06), False)


def test_two_mp3s_joined_with_their_tags_are_not_damaged(tmp_path):
    path = write(tmp_path / "a.mp3", STEREO, RATE, "libmp3lame")
    path.write_bytes((path.read_bytes() + ID3V1) * 2)
    assert decoded(path) == (pytest.approx(16, abs=0.1), False)


@pytest.mark.parametrize("codec", ["aac", "libopus"])
def test_encrypted_sound_is_called_protected(tmp_path, codec):
    keys = {"encryption_key": "ab" * 16, "encryption_kid": "cd" * 16}
    options = {"encryption_scheme": "cenc-aes-ctr", **keys}
    path = write(tmp_path / "a.mp4", STEREO, RATE, codec, container_options=options)
    assert reason(path).startswith("protected")


@pytest.mark.parametrize("intact", [0, 0.2])
def test_scrambled_sound_is_not_called_short_or_silent(tmp_path, intact):
    data = bytearray(write(tmp_path / "a.m4a", STEREO, RATE, "aac").read_bytes())
    start, stop = data.index(b"mdat") + 4 + int(intact * len(data)), data.rindex(b"moov") - 4
    data[start:stop] = np.random.default_rng(0).bytes(stop - start)
    (tmp_path / "a.m4a").write_bytes(data)
    assert "cannot be decoded" in reason(tmp_path / "a.m4a")


def test_the_stub_of_a_download_is_not_called_short(tmp_path):
    path = write(tmp_path / "a.flac", STEREO, RATE, "flac")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 5])
    assert reason(path).startswith("damaged or cut off")


@pytest.mark.parametrize(("name", "codec"), [("a.m4a", "aac"), ("a.mp4", "libmp3lame")])
@pytest.mark.parametrize("length", [8 * RATE - 480, 7 * RATE + 48])
def test_the_padding_of_an_mp4_is_dropped_under_every_pyav(tmp_path, name, codec, length):
    path = write(tmp_path / name, STEREO[:, :length], RATE, codec)
    assert sum(samples.shape[1] for samples, _ in Audio(path).chunks()) == length


def test_the_padding_that_itunes_states_is_dropped_under_every_pyav(tmp_path):
    length, delay, padding = 374 * 1024, 2112, 1500  # the encoder adds a frame in front
    sound = length + 1024 - delay - padding
    gapless = f" 00000000 {delay:08X} {padding:08X} {sound:016X}".encode()
    fields = [(b"mean", bytes(4) + b"com.apple.iTunes"), (b"name", bytes(4) + b"iTunSMPB")]
    fields.append((b"data", struct.pack(">II", 1, 0) + gapless))
    tag = box(b"----", b"".join(box(*field) for field in fields))
    options = {"use_editlist": "0"}
    path = write(tmp_path / "a.m4a", STEREO[:, :length], RATE, "aac", container_options=options)
    data = bytearray(path.read_bytes())
    for name in (b"moov", b"udta", b"meta", b"ilst"):  # each of these ends where the file does
        struct.pack_into(">I", data, at := data.rindex(name) - 4, len(data) - at + len(tag))
    path.write_bytes(data + tag)
    assert sum(samples.shape[1] for samples, _ in Audio(path).chunks()) == sound


def box(name, content):
    return struct.pack(">I4s", 8 + len(content), name) + content


@pytest.mark.parametrize("multiple", [256, 512])
def test_dsd(tmp_path, multiple):
    """A first-order sigma-delta modulator gives a 1 whenever the running sum passes an integer."""
    rate, sound = 44_100 * multiple, music(44_100)[: 4 * 44_100]
    levels = (sound.astype(np.float64) + 1) / 2
    sums = np.cumsum(levels * multiple) - levels * multiple
    steps = np.arange(multiple + 1)
    body = b"".join(
        np.packbits(np.diff(np.floor(s[:, None] + x[:, None] * steps)) > 0, bitorder="little")
        for s, x in zip(np.split(sums, 100), np.split(levels, 100), strict=True)
    )
    body = body[: len(body) // 4096 * 4096]
    (tmp_path / "a.dsf").write_bytes(
        struct.pack("<4s3Q", b"DSD ", 28, 92 + len(body), 0)
        + struct.pack("<4sQ6IQ2I", b"fmt ", 52, 1, 0, 1, 1, rate, 1, 8 * len(body), 4096, 0)
        + struct.pack("<4sQ", b"data", 12 + len(body))
        + body
    )
    track = describe(tmp_path / "a.dsf")
    assert likeness(track, describe((sound, 44_100))) > 0.93
    assert track.warning is None

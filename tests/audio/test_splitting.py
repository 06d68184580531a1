import av
import numpy as np
import pytest

from samesong.audio import Audio
from samesong.audio.splitting import Piece, split
from samesong.errors import AudioError
from tests.sounds import music, write

RATE = 48_000
SOUND = np.stack([music(RATE), music(RATE, semitones=2)])
TAGS = {"title": 'Café "=1"', "artist": "Björk", "track": "2/9"}


def decoded(path):
    return np.hstack([channels for channels, _ in Audio(path).chunks()])


def packets(path):
    with av.open(path) as file:
        return [bytes(packet) for packet in file.demux(audio=0) if packet.size]


def pieces_of(source, folder):
    pieces = [Piece(0, 1.5, folder / "a", {}), Piece(3.25, 7, folder / "b.c", TAGS)]
    return [path for _, path in split(str(source), pieces)]


@pytest.mark.parametrize(
    ("name", "codec", "suffix"),
    [
        ("in.mp3", "libmp3lame", ".mp3"),
        ("in.m4a", "aac", ".m4a"),
        ("in.mkv", "aac", ".m4a"),
        ("in.opus", "libopus", ".opus"),
        ("in.ogg", "vorbis", ".ogg"),
        ("in.ts", "ac3", ".mka"),
    ],
)
def test_lossy_sound_is_not_encoded_again(tmp_path, name, codec, suffix):
    source = write(tmp_path / name, SOUND, RATE, codec)
    first, second = pieces_of(source, tmp_path)
    assert (first.name, second.name) == (f"a{suffix}", f"b.c{suffix}")
    assert set(packets(second)) <= set(packets(source))
    whole, part = decoded(source)[0], decoded(second)[0]
    assert len(part) / RATE == pytest.approx(3.75, abs=0.1)
    around, middle = whole[4 * RATE :][: RATE // 2], part[RATE:][:1000]
    assert abs(np.correlate(around, middle).argmax() / RATE - 0.25) < 0.1
    list(audio := Audio(second))
    assert audio.tags == {"title": TAGS["title"], "artist": "Björk"} and not audio.warning


@pytest.mark.parametrize(
    ("name", "codec"), [("in.wav", "pcm_s16le"), ("in.wav", "pcm_s24le"), ("in.flac", "flac")]
)
def test_lossless_sound_is_cut_to_the_sample(tmp_path, name, codec):
    source = write(tmp_path / name, SOUND, RATE, codec)
    _, second = pieces_of(source, tmp_path)
    assert second.suffix == ".flac"
    np.testing.assert_array_equal(decoded(second), decoded(source)[:, int(3.25 * RATE) : 7 * RATE])


def test_nothing_is_overwritten_or_written_through_a_link(tmp_path):
    source = write(tmp_path / "a.flac", SOUND, RATE, "flac")
    before = source.read_bytes()
    (tmp_path / "b.c.flac").symlink_to(tmp_path / "elsewhere")
    assert [path.name for path in pieces_of(source, tmp_path)] == ["a (2).flac", "b.c (2).flac"]
    assert source.read_bytes() == before and not (tmp_path / "elsewhere").exists()


def test_a_folder_that_cannot_be_written_is_named(tmp_path):
    with pytest.raises(AudioError, match=r"cannot be split into .*gone: No such file"):
        pieces_of(write(tmp_path / "a.wav", SOUND, RATE), tmp_path / "gone")

"""Artist and title, as taggers write them."""

import struct

import pytest

from samesong.audio import RATE, Audio
from tests.sounds import music, write

NO_ID3 = {"container_options": {"id3v2_version": "0"}}


def tags_of(path):
    audio = Audio(path)
    assert sum(map(len, audio)) == pytest.approx(8 * RATE, rel=0.02)
    assert audio.warning is None
    return audio.tags


def id3v2(version, *frames):
    """A tag of under 128 bytes, in which every version writes a size alike."""
    width, flags = (3, b"") if version == 2 else (4, bytes(2))
    body = b"".join(name + len(text).to_bytes(width) + flags + text for name, text in frames)
    return b"ID3" + bytes([version, 0, 0]) + len(body).to_bytes(4) + body


@pytest.mark.parametrize("encoding", ["latin-1", "utf-8"])
@pytest.mark.parametrize("opening", [NO_ID3, {}], ids=["alone", "after an ID3v2 with no names"])
def test_id3v1(tmp_path, encoding, opening):
    path = write(tmp_path / "a.mp3", music(), RATE, "libmp3lame", **opening)
    fields = (text.encode(encoding).ljust(30, b"\0") for text in ("Été", "Björn"))
    path.write_bytes(path.read_bytes() + b"".join([b"TAG", *fields]).ljust(128, b"\0"))
    assert tags_of(path) == {"artist": "Björn", "title": "Été"}


def test_a_wav_tagged_by_windows(tmp_path):
    path = write(tmp_path / "a.wav", music(), tags={"title": "Don#t Caf#"})
    path.write_bytes(path.read_bytes().replace(b"Don#t Caf#", "Don’t Café".encode("cp1252")))
    assert tags_of(path) == {"title": "Don’t Café"}


@pytest.mark.parametrize(
    "text",
    [
        b"\0" + "Björk\0Thom".encode("latin-1"),
        b"\1" + "Björk\0".encode("utf-16") + "Thom\0".encode("utf-16"),
        b"\3" + "Björk\0Thom\0".encode(),
    ],
)
def test_two_artists_in_id3v2_4(tmp_path, text):
    path = write(tmp_path / "a.mp3", music(), RATE, "libmp3lame", **NO_ID3)
    path.write_bytes(id3v2(4, (b"TIT2", b"\3Song"), (b"TPE1", text)) + path.read_bytes())
    assert tags_of(path) == {"artist": "Björk;Thom", "title": "Song"}


def test_two_artists_in_the_id3_chunk_of_a_wav(tmp_path):
    path, tag = write(tmp_path / "a.wav", music()), id3v2(4, (b"TPE1", b"\3Ann\0Bob"))
    body = path.read_bytes()[8:] + b"id3 " + struct.pack("<I", len(tag)) + tag
    path.write_bytes(b"RIFF" + struct.pack("<I", len(body)) + body)
    assert tags_of(path) == {"artist": "Ann;Bob"}


def test_repeated_vorbis_comments(tmp_path):
    path = write(tmp_path / "a.flac", music(), RATE, "flac", tags={"ARTIST": "A", "SECOND": "B"})
    path.write_bytes(path.read_bytes().replace(b"SECOND=", b"ARTIST="))
    assert tags_of(path) == {"artist": "A;B"}


@pytest.mark.parametrize(("version", "frame"), [(2, b"TP1"), (3, b"TPE1"), (4, b"TPE1")])
@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.wav", "pcm_s16le"), ("a.aiff", "pcm_s16be"), ("a.m4a", "aac"), ("a.flac", "flac")],
)
def test_id3_in_front_of_a_format_that_has_no_place_for_it(tmp_path, name, codec, version, frame):
    path = write(tmp_path / name, music(), RATE, codec)
    path.write_bytes(id3v2(version, (frame, b"\0Bj\xf6rn")) + path.read_bytes())
    assert tags_of(path) == {"artist": "Björn"}


def test_the_format_s_own_tags_come_before_a_stray_id3(tmp_path):
    path = write(tmp_path / "a.flac", music(), RATE, "flac", tags={"artist": "New"})
    path.write_bytes(id3v2(3, (b"TPE1", b"\0Old")) + path.read_bytes())
    assert tags_of(path) == {"artist": "New"}

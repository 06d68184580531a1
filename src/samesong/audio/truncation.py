"""Signs that a file was cut off: it is shorter than it says, in bytes or in seconds."""

import os
import re
import struct

import av
from av.container import InputContainer

from samesong.audio import streams
from samesong.audio.headers import Readable, chunks, id3_length

SLACK_BYTES = 64  # some writers count a WAV's header in the size of its samples
SLACK_SECONDS = 1.0  # by which whole sound may fall short of a duration that is not exact
SLACK_FRAMES = 5  # of an MP3: its Xing header also counts the encoder's delay and padding

EXACT = {"flac", "tta", "wv"}  # formats that state their duration to the sample
# Bare runs of frames, whose duration FFmpeg may only have guessed from the bit rate.
HEADERLESS = {"aac", "ac3", "dts", "eac3", "mp3", "mpeg", "mpegts"}
# These state only the duration of the longest stream, which FFmpeg may report as the sound's.
_ONE_DURATION = {"asf", "avi", "flv", streams.MATROSKA}

_ASF_FILE_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
_MATROSKA_SEGMENT = bytes.fromhex("18538067")
_XING_FRAMES = re.compile(rb"(?:Xing|Info)\0\0\0[\1\3\5\7\x09\x0b\x0d\x0f](....)", re.S)

# Of MPEG audio Layer III, by the indices in a frame's header: kbit/s, and MPEG-1's sample rates.
_MPEG_1_KILOBITS = (0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 0)
_MPEG_2_KILOBITS = (0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160, 0)
_MPEG_1_RATES = (44_100, 48_000, 32_000)


def lacks_bytes(file: Readable) -> bool:
    """Whether a file is smaller than its header says."""
    return _stated_size(file) > file.seek(0, os.SEEK_END)


def lacks_seconds(container: InputContainer, file: Readable, decoded: float) -> bool:
    """Whether sound that ended after `decoded` seconds is shorter than the header says."""
    name, stream = container.format.name, streams.main_audio(container)
    if name == "mp3":
        return decoded < _xing_seconds(file, stream.codec_context.sample_rate)
    alone = len(container.streams.audio) == 1 and not streams.pictures(container)
    if name in HEADERLESS or (name in _ONE_DURATION and not alone):
        return False
    if stream.duration and stream.time_base:
        stated = float(stream.duration * stream.time_base)
    else:
        stated = (container.duration or 0) / av.time_base if len(container.streams) == 1 else 0
    return decoded < stated - (0.001 if name in EXACT else SLACK_SECONDS)


def is_partial_frame(codec: str, last: bytes, previous: bytes) -> bool:
    """Whether the last frame of a bare stream is incomplete, where its decoder would not object."""
    if codec in ("ac3", "eac3", "mp2"):  # their frames differ in size by two bytes at most
        return len(last) < len(previous) - 2
    return codec == "mp3" and _is_partial_mp3_frame(last)


def _xing_seconds(file: Readable, rate: int) -> float:
    """The least duration that an MP3's Xing header allows, or 0 if it has none."""
    file.seek(0)
    file.seek(id3_length(file.read(10)))
    if not (found := _XING_FRAMES.search(file.read(64))) or not rate:
        return 0
    return (int.from_bytes(found[1]) - SLACK_FRAMES) * (1152 if rate >= 32_000 else 576) / rate


def _is_partial_mp3_frame(frame: bytes) -> bool:
    """Whether a frame is shorter than its own header says."""
    if len(frame) < 3 or frame[0] != 0xFF or frame[1] & 0xE6 != 0xE2:  # sync, and Layer III
        return False
    version, rate_index, padding = frame[1] >> 3 & 3, frame[2] >> 2 & 3, frame[2] >> 1 & 1
    if version == 1 or rate_index == 3:  # reserved
        return False
    kilobits, samples = (_MPEG_1_KILOBITS, 1152) if version == 3 else (_MPEG_2_KILOBITS, 576)
    rate = _MPEG_1_RATES[rate_index] // {3: 1, 2: 2, 0: 4}[version]  # MPEG-1, 2 and 2.5
    return len(frame) < samples * kilobits[frame[2] >> 4] * 125 // rate + padding


def _stated_size(file: Readable) -> int:
    """The least size that the header implies, or 0 if it does not say."""
    file.seek(0)
    head = file.read(4096).ljust(4096, b"\0")
    match head[:4]:
        case b"RIFF" | b"FORM":  # WAV, AIFF and AVI: the chunk that holds the sound
            sound = (b"data", b"SSND", b"LIST")
            ends = (at + _known(size) for name, at, size in chunks(file) if name in sound)
            return max(ends, default=0) - SLACK_BYTES
        case b".snd":  # AU
            offset, size = struct.unpack_from(">II", head, 4)
            return int(offset + _known(size))
        case b"RF64":
            return int.from_bytes(head[20:28], "little")
        case b"DSD ":  # DSF
            return int.from_bytes(head[12:20], "little")
        case b"0&\xb2u" if (at := head.find(_ASF_FILE_PROPERTIES)) > 0:
            return int.from_bytes(head[at + 40 : at + 48], "little")
        case b"\x1aE\xdf\xa3" if 0 < (at := head.find(_MATROSKA_SEGMENT)) < 256:
            return _matroska_end(head, at + len(_MATROSKA_SEGMENT))
    for first, packet in ((0, 188), (4, 192)):  # MPEG-TS and M2TS: whole packets, each with a "G"
        if head[first::packet].startswith(b"G" * 16):
            return -(-file.seek(0, os.SEEK_END) // packet) * packet
    return _mp4_end(file) if head[4:8] == b"ftyp" else 0


def _known(size: int) -> int:
    """A program that writes to a pipe cannot know the size, and states about 2 or 4 GiB."""
    return 0 if 0x7F00_0000 <= size <= 0x8000_1000 or size >= 0xFFFF_0000 else size


def _matroska_end(head: bytes, at: int) -> int:
    """The end of an element whose size is at `at`. Leading zero bits give that number's width."""
    width = 9 - head[at].bit_length()
    unknown = (1 << 7 * width) - 1
    size = int.from_bytes(head[at : at + width]) & unknown
    return 0 if size == unknown else at + width + size


def _mp4_end(file: Readable) -> int:
    """The end of the last box of media data."""
    at = end = file.seek(0)
    while len(box := file.read(16)) == 16:
        size, name, long_size = struct.unpack(">I4sQ", box)
        size = long_size if size == 1 else size
        if size < 8:  # it runs to the end of the file, or is no box
            break
        at += size
        end = at if name == b"mdat" else end
        file.seek(min(at, file.seek(0, os.SEEK_END)))
    return end

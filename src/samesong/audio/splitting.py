"""Cutting passages out of a recording into files of their own, with no loss of quality.

A lossy format's packets are copied as they are, so a cut falls on the nearest packet, within some
hundredths of a second. Anything else is decoded and written as FLAC, to the sample.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, groupby, pairwise
from pathlib import Path
from typing import Any, TypeVar

import av
from av.container import InputContainer, OutputContainer

from samesong.audio import Audio, container, streams
from samesong.audio.decoder import Samples
from samesong.audio.encoding import encoding_of
from samesong.audio.resampler import Resampler
from samesong.errors import AudioError

Item = TypeVar("Item")

# For each codec whose packets are copied: FFmpeg's name for the format that takes them, and its
# suffix.
COPIED = {
    "mp3": ("mp3", ".mp3"),
    "aac": ("ipod", ".m4a"),
    "opus": ("opus", ".opus"),
    "vorbis": ("ogg", ".ogg"),
    "mp2": ("matroska", ".mka"),
    "ac3": ("matroska", ".mka"),
    "eac3": ("matroska", ".mka"),
}
FLAC = "flac", ".flac"
FLAC_CHANNELS = 8


@dataclass(frozen=True)
class Piece:
    """A passage from `start` to `end` seconds, with its file's `tags` and path but for a suffix."""

    start: float
    end: float
    stem: Path
    tags: Mapping[str, str]


def split(source: str, pieces: Sequence[Piece]) -> Iterator[tuple[Piece, Path]]:
    """Write the pieces, which are in order and do not overlap, and yield each with its new file.

    No file is ever replaced: if a name is taken, a number is added to it.
    """
    with container.opened(source) as links, links[0].open() as file:
        encoding, stream = encoding_of(file, 0), streams.main_audio(file)
        if encoding.codec in COPIED and len(links) == 1:  # a chained Ogg's links differ
            for piece, packets in _by_piece(_timed_packets(file, stream), pieces):
                with _created(source, piece, COPIED[encoding.codec]) as (path, output):
                    _copy(output, stream, packets)
                yield piece, path
            return
    for piece, chunks in _by_piece(_cut_chunks(source, pieces), pieces):
        with _created(source, piece, FLAC) as (path, output):
            _encode(output, chunks, "s32" if encoding.deep or not encoding.lossless else "s16")
        yield piece, path


def _copy(output: OutputContainer, stream: av.AudioStream, packets: Iterator[Any]) -> None:
    copy, first = output.add_stream_from_template(stream), None
    for packet in packets:
        first = packet.pts if first is None else first
        if packet.pts is not None:
            packet.pts = packet.dts = packet.pts - first
        packet.stream = copy
        output.mux(packet)


def _timed_packets(file: InputContainer, stream: av.AudioStream) -> Iterator[tuple[float, Any]]:
    """Each packet with its time as a player shows it."""
    unit, zero, seconds = float(stream.time_base or 0), streams.player_zero(file), 0.0
    for packet in file.demux(stream):
        if packet.size:
            if packet.pts is not None:
                zero = packet.pts * unit if zero is None else zero
                seconds = packet.pts * unit - zero
            yield seconds, packet


def _cut_chunks(
    source: str, pieces: Sequence[Piece]
) -> Iterator[tuple[float, tuple[Samples, int]]]:
    """The decoded sound in chunks that cross no piece's end, each with the time of its middle."""
    start = 0.0
    for channels, rate in Audio(source).chunks():
        length = channels.shape[1]
        places = (round((end - start) * rate) for p in pieces for end in (p.start, p.end))
        cuts = sorted({0, length, *(place for place in places if 0 < place < length)})
        for first, last in pairwise(cuts):
            yield start + (first + last) / 2 / rate, (channels[:, first:last].copy(), rate)
        start += length / rate


def _by_piece(
    timed: Iterator[tuple[float, Item]], pieces: Sequence[Piece]
) -> Iterator[tuple[Piece, Iterator[Item]]]:
    def piece_at(item: tuple[float, Item]) -> Piece | None:
        return next((piece for piece in pieces if piece.start <= item[0] < piece.end), None)

    for piece, items in groupby(timed, piece_at):
        if piece:
            yield piece, (item for _, item in items)


def _encode(output: OutputContainer, chunks: Iterator[tuple[Samples, int]], depth: str) -> None:
    """At the first chunk's rate and channels."""
    frames = (_frame(*chunk) for chunk in chunks)
    first = next(frames)
    layout, rate = first.layout.name, first.sample_rate
    stream = output.add_stream("flac", rate, layout=layout, format=depth)
    for _, run in groupby(chain([first], frames), lambda f: (f.layout.name, f.sample_rate)):
        resampler = Resampler(depth, layout, rate)
        for frame in chain(run, [None]):  # None flushes
            for converted in resampler.resample(frame):
                output.mux(stream.encode(converted))
    output.mux(stream.encode(None))


def _frame(channels: Samples, rate: int) -> av.AudioFrame:
    kept = channels[:FLAC_CHANNELS]
    frame = av.AudioFrame.from_ndarray(kept, "fltp", f"{len(kept)}c")
    frame.sample_rate = rate
    return frame


@contextmanager
def _created(
    source: str, piece: Piece, form: tuple[str, str]
) -> Iterator[tuple[Path, OutputContainer]]:
    """A new file, which is deleted again unless it is finished."""
    path = None
    try:
        path = _reserve(piece.stem, form[1])
        with path.open("r+b") as file, av.open(file, "w", format=form[0]) as output:
            output.metadata.update(piece.tags)
            yield path, output
    except BaseException as error:
        if path:
            path.unlink()
        if isinstance(error, OSError | av.FFmpegError):
            cause = f"cannot be split into {piece.stem.parent}: {error.strerror}"
            raise AudioError(source, cause) from error
        raise


def _reserve(stem: Path, suffix: str, number: int = 1) -> Path:
    path = stem.with_name(stem.name + f" ({number})" * (number > 1) + suffix)
    try:
        path.touch(exist_ok=False)
    except FileExistsError:
        return _reserve(stem, suffix, number + 1)
    return path

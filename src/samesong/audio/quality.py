"""What tells a better copy of a recording from a worse one, measured while the file is decoded."""

import json
from collections import Counter
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

BAND_HERTZ = 500  # the width of each band of `Quality.spectrum`
BANDS = 80  # up to 40 kHz, so that a high-resolution master is told from its CD
FLOOR = -120  # decibels of full scale in a band; 16-bit dither has about -110
LOUD_QUANTILE = 0.85  # a band's level is that of its louder moments, as when a cymbal sounds
STEADY_DECIBELS = 3.2  # that those lie above its median in steady noise, at most

FRAME_SECONDS = 0.02  # of a sampled frame, rounded up to a power of two
FIRST_STRIDE = 0.1163  # seconds between sampled frames: no musical beat, which would bias them
MOST_FRAMES = 256  # at which every other frame is dropped, and the stride doubles
SILENCE = 1e-4  # of full scale: a chunk with no higher sample is passed over
SILENCE_STRIDE = 61  # samples between those that are looked at for that
KAISER_BETA = 13.0  # keeps the bass 100 dB out of the other bands
CHANNEL_HERTZ = 100, 2000  # where channels are compared: codecs invent differences higher up

FULL_SCALE = 0.98, 1.5  # a lossy file's clipped peaks overshoot; more is another scale altogether
DEAD_CHANNEL = 1e-3  # of the other channel's power
OPPOSITE_PHASE = -0.95  # the correlation of two channels


@dataclass(frozen=True)
class Encoding:
    """What a file says of itself.

    `bit_rate` is of the sound alone, in bits a second. A file is `coarse` if it has 8 bits a sample
    or fewer, whose noise passes for treble, and `deep` if it is lossless with more than 16. `tags`
    counts its tags. Deleting it would lose more than this sound if it is a `video` or has
    `other_sound`, such as a second language.
    """

    codec: str = "samples"
    lossless: bool = True
    coarse: bool = False
    deep: bool = False
    bit_rate: int = 0
    tags: int = 0
    video: bool = False
    other_sound: bool = False


@dataclass(frozen=True)
class Quality:
    """A file's `encoding`, and what its sound really holds.

    `spectrum` is the level of each band of `BAND_HERTZ`, in decibels above `FLOOR`. Above
    `steady_from` hertz there is only steady noise, or nothing.

    `channels` says how much each channel after the first adds to the earlier ones, in decibels
    below the loudest channel and in falling order: a copy of another channel adds nothing. A stereo
    file is `miswired` if one channel is dead or inverted.

    `clipped` is the share of its samples at full scale. Files that decode to the same samples have
    one `checksum`, however they are padded.
    """

    encoding: Encoding
    spectrum: bytes
    channels: tuple[int, ...]
    miswired: bool
    clipped: float
    steady_from: int
    checksum: int

    def pack(self) -> bytes:
        """A line of JSON, and then the spectrum."""
        measured = self.channels, self.miswired, self.clipped, self.steady_from, self.checksum
        fields = [*vars(self.encoding).values()], *measured
        return json.dumps(fields, separators=(",", ":")).encode() + b"\n" + self.spectrum

    @classmethod
    def unpack(cls, packed: bytes) -> "Quality":
        header, _, spectrum = packed.partition(b"\n")
        encoding, channels, *measured = json.loads(header)
        return cls(Encoding(*encoding), spectrum, tuple(channels), *measured)


class QualityMeter:
    """Takes a track's chunks in order. It looks only at a few hundred frames, evenly spread."""

    def __init__(self) -> None:
        self._stride, self._next = FIRST_STRIDE, 0.0  # `_next` counts from the chunk to come
        self._frames: list[tuple[int, Floats]] = []  # each `(channels, length)`, with its rate
        self._sums: dict[tuple[int, int], NDArray[np.uint32]] = {}  # by rate and channel count

    def add(self, channels: Floats, rate: int) -> None:
        """`channels` is `(channels, length)`."""
        count, length = channels.shape
        sums = self._sums.setdefault((rate, count), np.zeros(count, np.uint32))
        sums += np.add.reduce(channels.view(np.uint32), axis=1, dtype=np.uint32)
        if channels[:, ::SILENCE_STRIDE].max(initial=0) < SILENCE:
            return  # padding must not crowd the music out of the frames
        last = length - (size := len(_transform(rate)[0]))
        while (start := int(self._next * rate)) <= last:
            self._frames.append((rate, channels[:, start : start + size].copy()))
            if len(self._frames) == MOST_FRAMES:
                self._frames, self._stride = self._frames[1::2], 2 * self._stride
            self._next += self._stride
        self._next = max(self._next - length / rate, 0.0)

    def finish(self, encoding: Encoding) -> Quality:
        sums = [n for layout, own in self._sums.items() for n in (*layout, *own.tolist())]
        checksum = sum(n * 1_000_003**place for place, n in enumerate(sums)) % (2**61 - 1)
        if not self._frames:
            return Quality(encoding, b"", (), False, 0.0, 0, checksum)
        # If the rate or the channels change midway, those that last longest are measured.
        ((layout, _),) = Counter((rate, len(frame)) for rate, frame in self._frames).most_common(1)
        frames = np.stack([frame for rate, frame in self._frames if (rate, len(frame)) == layout])
        window, edges = _transform(layout[0])
        spectra = np.fft.rfft(frames * window, norm="forward")[..., : edges[-1]]
        powers = np.add.reduceat(np.square(np.abs(spectra)).mean(axis=1), edges[:-1], axis=1)
        ranks = [int(share * len(powers)) for share in (0.5, LOUD_QUANTILE)]
        usual, loud = _decibels(np.sort(powers, axis=0)[ranks])
        spectrum = bytes(np.rint(loud - FLOOR).clip(0, 255).astype(np.uint8))
        moves = np.convolve(loud - usual, np.full(3, 1 / 3), "same") > STEADY_DECIBELS
        steady_from = BAND_HERTZ * (int(np.flatnonzero(moves).max(initial=-1)) + 1)
        low, high = (round(hertz * len(window) / layout[0]) for hertz in CHANNEL_HERTZ)
        middle = spectra[..., low:high].astype(np.complex128)
        products = np.einsum("fak,fbk->ab", middle, middle.conj()).real
        sizes = np.abs(frames)
        clipped = round(float(((sizes > FULL_SCALE[0]) & (sizes < FULL_SCALE[1])).mean()), 6)
        channels, miswired = _added(products), _is_miswired(products)
        return Quality(encoding, spectrum, channels, miswired, clipped, steady_from, checksum)


def _added(products: NDArray[np.float64]) -> tuple[int, ...]:
    """The power of each later channel, or of its difference from an earlier one if that is less.

    `products` has the summed product of each two channels.
    """
    powers = products.diagonal()
    differences = powers[:, None] + powers - 2 * products
    added = [min(powers[n], *differences[n, :n]) for n in range(1, len(powers))]
    levels = _decibels(np.array(added) / (powers.max() + 1e-30))
    return tuple(sorted(np.rint(levels).astype(int).tolist(), reverse=True))


def _is_miswired(products: NDArray[np.float64]) -> bool:
    if len(products) != 2:
        return False
    (left, both), (_, right) = products.tolist()
    dead = min(left, right) < DEAD_CHANNEL * max(left, right)
    return bool(dead or both < OPPOSITE_PHASE * (left * right) ** 0.5)


def _decibels(powers: NDArray[np.floating[Any]]) -> NDArray[np.float64]:
    return np.asarray(10 * np.log10(np.maximum(powers, 10 ** (FLOOR / 10))))


@cache
def _transform(rate: int) -> tuple[Floats, NDArray[np.int64]]:
    """A window under which a band's bins sum to its mean square, and the bands' first bins."""
    size = 1 << int(np.ceil(np.log2(FRAME_SECONDS * rate)))
    window = np.kaiser(size, KAISER_BETA)
    window *= np.sqrt(2 / np.square(window).mean())
    bands = min(BANDS, rate // 2 // BAND_HERTZ)
    edges = np.rint(np.arange(bands + 1) * BAND_HERTZ * size / rate).astype(np.int64)
    return window.astype(np.float32), edges

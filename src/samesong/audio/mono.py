"""Chunks of any channels and one rate, to mono blocks at `RATE`."""

from collections.abc import Iterable, Iterator

import av
import numpy as np

from samesong.audio import RATE
from samesong.audio.decoder import Samples
from samesong.audio.resampler import Resampler

OPPOSITE = -0.8  # the correlation below which a channel is taken to be wired the wrong way
BASS_HERTZ = 100  # where that correlation is measured


def mix(chunks: Iterable[Samples], rate: int) -> Iterator[Samples]:
    """The mean of `(channels, length)` chunks, after inverting channels that oppose the loudest.

    The bass of all that has been heard decides: stereo effects leave it in phase, and a sum over
    the whole stream does not waver.
    """
    span = rate // (2 * BASS_HERTZ)
    products = np.zeros((1, 1))
    for channels in chunks:
        count, length = channels.shape
        if count == 1:
            yield channels[0]
            continue
        spans = channels[:, : length - length % span].reshape(count, -1, span)
        bass = np.diff(np.einsum("csk->cs", spans)).astype(np.float64)
        products = np.einsum("as,bs->ab", bass, bass) + (products if len(products) == count else 0)
        energies = products.diagonal()
        inverted = products[energies.argmax()] < OPPOSITE * np.sqrt(energies.max() * energies)
        yield np.einsum("c,cs->s", np.where(inverted, -1, 1).astype(np.float32) / count, channels)


def resample(blocks: Iterable[Samples], rate: int) -> Iterator[Samples]:
    if rate == RATE:
        yield from blocks
        return
    # Half the usual filter: what it lets alias lies above the 6 kHz that descriptors listen to.
    resampler = Resampler("fltp", "mono", RATE, filter_size="16")
    for block in blocks:
        frame = av.AudioFrame.from_ndarray(block[None], format="fltp", layout="mono")
        frame.sample_rate = rate
        yield from (out.to_ndarray()[0] for out in resampler.resample(frame))
    yield from (out.to_ndarray()[0] for out in resampler.resample(None))

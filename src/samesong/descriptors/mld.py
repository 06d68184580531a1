"""The main melody (MLD): a soft choice of the most salient pitch in each frame."""

from samesong.descriptors.salience import band, harmonic_sum, relative, whiten
from samesong.descriptors.spectrum import Floats, Spectrum

_HARMONICS = band(1200, 1.5)[:, None] * harmonic_sum(10, 0.85) * band(330, 1.0)


def salience(spectrum: Spectrum) -> Floats:
    return relative(whiten(spectrum.pitches, 0.5) @ _HARMONICS) ** 12

"""The bass line: the most salient low pitch in each frame."""

from samesong.descriptors.salience import band, harmonic_sum, relative, whiten
from samesong.descriptors.spectrum import Floats, Spectrum

_HARMONICS = harmonic_sum(3, 0.8) * band(75, 0.7)


def salience(spectrum: Spectrum) -> Floats:
    return relative(whiten(spectrum.pitches, 0.3) @ _HARMONICS) ** 3

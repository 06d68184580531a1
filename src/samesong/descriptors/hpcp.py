"""The harmonic pitch class profile: every sounding pitch, with the middle register foremost."""

from samesong.descriptors.salience import band, relative, whiten
from samesong.descriptors.spectrum import Floats, Spectrum

_REGISTER = band(400, 1.3)


def salience(spectrum: Spectrum) -> Floats:
    return relative(whiten(spectrum.pitches, 0.8) * _REGISTER)

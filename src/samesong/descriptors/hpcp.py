"""The harmonic pitch class profile: every sounding pitch, with the middle register foremost."""

from samesong.descriptors.salience import Floats, band
from samesong.descriptors.spectrum import Spectrum

HELD_DISCOUNT = 0.5  # pads and drones belong to the arrangement more than to the work

_REGISTER = band(340, 1.6)


def salience(spectrum: Spectrum) -> Floats:
    return (spectrum.whitened - HELD_DISCOUNT * spectrum.sustained) * _REGISTER

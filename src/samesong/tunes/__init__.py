"""A small synthesiser that plays public-domain and invented tunes, for the demo and for tests."""

from samesong.tunes.files import write_demo, write_wav
from samesong.tunes.scores import TUNES, Tune, invent
from samesong.tunes.synthesiser import ARRANGEMENTS, SAMPLE_RATE, Arrangement, perform

__all__ = [
    "ARRANGEMENTS",
    "SAMPLE_RATE",
    "TUNES",
    "Arrangement",
    "Tune",
    "invent",
    "perform",
    "write_demo",
    "write_wav",
]

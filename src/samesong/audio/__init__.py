"""Sound from a file or an array, as a stream of mono blocks at 16 kHz."""

from samesong.audio.stream import MAX_HOURS, RATE, Audio, Source

__all__ = ["MAX_HOURS", "RATE", "Audio", "Source"]

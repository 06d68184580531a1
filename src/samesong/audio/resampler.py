"""PyAV's resampler, without its idle threads and its litter."""

import gc

import av
from av.filter import Graph


class Resampler:
    """Converts frames to a sample format, and to a layout and a rate if they are given."""

    def __init__(
        self, format: str, layout: str | None = None, rate: int | None = None, **options: str
    ) -> None:
        self._resampler = av.AudioResampler(format, layout, rate, options=options, threads=1)

    def resample(self, frame: av.AudioFrame | None) -> list[av.AudioFrame]:
        """The frames that are ready. None flushes."""
        return self._resampler.resample(frame)

    def __del__(self) -> None:
        """Free the filter graph's 4 MB now: the cyclic collector may wait for a thousand files.

        A graph and its filters refer to each other, and PyAV has no call that parts them.
        """
        graphs = [held for held in gc.get_referents(self._resampler) if isinstance(held, Graph)]
        for filters in gc.get_referents(*graphs):
            if isinstance(filters, dict | list):
                filters.clear()

"""One row of a setlist."""

from dataclasses import dataclass
from typing import Any

from samesong.library.store.entries import Entry
from samesong.matching.match import Verdict


@dataclass(frozen=True)
class Played:
    """One song of the library, found in a long recording by `Library.locate`.

    Attributes
    ----------
    start, end
        Where the song is played, in seconds from the start of the long recording.
    score
        The strength of the match, in standard deviations above non-covers.
    track
        The library's file of the song. `id` and `path` are this entry's.
    verdict, same_performance, semitones, cents, tempo
        How this passage relates to that file, as in a `Match`.
    """

    start: float
    end: float
    score: float
    track: Entry
    verdict: Verdict = "version"
    same_performance: bool = False
    semitones: int = 0
    cents: int | None = None
    tempo: float = 1.0

    @property
    def id(self) -> str:
        return self.track.id

    @property
    def path(self) -> str:
        return self.track.path

    def to_json(self) -> dict[str, Any]:
        times = {"start": round(self.start, 2), "end": round(self.end, 2)}
        names = ("verdict", "same_performance", "semitones", "cents")
        numbers = {"score": round(self.score, 3), "tempo": round(self.tempo, 3)}
        return times | self.track.to_json() | numbers | {name: vars(self)[name] for name in names}

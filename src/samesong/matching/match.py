"""The answer about two recordings, for programs and for people."""

from dataclasses import dataclass, field
from typing import Any, Literal

Verdict = Literal["same-recording", "version", "same-words", "unrelated"]

WORDS_MATCH = 1.0  # the least gain that is reported as shared words
SPOKEN_SPANS = 3  # the longest; more would not fit a line


@dataclass(frozen=True)
class Span:
    """A passage that two recordings share: its start and end in the seconds of each."""

    query: tuple[float, float]
    reference: tuple[float, float]

    def __str__(self) -> str:
        return " matches ".join("-".join(map(clock, ends)) for ends in (self.query, self.reference))


@dataclass(frozen=True)
class Match:
    """How a query relates to a reference, which has this `id` and `path` if it is known by them.

    `score` counts standard deviations above unrelated music like these two. The query lies
    `semitones` (−5 to 6) above the reference and plays at `tempo` times its speed. `spans` begins
    with the strongest. For an `unrelated` pair, these three describe the best that chance offered.
    `words` is what shared lyrics add to the score, or None unless both tracks have lyrics.

    `threshold` is the score that a version needed, which rises with the number of tracks searched.
    `damage` is that of the reference's file. A library's file may since have gone `missing` or have
    `changed`, and the match is then with the sound that it had.
    """

    verdict: Verdict
    score: float
    semitones: int
    tempo: float
    spans: tuple[Span, ...]
    id: str | None = None
    path: str | None = None
    words: float | None = None
    threshold: float = field(default=0.0, compare=False)
    damage: str | None = None
    missing: bool = False
    changed: bool = False

    @property
    def matched(self) -> tuple[str, ...]:
        """What the verdict rests on: "music", "words", both or neither."""
        if self.verdict == "unrelated":
            return ()
        if self.words and not self.spans:  # `same-words`, which a user may confirm as a version
            return ("words",)
        return ("music", "words") if (self.words or 0) >= WORDS_MATCH else ("music",)

    @property
    def evidence(self) -> str:
        """Such as "2 semitones higher, 12% faster, 0:31-2:10 matches 0:18-2:09"."""
        if self.verdict == "unrelated":
            return ""
        if self.matched == ("words",):
            return "the words match but not the music: a radical cover, or another setting"
        steps, percent = abs(self.semitones), round(100 * abs(self.tempo - 1))
        key = f"{steps} semitone{'s' * (steps > 1)} {'higher' if self.semitones > 0 else 'lower'}"
        pace = f"{percent}% {'faster' if self.tempo > 1 else 'slower'}"
        spans = sorted(self.spans[:SPOKEN_SPANS], key=lambda span: span.query)
        words = [key if steps else "same key", pace if percent else "same tempo"]
        music = ", ".join([*words, *map(str, spans)])
        if self.words is None:
            return music
        both = "words" in self.matched
        return f"{'music and words match' if both else 'only the music matches'}: {music}"

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "path": self.path,
            "verdict": self.verdict,
            "score": round(self.score, 3),
            "matched": list(self.matched),
            "words": self.words and round(self.words, 3),
            "semitones": self.semitones,
            "tempo": round(self.tempo, 3),
            "spans": [
                {side: [round(second, 2) for second in ends] for side, ends in vars(span).items()}
                for span in self.spans
            ],
            "threshold": round(self.threshold, 3),
            "damage": self.damage,
            "missing": self.missing,
            "changed": self.changed,
        }


def clock(seconds: float) -> str:
    minutes, second = divmod(round(seconds), 60)
    hours, minute = divmod(minutes, 60)
    return f"{hours}:{minute:02}:{second:02}" if hours else f"{minute}:{second:02}"

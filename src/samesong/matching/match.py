"""The result of comparing two recordings, with its text and JSON forms."""

from dataclasses import dataclass, field
from typing import Any, Literal

Verdict = Literal["same-recording", "version", "same-words", "unrelated"]

WORDS_MATCH = 1.0  # the least score that lyrics must add to be reported as matching
SPOKEN_SPANS = 3  # the most spans that `Match.evidence` lists; more would not fit a line


@dataclass(frozen=True)
class Span:
    """A passage that matches in two recordings, as its (start, end) in seconds in each."""

    query: tuple[float, float]
    reference: tuple[float, float]

    def later(self, seconds: float) -> "Span":
        """The span in a longer recording, in which the query begins at these seconds."""
        return Span((self.query[0] + seconds, self.query[1] + seconds), self.reference)

    def __str__(self) -> str:
        return " matches ".join("-".join(map(clock, ends)) for ends in (self.query, self.reference))


@dataclass(frozen=True)
class Match:
    """How a query relates to a reference.

    For an `unrelated` pair, `semitones`, `tempo` and `spans` describe the best alignment that was
    found, which is only a coincidence.

    Attributes
    ----------
    verdict
        `same-recording` for a copy or an excerpt, `version` for the same song or an edit of the
        recording, `same-words` if only the lyrics match, and otherwise `unrelated`.
    score
        Roughly, standard deviations above the non-covers that resemble this pair.
    semitones
        How far the query lies above the reference, from −5 to 6.
    tempo
        The query's speed divided by the reference's.
    spans
        The passages that match, the strongest first.
    id, path
        Those of the reference, if it has them.
    words
        What shared lyrics added to the score, or None unless both tracks have lyrics.
    threshold
        The score that a version needed, which rises with the number of tracks searched and falls
        with the evidence of other versions.
    probability
        That the two are the same work, allowing for the number of tracks searched.
    via, via_id
        If the pair's own score would not make it a version, the path and the id of a third version
        in the library that connects the two. There are no `spans` if the two share no clear
        passage.
    key_change
        If only one of the two changes key, the last span lies in another key than the others:
        there the query is this many semitones higher still. Otherwise 0.
    same_performance
        Whether the query holds the reference's very performance: as a copy, or else faster, slower,
        at another pitch, filtered or talked over. Only a copy is `same-recording`.
    cents
        For the same performance, how far the query lies above the reference, in hundredths of a
        semitone. `tempo` is then exact too. Otherwise None.
    work
        The id of the reference's work, if a library has one for it.
    damage
        A warning about the reference's file, if it is damaged.
    missing, changed
        Whether the reference's file has gone or changed since it was added to a library. The match
        is then with the audio that it had when it was added.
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
    probability: float = field(default=0.0, compare=False)
    via: str | None = None
    via_id: str | None = None
    key_change: int = 0
    same_performance: bool = False
    cents: int | None = None
    work: str | None = None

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
        """The evidence as one line of text, which is empty for an `unrelated` pair.

        For example, "2 semitones higher, 12% faster, 0:31-2:10 matches 0:18-2:09".
        """
        if self.verdict == "unrelated":
            return ""
        if self.matched == ("words",):
            return "the words match but not the music: a radical cover, or another setting"
        through = [f"through {self.via}"] * bool(self.via)
        if through and not self.spans:
            return f"no clear passage in common, but connected {through[0]}"
        spans = sorted(self.spans[:SPOKEN_SPANS], key=lambda span: span.query)
        is_altered = self.same_performance and self.verdict == "version"
        words = ["the same performance"] * is_altered + [
            key_and_tempo(self.semitones, self.cents, self.tempo)
        ]
        change = ["one of them changes key"] * bool(self.key_change)
        music = ", ".join([*words, *map(str, spans), *change, *(f"connected {t}" for t in through)])
        if self.words is None:
            return music
        both = "words" in self.matched
        return f"{'music and words match' if both else 'only the music matches'}: {music}"

    def to_json(self) -> dict[str, Any]:
        """The match as a dictionary for `json.dumps`, with its numbers rounded."""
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
            "probability": round(self.probability, 4),
            "via": self.via and {"id": self.via_id, "path": self.via},
            "key_change": self.key_change,
            "same_performance": self.same_performance,
            "cents": self.cents,
            "work": self.work,
        }


def key_and_tempo(semitones: int, cents: int | None, tempo: float) -> str:
    """For example "2 semitones higher, 12% faster", or more exactly if the `cents` are known."""
    steps, unit = (semitones, "semitone") if cents is None else (cents, "cent")
    faster = round(100 * abs(tempo - 1), None if cents is None else 1)
    key = f"{abs(steps)} {unit}{'s' * (abs(steps) > 1)} {'higher' if steps > 0 else 'lower'}"
    pace = f"{faster:g}% {'faster' if tempo > 1 else 'slower'}"
    return f"{key if steps else 'same key'}, {pace if faster else 'same tempo'}"


def nearest_semitones(cents: int) -> int:
    """From −5 to 6, as a match's `semitones` are."""
    return (round(cents / 100) + 5) % 12 - 5


def clock(seconds: float) -> str:
    """Format a time as m:ss, or as h:mm:ss from one hour."""
    minutes, second = divmod(round(seconds), 60)
    hours, minute = divmod(minutes, 60)
    return f"{hours}:{minute:02}:{second:02}" if hours else f"{minute}:{second:02}"


def percent(probability: float) -> str:
    """A probability in words that claim no certainty which it lacks."""
    if probability in (0, 1):
        return f"{probability:.0%}"
    return (
        "over 99%"
        if probability > 0.99
        else "under 1%"
        if probability < 0.01
        else f"{probability:.0%}"
    )

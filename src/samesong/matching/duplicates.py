"""Which tracks of a collection hold all or a part of the very recording that another does."""

from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from samesong import progress
from samesong.descriptors import DEFAULT_DESCRIPTORS, Track
from samesong.matching.linking import Pairs
from samesong.matching.neighbours import Neighbours
from samesong.matching.recording import shared_sound

CLIP_SECONDS = 60.0  # a shorter track may score little even against its own recording
CLIP_CANDIDATES = 3
SLACK_SECONDS = 3.0  # of sound that one of two duplicates may have more than the other


def same_recordings(
    tracks: Sequence[Track],
    neighbours: Neighbours,
    seconds: NDArray[np.float64],
    bar: float,
    rejected: Collection[tuple[int, int]],
) -> tuple[Pairs, dict[int, int]]:
    """Each track's original, which is itself unless it is a duplicate; and excerpts' wholes.

    The pairs that reach `bar` are examined, and each clip's best.
    """
    likely = neighbours.scores >= bar
    likely[seconds < CLIP_SECONDS, :CLIP_CANDIDATES] = True
    pairs, _ = Neighbours(np.where(likely, neighbours.indices, -1), neighbours.scores).links()
    apart = {frozenset(pair) for pair in rejected}
    originals, parts = np.arange(len(seconds)), []
    with progress.task("Finding duplicates", len(pairs)) as advance:
        for a, b in pairs.tolist():
            advance(1)
            if originals[a] != a or originals[b] != b or {a, b} in apart:
                continue  # so every duplicate has been compared with its original itself
            first, second = tracks[a], tracks[b]
            if (overlap := shared_sound(first, second)) and overlap.same_recording:
                longer = _sound_seconds(first) - _sound_seconds(second)
                if abs(longer) <= SLACK_SECONDS:
                    originals[b] = a
                else:
                    parts.append((b, a) if longer > 0 else (a, b))
    # Of several wholes the shortest counts: a clip belongs to its song before the song's concert.
    parts.sort(key=lambda pair: -seconds[pair[1]])
    return originals, {int(originals[part]): int(originals[whole]) for part, whole in parts}


def _sound_seconds(track: Track) -> float:
    """From the first sound to the last."""
    gram = next(track.descriptors[n] for n in DEFAULT_DESCRIPTORS if n in track.descriptors)
    steps = np.flatnonzero(gram.values.any(axis=1))
    return float(np.ptp(steps)) * gram.step if len(steps) else 0.0

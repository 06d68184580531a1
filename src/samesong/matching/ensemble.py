"""The default score of a pair, which depends on its two tracks alone.

A coarse view scouts for the key and the tempo. Finer views are then aligned there only, and the
mean logarithm of all their scores is standardised against what chance gives two such tracks.
The few pairs that do well get a second look, at their tunes. If they share a passage of the very
same sound, such as a jingle, they are scored again without it.
"""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray

from samesong import progress
from samesong.alignment import Graded, Sequences, Settings, align, key_profiles, likeliest_shifts
from samesong.compute import Compute
from samesong.descriptors import Track
from samesong.matching import chance, phrases
from samesong.matching.passages import (
    Passages,
    is_in_a_loop,
    lengths_differ,
    longest,
    share_no_sound,
    shared_passages,
)
from samesong.matching.pieces import Piece, pieces
from samesong.matching.traits import traits
from samesong.matching.views import JOINT, Measures, View

Integers = NDArray[np.int64]

# By the mean chroma's ranking of the keys: its first two are right for 96 covers in 100.
KEY_PRIORS = np.array([1.15, 1.08, 1.02, 1.0, 0.97, 0.95, 0.92, 0.9, 0.9, 0.9, 0.9, 0.9])
TEMPO_KEYS = 2  # the best keys at equal tempo go on to the other tempos
SCORE_FLOOR = 2.0  # points added before the logarithm
# A view with nothing to see counts as this far under the strongest view's logarithm.
WEAKEST_VIEW = 2.3
BATCH_PAIRS = 1 << 14  # scored at a time, which bounds the lists of jobs
WHOLESALE_PAIRS = 8  # for each piece, from which it is aligned at most of its tempos
ON_CPU = Compute(device="cpu")  # for a few pairs, which are not worth sending anywhere

# Pairs are searched for a shared passage from the first score if they align in about the same key,
# since a jingle that scores little can still win the key search from a weak cover. In other keys a
# jingle can only lengthen a cover's spans, so the second score spares the work for most strangers.
SEARCHED_FROM = 2.5, 3.5
SAME_KEY = (11, 0, 1)  # shifts: each track has its own tuning, which may round a passage either way
RESCORED_PAIRS = 64  # at a time, since each has pieces of its own
# A shared passage is an excerpt of a song, as in a medley, if it is long and matches the rest of
# either track. A jingle matches neither, and a sample is short.
EXCERPT_SECONDS = 25.0  # or half of the shorter track, if that is less
EXCERPT_SCORE = 2.75  # in the same key and tempo, as 2 in 9,800 unrelated excerpts did
# The sentences of one voice share their intonation, so minutes of it align like a song's versions.
SPEECH_TUNELESS = 0.2  # the last of the `traits`: speech has 0.3 to 1, and whole songs have 0
SPEECH_SCORE = chance.HIGH_SCORE


@dataclass(frozen=True)
class Ensemble:
    """`views` with their weights, aligned at the best of `scout`'s keys and `stretches`.

    To try a tempo, the frames of the slower track are stretched; the first stretch is 1. The
    second look follows the paths through the plot of `traced`.
    """

    scout: View
    views: tuple[tuple[View, float], ...]
    stretches: tuple[float, ...]
    traced: View | None

    @property
    def _all_views(self) -> list[View]:
        return [self.scout, *(view for view, _ in self.views), *filter(None, [self.traced])]

    @property
    def descriptors(self) -> tuple[str, ...]:
        """Those of all its views."""
        return tuple(dict.fromkeys(name for view in self._all_views for name in view.descriptors))

    def prepare(self, tracks: Sequence[Track], compute: Compute) -> "Scorer":
        """Raises `InputError` if a track lacks a descriptor that a view needs."""
        for view in self._all_views:
            view.check(tracks)
        return Scorer(self, [pieces(track) for track in tracks], compute)


TUNEFUL = (("hpcp", 1.0), ("melody", 0.9), ("bass", 0.4))
SCOUT = View(JOINT, Graded(2, 0.3, 0.15), seconds=0.928, keys=12, contrast=0.2)
PLOT_SETTINGS = Settings(6, 0.05, 0.35, 0.35)
PLOT = View(JOINT, PLOT_SETTINGS, seconds=0.33)
GRADED = View(TUNEFUL, Graded(1, 0.28, 0.2), contrast=0.4)
# The tune alone tells a cover from another song on the same chords, such as a twelve-bar blues.
TUNE = View((("melody", 1.0),), Graded(2, 0.3, 0.2), seconds=0.33, contrast=0.4, optional=True)
ENSEMBLE = Ensemble(
    SCOUT, ((PLOT, 0.5), (GRADED, 0.25), (TUNE, 0.25)), (1.0, 1.25, 1.6), traced=PLOT
)

# How a pair aligned. `pieces` and `stretches` are the query's and the reference's numbers in
# `Scorer.pieces` and `Ensemble.stretches`; `strength` is the score before it is standardised,
# and `agreement` is from the second look. If `trimmed`, the pieces' shared passages were left out.
ALIGNMENT = np.dtype(
    [
        ("score", "f4"),
        ("strength", "f4"),
        ("agreement", "f4"),
        ("shift", "i1"),
        ("pieces", "i4", 2),
        ("stretches", "i1", 2),
        ("trimmed", "?"),
    ]
)


class Scorer:
    """Tracks made ready for an ensemble. `cut` has the pieces of each."""

    def __init__(
        self, ensemble: Ensemble, cut: Sequence[Sequence[Piece]], compute: Compute
    ) -> None:
        self._ensemble, self._compute = ensemble, compute
        self.pieces = [piece for parts in cut for piece in parts]
        self._counts = np.array([len(parts) for parts in cut], np.int64)
        self._firsts = np.cumsum(self._counts) - self._counts
        self._scout = self._pack(ensemble.scout)
        self._views: list[Sequences] = []
        plain = Sequences.join(
            [self._scout[row] for row in range(0, len(self._scout), len(ensemble.stretches))],
            ensemble.scout.settings,
        )
        self._profiles = key_profiles(plain)
        self._digests = np.array([zlib.crc32(plain[row].data) for row in range(len(plain))])
        self.traits = np.array([traits(piece.track) for piece in self.pieces])

    def score(self, pairs: Integers) -> Measures:
        return {"score": self.alignments(pairs)["score"].copy()}

    def alignments(self, pairs: Integers) -> NDArray[np.void]:
        """The best `ALIGNMENT` between the pieces of each (query, reference)."""
        counts = self._counts[pairs]
        tries = counts.prod(axis=1)
        starts = np.cumsum(tries) - tries
        pair = np.repeat(np.arange(len(pairs)), tries)
        within = np.divmod(np.arange(len(pair)) - starts[pair], counts[pair, 1])
        parts = self._firsts[pairs[pair]] + np.column_stack(within)
        if not self._views and len(parts) >= WHOLESALE_PAIRS * len(self.pieces):
            self._views = [self._pack(view) for view, _ in self._ensemble.views]
        found = np.empty(len(parts), ALIGNMENT)
        with progress.task("Comparing", len(pairs)) as advance, progress.listening(None):
            for first in range(0, len(parts), BATCH_PAIRS):
                last = first + BATCH_PAIRS
                found[first:last] = self._align(parts[first:last])
                self._leave_out_passages(found[first:last])
                self._limit_speech(found[first:last])
                advance(int(starts.searchsorted(last) - starts.searchsorted(first)))
        best: NDArray[np.void] = found[np.lexsort((-found["score"], pair))[starts]]
        best["score"] -= chance.best_of(tries)
        return best

    def aligned(self, alignment: np.void) -> list[Piece]:
        """The query's and the reference's piece, as they were for one of the `alignments`."""
        pair = [self.pieces[piece] for piece in alignment["pieces"]]
        shared = alignment["trimmed"] and shared_passages(pair[0].track, pair[1].track)
        return _remainders(pair, shared) if shared else pair

    def _leave_out_passages(self, found: NDArray[np.void]) -> None:
        """Where two pieces share a passage, replace their alignment by that of what is left."""
        least = np.where(np.isin(found["shift"], SAME_KEY), *SEARCHED_FROM)
        rows = np.flatnonzero(found["score"] > least)
        for some in np.split(rows, range(RESCORED_PAIRS, len(rows), RESCORED_PAIRS)):
            trimmed, remainders = [], []
            for row in some:
                pair = [self.pieces[piece] for piece in found["pieces"][row]]
                shared = shared_passages(pair[0].track, pair[1].track)
                if shared and not self._is_excerpt(pair, shared, found[row]):
                    trimmed.append(row)
                    remainders += _remainders(pair, shared)
            if trimmed:
                again = self._align_in_twos(remainders)
                again["pieces"], again["trimmed"] = found["pieces"][trimmed], True
                found[trimmed] = again

    def _limit_speech(self, found: NDArray[np.void]) -> None:
        """Two tuneless pieces score at most `SPEECH_SCORE`, unless they hold one recording."""
        tuneless = self.traits[found["pieces"], -1].min(axis=1) >= SPEECH_TUNELESS
        for row in np.flatnonzero(tuneless & (found["score"] > SPEECH_SCORE)):
            first, second = (self.pieces[piece].track for piece in found["pieces"][row])
            if found["trimmed"][row] or share_no_sound(first, second):
                found["score"][row] = SPEECH_SCORE

    def _is_excerpt(self, pair: Sequence[Piece], shared: Passages, alignment: np.void) -> bool:
        """Whether the shared sound belongs to the song of one piece, which plays it again.

        So does a long passage that one piece plays faster, since a jingle keeps its speed.
        """
        if longest(shared) < min(EXCERPT_SECONDS, *(piece.track.duration / 2 for piece in pair)):
            return False
        if alignment["stretches"].any() and lengths_differ(shared):
            return True
        if any(map(is_in_a_loop, (piece.track for piece in pair), shared)):
            return True  # the repeats are shared too, so none is left to match below
        parts = [
            part
            for piece, places in zip(pair, shared, strict=True)
            for part in (piece.only(places), piece.without(places))
        ]
        found = self._align_in_twos(parts)
        unchanged = (found["shift"] == 0) & ~found["stretches"].any(axis=1)
        return bool((found["score"][unchanged] >= EXCERPT_SCORE).any())

    def _align_in_twos(self, parts: Sequence[Piece]) -> NDArray[np.void]:
        """The first piece with the second, the third with the fourth, and so on."""
        scorer = Scorer(self._ensemble, [[part] for part in parts], ON_CPU)
        return scorer._align(np.arange(len(parts)).reshape(-1, 2))

    def _align(self, parts: Integers) -> NDArray[np.void]:
        """Pairs are put in an order of their own, so that even ties break alike both ways round."""
        swap = self._digests[parts[:, 0]] > self._digests[parts[:, 1]]
        ordered = np.where(swap[:, None], parts[:, ::-1], parts)
        shifts, stretches = self._find_key_and_tempo(ordered)
        wanted = set((ordered * len(self._ensemble.stretches) + stretches).ravel().tolist())
        views = self._views or (self._pack(view, wanted) for view, _ in self._ensemble.views)
        points = np.hstack([self._run(view, ordered, stretches, shifts) for view in views])
        logs = np.log(points + SCORE_FLOOR)
        logs = np.maximum(logs, logs.max(axis=1, keepdims=True) - WEAKEST_VIEW)
        strength = (logs * [weight for _, weight in self._ensemble.views]).sum(axis=1)
        found = np.zeros(len(parts), ALIGNMENT)
        found["strength"], found["pieces"] = strength, parts
        scores = chance.standardise(strength, chance.terms(*self.traits[ordered.T]))
        found["agreement"] = self._agreements(scores, ordered, stretches, shifts[:, 0])
        found["score"] = chance.confirm(scores, found["agreement"])
        found["shift"] = np.where(swap, -shifts[:, 0], shifts[:, 0]) % 12
        found["stretches"] = np.where(swap[:, None], stretches[:, ::-1], stretches)
        return found

    def _find_key_and_tempo(self, parts: Integers) -> tuple[Integers, Integers]:
        rows, slower = np.arange(len(parts))[:, None], range(1, len(self._ensemble.stretches))
        tempos = np.array([(0, 0), *((s, 0) for s in slower), *((0, s) for s in slower)])
        shifts = likeliest_shifts(self._profiles, parts, self._ensemble.scout.keys)
        level = self._run(self._scout, parts, tempos[0], shifts)
        priors = KEY_PRIORS[: shifts.shape[1]]
        ranks = np.argsort(-level * priors, axis=1, kind="stable")[:, :TEMPO_KEYS]
        others = [self._run(self._scout, parts, tempo, shifts[rows, ranks]) for tempo in tempos[1:]]
        scores = np.hstack([level[rows, ranks], *others]) * np.tile(priors[ranks], len(tempos))
        tempo, key = np.divmod(scores.argmax(axis=1), ranks.shape[1])
        return shifts[rows, ranks[rows, key[:, None]]], tempos[tempo]

    def _run(
        self, sequences: Sequences, parts: Integers, stretches: Integers, shifts: Integers
    ) -> NDArray[np.float64]:
        """The score of each pair of pieces at its stretches, in each of its row of shifts."""
        forms = parts * len(self._ensemble.stretches) + stretches
        jobs = np.column_stack([forms.repeat(shifts.shape[1], axis=0), shifts.ravel()])
        scores = align(sequences, jobs, dmax=False, compute=self._compute).qmax
        return scores.reshape(shifts.shape).astype(np.float64)

    def _agreements(
        self, scores: chance.Floats, parts: Integers, stretches: Integers, shifts: Integers
    ) -> chance.Floats:
        """The second look at each pair whose score is promising."""
        agreements = np.full(len(parts), chance.USUAL_AGREEMENT)
        if view := self._ensemble.traced:
            for row in np.flatnonzero(scores > chance.PROMISING[0]):
                tracks = [self.pieces[piece].track for piece in parts[row]]
                tempos = [self._ensemble.stretches[stretch] for stretch in stretches[row]]
                if all(map(phrases.has_melody, tracks)):
                    agreements[row] = phrases.agreement(view, tracks, tempos, int(shifts[row]))
        return agreements

    def _pack(self, view: View, wanted: set[int] | None = None) -> Sequences:
        """The forms: each piece at each stretch. One that is not `wanted` is left empty."""
        frames = (
            view.frames(piece.track, stretch) if wanted is None or form in wanted else ()
            for form, (piece, stretch) in enumerate(product(self.pieces, self._ensemble.stretches))
        )
        return Sequences.pack(frames, view.settings)


def _remainders(pair: Sequence[Piece], shared: Passages) -> list[Piece]:
    return [piece.without(places) for piece, places in zip(pair, shared, strict=True)]


def score_pairs(
    tracks: Sequence[Track], pairs: Integers, compute: Compute | None = None
) -> NDArray[np.float32]:
    """The score of each row of `pairs`, the same both ways round. Only their tracks are read."""
    rows, places = np.unique(pairs, return_inverse=True)
    scorer = ENSEMBLE.prepare([tracks[row] for row in rows.tolist()], compute or Compute())
    return scorer.score(places.reshape(-1, 2))["score"]

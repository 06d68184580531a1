"""Scoring pairs of tracks with a model. A score depends on its two tracks alone.

Each segment of one track is measured against each segment of the other, and the best of those
counts. If two segments share a passage of the very same sound, such as a jingle, they are scored
again without it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from samesong import progress
from samesong.compute import Compute
from samesong.descriptors import Track
from samesong.matching.features import descriptor_sets
from samesong.matching.features.covariates import TUNELESSNESS
from samesong.matching.features.extractor import Extractor
from samesong.matching.features.record import PairFeatures
from samesong.matching.fingerprints import passages
from samesong.matching.fingerprints.passages import Passages
from samesong.matching.scoring.model import ScoreModel
from samesong.matching.tracks.segments import Segment, segments
from samesong.matching.views import Measures

Integers = NDArray[np.int64]
Scores = NDArray[np.float32]

BATCH_PAIRS = 1 << 14  # scored at a time, which bounds the memory that their jobs take
RESCORED_PAIRS = 64  # scored again at a time, since each such pair has frames of its own
ON_CPU = Compute(device="cpu")  # for a few pairs, which are not worth sending to a GPU or a cluster
# The shifts that count as the same key. Each track has its own estimate of the tuning, so one
# passage of sound may be rounded to neighbouring semitones in the two.
SAME_KEY = (11, 0, 1)


class Scorer:
    """Some tracks, prepared so that any pairs of them can be scored.

    Raises `InputError` if a track lacks a descriptor that one of the model's views needs.
    """

    def __init__(self, model: ScoreModel, tracks: Sequence[Track], compute: Compute) -> None:
        for view in model.features.aligned_views:
            view.check(tracks)
        self.model = model
        cut = [segments(track) for track in tracks]
        self._counts = np.array([len(parts) for parts in cut], np.int64)
        self._firsts = np.cumsum(self._counts) - self._counts
        self._segments, self._compute = [s for parts in cut for s in parts], compute
        sets = [descriptor_sets.number_of(s.track.descriptors) for s in self._segments]
        self._descriptors = np.array(sets, np.int64)
        self._extractors: dict[int, Extractor] = {}  # by the set of descriptors that pairs share
        self._left_out: dict[tuple[int, ...], Passages] = {}  # by the two segments' numbers

    def score(self, pairs: Integers) -> Measures:
        """The scores alone, in the form that a `Collection` takes."""
        return {"score": self.measure(pairs)[1]}

    def measure(self, pairs: Integers) -> tuple[PairFeatures, Scores]:
        """The features and the score of each of `(pairs, 2)` numbers of (query, reference)."""
        counts = self._counts[pairs]
        tries = counts.prod(axis=1)  # pairs of segments
        starts = np.cumsum(tries) - tries
        owners = np.repeat(np.arange(len(pairs)), tries)
        within = np.divmod(np.arange(len(owners)) - starts[owners], counts[owners, 1])
        parts = self._firsts[pairs[owners]] + np.column_stack(within)
        batches, scores = [], np.empty(len(parts), np.float32)
        with progress.task("Comparing", len(pairs)) as advance, progress.listening(None):
            for first in range(0, len(parts), BATCH_PAIRS):
                last = first + BATCH_PAIRS
                features, scores[first:last] = self._measure_segments(parts[first:last])
                batches.append(features)
                advance(int(starts.searchsorted(last) - starts.searchsorted(first)))
        best = np.lexsort((-scores, owners))[starts]
        corrected = scores[best] - self.model.null.best_of(tries)
        return PairFeatures.concatenate(batches)[best], corrected.astype(np.float32)

    def as_aligned(self, features: PairFeatures, row: int) -> list[tuple[Segment, Scores]]:
        """The query's and the reference's segment as they were aligned for one of `measure`'s rows.

        Each comes with its `(frames, dimensions)` in the plot's view, at the tempo that was chosen.
        """
        numbers, stretches = features.segments[row], features.stretches[row]
        pair, extractor = self._pair(numbers), self._extractor(int(features.descriptors[row]))
        if shared := self._left_out.get(tuple(numbers.tolist())):
            pair, settings = _remainders(pair, shared), extractor.settings
            factors = [settings.search.stretches[stretch] for stretch in stretches]
            frames = list(map(settings.plot_view.frames, (s.track for s in pair), factors))
        else:
            forms = extractor.forms(numbers, stretches).tolist()
            frames = list(map(extractor.plot_frames, forms))
        return list(zip(pair, frames, strict=True))

    def _pair(self, numbers: Integers) -> list[Segment]:
        return [self._segments[number] for number in numbers]

    def _extractor(self, descriptors: int) -> Extractor:
        if descriptors not in self._extractors:
            settings = self.model.features
            self._extractors[descriptors] = Extractor(
                settings, descriptors, self._segments, self._compute
            )
        return self._extractors[descriptors]

    def _measure_segments(self, pairs: Integers) -> tuple[PairFeatures, Scores]:
        shared = descriptor_sets.shared(self._descriptors[pairs])
        features = self._extract(self._extractor, pairs, shared)
        tunelessness = features.covariates[..., TUNELESSNESS].min(axis=1)
        scores = self.model.scores(features)
        self._leave_out_shared_sound(features, scores)
        self._limit_speech(pairs, tunelessness, scores)
        return features, scores

    def _leave_out_shared_sound(self, features: PairFeatures, scores: Scores) -> None:
        """Where two segments share a passage, replace their row by that of what remains."""
        rules = self.model.shared_sound
        in_same_key = np.isin(features.shift, SAME_KEY)
        least = np.where(in_same_key, rules.search_in_same_key, rules.search_in_other_keys)
        searched = np.flatnonzero(scores > least)
        for some in np.split(searched, range(RESCORED_PAIRS, len(searched), RESCORED_PAIRS)):
            rows, remainders = [], []
            for row in some:
                pair = self._pair(features.segments[row])
                shared = passages.shared_passages(pair[0].track, pair[1].track)
                if shared and not self._is_excerpt(pair, shared, features.stretches[row].any()):
                    self._left_out[tuple(features.segments[row].tolist())] = shared
                    rows.append(row)
                    remainders += _remainders(pair, shared)
            if rows:
                again, scores[rows] = self._measure_in_twos(remainders)
                features[rows] = replace(again, segments=features.segments[rows])

    def _limit_speech(self, pairs: Integers, tunelessness: Scores, scores: Scores) -> None:
        """Lower the score of two tuneless segments, unless they hold one recording."""
        rules = self.model.shared_sound
        tuneless = tunelessness >= rules.speech_tunelessness
        for row in np.flatnonzero(tuneless & (scores > rules.speech_score)):
            first, second = (segment.track for segment in self._pair(pairs[row]))
            was_cut = tuple(pairs[row].tolist()) in self._left_out
            if was_cut or passages.share_no_sound(first, second):
                scores[row] = rules.speech_score

    def _is_excerpt(self, pair: Sequence[Segment], shared: Passages, stretched: np.bool_) -> bool:
        """Whether shared sound belongs to one of the two songs, and so is no jingle or sample.

        It must be long. It then belongs to a song if either track plays that music again, or if one
        plays it faster than the other: a jingle keeps its speed.
        """
        rules = self.model.shared_sound
        halves = (segment.track.duration / 2 for segment in pair)
        if passages.longest(shared) < min(rules.excerpt_seconds, *halves):
            return False
        if stretched and passages.lengths_differ(shared):
            return True
        # In sequenced music the repeats are shared sound too, so the test below would find none.
        if any(map(passages.is_in_a_loop, (segment.track for segment in pair), shared)):
            return True
        parts = [
            part
            for segment, places in zip(pair, shared, strict=True)
            for part in (segment.only(places), segment.without(places))
        ]
        features, scores = self._measure_in_twos(parts)
        unchanged = (features.shift == 0) & ~features.stretches.any(axis=1)
        return bool((scores[unchanged] >= rules.excerpt_score).any())

    def _measure_in_twos(self, parts: Sequence[Segment]) -> tuple[PairFeatures, Scores]:
        """The first segment with the second, the third with the fourth, and so on."""
        sets = np.array([descriptor_sets.number_of(part.track.descriptors) for part in parts])
        shared, pairs = (
            descriptor_sets.shared(sets.reshape(-1, 2)),
            np.arange(len(parts)).reshape(-1, 2),
        )
        extractor = partial(Extractor, self.model.features, segments=parts, compute=ON_CPU)
        features = self._extract(extractor, pairs, shared)
        return features, self.model.scores(features)

    def _extract(
        self, extractor: Callable[[int], Extractor], pairs: Integers, shared: Integers
    ) -> PairFeatures:
        """The features of pairs, each from the `extractor` for the descriptors that it shares."""
        choices = self.model.is_promising, self.model.is_hopeless
        parts = [
            extractor(descriptors).extract(pairs[shared == descriptors], *choices)
            for descriptors in np.unique(shared).tolist()
        ]
        return PairFeatures.concatenate(parts)[np.argsort(np.argsort(shared, kind="stable"))]


@dataclass(frozen=True)
class ModelComparison:
    """A score model in the role of a view, so that a `Collection` can score all its pairs by it."""

    model: ScoreModel

    @property
    def descriptors(self) -> tuple[str, ...]:
        views = self.model.features.aligned_views
        return tuple(dict.fromkeys(name for view in views for name in view.descriptors))

    def prepare(self, tracks: Sequence[Track], compute: Compute) -> Scorer:
        return Scorer(self.model, tracks, compute)


def score_pairs(
    model: ScoreModel, tracks: Sequence[Track], pairs: Integers, compute: Compute | None = None
) -> Scores:
    """The score of each of `(pairs, 2)` numbers in `tracks`, the same both ways round.

    Only the tracks that the pairs name are read.
    """
    if not len(pairs):
        return np.zeros(0, np.float32)
    rows, places = np.unique(pairs, return_inverse=True)
    scorer = Scorer(model, [tracks[row] for row in rows.tolist()], compute or Compute())
    return scorer.measure(places.reshape(-1, 2))[1]


def _remainders(pair: Sequence[Segment], shared: Passages) -> list[Segment]:
    return [segment.without(places) for segment, places in zip(pair, shared, strict=True)]

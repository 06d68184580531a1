"""Measuring the features of pairs of segments.

A coarse view is aligned in many keys and tempos. The finer views are aligned at the best of those
alone: first one, and then the others unless the pair is already hopeless. The few pairs that look
promising then have their paths verified.
"""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial

import numpy as np
from numpy.typing import NDArray

from samesong.alignment import (
    Sequences,
    Settings,
    align,
    likeliest_shifts,
    quantise,
)
from samesong.alignment.path import StripedPlot
from samesong.compute import Compute
from samesong.descriptors import Track
from samesong.matching.features import descriptor_sets, verification
from samesong.matching.features.covariates import CovariateSettings, covariates
from samesong.matching.features.key_tempo import KeyAndTempo, KeyTempoSearch, find_key_and_tempo
from samesong.matching.features.record import PairFeatures
from samesong.matching.features.verification import PathFeatures
from samesong.matching.tracks.segments import Segment
from samesong.matching.views import View

Integers = NDArray[np.int64]
Floats = NDArray[np.float32]
Bytes = NDArray[np.uint8]
Choice = Callable[[PairFeatures], NDArray[np.bool_]]  # picks some pairs by their features so far

PLOT = "plot"  # the name of the view whose cross recurrence plot gives paths and evidence
WHITENED = "whitened"  # the name of the view that is aligned first, and gives some covariates
KEPT_FRAMES = 8  # the latest forms whose unquantised frames in the plot's view are kept


@dataclass(frozen=True)
class FeatureSettings:
    """Everything that decides the features of a pair.

    `views` are the finer views, each with its name. One is named `PLOT`, and has `Settings`;
    another is named `WHITENED`. Without `verification`, no pair is verified.
    """

    search: KeyTempoSearch
    views: tuple[tuple[str, View], ...]
    covariates: CovariateSettings
    verification: verification.Verification | None

    @property
    def plot_view(self) -> View:
        return dict(self.views)[PLOT]

    @property
    def plot_settings(self) -> Settings:
        assert isinstance(self.plot_view.settings, Settings)
        return self.plot_view.settings

    @property
    def aligned_views(self) -> list[View]:
        return [self.search.view, *(view for _, view in self.views)]

    def only(self, descriptors: int) -> "FeatureSettings":
        """The settings for pairs that share only this set of the default descriptors."""
        lacking = descriptor_sets.names_of(descriptor_sets.ALL & ~descriptors)
        return replace(
            self,
            search=replace(self.search, view=self.search.view.without(lacking)),
            views=tuple((name, view.without(lacking)) for name, view in self.views),
            covariates=replace(self.covariates, view=self.covariates.view.without(lacking)),
        )


class Extractor:
    """Some segments, prepared so that any pairs of them can be measured in one set of descriptors.

    A *form* is a segment at one tempo. Its number is `segment * len(stretches) + stretch`.
    """

    def __init__(
        self,
        settings: FeatureSettings,
        descriptors: int,
        segments: Sequence[Segment],
        compute: Compute,
    ) -> None:
        self.settings = settings = settings.only(descriptors)
        self._descriptors, self._segments, self._compute = descriptors, segments, compute
        self._tempos = len(settings.search.stretches)
        lacking = set(descriptor_sets.names_of(descriptor_sets.ALL & ~descriptors))
        # A view that has none of the shared descriptors is not aligned, and gives no points.
        self._views = {
            name: view for name, view in settings.views if set(view.descriptors) - lacking
        }
        self._frames = partial(_frames, segments, settings.search.stretches)
        self.plot_frames = lru_cache(KEPT_FRAMES)(partial(self._frames, settings.plot_view))
        self._quantised: dict[str, dict[int, Bytes]] = {name: {} for name in self._views}  # by form
        self._tunes: dict[int, verification.Tune] = {}  # by form
        coarse, forms = settings.search.view, range(len(segments) * self._tempos)
        self._coarse = Sequences.pack((self._frames(coarse, f) for f in forms), coarse.settings)
        checksums = [zlib.crc32(self._coarse[form].data) for form in forms[:: self._tempos]]
        self._checksums = np.array(checksums)
        self._profiles = np.array([_mean_chroma(coarse, segment.track) for segment in segments])
        self._covariates = np.array([*map(self._covariates_of, range(len(segments)))])

    def forms(self, segments: Integers, stretches: Integers) -> Integers:
        return segments * self._tempos + stretches

    def extract(
        self, pairs: Integers, is_promising: Choice, is_hopeless: Choice | None = None
    ) -> PairFeatures:
        """The features of `(pairs, 2)` numbers of segments. Order within a pair is immaterial.

        `is_hopeless` picks the pairs that need no more views than the first. `is_promising` picks
        those that are worth the cost of verification, once all views are aligned.
        """
        # The frames decide which of the two is aligned first, so ties break alike both ways round.
        # A feature that tells query from reference must be turned back for the `swapped` pairs.
        swapped = self._checksums[pairs[:, 0]] > self._checksums[pairs[:, 1]]
        ordered, sign = np.where(swapped[:, None], pairs[:, ::-1], pairs), np.where(swapped, -1, 1)
        found = self._key_and_tempo(ordered)
        forms = self.forms(ordered, found.stretches)
        features = PairFeatures(
            segments=pairs.copy(),
            descriptors=np.full(len(pairs), self._descriptors),
            shift=sign * found.shift % 12,
            later_shift=sign * found.shift % 12,
            key_rank=found.rank,
            stretches=np.where(swapped[:, None], found.stretches[:, ::-1], found.stretches),
            points=np.full((len(pairs), len(self.settings.views)), np.nan),
            covariates=self._covariates[pairs],
            verified=np.full((len(pairs), len(PathFeatures._fields)), np.nan, np.float32),
        )
        names = [name for name, _ in self.settings.views]
        features.points[:, names.index(WHITENED)] = self._points(WHITENED, forms, found.shift)
        rows = np.flatnonzero(~is_hopeless(features)) if is_hopeless else np.arange(len(pairs))
        for column, name in enumerate(names):
            if name != WHITENED:
                features.points[rows, column] = self._points(name, forms[rows], found.shift[rows])
        if settings := self.settings.verification:
            for row in np.flatnonzero(is_promising(features)):
                plot_at = partial(StripedPlot.of_job, self._pack(PLOT, forms[row].tolist()), 0, 1)
                shifts = int(found.shift[row]), int(found.other_shift[row])
                query, reference = (self._tune(form, settings) for form in forms[row].tolist())
                features.verified[row], later = verification.verify(
                    plot_at, shifts, query, reference, settings
                )
                features.later_shift[row] = sign[row] * later % 12
        return features

    def _points(self, name: str, forms: Integers, shifts: Integers) -> NDArray[np.float64]:
        """The score of each of `(pairs, 2)` forms in one view, at its shift."""
        if name not in self._views or not len(forms):
            return np.zeros(len(forms))
        needed, places = np.unique(forms, return_inverse=True)
        packed = self._pack(name, needed.tolist())
        return self._align(packed, places.reshape(forms.shape), shifts[:, None])[:, 0]

    def _covariates_of(self, segment: int) -> Floats:
        view, form = self._views[WHITENED], segment * self._tempos
        frames = self._frames(view, form)
        self._quantised[WHITENED][form] = quantise(frames, view.settings.window)
        return covariates(self._segments[segment].track, frames, self.settings.covariates)

    def _key_and_tempo(self, pairs: Integers) -> KeyAndTempo:
        def align_coarsely(stretches: Integers, shifts: Integers) -> NDArray[np.float64]:
            return self._align(self._coarse, self.forms(pairs, stretches), shifts)

        search = self.settings.search
        shifts = likeliest_shifts(self._profiles, pairs, search.view.keys)
        return find_key_and_tempo(search, shifts, align_coarsely)

    def _align(self, view: Sequences, pairs: Integers, shifts: Integers) -> NDArray[np.float64]:
        """The scores of `(pairs, 2)` sequences, in each of their `(pairs, keys)` shifts."""
        jobs = np.column_stack([pairs.repeat(shifts.shape[1], axis=0), shifts.ravel()])
        scores = align(view, jobs, dmax=False, compute=self._compute).qmax
        return scores.reshape(shifts.shape).astype(np.float64)

    def _tune(self, form: int, settings: verification.Verification) -> verification.Tune:
        if form not in self._tunes:
            segment, stretch = divmod(form, self._tempos)
            self._tunes[form] = verification.tune_of(
                self._segments[segment].track,
                self.settings.search.stretches[stretch],
                self._views[PLOT],
                self.plot_frames(form),
                settings,
            )
        return self._tunes[form]

    def _pack(self, name: str, forms: Sequence[int]) -> Sequences:
        """These forms' frames in a view, each of which is quantised only once."""
        view, known = self._views[name], self._quantised[name]
        frames = self.plot_frames if name == PLOT else partial(self._frames, view)
        for form in forms:
            if form not in known:
                known[form] = quantise(frames(form), view.settings.window)
        return Sequences.join([known[form] for form in forms], view.settings)


def _frames(
    segments: Sequence[Segment], stretches: Sequence[float], view: View, form: int
) -> Floats:
    segment, stretch = divmod(form, len(stretches))
    return view.frames(segments[segment].track, stretches[stretch])


def _mean_chroma(view: View, track: Track) -> NDArray[np.float64]:
    """A track's key profile: the sum of a view's frames, before their mean is taken out."""
    plain = View(view.weights, seconds=view.seconds)
    return np.asarray(np.einsum("fd->d", plain.frames(track)), np.float64)

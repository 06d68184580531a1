"""How the features of pairs that share one set of descriptors become scores.

1. A *strength* is the weighted sum of the logarithms of the views' points, less a cost for an
   unlikely key.
2. It is *standardised* by what non-covers with the same covariates reach.
3. If the pair was verified, what was found along its path raises or lowers that.
4. A rising curve gives the result the null model's tail.
"""

from dataclasses import dataclass

import numpy as np

from samesong.matching.features.covariates import LENGTH, TUNELESSNESS
from samesong.matching.features.record import PairFeatures
from samesong.matching.scoring.null_model import HIGH_SCORE, Floats

Numbers = tuple[float, ...]

ADDED_POINTS = 2.0  # to each view's points, before their logarithm is taken
# No view's logarithm counts as further than this under the highest. So a track whose melody is
# silent, for example, can still be found by its harmony.
DEEPEST_VIEW = 2.3


@dataclass(frozen=True)
class Weights:
    """The fitted numbers for one set of `descriptors`.

    Attributes
    ----------
    views, key_rank
        The weight of each of `FeatureSettings.views`, which add up to 1, and of ln(1 + key rank).
    gaps
        Where each view's logarithm usually lies, relative to the others. The views that a hopeless
        pair was spared are estimated with these.
    hopeless
        The standardised score under which a pair is hopeless, going by its first view alone.
    lowest, highest
        The range of each covariate in music. Values beyond it, as for noise or a drone, are
        clipped, because nothing was fitted there.
    high, width
        Weights of the `regressors`. `high` gives the strength that one non-cover in a hundred
        passes. `width`, of the first three, gives how far under that the median lies.
    tuneless
        What each track's tunelessness adds to `high`. Music gives no data to fit it.
    ramp
        Two standardised scores. Pairs above the first are verified, and the result counts in full
        from the second.
    agreement, usual_agreement
        The weight of the melodies' agreement, and its median among verified non-covers.
    shape
        Weights of the `shape_terms`. Their sum can only lower a score, because loops at a steady
        tempo give long, straight paths between any two songs.
    limits
        The least and the most that verification may add. The loss is limited because a path that
        runs a frame off a quick tune finds no agreement.
    knots, knot_scores
        Points of the final curve, which has a slope of 1 outside them.
    """

    descriptors: tuple[str, ...]
    views: Numbers
    key_rank: float
    gaps: Numbers
    hopeless: float
    lowest: Numbers
    highest: Numbers
    high: Numbers
    width: Numbers
    tuneless: float
    ramp: tuple[float, float]
    agreement: float
    usual_agreement: float
    shape: Numbers
    limits: tuple[float, float]
    knots: Numbers
    knot_scores: Numbers

    def logs(self, features: PairFeatures) -> Floats:
        """`(pairs, views)`: the logarithms of the views' points."""
        logs = np.log(features.points + ADDED_POINTS)
        estimates = np.fmax.reduce(logs - self.gaps, axis=1, keepdims=True) + self.gaps
        logs = np.where(np.isnan(logs), estimates, logs)
        return np.asarray(np.maximum(logs, logs.max(axis=1, keepdims=True) - DEEPEST_VIEW))

    def strengths(self, features: PairFeatures) -> Floats:
        fused = (self.logs(features) * self.views).sum(axis=1)
        return np.asarray(fused + self.key_rank * np.log1p(features.key_rank))

    def regressors(self, features: PairFeatures) -> Floats:
        """A constant, the shorter and the longer length, and the sums of the other covariates."""
        covariates = features.covariates[..., :TUNELESSNESS].clip(self.lowest, self.highest)
        lengths, sums = np.sort(covariates[..., LENGTH]), covariates[..., LENGTH + 1 :].sum(axis=1)
        return np.column_stack([np.ones(len(features)), lengths, sums])

    def standardised(self, features: PairFeatures) -> Floats:
        terms = self.regressors(features)
        tunelessness = features.covariates[..., TUNELESSNESS].sum(axis=1)
        high = (terms * self.high).sum(axis=1) + self.tuneless * tunelessness
        width = (terms[:, : len(self.width)] * self.width).sum(axis=1)
        return np.asarray(HIGH_SCORE * (1 + (self.strengths(features) - high) / width))

    def shape_terms(self, features: PairFeatures) -> Floats:
        """The first three regressors, and then the path features after the first, the agreement."""
        return np.column_stack([self.regressors(features)[:, :3], features.verified[:, 1:]])

    def uncurved(self, features: PairFeatures) -> Floats:
        """The scores before the final curve."""
        scores = self.standardised(features)
        rows = np.flatnonzero(~np.isnan(features.verified[:, 0]))
        changes = (self.shape_terms(features[rows]) * self.shape).sum(axis=1).clip(max=0)
        changes += self.agreement * (features.verified[rows, 0] - self.usual_agreement)
        scores[rows] += np.interp(scores[rows], self.ramp, (0, 1)) * changes.clip(*self.limits)
        return scores

    def scores(self, features: PairFeatures) -> Floats:
        scores = self.uncurved(features)
        offsets = np.subtract(self.knot_scores, self.knots)
        return np.asarray(scores + np.interp(scores, self.knots, offsets))

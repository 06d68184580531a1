"""Fit a score model to the Songbook's train split, and write it.

python benchmarks/fit_model.py --cache DIR --out FILE [--start FILE]

The views and the other settings that are not fitted come from `--start`, by default the model that
ships. It takes about ten minutes on two cores, once the Songbook has been performed.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from itertools import repeat
from pathlib import Path

import large_sets
import numpy as np
from degrading import degraded
from probes import probe_scores
from scipy.special import expit

from samesong.compute import Compute
from samesong.matching.features import descriptor_sets, progressions
from samesong.matching.features.covariates import TUNELESSNESS
from samesong.matching.features.extractor import Extractor
from samesong.matching.scoring.model import DEFAULT_FILE, ScoreModel
from samesong.matching.scoring.null_model import HIGH_SCORE, HIGH_SHARE
from samesong.matching.tracks.segments import segments

SOURCE = (
    "Made by benchmarks/fit_model.py from performances of the Songbook's train split, which is "
    "from the Lakh MIDI Dataset by Colin Raffel (CC BY 4.0)."
)
ONE_CORE = Compute(threads=1)  # each set of descriptors is fitted in a process of its own
COMMON_SETS = (("hpcp", "melody", "bass"), ("hpcp",))
RARE_SHARE = 0.4  # of the works, from which each other set of descriptors is fitted
RANDOM_PAIRS = 12  # non-covers for each track
# The tail of the non-covers lies mostly among the pairs with the best sketches, so those are
# sampled more densely. These are the shares of all pairs at which each layer ends.
LAYERS = (0.01, 0.1)
TAIL_SHARES = (1e-3, 2e-4, 4e-5)  # further out, misnamed files would be taken for the tail
RIDGE = 5e-3  # of the logistic regressions, on standardised terms
FAR = 30.0  # of uncurved score, over which the curve keeps the slope of the tail


class Sample:
    """Two degraded copies of some performances. Covers pair any copies, non-covers the first."""

    def __init__(self, model, songs, names):
        random = np.random.default_rng(descriptor_sets.number_of(names))
        works, counts = np.unique(songs.works, return_counts=True)
        share = 1 if names in COMMON_SETS else RARE_SHARE
        chosen = works[(counts > 1) & (random.random(len(works)) < share)]
        is_chosen = np.isin(songs.works, chosen)
        # No two get the same song mixed in, or they would have something in common.
        beside = songs.only(random.permutation(np.flatnonzero(~is_chosen))).tracks
        songs = songs.only(np.flatnonzero(is_chosen))
        tracks = [
            degraded(track, beside[number % len(beside)], names, random)
            for number, track in enumerate(songs.tracks * 2)
        ]
        parts, count = [segments(track)[0] for track in tracks], len(songs)
        self.extractor = Extractor(
            model.features, descriptor_sets.number_of(names), parts, ONE_CORE
        )
        earlier, same = np.tri(count, k=-1, dtype=bool), songs.works[:, None] == songs.works
        covers = np.argwhere(earlier & same)
        self.covers = np.vstack([covers + count * np.array(copies) for copies in np.ndindex(2, 2)])
        others, size = np.argwhere(earlier & ~same), RANDOM_PAIRS * count

        def sampled(pairs):
            return pairs[random.random(len(pairs)) < size / len(pairs)]

        self.random = sampled(others)
        coarse = large_sets.coarse_triangle([part.track for part in parts[:count]], ONE_CORE)
        coarse = coarse[tuple(others.T)]
        numbers = np.digitize(-coarse, np.quantile(-coarse, LAYERS))
        layers = [sampled(others[numbers == layer]) for layer in range(len(LAYERS) + 1)]
        sizes = list(map(len, layers))
        self.layered = np.vstack(layers)
        self.shares = np.repeat(np.diff([0, *LAYERS, 1]) / sizes, sizes)  # that each stands for

    def features(self, pairs, weights=None):
        """Verified where they are promising by these `weights`, if any are given."""

        def is_promising(features):
            scores = weights.standardised(features) if weights else np.zeros(len(features))
            return scores > (weights.ramp[0] if weights else 0)

        return self.extractor.extract(pairs, is_promising)


def quantile_line(terms, values, share):
    """Linear quantile regression, by reweighted least squares with a slight ridge."""
    line, ridge = np.linalg.lstsq(terms, values)[0], np.eye(terms.shape[1])
    for _ in range(60):
        misses = values - terms @ line
        weights = np.where(misses > 0, 1 - share, share) / np.maximum(np.abs(misses), 0.01)
        line = np.linalg.solve((terms.T * weights) @ terms + ridge, (terms.T * weights) @ values)
    return line


def logistic(covers, non_covers, counts=1):
    """The weights, with no constant, of a logistic regression in which both classes weigh alike.

    `counts` says for how many non-covers each row of those stands.
    """
    terms = np.vstack([covers, non_covers])
    scales = terms.std(axis=0) + 1e-9
    terms = np.column_stack([(terms - terms.mean(axis=0)) / scales, np.ones(len(terms))])
    labels = np.arange(len(terms)) < len(covers)
    counts = np.broadcast_to(counts, len(non_covers))
    shares = np.r_[np.full(len(covers), 1 / len(covers)), counts / counts.sum()]
    line, ridge = np.zeros(terms.shape[1]), RIDGE * np.eye(terms.shape[1])
    for _ in range(25):
        chances = expit(terms @ line)
        curvature = (terms.T * shares * chances * (1 - chances)) @ terms + ridge
        line += np.linalg.solve(curvature, terms.T @ (shares * (labels - chances)) - ridge @ line)
    return line[:-1] / scales


def rounded(values):
    return tuple(np.round(np.asarray(values, float), 3).tolist())


def with_standardisation(weights, covers, non_covers):
    """Weigh the views by what tells covers from non-covers, and then fit the scale."""
    covariates = non_covers.covariates[..., :TUNELESSNESS].reshape(-1, TUNELESSNESS)
    lowest, highest = map(rounded, np.quantile(covariates, [0.002, 0.998], axis=0))
    logs = weights.logs(non_covers)
    gaps = rounded(np.median(logs - logs.mean(axis=1, keepdims=True), axis=0))
    weights = replace(weights, lowest=lowest, highest=highest, gaps=gaps)
    aligned = non_covers.points.any(axis=0)

    def terms(features):
        logs = weights.logs(features)[:, aligned]
        return np.column_stack([logs, np.log1p(features.key_rank), weights.regressors(features)])

    line, views = logistic(terms(covers), terms(non_covers)), np.zeros(len(aligned))
    views[aligned] = line[: aligned.sum()].clip(min=0)
    key_rank = round(float(line[aligned.sum()] / views.sum()), 3)
    # Halfway to equal weights: left alone, the fit trusts what is synthetic about the performances.
    views = (views / views.sum() + aligned / aligned.sum()) / 2
    weights = replace(weights, views=rounded(views), key_rank=key_rank)
    strengths, regressors = weights.strengths(non_covers), weights.regressors(non_covers)
    high = quantile_line(regressors, strengths, HIGH_SHARE)
    width = quantile_line(regressors[:, :3], regressors @ high - strengths, 0.5)
    return replace(weights, high=rounded(high), width=rounded(width))


def with_verification(weights, covers, non_covers, shares):
    """Weigh the path features in units of the standardised score, so that the usual non-cover that
    is verified keeps its score. Each non-cover stands for its share of all."""

    def terms(features):
        rows = ~np.isnan(features.verified[:, 0])
        some = features[rows]
        scores, agreements = weights.standardised(some), some.verified[:, 0]
        return np.column_stack([scores, agreements, weights.shape_terms(some)]), rows

    usual, rows = terms(non_covers)
    line = logistic(terms(covers)[0], usual, shares[rows])
    means = np.average(usual, axis=0, weights=shares[rows])
    agreement, _, *shape = line[1:] / line[0]
    median = np.quantile(usual[:, 1], 0.5, weights=shares[rows], method="inverted_cdf")
    agreement, usual_agreement = rounded([agreement, median])
    shape = rounded([-means[3:] @ shape, *shape])
    return replace(weights, agreement=agreement, usual_agreement=usual_agreement, shape=shape)


def with_curve(weights, null, non_covers, shares):
    """Map the non-covers' quantiles to those of the null model."""
    scores = weights.uncurved(non_covers)
    order = np.argsort(-scores)
    knots = np.interp([0.5, HIGH_SHARE, *TAIL_SHARES], shares[order].cumsum(), scores[order])
    wanted = np.r_[0, HIGH_SCORE, null.threshold(TAIL_SHARES)]
    slope = (wanted[-1] - wanted[2]) / (knots[-1] - knots[2])
    knots, wanted = np.append(knots, knots[-1] + FAR), np.append(wanted, wanted[-1] + FAR * slope)
    return replace(weights, knots=rounded(knots), knot_scores=rounded(wanted))


def fitted(model, songs, weights):
    sample = Sample(model, songs, weights.descriptors)
    weights = with_standardisation(weights, *map(sample.features, (sample.covers, sample.random)))
    covers = sample.features(sample.covers, weights)
    non_covers = sample.features(sample.layered, weights), sample.shares
    weights = with_curve(with_verification(weights, covers, *non_covers), model.null, *non_covers)
    found = [np.mean(weights.scores(covers) >= model.null.threshold(x)) for x in (1e-3, 1e-6)]
    print(
        f"{'+'.join(weights.descriptors)}: {found[0]:.1%} of the covers pass one non-cover in "
        f"a thousand, and {found[1]:.1%} one in a million",
        flush=True,
    )
    return weights


def with_progressions(model, songs):
    surprisals = progressions.surprisals(songs.tracks)
    verification = replace(model.features.verification, surprisals=surprisals)
    return replace(model, features=replace(model.features, verification=verification))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cache", type=Path, required=True, help="keep the Songbook's tracks here")
    parser.add_argument("--out", type=Path, required=True, help="write the fitted model here")
    parser.add_argument("--start", type=Path, default=DEFAULT_FILE, help="the model to start from")
    args = parser.parse_args()
    songs = large_sets.songbook(args.cache)
    songs = songs.only(np.flatnonzero(songs.seen))
    model = with_progressions(ScoreModel.load(args.start), songs)
    with ProcessPoolExecutor() as pool:
        weights = list(pool.map(fitted, repeat(model), repeat(songs), model.weights))
    model = replace(model, weights=tuple(weights), source=SOURCE)
    replace(model, probe_scores=probe_scores(model)).save(args.out)


if __name__ == "__main__":
    main()

"""Fit the constants of `matching/chance.py` to unrelated pairs, and check `compare`'s verdicts.

python benchmarks/calibration.py COVERS ARRANGEMENTS [--others FOLDER]
"""

import argparse
from pathlib import Path

import music
import numpy as np

from samesong.compute import Compute
from samesong.matching import chance
from samesong.matching.ensemble import ENSEMBLE
from samesong.matching.pieces import cut
from samesong.matching.verdicts import PAIR_BAR, PAIR_CHANCE

PAIRS = 70_000  # of each kind
FITTED_PAIRS = 20_000  # of those, so that no kind outweighs the others
FOLDS = 5


def clips(songs, seconds):
    tracks = [cut(t, t.duration / 3, t.duration / 3 + seconds).track for t in songs.tracks]
    return music.Music(tracks, songs.works, songs.paths)


def sample(first, second):
    """The strengths, terms, agreements and works of some pairs."""
    both = first if first is second else first + second
    everything = np.ones((len(first), len(second)))
    pairs = np.argwhere(np.tril(everything, -1) if first is second else everything)
    pairs[:, 1] += len(both) - len(second)
    pairs = pairs[np.sort(np.random.default_rng(0).permutation(len(pairs))[:PAIRS])]
    scorer = ENSEMBLE.prepare(both.tracks, Compute())
    found = scorer.alignments(pairs)
    terms = chance.terms(*scorer.traits[found["pieces"].T])
    return found["strength"], terms, found["agreement"], both.works[pairs]


def scores(strengths, terms, agreements, *model):
    return chance.confirm(chance.standardise(strengths, terms, *model), agreements)


def strangers(samples, without=()):
    """The strengths, terms and agreements of the unrelated pairs, `without` some works."""
    *parts, works = map(np.concatenate, zip(*samples, strict=True))
    kept = (works[:, 0] != works[:, 1]) & ~np.isin(works, without).any(axis=1)
    return [part[kept] for part in parts]


def quantile_line(terms, values, share):
    """Linear quantile regression, by reweighted least squares."""
    line = np.linalg.lstsq(terms, values)[0]
    for _ in range(60):
        misses = values - terms @ line
        weights = np.where(misses > 0, 1 - share, share) / np.maximum(np.abs(misses), 0.01)
        line = np.linalg.solve((terms.T * weights) @ terms, (terms.T * weights) @ values)
    return line


def fit(strengths, terms):
    terms = terms[:, :-1]  # music says nothing about the weight of being tuneless
    high = quantile_line(terms, strengths, chance.HIGH_SHARE)
    return high, quantile_line(terms[:, :3], terms @ high - strengths, 0.5)


def tail(values):
    """An exponential through the scores where bars lie, as far as the third highest."""
    shares = np.geomspace(PAIR_CHANCE, 3 / len(values), 12)
    scale, start = np.polyfit(np.log(1e-3 / shares), np.quantile(values, 1 - shares), 1)
    return start, scale


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    music.add_arguments(parser)
    parser.add_argument("--others", type=Path, help="unrelated music, one folder per source")
    args = parser.parse_args()
    covers, arranged = (music.load(f, args.cache) for f in (args.covers, args.arrangements))
    arranged = arranged.rightly_labelled()
    half_minutes = clips(covers, 30)
    kinds = {
        "songs": sample(covers, covers),
        "arrangements": sample(arranged, arranged),
        "song, arrangement": sample(covers, arranged),
        "30 s, song": sample(half_minutes, covers),
        "12 s, song": sample(clips(covers, 12), covers),
        "30 s, 30 s": sample(half_minutes, half_minutes),
    }
    few = [
        [part[np.random.default_rng(0).permutation(len(part))[:FITTED_PAIRS]] for part in kind]
        for kind in kinds.values()
    ]
    if args.others:
        others = music.load(args.others, args.cache)
        kinds |= {"others": sample(others, others), "song, other": sample(covers, others)}
    high, width = fit(*strangers(few)[:2])
    print(f"HIGH = {tuple(high.round(3).tolist())}\nWIDTH = {tuple(width.round(3).tolist())}")
    print("TAIL_START, TAIL_SCALE =", np.round(tail(scores(*strangers(kinds.values()))), 2))
    print("\n| Unrelated pairs | Median | 1 in 100 | 1 in 1,000 | Highest | `version` |")
    print("|---|---|---|---|---|---|")
    for name, (*parts, work) in kinds.items():
        z = scores(*parts)[work[:, 0] != work[:, 1]]
        figures = " | ".join(f"{x:.2f}" for x in np.quantile(z, [0.5, 0.99, 0.999, 1]))
        print(f"| {name} | {figures} | {(z >= PAIR_BAR).sum()} of {len(z):,} |")

    print("\n| Covers that pass 1 stranger in | 5,000 | 100,000 | 10,000,000 |\n|---|---|---|---|")
    for look, weight in (("with", 1), ("without", 0)):

        def scored(strength, term, agreement, weight=weight):
            usual = chance.USUAL_AGREEMENT
            return scores(strength, term, usual + weight * (agreement - usual))

        start, scale = tail(scored(*strangers(kinds.values())))
        for name in ("songs", "arrangements", "30 s, song"):
            *parts, work = kinds[name]
            z = scored(*parts)[work[:, 0] == work[:, 1]]
            shares = (np.mean(z >= start + scale * np.log(n / 1000)) for n in (5e3, 1e5, 1e7))
            print(f"| {name}, {look} the second look | {' | '.join(f'{x:.0%}' for x in shares)} |")

    # Each pair of songs is judged by constants fitted without either of its works.
    strength, term, agreement, work = kinds["songs"]
    names = np.unique(work)
    folds, called = names.searchsorted(work) % FOLDS, np.zeros(len(work), bool)
    for held in np.unique(np.sort(folds), axis=0):
        held_works = names[np.isin(np.arange(len(names)) % FOLDS, held)]
        model = fit(*strangers(few, held_works)[:2])
        start, scale = tail(scores(*strangers(kinds.values(), held_works), *model))
        rows = (np.sort(folds) == held).all(axis=1)
        bar = start + scale * np.log(1e-3 / PAIR_CHANCE)
        called[rows] = scores(strength[rows], term[rows], agreement[rows], *model) >= bar
    same = work[:, 0] == work[:, 1]
    as_shipped = scores(strength, term, agreement) >= PAIR_BAR
    for name, calls in (("Held out", called), ("As shipped", as_shipped)):
        print(
            f"\n{name}: `version` for {calls[same].sum()} of {same.sum()} cover pairs "
            f"and {calls[~same].sum()} of {(~same).sum()} others"
        )


if __name__ == "__main__":
    main()

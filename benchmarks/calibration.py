"""Fit the constants of `matching/chance.py` to unrelated pairs, and check `compare`'s verdicts.

python benchmarks/calibration.py COVERS ARRANGEMENTS
"""

import argparse

import music
import numpy as np

from samesong.compute import Compute
from samesong.matching import chance
from samesong.matching.chance import standardise as scores
from samesong.matching.ensemble import ENSEMBLE
from samesong.matching.pieces import cut
from samesong.matching.verdicts import PAIR_BAR, PAIR_CHANCE

PAIRS = 20_000  # of each kind
FOLDS = 5


def clips(songs, seconds):
    tracks = [cut(t, t.duration / 3, t.duration / 3 + seconds).track for t in songs.tracks]
    return music.Music(tracks, songs.works, songs.paths)


def sample(first, second):
    """The strengths, terms and works of some pairs."""
    both = first if first is second else first + second
    everything = np.ones((len(first), len(second)))
    pairs = np.argwhere(np.tril(everything, -1) if first is second else everything)
    pairs[:, 1] += len(both) - len(second)
    pairs = pairs[np.sort(np.random.default_rng(0).permutation(len(pairs))[:PAIRS])]
    scorer = ENSEMBLE.prepare(both.tracks, Compute())
    found = scorer.alignments(pairs)
    return found["strength"], chance.terms(*scorer.traits[found["pieces"].T]), both.works[pairs]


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
    """An exponential through the top hundredth. Ranks, not means: some works are mislabelled."""
    shares = np.geomspace(1e-2, max(3e-4, 5 / len(values)), 12)
    scale, start = np.polyfit(np.log(1e-3 / shares), np.quantile(values, 1 - shares), 1)
    return start, scale


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    music.add_arguments(parser)
    args = parser.parse_args()
    covers, arranged = (music.load(f, args.cache) for f in (args.covers, args.arrangements))
    half_minutes = clips(covers, 30)
    kinds = {
        "songs": sample(covers, covers),
        "arrangements": sample(arranged, arranged),
        "song, arrangement": sample(covers, arranged),
        "30 s, song": sample(half_minutes, covers),
        "12 s, song": sample(clips(covers, 12), covers),
        "30 s, 30 s": sample(half_minutes, half_minutes),
    }
    strengths, terms, works = map(np.concatenate, zip(*kinds.values(), strict=True))
    unrelated = works[:, 0] != works[:, 1]
    model = fit(strengths[unrelated], terms[unrelated])
    print("HIGH =", tuple(model[0].round(3).tolist()))
    print("WIDTH =", tuple(model[1].round(3).tolist()))
    print(
        "TAIL_START, TAIL_SCALE =", np.round(tail(scores(strengths, terms, *model)[unrelated]), 2)
    )
    print(
        "\n| Unrelated pairs, as shipped | Median | Deviation | 1 in 100 | 1 in 1,000 | `version` |"
    )
    print("|---|---|---|---|---|---|")
    for name, (strength, term, work) in kinds.items():
        z = scores(strength, term)[work[:, 0] != work[:, 1]]
        figures = " | ".join(
            f"{x:.2f}" for x in (np.median(z), z.std(), *np.quantile(z, [0.99, 0.999]))
        )
        print(f"| {name} | {figures} | {(z >= PAIR_BAR).sum()} of {len(z)} |")

    # Each pair of songs is judged by constants fitted without either of its works.
    strength, term, work = kinds["songs"]
    names = np.unique(work)
    folds, called = names.searchsorted(work) % FOLDS, np.zeros(len(work), bool)
    for held in np.unique(np.sort(folds), axis=0):
        held_works = names[np.isin(np.arange(len(names)) % FOLDS, held)]
        rest = unrelated & ~np.isin(works, held_works).any(axis=1)
        model = fit(strengths[rest], terms[rest])
        start, scale = tail(scores(strengths[rest], terms[rest], *model))
        rows = (np.sort(folds) == held).all(axis=1)
        bar = start + scale * np.log(1e-3 / PAIR_CHANCE)
        called[rows] = scores(strength[rows], term[rows], *model) >= bar
    same = work[:, 0] == work[:, 1]
    for name, calls in (("Held out", called), ("As shipped", scores(strength, term) >= PAIR_BAR)):
        print(
            f"\n{name}: `version` for {calls[same].sum()} of {same.sum()} cover pairs "
            f"and {calls[~same].sum()} of {(~same).sum()} others"
        )


if __name__ == "__main__":
    main()

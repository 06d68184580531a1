"""What the cascade and sparse graphs cost in accuracy, and how confusable the synthetic tracks are.

python benchmarks/candidates.py COVERS ARRANGEMENTS [--only fit tails accuracy threshold]
"""

import argparse

import music
import numpy as np
import synthetic

from samesong.compute import Compute
from samesong.evaluation.metrics import measure
from samesong.fusion import Sparse
from samesong.matching.candidates import budget, sketches
from samesong.matching.candidates.embedding_index import EmbeddingIndex
from samesong.matching.candidates.entries import entries_of
from samesong.matching.candidates.shards import Shard
from samesong.matching.collection import Collection, SparseCollection
from samesong.matching.default import rerank
from samesong.matching.paper import TLSFP
from samesong.matching.retrieval.cascade import Cascade
from samesong.matching.scoring import thresholds
from samesong.matching.scoring.model import default_model
from samesong.matching.scoring.scorer import ModelComparison, score_pairs
from samesong.matching.works.neighbours import Neighbours

COMPUTE, MODEL = Compute(), default_model()
SHARES = (0.5, 0.9, 0.99, 0.999, 0.9999)
SYNTHETIC_PAIRS = 50_000
THRESHOLD_TRACKS, THRESHOLD_QUERIES = 4000, 10


def coarse(queries, tracks):
    return sketches.coarse_scores(queries, list(map(sketches.sketch, tracks)), COMPUTE)


def indexed(tracks):
    return EmbeddingIndex([Shard.of(enumerate(entries_of(tracks)))], np.arange(len(tracks)), tracks)


def fit(covers, arranged):
    """The constants of `sketches.py`: least squares, and again for the residuals' size."""
    few = arranged.only(np.arange(0, len(arranged), 4))
    long, short, shortest = (covers.clips(seconds) for seconds in (100, 30, 12))
    kinds = [(covers, covers), (few, few), (long, covers), (short, covers), (covers, short)]
    samples = []
    for queries, tracks in [*kinds, (shortest, covers), (short, short)]:
        forms = [
            sketches.sketch_segment(t, stretch)
            for t in queries.tracks
            for stretch in sketches.QUICK.stretches
        ]
        both = sketches.strengths(forms, list(map(sketches.sketch_segment, tracks.tracks)), COMPUTE)
        samples.append([part[(queries.works[:, None] != tracks.works).ravel()] for part in both])
    strengths, terms = map(np.concatenate, zip(*samples, strict=True))
    spread = np.zeros(terms.shape[1])
    for _ in range(3):
        weights = np.exp(-terms @ spread)
        mean = np.linalg.lstsq(terms * weights[:, None], strengths * weights)[0]
        spread = np.linalg.lstsq(terms, np.log(np.abs(strengths - terms @ mean) + 1e-3))[0]
        spread[0] += np.log(np.std((strengths - terms @ mean) / np.exp(terms @ spread)))
    print(f"MEAN = {tuple(mean.round(3).tolist())}\nSPREAD = {tuple(spread.round(3).tolist())}")


def tails(covers, arranged):
    made = [synthetic.track(seed) for seed in range(1100)]
    real = covers + arranged.rightly_labelled()
    unrelated = np.argwhere(np.tril(real.works[:, None] != real.works))
    drawn = np.random.default_rng(0).permutation(100 * 1000)[:SYNTHETIC_PAIRS]
    drawn = np.column_stack(np.divmod(np.sort(drawn), 1000))
    print("| Unrelated pairs | Score | Pairs | Median | 1 in 10 | 100 | 1,000 | 10,000 |")
    print("|---|---|---|---|---|---|---|---|")
    for name, queries, tracks, pairs in (
        ("real, real", real.tracks, real.tracks, unrelated),
        ("real, synthetic", covers.tracks[:100], made[100:], drawn),
        ("synthetic, synthetic", made[:100], made[100:], drawn),
    ):
        rough = coarse(queries, tracks)[tuple(pairs.T)]
        full = score_pairs(MODEL, queries + tracks, pairs + np.array([0, len(queries)]))
        for kind, scores in (("coarse", rough), ("full", full)):
            figures = " | ".join(f"{x:.2f}" for x in np.quantile(scores, SHARES))
            print(f"| {name} | {kind} | {len(scores):,} | {figures} |")


def accuracy(covers, arranged):
    """Tracks outside a list are ranked after it, by their coarse scores."""
    print("| MAP | Candidates | Pairs scored | Pair scores | `default` | `tlsfp` |")
    print("|---|---|---|---|---|---|")
    for name, songs in (("Covers", covers), ("Arrangements", arranged)):
        collection, rough = Collection(songs.tracks), coarse(songs.tracks, songs.tracks)
        full = collection.scores(ModelComparison(MODEL))["score"]
        maps = [measure(m, songs.works).map for m in (full, rerank(full), TLSFP.fuse(collection))]
        print(f"| {name} | all | 100% | {' | '.join(f'{x:.3f}' for x in maps)} |")
        share, *maps = forced(songs, full, rough)
        cells = name, budget.GROUP_CANDIDATES, f"{share:.0%}", *(f"{x:.3f}" for x in maps)
        print(f"| {' | '.join(map(str, cells))} |")


def forced(songs, full, rough):
    """The share of pairs scored and each MAP, if an index chooses as it does for `groups`."""
    count, kept = len(songs), np.full(full.shape, -np.inf, np.float32)
    found = indexed(songs.tracks).for_members(range(count), budget.GROUP_CANDIDATES, COMPUTE)
    for a, b in enumerate(found):
        kept[a, b] = kept[b, a] = full[a, b]
    a, b = Neighbours.of(kept).two_hop_pairs(MODEL.null, np.ones(count, bool)).T
    kept[a, b] = kept[b, a] = full[a, b]
    columns = Neighbours.of(kept).columns()
    listed = Sparse(np.take_along_axis(full, columns, axis=1), columns)
    fused = listed, rerank(listed), TLSFP.fuse(SparseCollection(songs.tracks, columns))
    maps = [measure(square(scores, rough), songs.works).map for scores in fused]
    return np.isfinite(kept).sum() / count / (count - 1), *maps


def square(scores, rough):
    matrix = rough.astype(np.float64) - 1000
    np.put_along_axis(matrix, scores.columns, scores, axis=1)
    return matrix


def threshold(covers, arranged):
    """The index overlooks some of the best non-covers, which must not lower the threshold."""
    tracks = [synthetic.track(seed) for seed in range(THRESHOLD_TRACKS)]
    queries = covers.tracks[:: len(covers) // THRESHOLD_QUERIES]
    full = Cascade(tracks).score_queries(queries)
    kept = Cascade(tracks, index=indexed(tracks)).score_queries(queries)
    rises = [
        thresholds.for_search(MODEL.null, some) - thresholds.for_search(MODEL.null, every)
        for some, every in zip(kept, full, strict=True)
    ]
    print(f"Among its candidates, a threshold moves {np.mean(rises):+.2f} ± {np.std(rises):.2f}")


JOBS = {job.__name__: job for job in (fit, tails, accuracy, threshold)}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    music.add_arguments(parser)
    parser.add_argument("--only", nargs="+", choices=JOBS, default=list(JOBS))
    args = parser.parse_args()
    covers, arranged = (music.load(f, args.cache) for f in (args.covers, args.arrangements))
    for name in args.only:
        JOBS[name](covers, arranged)
        print(flush=True)


if __name__ == "__main__":
    main()

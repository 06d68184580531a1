"""Groups, searches, probabilities and false matches in a large labelled collection.

Every track is in the library. Figures count the works on which nothing was chosen: the Songbook's
test split, and the works of SHS100K with odd numbers. `--seen` counts the others instead.
"""

import argparse
import shutil
import tempfile
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import large_sets
import music
import numpy as np

import samesong
from samesong.library.store import database
from samesong.library.store.recordings import StoredTracks
from samesong.matching.candidates import budget
from samesong.matching.scoring.scorer import Scorer

SIZES = {
    "2": (2, 2),
    "3 to 5": (3, 5),
    "6 to 15": (6, 15),
    "16 or more": (16, 10**6),
    "All": (2, 10**6),
}
RANKED = 100  # results asked of a search, or three for each version if that is more
BANDS = {0.5: (0.4, 0.6), 0.9: (0.85, 0.95), 0.99: (0.98, 0.995)}  # of the probabilities
AMONG = 400  # unrelated tracks, among which Covers50 is hidden
LAYERS, LAYER_PAIRS = (0.0005, 0.005, 0.05), 20_000  # see `null`


def row_of(item):
    return int(Path(item.path).name)


def filled(folder, songs, rows):
    """Each track's path is its number. A library that was kept is used as it is."""
    library = samesong.Library(folder)
    if not library.count():
        library.add_tracks((f"/tracks/{row}", songs.tracks[row]) for row in rows)
    return library


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_head(*cells):
    print_row(*cells)
    print("|---" * len(cells) + "|")


class Bench:
    def __init__(self, songs, args):
        self.songs, self.args, self.works = songs, args, songs.works
        self.counted = songs.seen == args.seen
        self.sizes = np.bincount(self.works)[self.works]
        self.library = filled(args.keep / args.set, songs, range(len(songs)))

    def by_size(self):
        for name, (least, most) in SIZES.items():
            if (rows := self.counted & (self.sizes >= least) & (self.sizes <= most)).any():
                yield name, rows | (self.counted & (name == "All"))

    def groups(self):
        """A pair counts half for each of its tracks that is counted."""
        start, pending = time.perf_counter(), self.library.pending()
        right, together = partners(self.library.groups(), self.works)
        print(f"{time.perf_counter() - start:.1f} s, with {pending:,} pairs still to compare\n")
        print_head(
            "Versions of the work",
            "Tracks",
            "Precision",
            "Recall",
            "Tracks with a version that are grouped with one",
        )
        for name, rows in self.by_size():
            found, covered = right[rows].sum(), rows & (self.sizes > 1)
            shares = found / together[rows].sum(), found / (self.sizes[rows] - 1).sum()
            shares = *shares, np.mean(right[covered] > 0)
            print_row(name, rows.sum(), *(f"{share:.3f}" for share in shares))

    def candidates(self):
        """The share of the queries' versions that lie among their first so many candidates."""
        queries = [row for row in self._queries() if self.sizes[row] > 1]
        left = np.setdiff1d(range(len(self.songs)), queries)
        rows = {entry.digest: row_of(entry) for entry in self.library.tracks()}
        digests = sorted(digest for digest, row in rows.items() if row not in queries)
        works = self.works[[rows[digest] for digest in digests]]
        versions = np.bincount(self.works[left])[self.works[queries]]
        print_head("Candidates", "Of the cover pairs", "Of each query's versions, on average")
        with (
            database.snapshot(self.library.folder) as db,
            self.library._matcher(exhaustive=False).cascade(StoredTracks(db, digests)) as cascade,
        ):
            for count in (budget.SEARCH_CANDIDATES, 400):
                asked = [self.songs.tracks[row] for row in queries]
                found = cascade.index.for_queries(asked, count, cascade.compute)
                held = [sum(works[f] == self.works[q]) for f, q in zip(found, queries, strict=True)]
                shares = sum(held) / versions.sum(), np.mean(held / versions)
                print_row(count, *(f"{share:.3f}" for share in shares))

    def regroup(self):
        with tempfile.TemporaryDirectory(dir=self.args.keep) as folder:
            self.library.groups()
            copy = samesong.Library(
                shutil.copytree(self.library.folder, folder, dirs_exist_ok=True)
            )
            new = (replace(t, duration=t.duration + 1e-3) for t in self.songs.tracks[::800][:10])
            copy.add_tracks((f"/new/{number}", track) for number, track in enumerate(new))
            start = time.perf_counter()
            copy.groups()
        print(f"`groups` after ten more tracks: {time.perf_counter() - start:.1f} s")

    def searches(self):
        """The queries are taken out of a copy of the library, which is then grouped again."""
        self._searches(grouped=True)

    def ungrouped(self):
        """The same in a library that has never been grouped."""
        self._searches(grouped=False)

    def stated(self):
        """The same again, with the id of every track's work given to the library."""
        self._searches(grouped=False, stated=True)

    def _searches(self, grouped, stated=False):
        queries = self._queries()
        with tempfile.TemporaryDirectory(dir=self.args.keep) as folder:
            if grouped:
                self.library.groups()
                library = samesong.Library(
                    shutil.copytree(self.library.folder, folder, dirs_exist_ok=True)
                )
                library.remove(f"/tracks/{row}" for row in queries)
                library.groups()
            else:
                library = filled(folder, self.songs, np.setdiff1d(range(len(self.songs)), queries))
            if stated:
                ids = {entry.path: str(self.works[row_of(entry)]) for entry in library.tracks()}
                library.add_tracks([], works=ids)
            left = np.bincount(np.delete(self.works, queries), minlength=self.works.max() + 1)
            results = [self._search(library, row, left[self.works[row]]) for row in queries]
        figures, matches = zip(*results, strict=True)
        figures = np.array(figures)
        print_head("Versions of the work", "Queries", "A right version", "A wrong one", "MAP")
        for name, rows in self.by_size():
            if len(some := figures[rows[queries]]):
                right, wrong, precision = np.nanmean(some, axis=0)
                print_row(name, len(some), f"{right:.1%}", f"{wrong:.1%}", f"{precision:.3f}")
        probabilities, is_right, through = np.array([m for some in matches for m in some]).T
        print(
            f"\n{through.sum():.0f} matches rest on a third version, "
            f"and {is_right @ through:.0f} of them are right\n"
        )
        print_head("Probability near", "Matches", "Their mean probability", "Right")
        for name, (least, most) in BANDS.items():
            if (band := (probabilities >= least) & (probabilities < most)).any():
                print_row(
                    name, band.sum(), *(f"{x[band].mean():.3f}" for x in (probabilities, is_right))
                )

    def _queries(self):
        """Drawn evenly from the counted tracks, though no work loses its last version."""
        left, queries = Counter(self.works.tolist()), []
        for row in np.random.default_rng(0).permutation(np.flatnonzero(self.counted)).tolist():
            if left[self.works[row]] > 1 or self.sizes[row] == 1:
                left[self.works[row]] -= 1
                queries.append(row)
        return queries[: self.args.queries]

    def _search(self, library, row, versions):
        """Right and wrong go by a plain search. A version beyond the ranking counts as 0."""
        track, work = self.songs.tracks[row], self.works[row]
        called = self.works[list(map(row_of, library.search(track)))] == work
        top = max(RANKED, 3 * versions) if versions else 10
        matches = library.search(track, top=int(top), keep_unrelated=True)
        right = np.array([self.works[row_of(match)] == work for match in matches])
        precision = (right * right.cumsum() / np.arange(1, len(right) + 1)).sum() / max(versions, 1)
        has = 1 if versions else np.nan
        figures = has * called.any(), not called.all(), has * precision
        return figures, [
            (m.probability, r, bool(m.via)) for m, r in zip(matches, right, strict=True)
        ]

    def singles(self):
        """One recording of each work, so that every match is false. The queries are other works."""
        order = np.random.default_rng(0).permutation(len(self.songs))
        firsts = order[np.sort(np.unique(self.works[order], return_index=True)[1])]
        queries, firsts = np.split(firsts, [self.args.queries])
        print_head(
            "Tracks", "Searches that match, before `groups`", "Tracks grouped", "Searches, after"
        )
        for size in self.args.sizes or (100, 1000, len(firsts)):
            with tempfile.TemporaryDirectory(dir=self.args.keep) as folder:
                library = filled(folder, self.songs, firsts[:size])

                def matched(library=library):
                    count = sum(bool(library.search(self.songs.tracks[row])) for row in queries)
                    return f"{count} of {len(queries)}"

                before, grouped = matched(), sum(len(group.tracks) for group in library.groups())
                print_row(library.count(), before, f"{grouped} ({grouped / size:.2%})", matched())

    def covers(self):
        """Covers50 alone, and among tracks of so many other works."""
        covers = music.load(large_sets.DATA / "covers80", self.args.keep / "descriptors")
        works = np.unique(covers.works, return_inverse=True)[1]
        songs = self.songs
        if self.args.set == "songbook":
            songs = large_sets.without_titles(songs, covers.works)
        others = np.random.default_rng(0).permutation(np.unique(songs.works, return_index=True)[1])
        print_head("Covers50 among", "Covers found", "False pairs")
        for rows in (others[:0], others[:AMONG]):
            tracks = covers.tracks + [songs.tracks[row] for row in rows]
            both = large_sets.Labelled(tracks, np.r_[works, len(works) + songs.works[rows]], None)
            with tempfile.TemporaryDirectory() as folder:
                right, together = partners(
                    filled(folder, both, range(len(both))).groups(), both.works
                )
            print_row(len(rows), f"{right.sum() // 2} of 50", (together - right).sum() // 2)

    def null(self):
        """The tail of all the non-covers. Every pair's sketches are compared, and pairs are scored
        from layers by that coarse score, more densely the higher it is."""
        tracks, random = self.songs.tracks, np.random.default_rng(0)
        pairs = np.argwhere(np.tril(self.works[:, None] != self.works)).astype(np.int32)
        coarse = large_sets.coarse_triangle(tracks, self.library.compute)[tuple(pairs.T)]
        layers = np.digitize(-coarse, np.quantile(-coarse, LAYERS))
        rows = [
            random.permutation(np.flatnonzero(layers == n))[:LAYER_PAIRS]
            for n in range(len(LAYERS) + 1)
        ]
        sizes = list(map(len, rows))
        shares = np.repeat(np.diff([0, *LAYERS, 1]) / sizes, sizes)
        scorer = Scorer(self.library.model, tracks, self.library.compute)
        _, scores = scorer.measure(pairs[np.concatenate(rows)].astype(np.int64))
        order, wanted = np.argsort(-scores), (0.5, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6)
        print_head(f"Of {len(pairs):,} non-covers, one in", *(f"{1 / x:,.0f}" for x in wanted))
        found = np.interp(wanted, shares[order].cumsum(), scores[order])
        print_row("Passes", *(f"{score:.2f}" for score in found))
        model = 0, 2.5, *self.library.model.null.threshold(wanted[2:])
        print_row("By the null model", *(f"{score:.2f}" for score in model))


def partners(groups, works):
    """For each track, the others in its group that are of its work, and all the others."""
    right, together = np.zeros((2, len(works)), int)
    for group in groups:
        rows = [row_of(track) for track in group.tracks]
        right[rows] = (works[rows, None] == works[rows]).sum(axis=1) - 1
        together[rows] = len(rows) - 1
    return right, together


def main():
    parts = [
        "candidates",
        "groups",
        "regroup",
        "searches",
        "ungrouped",
        "stated",
        "singles",
        "covers",
        "null",
    ]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("set", choices=["shs100k", "songbook"])
    parser.add_argument("--keep", type=Path, required=True, help="keep tracks and libraries here")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--queries", type=int, default=300, help="searches of each kind")
    parser.add_argument("--sizes", type=int, nargs="+", help="of the libraries of `singles`")
    parser.add_argument("--seen", action="store_true", help="count the works for choosing settings")
    args = parser.parse_args()
    args.keep.mkdir(parents=True, exist_ok=True)
    if args.set == "shs100k":
        bench = Bench(large_sets.shs100k(), args)
    else:
        bench = Bench(large_sets.songbook(args.keep / "performances"), args)
    for part in args.only:
        print(f"\n## {part}\n")
        getattr(bench, part)()

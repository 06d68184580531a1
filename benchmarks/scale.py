"""Search, locate and group a large library: real recordings among performances and filler.

python benchmarks/scale.py --tracks N [--json] [--covers COVERS80] [--only search locate groups]

With `--performances DIR`, the library takes the Songbook's performances first, and synthetic tracks
only when those run out.
"""

import argparse
import json
import os
import shutil
import statistics
import tempfile
import time
from collections import Counter
from itertools import combinations, cycle
from pathlib import Path

import large_sets
import music
import numpy as np
import synthetic
from processes import SAMESONG, measure

import samesong
from samesong import audio
from samesong.descriptors import Chromagram, Track
from samesong.library.cache import stored_index
from samesong.library.store import database, index_files, recordings
from samesong.matching.candidates import entries, shards
from samesong.matching.scoring.scorer import score_pairs
from samesong.matching.tracks.segments import cut

DATA = Path(os.environ.get("SAMESONG_DATA", Path(__file__).parents[2] / "shared" / "data"))
UNSEEN = 10**9  # the seeds of synthetic queries begin here
TIMED_QUERIES = 7
CONCERT_SONGS = 6
BATCH = 4096
MOST_WHOLE = 100_000  # tracks, which take 8 GB; a larger library is padded with repeats
REPEAT_STEPS = 64


def build(library, real, count, performances):
    """A path is /KIND/WORK/N, so takes of one song share a work. A library is carried on."""
    if not library.count():
        library.add_tracks((place(real, row), track) for row, track in enumerate(real.tracks))
    if library.count() > count or library.count("/real/") != len(real):
        raise SystemExit(f"{library.folder} has too many tracks, or other real ones")
    if performances and library.count() == len(real):
        songs = large_sets.without_titles(large_sets.songbook(performances), real.works)
        rows = range(min(len(songs), count - len(real)))
        library.add_tracks((f"/songbook/s{songs.works[n]}/{n}", songs.tracks[n]) for n in rows)
    for first in range(library.count(), min(count, MOST_WHOLE), BATCH):
        seeds = range(first, min(first + BATCH, count, MOST_WHOLE))
        library.add_tracks((f"/synthetic/{n}/{n}", synthetic.track(n)) for n in seeds)
    if library.count() < count:
        pad(library, count)


def pad(library, count):
    """Fill a library up with repeats, for sizes that the disk could not hold otherwise.

    Each repeat has the whole index entry of one of the library's synthetic tracks, so the index is
    as large as a real one. Its descriptors are a few seconds of chroma.
    """
    gram = Chromagram(synthetic.track(0).descriptors["hpcp"].values[:REPEAT_STEPS], synthetic.STEP)
    library.search(Track({"hpcp": gram}, REPEAT_STEPS * gram.step))  # which completes the index
    with database.opened(library.folder) as db:
        db.execute("PRAGMA cache_size = -1000000")
        keys = np.sort([entry.digest for entry in library.tracks("/synthetic/")])
        held = [stored_index._opened(file) for file in index_files.listed(library.folder)]
        originals = cycle([entry for _, entry in stored_index._intact(held, keys)])
        for first in range(library.count(), count, stored_index.LARGEST_SHARD):
            new = {}
            with database.transaction(db):
                for n in range(first, min(first + stored_index.LARGEST_SHARD, count)):
                    track = Track({"hpcp": gram}, REPEAT_STEPS * gram.step + n * 1e-9)
                    number, path = recordings.store(db, track), f"/repeated/{n}/{n}".encode()
                    db.execute(
                        "INSERT INTO files (path, target, volume, recording, size, modified, "
                        "changed, sample) VALUES (?1, ?1, x'2f', ?2, 0, 0, 0, 0)",
                        (path, number),
                    )
                    new[recordings.digest_for(track)] = next(originals)
            with index_files.created(library.folder, entries.version()) as (_, file):
                shards.write(file, sorted(new.items()))


def place(real, row):
    return f"/real/{real.works[row]}/{row}"


def work(path):
    return Path(path).parent.name


def spread(count, wanted):
    return np.unique(np.linspace(0, count - 1, wanted).astype(int)).tolist()


def size(library, real, args):
    minutes = sum(entry.duration for entry in library.tracks()) / 60
    total = sum(file.stat().st_size for file in library.folder.rglob("*"))
    return {"kilobytes_per_four_minutes": total / 1000 / (minutes / 4)}


def search(library, real, args):
    """From the audio file, so that each time includes its analysis."""
    files = [real.paths[row] for row in spread(len(real), TIMED_QUERIES)]
    library.search(files[0])
    seconds = []
    for file in files:
        start = time.perf_counter()
        library.search(file)
        seconds.append(time.perf_counter() - start)
    costs = [measure([*SAMESONG, "search", file, "--library", library.folder]) for file in files]
    return {
        "search_seconds": statistics.median(seconds),
        "slowest_search_seconds": max(seconds),
        "command_seconds": statistics.median(cost.seconds for cost in costs),
        "slowest_command_seconds": max(cost.seconds for cost in costs),
        "peak_megabytes": max(cost.megabytes for cost in costs),
    }


def recall(library, real, args):
    """Each real track is a query. Its own copy in the library is no cover."""
    counts, cover_scores, best_non_covers, false_matches = Counter(), [], [], []
    for row in spread(len(real), args.queries):
        query, own = real.tracks[row], place(real, row)
        covers = [n for n in np.flatnonzero(real.works == real.works[row]) if n != row]
        top = len(covers) + 3
        ranked = [m for m in library.search(query, top=top, keep_unrelated=True) if m.path != own]
        found = {match.path for match in ranked if match.verdict != "unrelated"}
        cover_scores += [m.score for m in ranked if work(m.path) == real.works[row]]
        best_non_covers.append(max(m.score for m in ranked if work(m.path) != real.works[row]))
        counts.update(first=work(ranked[0].path) == real.works[row])
        missed = [real.tracks[n] for n in covers if place(real, n) not in found]
        if args.exhaustive:
            wanted = {m.path for m in library.search(query, top=top, exhaustive=True)} - {own}
            counts.update(reported=len(wanted), kept=len(wanted & found))
        else:
            lost = dropped(library, query, missed, ranked[-1].threshold)
            counts.update(reported=len(found) + lost, kept=len(found))
        counts.update(queries=1, covers=len(covers), planted=len(covers) - len(missed))
        wrong = [path for path in found if work(path) != real.works[row]]
        counts.update(false=bool(wrong))
        false_matches += [(own, path) for path in wrong]
    hindsight = np.quantile(best_non_covers, 0.99, method="lower")
    return {
        "recall": counts["kept"] / max(counts["reported"], 1),
        "planted_recall": counts["planted"] / counts["covers"],
        "false_match_rate": counts["false"] / counts["queries"],
        "cover_ranks_first": counts["first"] / counts["queries"],
        "best_stranger_median": statistics.median(best_non_covers),
        "lowest_safe_bar": float(hindsight),
        "planted_recall_at_that_bar": np.sum(np.array(cover_scores) > hindsight) / counts["covers"],
        "counts": dict(counts),
        "false_matches": false_matches,
    }


def dropped(library, query, missed, threshold):
    """How many of the covers that a search missed would have cleared its threshold if scored."""
    pairs = [(0, n + 1) for n in range(len(missed))]
    scores = score_pairs(library.model, [query, *missed], pairs) if missed else np.zeros(0)
    return int((scores >= threshold).sum())


def non_covers(library, real, args):
    """Synthetic queries, which have no cover, and resemble the library more than real ones do."""
    matched = [bool(library.search(synthetic.track(UNSEEN + n))) for n in range(args.queries)]
    return {"synthetic_false_match_rate": np.mean(matched)}


def clips(library, real, args):
    """Half a minute of a track, less its fingerprint and off the grid of its sketch."""
    rows, found = spread(len(real), args.queries // 2), 0
    for row in rows:
        start = real.tracks[row].duration / 3
        matches = library.search(cut(real.tracks[row], start, start + 30).track)
        found += place(real, row) in [match.path for match in matches]
    return {"clip_recall": found / len(rows)}


def locate(library, real, args):
    """The concert is made of recordings whose other versions are in the library, as they are."""
    rows = spread(len(real), CONCERT_SONGS)
    songs = [np.concatenate(list(audio.Audio(real.paths[row]))) for row in rows]
    ends = np.cumsum([len(song) for song in songs]) / audio.RATE
    start = time.perf_counter()
    setlist = library.locate((np.concatenate(songs), audio.RATE))
    seconds = time.perf_counter() - start
    played = [real.works[rows[ends.searchsorted((s.start + s.end) / 2)]] for s in setlist]
    right = [name for name, s in zip(played, setlist, strict=True) if work(s.path) == name]
    return {
        "locate_times_real_time": ends[-1] / seconds,
        "locate_songs_found": f"{len(set(right))} of {len(rows)}",
        "locate_wrong_segments": len(setlist) - len(right),
    }


def groups(library, real, args):
    """On a copy, which has no scores yet. It is searched, gets ten more tracks, and is
    grouped again."""
    with tempfile.TemporaryDirectory(dir=library.folder.parent) as folder:
        copy = samesong.Library(shutil.copytree(library.folder, folder, dirs_exist_ok=True))
        first = measure([*SAMESONG, "groups", "--library", folder])
        found = [[track.path for track in group.tracks] for group in copy.groups()]
        searches = {f"grouped_{name}": x for name, x in recall(copy, real, args).items()}
        copy.add_tracks((f"/new/{n}/{n}", synthetic.track(UNSEEN + n)) for n in range(10))
        second = measure([*SAMESONG, "groups", "--library", folder])
    pairs = [pair for paths in found for pair in combinations(paths, 2)]
    right = [work(a) == work(b) for a, b in pairs]
    return {
        "groups_seconds": first.seconds,
        "groups_cpu_seconds": first.cpu_seconds,
        "groups_peak_megabytes": first.megabytes,
        "groups_precision": np.mean(right),
        "groups_recall": sum(right) / sum(n * (n - 1) / 2 for n in Counter(real.works).values()),
        "groups_false_pairs": right.count(False),
        "groups_pairs_with_synthetic": sum("/synthetic/" in a + b for a, b in pairs),
        "regroup_seconds": second.seconds,
        **searches,
    }


JOBS = {job.__name__: job for job in (size, search, recall, non_covers, clips, locate, groups)}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tracks", type=int, default=1000, help="in the library")
    parser.add_argument("--covers", type=Path, default=DATA / "covers80", help="Covers80's layout")
    parser.add_argument("--arrangements", type=Path, help="more real tracks: one folder per work")
    parser.add_argument("--performances", type=Path, help="keep the Songbook's here, and use them")
    parser.add_argument("--queries", type=int, default=100, help="of each kind")
    parser.add_argument("--only", nargs="+", choices=JOBS, default=["size", "search", "recall"])
    parser.add_argument("--exhaustive", action="store_true", help="measure recall, not estimate it")
    parser.add_argument("--keep", type=Path, help="build the library here, or reuse it")
    parser.add_argument("--cache", type=Path, help="keep the real descriptors here")
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()
    real = music.load(args.covers, args.cache)
    if args.arrangements:
        real += music.load(args.arrangements, args.cache)
    figures = {"tracks": args.tracks, "real_tracks": len(real)}
    with tempfile.TemporaryDirectory() as scratch:
        library = samesong.Library(args.keep or Path(scratch, "library"))
        build(library, real, args.tracks, args.performances)
        figures |= {
            f"{kind}_tracks": library.count(f"/{kind}/")
            for kind in ("songbook", "synthetic", "repeated")
        }
        for name in args.only:
            figures |= JOBS[name](library, real, args)
    figures = {name: round(x, 3) if isinstance(x, float) else x for name, x in figures.items()}
    print(json.dumps(figures) if args.json else "\n".join(f"{n:28}{x}" for n, x in figures.items()))


if __name__ == "__main__":
    main()

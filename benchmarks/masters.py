"""Altered masters: whether 30-second clips of them are found, recognised and measured.

python benchmarks/masters.py [--library DIR] [--seen] [--only masters others] [--takes N]

Each clip is searched for in Covers50, or in a library from `scale.py --keep`. Settings were chosen
on the works with even numbers, which `--seen` uses, and on the Songbook's train split.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import alterations
import large_sets
import numpy as np
from collection_parts import print_head, print_row

import samesong
from samesong.audio import RATE

SECONDS = 30


def pairs(seen):
    """The two files of each of half of Covers50's works."""
    return list(large_sets.covers50().values())[not seen :: 2]


def masters(library, args):
    random, counts = np.random.default_rng(args.seen), {kind: [] for kind in args.kinds}
    for path in (path for pair in pairs(args.seen) for path in pair):
        sound = alterations.decoded(path)
        for kind, rows in counts.items():
            samples, speed, cents = alterations.clip(sound, kind, SECONDS, random)
            matches = library.search((samples, RATE))
            own = [
                m for m in matches if Path(m.path).parent.name.lower() == path.parent.name.lower()
            ]
            same = [match for match in own if match.same_performance]
            exact = [
                m for m in same if abs(m.tempo / speed - 1) <= 0.005 and abs(m.cents - cents) <= 10
            ]
            rows.append([True, bool(own), bool(same), bool(exact), len(own) < len(matches)])
    heads = "Found", "`same_performance`", "Within 0.5% and 10 cents", "Match another work"
    print_head("Alteration", "Clips", *heads)
    for kind, rows in counts.items():
        print_row(kind, *np.sum(rows, axis=0))


def others(library, args):
    """Other performances, whole and as clips from three places, and speech alone."""
    sys.path.append(str(large_sets.DATA.parent / "tools"))
    import songbook

    def judged(sound, reference):
        starts = np.linspace(0, max(len(sound) - SECONDS * RATE, 0), 5)[1:-1].astype(int)
        queries = [sound, *(sound[start:][: SECONDS * RATE] for start in starts)]
        return [samesong.compare((query, RATE), reference) for query in queries]

    both_ways = [order for pair in pairs(args.seen) for order in (pair, pair[::-1])]
    songs = songbook.songs("train" if args.seen else "test")
    files = [song.midi for song in songs[2 :: len(songs) // args.takes][: args.takes]]
    kinds = {
        "Covers": ((alterations.decoded(a), samesong.describe(b)) for a, b in both_ways),
        "Other takes of a Songbook file": (
            (songbook.perform(f, 1), samesong.describe((songbook.perform(f, 0), RATE)))
            for f in files
        ),
    }
    print_head("Other performances", "Queries", "Called `version`", "`same_performance`")
    for kind, cases in kinds.items():
        found = [match for case in cases for match in judged(*case)]
        versions = sum(match.verdict == "version" for match in found)
        print_row(kind, len(found), versions, sum(match.same_performance for match in found))
    random = np.random.default_rng(0)
    spoken = [library.search((alterations.speech(SECONDS * RATE, random), RATE)) for _ in range(50)]
    print(f"\nOf 50 clips of speech alone, {sum(map(bool, spoken))} match anything")


def main():
    parts = {"masters": masters, "others": others}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--library", type=Path, help="a large one, from scale.py")
    parser.add_argument("--seen", action="store_true", help="use the works for choosing settings")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--kinds", nargs="+", choices=alterations.KINDS, default=alterations.KINDS)
    parser.add_argument("--takes", type=int, default=100, help="Songbook files to perform twice")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        library = samesong.Library(args.library or folder)
        if not args.library:
            library.add(large_sets.DATA / "covers80")
        for name in args.only:
            parts[name](library, args)
            print()


if __name__ == "__main__":
    main()

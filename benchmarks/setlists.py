"""`locate` on fresh mixes of excerpts, with repeats, crossfades, speech and unknown songs.

python benchmarks/setlists.py [--mixes N] [--minutes M] [--library DIR] [--seen]

The library has the first version of four in five of Covers50's works. With `--library`, it is that
one instead, as `scale.py --keep` builds it, and the mixes have Songbook performances as unknown
songs and no covers. Settings were chosen on the works with even numbers, which `--seen` plays.
"""

import argparse
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import alterations
import large_sets
import numpy as np

import samesong
from samesong.audio import RATE

SECONDS = 15, 120
# What comes next, and how often. A repeat plays the library's latest recording again.
KINDS = {
    "master": 0.4,
    "repeat": 0.08,
    "altered": 0.07,
    "cover": 0.2,
    "unknown": 0.13,
    "speech": 0.12,
}
CROSSFADES, CROSSFADE_SECONDS = 0.5, (1, 6)
TOLERANCE = 5.0  # seconds, at each end; the true end is the middle of a crossfade


class Part(NamedTuple):
    kind: str
    work: str
    start: float
    end: float
    speed: float


class Sources:
    """The files to play, as (work, path), and the library's."""

    def __init__(self, seen, has_all):
        by_work = large_sets.covers50()
        works = list(by_work)
        unknown = [] if has_all else works[::5]
        played = works[not seen :: 2]
        self.library = [by_work[work][0] for work in works if work not in unknown]
        self.master = [(w, by_work[w][0]) for w in played if w not in unknown]
        self.cover = [(w, by_work[w][1]) for w in played if w not in unknown and not has_all]
        self.unknown = [(w, path) for w in played if w in unknown for path in by_work[w]]
        self._sounds = {}

    def sound(self, path):
        if path not in self._sounds:
            self._sounds[path] = alterations.decoded(path)
        return self._sounds[path]

    def stranger(self, random):
        """A Songbook file played backwards, since a large library holds them all."""
        sys.path.append(str(large_sets.DATA.parent / "tools"))
        import songbook

        songs = songbook.songs("test")
        return songbook.perform(songs[random.integers(len(songs))].midi, 2)[::-1]


def mix(sources, minutes, random):
    """The samples, and the parts that they were made of."""
    sound, parts, end, latest = np.zeros(int((60 * minutes + 200) * RATE), "f4"), [], 0, None
    while end < 60 * minutes * RATE:
        kind, count = (
            random.choice([*KINDS], p=[*KINDS.values()]),
            int(random.uniform(*SECONDS) * RATE),
        )
        files = {"cover": sources.cover, "unknown": sources.unknown}.get(kind, sources.master)
        work, speed = "", 1.0
        if kind == "speech":
            samples = alterations.speech(int(random.uniform(5, 40) * RATE), random)
        elif not files:
            kind, samples = "unknown", sources.stranger(random)[:count]
        else:
            others = [file for file in files if not parts or file[0] != parts[-1].work]
            work, path = (
                latest if kind == "repeat" and latest else others[random.integers(len(others))]
            )
            latest = (work, path) if files is sources.master else latest
            samples = sources.sound(path)
            samples = samples[random.integers(max(len(samples) - count, 1)) :][:count]
            if kind == "altered":
                alter = (alterations.resampled, alterations.stretched)[random.integers(2)]
                samples, speed, _ = alter(samples, random)
        samples = samples * (0.1 * 10 ** random.uniform(-0.15, 0.15) / alterations.level(samples))
        fade = int(random.uniform(*CROSSFADE_SECONDS) * RATE) * (random.random() < CROSSFADES)
        fade = min(fade, end, len(samples) // 3)
        ramp = np.linspace(0, 1, fade)
        sound[end - fade : end] *= 1 - ramp
        samples[:fade] *= ramp
        sound[end - fade :][: len(samples)] += samples
        start, end = (end - fade / 2) / RATE, end - fade + len(samples)
        if parts:
            parts[-1] = parts[-1]._replace(end=start)
        parts.append(Part(kind, work, start, end / RATE, speed))
    return sound[:end], parts


def shared(first, second):
    return min(first.end, second.end) - max(first.start, second.start)


def marked(parts, rows):
    """Counts for one mix. A row is wrong unless over half of it plays its work."""
    counts = Counter(rows=len(rows))
    for row in rows:
        own = [part for part in parts if part.work == Path(row.path).parent.name.lower()]
        counts["wrong"] += sum(max(shared(p, row), 0) for p in own) < (row.end - row.start) / 2
    for part in parts:
        kind = "master" if part.kind == "repeat" else part.kind
        if kind in ("speech", "unknown") or (kind == "cover" and part.end - part.start < 60):
            continue
        own = [row for row in rows if Path(row.path).parent.name.lower() == part.work]
        counts[kind, "all"] += 1
        row = max(own, key=lambda row: shared(part, row), default=None)
        if row and shared(part, row) > min(part.end - part.start, row.end - row.start) / 2:
            verdict = "same-recording" if kind == "master" else "version"
            is_right = (row.verdict, row.same_performance) == (verdict, kind != "cover")
            miss = max(abs(row.start - part.start), abs(row.end - part.end))
            counts[kind, "named"] += 1
            counts[kind, "ends"] += miss <= TOLERANCE
            counts[kind, "verdict"] += is_right and (
                kind == "cover" or abs(row.tempo / part.speed - 1) <= 0.005
            )
    return counts


def report(counts):
    print("| Plays | All | Named | With both ends within 5 s | With the right verdict and speed |")
    print("|---" * 5 + "|")
    names = {"master": "Library recordings", "altered": "Altered", "cover": "Covers of a minute"}
    for kind, name in names.items():
        cells = (counts[kind, what] for what in ("all", "named", "ends", "verdict"))
        print(f"| {name} | {' | '.join(map(str, cells))} |")
    print(f"\n{counts['wrong']} of {counts['rows']} rows are wrong")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--mixes", type=int, default=6)
    parser.add_argument("--minutes", type=float, default=40, help="of each mix")
    parser.add_argument("--library", type=Path, help="a large one, from scale.py")
    parser.add_argument("--seen", action="store_true", help="play the works for choosing settings")
    args = parser.parse_args()
    sources, counts, spent = Sources(args.seen, bool(args.library)), Counter(), 0.0
    with tempfile.TemporaryDirectory() as folder:
        library = samesong.Library(args.library or folder)
        if not args.library:
            library.add(sources.library)
        for number in range(args.mixes):
            sound, parts = mix(sources, args.minutes, np.random.default_rng([args.seen, number]))
            start = time.perf_counter()
            rows = library.locate((sound, RATE))
            spent += time.perf_counter() - start
            counts += marked(parts, rows)
        report(counts)
        pace = 60 * args.minutes * args.mixes / spent
        print(f"Against {library.count():,} tracks, {pace:.0f} times faster than they play")


if __name__ == "__main__":
    main()

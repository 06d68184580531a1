"""A day's uploads in one `samesong search`: its pace, its memory, and whether each has its row.

python benchmarks/uploads.py LIBRARY [--uploads N] [--keep DIR]

LIBRARY is one from `scale.py --keep`. A hundred different files are made, and each is sent under
several names. Nothing is cached from one query to the next, so a repeat costs as much as the first.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path

import alterations
import large_sets
import numpy as np
import psutil
from processes import SAMESONG, resident_bytes

from samesong.audio import RATE

# How many of the hundred files are of each kind.
KINDS = {
    "copy": 20,
    "unknown": 30,
    "altered": 15,
    "clip": 15,
    "spoken": 10,
    "speech": 5,
    "broken": 5,
}
FORMATS = {
    ".mp3": ["-ar", "44100", "-b:a", "192k", "-compression_level", "9"],
    ".m4a": ["-ar", "44100", "-b:a", "128k", "-aac_coder", "fast"],
    ".opus": ["-ar", "48000", "-b:a", "96k", "-compression_level", "0"],
    ".flac": ["-ar", "44100", "-sample_fmt", "s16"],
}


def sound_of(kind, recording, random):
    """Copies, unknown songs and altered masters are whole songs, and the rest last 30 to 60 s."""
    seconds = random.uniform(30, 60)
    if kind == "speech":
        return alterations.speech(int(seconds * RATE), random)
    sound = alterations.decoded(recording)
    if kind in ("clip", "spoken"):
        how = "Noise" if kind == "clip" else "10 dB under speech"
        return alterations.clip(sound, how, seconds, random).samples
    if kind == "altered":
        return alterations.resampled(sound, random).samples
    return sound[::-1] if kind == "unknown" else sound


def make(folder):
    random, recordings = np.random.default_rng(0), sorted(large_sets.DATA.glob("covers80/**/*.mp3"))
    kinds = random.permutation([kind for kind, count in KINDS.items() for _ in range(count)])
    for number, (kind, suffix) in enumerate(zip(kinds, cycle(FORMATS))):
        file = folder / f"{number:03}-{kind}{suffix}"
        if kind == "broken":
            file.write_bytes(random.bytes(100_000))
        elif not file.exists():
            sound = sound_of(kind, recordings[number], random)
            source = ["-f", "f32le", "-ar", str(RATE), "-i", "-"]
            command = ["ffmpeg", "-v", "error", *source, "-ac", "2", *FORMATS[suffix], file]
            data = (0.9 * sound / abs(sound).max()).astype("f4").tobytes()
            subprocess.run(command, input=data, check=True)
        yield file


def run(library, folder, output):
    """The seconds, and the megabytes of the command and its children in each second."""
    command = [*SAMESONG, "search", folder, "--library", library, "--jsonl", "--output", output]
    start, sizes = time.perf_counter(), []
    with psutil.Popen(command, stderr=sys.stderr) as process:
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                sizes.append(resident_bytes(process) / 1e6)
            time.sleep(0.2)
    return time.perf_counter() - start, sizes


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("library", type=Path)
    parser.add_argument("--uploads", type=int, default=1000)
    parser.add_argument("--keep", type=Path, help="keep the hundred files here")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        made, day = args.keep or Path(scratch, "made"), Path(scratch, "day")
        for folder in (made, day):
            folder.mkdir(parents=True, exist_ok=True)
        for number, file in enumerate(islice(cycle(list(make(made))), args.uploads)):
            (day / f"{number:05}-{file.name}").symlink_to(file.absolute())
        seconds, sizes = run(args.library, day, output := Path(scratch, "results.jsonl"))
        rows = [json.loads(line) for line in output.read_text().splitlines()]
    print(
        f"{len({row['query'] for row in rows})} of {args.uploads} have a row, in {len(rows)} rows"
    )
    print(f"{args.uploads / seconds:.2f} a second")
    print(
        "Peak MB in each quarter:",
        *(round(part.max()) for part in np.array_split(np.array(sizes), 4)),
    )
    outcomes = Counter((Path(row["query"]).stem.split("-")[-1], row["status"]) for row in rows)
    print(*(f"{kind}, {status}: {n}" for (kind, status), n in sorted(outcomes.items())), sep="\n")


if __name__ == "__main__":
    main()

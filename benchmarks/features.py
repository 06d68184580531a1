"""Evaluate a synthetic dataset in Da-TACOS's layout: time, memory, and resuming after a kill.

    python benchmarks/features.py FOLDER [--tracks 1500] [--method tlsfp]

The features are random chord sequences, 1.7 MB a track. They have Da-TACOS's sizes and say nothing
about accuracy on music. FOLDER keeps them between runs.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import h5py
import numpy as np

FRAME_RATE = 44100 / 512
VERSIONS = 13  # of a work
ALONE = 2 / 15  # the share of tracks with no cover
FULL_SIZE = 15_000
KILL_AFTER_BANDS = 5  # of 35 a view, at 1,500 tracks


def write_dataset(folder: Path, tracks: int) -> None:
    works = int(tracks * (1 - ALONE)) // VERSIONS
    metadata: dict[str, dict[str, object]] = {}
    for track in range(tracks):
        work = track // VERSIONS if track < works * VERSIONS else track
        metadata.setdefault(f"W_{work}", {})[f"P_{track}"] = {}
        (folder / f"W_{work}").mkdir(parents=True, exist_ok=True)
        with h5py.File(folder / f"W_{work}" / f"P_{track}.h5", "w") as file:
            file["hpcp"], file["crema"] = perform(work, track)
    (folder / "metadata.json").write_text(json.dumps(metadata))


def perform(work: int, track: int) -> np.ndarray:
    """A work's 48 chords, repeated for 2 to 5 minutes, in a key, tempo and noise of its own."""
    roots = np.random.default_rng(work).choice([0, 2, 4, 5, 7, 9], 48)
    chords = np.array([np.roll([1, 0, 0, 0.3, 0.5, 0, 0, 0.8, 0, 0, 0, 0], root) for root in roots])
    random = np.random.default_rng([work, track])
    beats = np.arange(int(random.uniform(120, 300) * FRAME_RATE)) / FRAME_RATE
    beats = (beats * random.uniform(0.8, 1.25)).astype(int)
    played = np.roll(chords[np.arange(beats[-1] + 1) // 2 % 48], random.integers(12), axis=1)
    return (played + 1.5 * random.random((2, *played.shape))).astype(np.float32)[:, beats]


def evaluate(folder: Path, method: str, cache: Path, *, kill: bool = False) -> dict[str, float]:
    command = [sys.executable, "-c", "from samesong.cli import main; main()", "evaluate"]
    command += [str(folder), "--method", method, "--cache", str(cache), "--json"]
    start = time.perf_counter()
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(command, stdout=output)
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            if kill and len(list(cache.glob("*.npz"))) >= KILL_AFTER_BANDS:
                os.kill(process.pid, 9)
            time.sleep(0.05)
        process.returncode, usage = os.waitstatus_to_exitcode(ended[1]), ended[2]
        output.seek(0)
        killed = process.returncode == -9
        found = float("nan") if killed else json.load(output)["methods"][method]["map"]
    return {
        "seconds": time.perf_counter() - start,
        "processor seconds": usage.ru_utime + usage.ru_stime,
        "peak MB": usage.ru_maxrss / 1024,
        "MAP": found,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tracks", type=int, default=1500)
    parser.add_argument("--method", default="tlsfp")
    arguments = parser.parse_args()
    folder = arguments.folder / str(arguments.tracks)
    if not (folder / "metadata.json").exists():
        write_dataset(folder, arguments.tracks)
    spent = 0.0
    with tempfile.TemporaryDirectory() as cache:
        for run in ("killed", "resumed"):
            result = evaluate(folder, arguments.method, Path(cache), kill=run == "killed")
            print(f"{run:8}", "  ".join(f"{k} {v:.4g}" for k, v in result.items()), flush=True)
            spent += result["processor seconds"]
    hours = spent * (FULL_SIZE / arguments.tracks) ** 2 / 3600
    print(f"projected for {FULL_SIZE:,} tracks, by the number of pairs: {hours:.1f} core hours")


if __name__ == "__main__":
    main()

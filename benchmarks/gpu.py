"""Check that the GPU's scores equal the CPU's, and time the two in the same run.

    python benchmarks/gpu.py [--tracks N] [--only kernels groups]

Times are wall clock, from arrays in the host's memory to scores in the host's memory. The exit
status is 1 if any score differs.
"""

import argparse
import platform
import re
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path
from statistics import median

import numpy as np
import synthetic
from kernel import essentia_seconds

import samesong
from samesong.alignment import Graded, Sequences, Settings, align
from samesong.compute import Compute
from samesong.matching.tracks.segments import cut

GPU, CORE, CORES = Compute(device="cuda"), Compute(1, "cpu"), Compute(device="cpu")
REPEATS = 3
PENALTIES = [(0.5, 0.5), (0.5, 0.7), (0.33, 0.01), (0, 0), (100, 100)]
LENGTHS = [0, 1, 31, 32, 33, 64, 127, 129, 300, 513, 1000, 1500, 1600, 3000]
WORKLOADS = [("500", [500], 0.8), ("30 to 1,500", np.arange(30, 1501), 0.5), ("128", [128], 1)]
LIBRARIES = [(1200, False), (500, True)]  # tracks to group, and whether every pair is scored


def versions(rng, lengths, dimensions):
    """Noisy, unevenly paced readings of a few works, so that some pairs align and most do not."""
    works = rng.random((8, 2 * max(lengths) + 1, dimensions), np.float32) ** 3
    paces = [np.cumsum(rng.choice(3, length, p=[0.1, 0.8, 0.1])) for length in lengths]
    readings = [works[rng.integers(len(works))][pace] for pace in paces]
    return [frames + 0.3 * rng.random(frames.shape, np.float32) for frames in readings]


def timed(work, repeats=1):
    """The result, and the median of its times."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return result, median(seconds)


def differences(on_gpu, on_cpu):
    """How many of the CPU's scores differ from the GPU's, which may go on further."""
    common = tuple(slice(size) for size in on_cpu.qmax.shape)
    return int(((on_gpu.qmax[common] != on_cpu.qmax) | (on_gpu.dmax[common] != on_cpu.dmax)).sum())


def check_settings(rng):
    """Every pair of awkward lengths, under settings from one extreme to the other."""
    cases = []
    for window, dimensions in [(1, 36), (9, 12), (6, 36), (20, 24), (64, 60)]:
        kappas = rng.permutation([0.01, 0.06, 0.095, 0.3, 0.9])
        plotted = [Settings(window, k, *gaps) for k, gaps in zip(kappas, PENALTIES, strict=True)]
        for settings in [*plotted, Graded(window), Graded(window, 0, 0)]:
            frames = versions(rng, [*LENGTHS, window], dimensions)
            pairs = np.argwhere(np.ones((len(frames), len(frames))))
            shifts = rng.integers(12, size=len(pairs)) * rng.integers(2, size=len(pairs))
            cases.append((Sequences.pack(frames, settings), np.column_stack([pairs, shifts])))
    for settings in Settings(), Graded():
        hours = Sequences.pack(versions(rng, [34_000, 500], 12), settings)
        cases.append((hours, [(0, 0, 0), (0, 1, 0), (1, 0, 5)]))
    wrong = sum(
        differences(align(*case, compute=GPU), align(*case, compute=CORES)) for case in cases
    )
    print(
        f"{sum(len(jobs) for _, jobs in cases):,} jobs under {len(cases)} settings: {wrong} differ"
    )
    return wrong


def compare(name, score, pairs_of, size):
    """Time `score(size, compute)` on the GPU, and on as much as the CPU does in about a second."""
    rates, results = [], []
    for compute, share in [(GPU, 1), (CORES, min(CORES.cores / 1500, 1)), (CORE, 1 / 1500)]:
        part = max(int(size * share**0.5), 2)
        score(max(part // 4, 2), compute)  # compiles
        result, seconds = timed(lambda: score(part, compute), REPEATS)  # noqa: B023
        rates.append(pairs_of(part) / seconds)
        results.append(result)
    wrong = differences(*results[:2])
    figures = " | ".join(f"{rate:,.0f}" for rate in rates)
    print(f"| {name} | {pairs_of(size):,} | {figures} | {rates[0] / rates[2]:.0f} | {wrong} |")
    return wrong


def time_pairwise(rng, tracks):
    frames = versions(rng, [500] * tracks, 12)

    def score(count, compute):
        return samesong.pairwise(frames[:count], threads=compute.threads, device=compute.device)

    return compare("`pairwise`, 500 frames", score, lambda n: n * (n + 1) // 2, tracks)


def time_align(rng, name, settings, lengths, tracks):
    """As the default method aligns: 36 dimensions and no Dmax."""
    sequences = Sequences.pack(versions(rng, rng.choice(lengths, tracks), 36), settings)
    references, queries = np.tril_indices(tracks, -1)
    jobs = np.column_stack([queries, references, rng.integers(12, size=len(queries))])

    def score(count, compute):
        return align(sequences, jobs[: count * (count - 1) // 2], dmax=False, compute=compute)

    return compare(name, score, lambda n: n * (n - 1) // 2, tracks)


def describe_machine():
    from numba import cuda

    info = Path("/proc/cpuinfo").read_text() if sys.platform == "linux" else ""
    model = re.search(r"model name\s*: (.*)", info)
    print(f"GPU: {cuda.get_current_device().name}")
    print(f"CPU: {model[1] if model else platform.processor()}, {CORES.cores} cores", end=", ")
    print("with" if "avx512bw" in info else "without", "avx512bw")


def time_kernels(rng, tracks):
    print("| Work | Pairs | GPU, pairs/s | All cores | One core | GPU / one core | Differ |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    wrong = time_pairwise(rng, tracks)
    for kind, settings in [("Qmax", Settings(6, 0.05, 0.35, 0.35)), ("Graded", Graded())]:
        for name, lengths, share in WORKLOADS:
            wrong += time_align(
                rng, f"{kind}, {name} frames", settings, lengths, int(share * tracks)
            )
    print()
    if find_spec("essentia"):
        print(f"Essentia, 500 frames, one core: {1 / essentia_seconds(500):.2f} pairs/s\n")
    return wrong + check_settings(rng)


def group(tracks, device, exhaustive):
    """The groups of a new library of these tracks, and the seconds that they took."""
    with tempfile.TemporaryDirectory() as folder:
        library = samesong.Library(folder, compute=Compute(device=device))
        library.add_tracks((f"/tracks/{n}", track) for n, track in enumerate(tracks))
        groups, seconds = timed(lambda: library.groups(exhaustive=exhaustive))
    return [[track.path for track in each.tracks] for each in groups], seconds


def time_groups():
    """A first `groups` on every core, with each device. Every tenth track is part of another."""
    tracks = list(map(synthetic.track, range(max(count for count, _ in LIBRARIES))))
    tracks[1::10] = [cut(track, 10, 0.7 * track.duration).track for track in tracks[::10]]
    devices, wrong = ("cpu", "auto", "cuda"), 0
    group(tracks[:400], "cpu", False)  # these two compile
    group(tracks[:20], "cuda", False)
    print("\n| Tracks | Pairs scored | " + " | ".join(devices) + " | Groups | The same |")
    print("|--:|---|--:|--:|--:|--:|---|")
    for count, exhaustive in LIBRARIES:
        found, seconds = zip(*(group(tracks[:count], d, exhaustive) for d in devices), strict=True)
        same, times = found[0] == found[1] == found[2], " | ".join(f"{s:.1f} s" for s in seconds)
        scored = "All" if exhaustive else "Candidates"
        print(f"| {count:,} | {scored} | {times} | {len(found[0])} | {same} |")
        wrong += not same
    return wrong


def main():
    parts = ["kernels", "groups"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tracks", type=int, default=3000, help="for the kernels")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    args = parser.parse_args()
    try:
        _, seconds = timed(lambda: samesong.pairwise([np.eye(12)], device="cuda"))
    except samesong.SamesongError as error:
        sys.exit(str(error))
    describe_machine()
    print(f"Starting the GPU took {seconds:.1f} s\n")
    wrong = time_kernels(np.random.default_rng(0), args.tracks) if "kernels" in args.only else 0
    sys.exit(bool(wrong + (time_groups() if "groups" in args.only else 0)))


if __name__ == "__main__":
    main()

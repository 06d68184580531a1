"""Plot, Qmax and Dmax beside Essentia's, one core each, and two threads beside one.

python benchmarks/kernel.py

For another instruction set, set NUMBA_CPU_NAME=generic, or for AVX2 alone
NUMBA_CPU_NAME=haswell NUMBA_CPU_FEATURES=+avx2,+bmi2,+fma,+popcnt.
"""

import time

import numpy as np

import samesong

SEQUENCES = {100: 300, 500: 100, 2000: 24}  # by frames: about a second of work each


def chroma(count, frames):
    """Random chords of a few frames each, with noise."""
    random = np.random.default_rng(frames)
    chords = random.random((count, frames // 4 + 1, 12)).repeat(4, axis=1)[:, :frames] ** 3
    return list((chords + 0.3 * random.random(chords.shape)).astype(np.float32))


def fastest(work, repeats):
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return min(seconds)


def essentia_seconds(frames):
    """For one pair, at Essentia's defaults, which are also ours."""
    from essentia.standard import ChromaCrossSimilarity, CoverSongSimilarity

    query, reference = chroma(2, frames)
    cross = ChromaCrossSimilarity()
    measures = [CoverSongSimilarity(alignmentType=name) for name in ("serra09", "chen17")]

    def compare():
        plot = cross(query, reference)
        return [measure(plot) for measure in measures]

    return fastest(compare, 3 if frames > 1000 else 7)


def pair_seconds(frames, threads):
    """All of `pairwise`, packing and keys included, over the pairs that it aligns."""
    sequences = chroma(SEQUENCES[frames], frames)
    seconds = fastest(lambda: samesong.pairwise(sequences, threads=threads, device="cpu"), 5)
    return seconds / (len(sequences) * (len(sequences) + 1) / 2)


def main():
    print("| Frames | Essentia | samesong | Times faster | Two threads over one |")
    print("|--:|--:|--:|--:|--:|")
    for frames in SEQUENCES:
        theirs, one, two = (
            essentia_seconds(frames),
            pair_seconds(frames, 1),
            pair_seconds(frames, 2),
        )
        times = f"{theirs * 1e3:,.1f} ms | {one * 1e6:,.0f} µs"
        print(f"| {frames:,} | {times} | {theirs / one:,.0f} | {one / two:.2f} |")


if __name__ == "__main__":
    main()

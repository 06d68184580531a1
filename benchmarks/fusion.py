"""Time and memory of the graph stages, and their two kernels beside plain NumPy. One core.

python benchmarks/fusion.py [--tracks 3200] [--no-peer]
"""

import argparse
import os
import resource
import time

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np

from samesong import fusion
from samesong.fusion.walk import transitions


def distances(tracks: int, seed: int) -> np.ndarray:
    """Cosine distances among noisy vectors, three to a work."""
    works = np.random.default_rng(0).normal(size=(tracks, 32))[np.arange(tracks) // 3]
    vectors = works + np.random.default_rng(seed).normal(size=works.shape)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    cosines = vectors @ vectors.T
    return np.subtract(1, cosines, out=cosines)


def timed(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def dense_diffusion(scores: np.ndarray) -> np.ndarray:
    walk = transitions(scores, fusion.Settings().diffusion_neighbours).astype(np.float32).toarray()
    return walk @ walk @ walk.T


def counted_proximity(scores: np.ndarray) -> np.ndarray:
    """Equation 13 a row at a time."""
    counts = [
        np.count_nonzero((row < row[:, None]) & (scores < column[:, None]), axis=1)
        for row, column in zip(scores, scores.T, strict=True)
    ]
    return np.array(counts) / len(scores)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tracks", type=int, default=3200)
    parser.add_argument("--no-peer", action="store_true", help="skip NumPy, which takes a minute")
    arguments = parser.parse_args()
    fusion.tlsfp([[distances(9, 1)]])  # load the compiled kernels
    views = [distances(arguments.tracks, seed) for seed in (1, 2, 3, 4)]
    start = last = time.process_time()
    for name, _ in fusion.tlsfp_steps([views[:2], views[2:]]):
        print(f"{name:10}{time.process_time() - last:6.2f} s")
        last = time.process_time()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{'tlsfp':10}{last - start:6.2f} s, {peak:.0f} MB with four float64 inputs", flush=True)
    if arguments.no_peer:
        return
    graph = fusion.affinity(views[0])
    for name, ours, peer in (
        ("diffusion", lambda scores: fusion.diffuse(scores, steps=1), dense_diffusion),
        ("mp", fusion.mutual_proximity, counted_proximity),
    ):
        (result, seconds), (expected, slow) = timed(ours, graph), timed(peer, graph)
        np.testing.assert_allclose(result, expected, rtol=1e-4)
        print(f"{name:10}{seconds:6.2f} s, NumPy {slow:.2f} s: {slow / seconds:.0f}x")


if __name__ == "__main__":
    main()

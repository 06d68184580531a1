"""Our inverted lists, from FAISS, beside a graph index from USearch and an exact search.

python benchmarks/nearest_neighbours.py [--tracks N]

The vectors are the embeddings of SHS100K's windows. Everything runs on one thread.
"""

import argparse
import time

import large_sets
import numpy as np
from usearch.index import Index

from samesong import blas
from samesong.matching.candidates import embedding_index, inverted_lists
from samesong.matching.candidates.embedding import DIMENSIONS
from samesong.matching.candidates.entries import entries_of, vectors_in

QUERIES, NEAREST = 1000, 10
HITS = embedding_index.GROUPING.hits


def timed(function, *arguments, **options):
    start = time.process_time()
    return function(*arguments, **options), time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tracks", type=int, default=8499)
    tracks = large_sets.shs100k().tracks[: parser.parse_args().tracks]
    vectors, _ = vectors_in(entries_of(tracks))
    queries, owners = vectors[:: len(vectors) // QUERIES].copy(), np.arange(len(vectors))
    exact, seconds = timed(lambda: np.argpartition(-queries @ vectors.T, NEAREST)[:, :NEAREST])
    print(f"| {len(vectors):,} vectors | Adding one | Bytes each | A query | Ten nearest found |")
    print("|---" * 5 + "|")

    def report(name, building, size, searching, found):
        print(
            f"| {name} | {1e6 * building / len(vectors):.0f} µs | {size / len(vectors):.0f} "
            f"| {1e6 * searching / len(queries):.0f} µs "
            f"| {np.mean(list(map(np.isin, exact, found))):.1%} |"
        )

    report("Exact", 0, vectors.nbytes, seconds, exact)
    packed, building = timed(inverted_lists.build, [(vectors, owners)])
    lists, everyone = inverted_lists.InvertedLists(packed), np.full(len(owners), 255, np.uint8)
    for count in (embedding_index.LEAST_CELLS, 256):

        def search(count=count):
            cells = inverted_lists.nearest_cells(queries, count)
            return lists.search(queries, cells, HITS, everyone).owners

        found, searching = timed(search)
        report(f"FAISS, {count} cells", building, len(packed), searching, found)
    graph = Index(ndim=DIMENSIONS, metric="cos", dtype="i8")
    _, building = timed(graph.add, owners, vectors.astype(np.int8), threads=1)
    found, searching = timed(graph.search, queries.astype(np.int8), HITS, threads=1)
    report("USearch", building, graph.serialized_length, searching, found.keys)


if __name__ == "__main__":
    with blas.one_thread():
        main()

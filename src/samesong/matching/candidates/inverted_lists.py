"""Approximate nearest neighbours of embeddings, by FAISS: an inverted file with product codes.

Each vector is listed under the nearest of some fixed centroids, its *cell*, as 32 bytes. A query
scans only the cells that are nearest to it. The centroids and the codes ship with the embedding and
are not fitted to a library, so what is found never depends on how a library came to be.

References
----------
Jégou, Douze and Schmid (2011). Product quantization for nearest neighbor search. IEEE Transactions
on Pattern Analysis and Machine Intelligence 33(1).
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import faiss
import numpy as np
from numpy.typing import NDArray

from samesong.matching.candidates.embedding import DIMENSIONS, Floats, weights

Integers = NDArray[np.int64]

CELLS = 2048
CODE_PARTS, CODE_BITS = 64, 4  # each two dimensions of a vector become the nearest of 16 points


class Hits(NamedTuple):
    """For each of some vectors, the `(vectors, hits)` owners of its neighbours, and their products.

    An unused place has the owner −1 and a product under every other.
    """

    owners: Integers
    products: Floats


def nearest_cells(vectors: Floats, count: int) -> Integers:
    """`(vectors, count)`: the cells whose centroids are nearest, in no order."""
    distances = -(vectors @ weights()["centroids"].T)
    if count == 1:
        return np.asarray(distances.argmin(axis=1)[:, None])
    return np.ascontiguousarray(np.argpartition(distances, count - 1)[:, :count])


def build(batches: Iterable[tuple[Floats, Integers]]) -> NDArray[np.uint8]:
    """The lists of some vectors, each given with the number of its owner, as bytes."""
    quantiser, centroids = faiss.IndexFlatIP(DIMENSIONS), weights()["centroids"]
    quantiser.add(centroids)
    shape = DIMENSIONS, CELLS, CODE_PARTS, CODE_BITS
    index = faiss.IndexIVFPQFastScan(quantiser, *shape, faiss.METRIC_INNER_PRODUCT)
    faiss.copy_array_to_vector(weights()["codes"].ravel(), index.pq.centroids)
    index.by_residual, index.is_trained = False, True
    with _one_thread():
        for vectors, owners in batches:
            index.add_with_ids(vectors, owners)
    quantiser.reset()  # queries come with their cells, so the centroids need not be stored
    return np.asarray(faiss.serialize_index(index))


class InvertedLists:
    """What `build` made. The bytes may be mapped from a file."""

    def __init__(self, packed: NDArray[np.uint8]) -> None:
        self._packed = packed  # FAISS keeps pointers into it
        reader = faiss.ZeroCopyIOReader(faiss.swig_ptr(packed), len(packed))
        self._index: Any = faiss.read_index(reader, faiss.IO_FLAG_MMAP_IFC)

    def search(
        self, vectors: Floats, cells: Integers, count: int, wanted: NDArray[np.uint8]
    ) -> Hits:
        """Each vector's `count` best neighbours in its `cells`.

        `wanted` has a bit for each owner that may be found, the lowest bit first.
        """
        selector = faiss.IDSelectorBitmap(len(wanted), faiss.swig_ptr(wanted))
        options = faiss.SearchParametersIVF(nprobe=cells.shape[1], sel=selector)
        shape = len(vectors), count
        owners, products = np.empty(shape, np.int64), np.empty(shape, np.float32)
        arrays = cells, np.zeros(cells.shape, np.float32), products, owners
        with _one_thread():
            self._index.search_preassigned_c(
                len(vectors),
                faiss.swig_ptr(vectors),
                count,
                *map(faiss.swig_ptr, arrays),
                False,
                options,
            )
        return Hits(owners, products)


@contextmanager
def _one_thread() -> Iterator[None]:
    """OpenMP's threads would ignore `Compute.threads`. Each thread has its own such setting."""
    before = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(1)
    try:
        yield
    finally:
        faiss.omp_set_num_threads(before)

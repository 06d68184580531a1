import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from samesong import fusion
from samesong.errors import InputError
from samesong.fusion import Sparse
from samesong.fusion.walk import propagate, transitions
from tests.fusion.test_stages import best_other, clustered, random_matrices

STAGES = {
    "snf": fusion.snf,
    "high_space": fusion.high_space,
    "mixture_markov": fusion.mixture_markov,
    "diffuse": lambda matrices: fusion.diffuse(matrices[0], steps=2),
    "mutual_proximity": lambda matrices: fusion.mutual_proximity(matrices[0]),
    "tlsfp": lambda matrices: fusion.tlsfp([matrices[:2], matrices[2:]]),
}


def nearest(distances, width):
    return np.argsort(distances - 1e9 * np.eye(len(distances)))[:, :width]


def kept(matrix, columns):
    return Sparse(np.take_along_axis(matrix, columns, axis=1), columns)


@pytest.mark.parametrize("size", [2, 7, 70])
@pytest.mark.parametrize("stage", STAGES.values(), ids=STAGES)
def test_with_every_entry_a_stage_equals_the_square_one(stage, size):
    matrices = random_matrices(3, size)
    columns = nearest(matrices[1], size)
    result = stage([kept(matrix, columns) for matrix in matrices])
    assert_array_equal(result.columns, columns)
    assert_allclose(result.to_scipy().toarray(), stage(matrices), rtol=1e-4, atol=1e-9)


@pytest.mark.parametrize(
    "stage", [fusion.mutual_proximity, lambda graph: propagate(transitions(graph, 4), graph)]
)
def test_entries_left_out_count_as_zero(stage):
    distances = clustered(30, 3, seed=0)
    scores = kept(np.float32(1 / (1 + distances.round())), nearest(distances, 9))
    square = stage(scores.to_scipy().toarray())
    assert_allclose(stage(scores), kept(square, scores.columns), rtol=1e-5)


def test_a_few_entries_of_each_row_find_the_versions_that_all_do():
    views = [clustered(100, 3, seed=0) * noise for noise in random_matrices(2, 300)]
    views = [view + 4 * clustered(100, 3, seed=0) for view in views]
    columns = nearest(views[0], 16)
    fused = fusion.tlsfp([[kept(view, columns)] for view in views])
    assert fused.shape == (300, 16)
    sparse, square = (
        np.mean(best_other(scores) // 3 == np.arange(300) // 3)
        for scores in (fused.to_scipy().toarray(), fusion.tlsfp([[view] for view in views]))
    )
    assert sparse >= square - 0.01 > 0.9


@pytest.mark.parametrize(
    "columns", [[[1, 0], [1, 0]], [[0, 0], [1, 0]], [[0, 2], [1, 0]], [[0, -1], [1, 0]], [0, 1]]
)
def test_wrong_columns_are_refused(columns):
    with pytest.raises(InputError, match="columns must"):
        Sparse(np.ones((2, 2)), columns)


def test_matrices_must_have_the_same_columns():
    first, second = (kept(matrix, nearest(matrix, 3)) for matrix in random_matrices(2, 9))
    with pytest.raises(InputError, match=r"distances\[1\] does not have the columns"):
        fusion.snf([first, second])


@pytest.mark.parametrize("protocol", [2, pickle.HIGHEST_PROTOCOL])
def test_a_pickle_keeps_the_columns(protocol):
    matrix = Sparse(np.arange(6.0).reshape(3, 2), [[0, 2], [1, 0], [2, 1]])
    loaded = pickle.loads(pickle.dumps(matrix, protocol))
    assert loaded.to_scipy().toarray().tolist() == [[0, 0, 1], [3, 2, 0], [0, 5, 4]]

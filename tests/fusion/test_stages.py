import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from samesong import fusion
from samesong.errors import InputError
from tests.naive import fusion as naive

SIZES = [2, 3, 7, 30, 70]


def random_matrices(count, size):
    return list(np.random.default_rng([count, size]).uniform(0.1, 1, (count, size, size)))


def clustered(works, versions, seed, noise=0.6):
    rng = np.random.default_rng(seed)
    points = np.repeat(rng.normal(size=(works, 16)), versions, axis=0)
    points += noise * rng.normal(size=points.shape)
    return np.linalg.norm(points[:, None] - points, axis=2)


def best_other(scores):
    return np.where(np.eye(len(scores)), -np.inf, scores).argmax(axis=1)


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize(("views", "neighbours", "iterations"), [(1, 1, 2), (2, 5, 3), (3, 20, 4)])
def test_snf_equals_the_formulas(size, views, neighbours, iterations):
    distances = random_matrices(views, size)
    fused = fusion.snf(distances, neighbours=neighbours, iterations=iterations)
    assert_allclose(fused, naive.snf(distances, neighbours, iterations), rtol=1e-4)


@pytest.mark.parametrize("size", SIZES)
def test_affinity_equals_the_formula(size):
    [distances] = random_matrices(1, size)
    assert_allclose(fusion.affinity(distances, neighbours=4), naive.affinity(distances, 4), 1e-4)


@pytest.mark.parametrize("size", SIZES)
def test_mixture_markov_is_the_walk_of_equation_3(size):
    graphs = random_matrices(3, size)
    weights = naive.graph_weights(graphs)
    assert_allclose(fusion.graph_weights(graphs), weights, rtol=1e-6)
    mixed = fusion.mixture_markov(graphs)
    assert_allclose(mixed, naive.mixture_markov(graphs, weights), rtol=1e-5)
    walk = mixed / mixed.sum(axis=1, keepdims=True)
    assert_allclose(walk, naive.markov_transitions(graphs, weights), rtol=1e-5)


def test_equal_weights_are_the_plain_average():
    a, b = random_matrices(2, 9)
    expected = (a / a.sum() + b / b.sum()) / 2
    assert_allclose(fusion.mixture_markov([a, b], weights=[1, 1]), expected, rtol=1e-6)


def test_each_track_trusts_the_graph_that_finds_its_cover():
    first, second = np.full((2, 8, 8), 0.1)
    first[[0, 1, 2, 3], [1, 0, 3, 2]] = second[[4, 5, 6, 7], [5, 4, 7, 6]] = 1
    weights = fusion.graph_weights([first, second])
    assert (weights[0, :4] > 0.8).all() and (weights[1, 4:] > 0.8).all()


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize(("neighbours", "steps"), [(1, 0), (3, 1), (10, 5)])
def test_diffusion_equals_equation_10(size, neighbours, steps):
    [scores] = random_matrices(1, size)
    for matrix in (scores, np.ceil(scores * 8)):
        diffused = fusion.diffuse(matrix, neighbours=neighbours, steps=steps)
        assert_allclose(diffused, naive.diffuse(matrix, neighbours, steps), rtol=1e-4)


def test_diffusion_stops_once_nothing_changes():
    assert_allclose(fusion.diffuse(np.ones((5, 5)), neighbours=4, steps=10**9), 0.2, rtol=1e-5)


@pytest.mark.parametrize("size", [*SIZES, 64, 205])
def test_mutual_proximity_equals_equation_13(size):
    [scores] = random_matrices(1, size)
    for matrix in (scores - 0.5, np.floor(scores * 4), np.float32(scores + scores.T)):
        assert_array_equal(fusion.mutual_proximity(matrix), naive.mutual_proximity(matrix))


@pytest.mark.parametrize("size", SIZES)
def test_tlsfp_is_made_of_the_stages(size):
    a, b, c, d = random_matrices(4, size)
    steps = dict(fusion.tlsfp_steps([[a, b], [c, d]], settings=fusion.Settings(1, 2, 1, 3)))
    first, second = (fusion.snf(pair, neighbours=1, iterations=2) for pair in ([a, b], [c, d]))
    assert_array_equal(steps["snf"], first)
    assert_array_equal(steps["mmm"], fusion.mixture_markov([first, second]))
    assert_array_equal(steps["diffusion"], fusion.diffuse(steps["mmm"], neighbours=1, steps=3))
    proximity = naive.mutual_proximity(steps["diffusion"])
    for row in range(size):
        order = np.lexsort((steps["mmm"][row], proximity[row]))
        assert (np.diff(steps["mp"][row, order[order != row]]) >= 0).all()


@pytest.mark.parametrize(("works", "versions"), [(2, 2), (3, 2), (5, 2), (4, 3), (30, 2), (8, 9)])
def test_tlsfp_finds_the_versions(works, versions):
    views = [clustered(works, versions, seed, noise=0.3) for seed in range(4)]
    best = best_other(fusion.tlsfp([views[:2], views[2:]]))
    assert_array_equal(best // versions, np.arange(works * versions) // versions)


@pytest.mark.parametrize("copies", [2, 6, 30])
def test_exact_copies_find_each_other(copies):
    distances = clustered(5, copies, 0, noise=0)
    scores = fusion.tlsfp([[distances, distances], [distances]])
    same = distances == 0
    assert all(row[own].min() > row[~own].max() for row, own in zip(scores, same, strict=True))


@pytest.mark.parametrize("value", [0, 0.3])
@pytest.mark.parametrize("size", [2, 5, 150])
def test_constant_distances_give_constant_scores(value, size):
    scores = fusion.tlsfp([[np.full((size, size), value)] * 2] * 2)
    assert np.ptp(scores[~np.eye(size, dtype=bool)]) == 0


@pytest.mark.parametrize("seed", range(5))
def test_track_order_and_unit_decide_nothing_even_among_ties(seed):
    views = [np.round(clustered(30, 3, seed + view)) for view in range(4)]
    order = np.random.default_rng(seed).permutation(90)
    shuffled = [1e-60 * view[np.ix_(order, order)] for view in views]
    expected = fusion.tlsfp([views[:2], views[2:]])[np.ix_(order, order)]
    assert_array_equal(fusion.tlsfp([shuffled[:2], shuffled[2:]]), expected)


def test_inputs_are_left_alone():
    views = np.float32(random_matrices(2, 9))
    views.flags.writeable = False
    assert fusion.tlsfp([views]).shape == (9, 9)


STAGES = {
    r"distances\[0\]\[0\]": lambda matrix: fusion.tlsfp([[matrix]]),
    r"distances\[1\]": lambda matrix: fusion.snf([np.ones((2, 2)), matrix]),
    r"scores\[0\]": lambda matrix: fusion.mixture_markov([matrix]),
    "distances": fusion.affinity,
    "scores": fusion.diffuse,
    "scores ?": fusion.mutual_proximity,
}


@pytest.mark.parametrize("name", STAGES)
@pytest.mark.parametrize(
    ("matrix", "cause"),
    [
        ([[0, np.nan], [1, 0]], "NaN at row 0, column 1"),
        ([[0, 1], [np.inf, 0]], "infinite value at row 1, column 0"),
        (np.ones((2, 3)), r"shape \(2, 3\)"),
        ([[1]], "2 tracks"),
        ([[1, 2], [3]], "square matrix"),
        ([["a", "b"], ["c", "d"]], "real numbers"),
    ],
)
def test_bad_matrices_are_refused_by_name(name, matrix, cause):
    with pytest.raises(InputError, match=f"{name} .*{cause}"):
        STAGES[name](matrix)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fusion.snf([]), "at least one"),
        (lambda: fusion.tlsfp([]), "at least one"),
        (lambda: fusion.snf([-np.ones((2, 2))]), "negative"),
        (lambda: fusion.snf([np.ones((2, 2)), np.ones((3, 3))]), r"distances\[1\] has shape"),
        (lambda: fusion.tlsfp([[np.ones((2, 2))], [np.ones((3, 3))]]), "one shape"),
        (lambda: fusion.diffuse(np.ones((2, 2)), neighbours=0), "neighbours"),
        (lambda: fusion.mixture_markov([np.ones((2, 2))], weights=[1, 1]), "weights"),
        (lambda: fusion.mixture_markov([np.ones((2, 2))], weights=[0]), "weights"),
    ],
)
def test_bad_arguments_are_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()

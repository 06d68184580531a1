"""Works from made-up scores, for which the right answer is known."""

import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from samesong.matching.retrieval.weighing import Size, weigh
from samesong.matching.scoring.null_model import NullModel
from samesong.matching.scoring.odds import Odds
from samesong.matching.works import hubness, mixture
from samesong.matching.works.agglomeration import agglomerate, combined
from samesong.matching.works.bridges import without_bridges
from samesong.matching.works.diffusion import Graph
from samesong.matching.works.inference import clusters, infer
from samesong.matching.works.neighbours import Neighbours

NULL = NullModel(3.65, 0.4)


def sets(labels):
    found = (np.flatnonzero(labels == label).tolist() for label in np.unique(labels))
    return sorted(rows for rows in found if len(rows) > 1)


def clustered(links, least=2.0, strong=2.0, **decisions):
    pairs, evidence = np.array([*links]), np.array([*links.values()], float)
    evidence = without_bridges(pairs, evidence, strong)
    return sets(
        clusters(pairs.max() + 1, agglomerate(pairs, evidence, least, **decisions), least)[0]
    )


def non_covers(count, seed=0):
    """A symmetric matrix of scores that follow the null model."""
    shares = np.random.default_rng(seed).random((count, count))
    scores = np.triu(NULL._exceeded_by(shares), 1)
    return scores + scores.T


def with_works(scores, works, mean, seed=1):
    planted = np.triu(np.random.default_rng(seed).normal(mean, 1, scores.shape), 1)
    return np.where(works[:, None] == works, planted + planted.T, scores)


@pytest.mark.parametrize("false", [3, 5.9, 20])
def test_one_false_link_does_not_merge_two_works(false):
    links = {(0, 1): 6, (0, 2): 5, (1, 2): 5, (3, 4): 4, (2, 3): false}
    assert clustered(links) == [[0, 1, 2], [3, 4]]


def test_one_track_that_resembles_all_of_another_work_does_not_merge_the_two():
    links = {(0, 1): 9, (0, 2): 9, (1, 2): 9, (3, 4): 9, (0, 3): 6, (1, 3): 6, (2, 3): 6}
    assert clustered(links) == [[0, 1, 2], [3, 4]]


def test_two_independent_links_do():
    assert clustered({(0, 1): 6, (2, 3): 6, (1, 2): 5, (0, 3): 4}) == [[0, 1, 2, 3]]


def test_weak_links_add_up():
    work = {(a, b): 6 for a in range(4) for b in range(a)}
    assert clustered(work | {(0, 4): 1.5}) == [[0, 1, 2, 3]]
    assert clustered(work | {(a, 4): 1.5 for a in range(4)}) == [[0, 1, 2, 3, 4]]


def test_decisions_beat_any_evidence():
    links = {(0, 1): 20, (1, 2): 9, (3, 4): -1}
    assert clustered(links, together=[(3, 4)], apart=[(0, 2)]) == [[0, 1], [3, 4]]


@pytest.mark.parametrize("seed", range(5))
def test_agglomeration_equals_the_slow_search_for_the_best_merge(seed):
    random = np.random.default_rng(seed)
    matrix = np.triu(random.uniform(0, 6, (14, 14)) * (random.random((14, 14)) < 0.3), 1)
    matrix, slow = matrix + matrix.T, [[track] for track in range(14)]

    def evidence(a, b):
        links = matrix[np.ix_(a, b)]
        is_twice = min(links.any(axis=0).sum(), links.any(axis=1).sum()) > 1
        sizes = sorted(links.shape)
        return combined(links.sum(), links.max(), *sizes) * (is_twice or sizes[0] == 1)

    while (best := max((evidence(a, b), a, b) for a in slow for b in slow if a < b))[0] >= 2.5:
        slow = [rows for rows in slow if rows not in best[1:]] + [sorted(best[1] + best[2])]
    links = {(a, b): matrix[a, b] for a in range(14) for b in range(a)}
    assert clustered(links, 2.5, np.inf) == sorted(rows for rows in slow if len(rows) > 1)


@pytest.mark.parametrize("seed", range(10))
def test_bridges_are_those_whose_loss_splits_the_tracks(seed):
    pairs = np.unique(np.sort(np.random.default_rng(seed).integers(25, size=(26, 2))), axis=0)
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]

    def is_bridge(row):
        rest = np.delete(pairs, row, axis=0)
        _, homes = connected_components(coo_array((np.ones(len(rest)), rest.T), (25, 25)), False)
        a, b = homes[pairs[row]]
        return a != b and min(np.sum(homes == a), np.sum(homes == b)) > 1

    dropped = without_bridges(pairs, np.ones(len(pairs)), 1) == 0
    assert dropped.tolist() == [is_bridge(row) for row in range(len(pairs))] and dropped.any()


def test_two_steps_equal_the_square_of_the_matrix():
    pairs = np.column_stack(np.triu_indices(9, 1))
    graph = Graph.of(9, pairs, np.random.default_rng(0).normal(size=len(pairs)))
    matrix = np.zeros((9, 9))
    np.add.at(matrix, (np.arange(9)[:, None], graph.neighbours), graph.affinities)
    roots = np.sqrt(1 + matrix.sum(axis=1))
    walk = matrix / np.outer(roots, roots)
    np.testing.assert_allclose(graph.two_steps(pairs), (walk @ walk)[tuple(pairs.T)], rtol=1e-5)


@pytest.mark.parametrize(("false", "scale", "density"), [(4000, 0.3, 2000), (3000, 0.6, 200)])
def test_the_mixture_finds_the_odds_that_made_the_merges(false, scale, density):
    random, pairs = np.random.default_rng(0), 100_000 * 99_999 / 2
    strengths = 3 + np.r_[random.exponential(scale, false), random.uniform(0, 12, 12 * density)]
    odds = mixture.fit(NULL, strengths, 3.0, 100_000)
    assert odds.null.tail_scale == pytest.approx(scale, rel=0.1)
    assert odds.density * pairs == pytest.approx(density, rel=0.15)
    assert odds.even == pytest.approx(3 + scale * np.log(false / scale / density), abs=0.2)


@pytest.mark.parametrize("raised", [0, 1.5], ids=["as the model expects", "all alike"])
@pytest.mark.parametrize("count", [30, 1000])
def test_a_collection_with_no_versions_has_no_works(count, raised):
    works = infer(NULL, Neighbours.of(non_covers(count) + raised), count)
    assert sets(works.labels) == []


def test_the_same_weak_pair_is_a_work_only_where_versions_are_common():
    """Nothing is set for either collection: the share of tracks with a version is inferred."""
    found = []
    for works in (np.arange(1000), np.arange(1000) // 2):
        scores = with_works(non_covers(1000), works, 8)
        scores[0, 1] = scores[1, 0] = 5.7
        labels = infer(NULL, Neighbours.of(scores), 1000).labels
        found.append(labels[0] == labels[1])
    assert found == [False, True]


def test_a_large_work_is_whole_and_hubs_stay_out_of_it():
    works = np.r_[np.zeros(60, int), np.arange(1, 441)]
    scores = with_works(non_covers(500), works, 5.5)
    hubs = np.arange(500) >= 490
    scores += 2.0 * (hubs[:, None] | hubs) + 1.0 * (hubs[:, None] & hubs)
    found = infer(NULL, Neighbours.of(scores), 500)
    assert sets(found.labels) == [list(range(60))]
    assert found.hubness[hubs].min() > 1 > found.hubness[~hubs].max()


def test_a_query_matches_a_whole_work_on_scores_that_are_each_too_weak():
    works = np.r_[np.zeros(10, int), np.arange(1, 491)]
    known = infer(NULL, Neighbours.of(with_works(non_covers(500), works, 9)), 500)
    scores = non_covers(500, seed=6)[0]
    scores[:8], scores[8:10], scores[20] = 4.2, 0.0, 4.2
    weighed = weigh(NULL, scores, known, Size(500, known.lone))
    assert np.flatnonzero(weighed.strengths >= weighed.threshold).tolist() == list(range(10))
    assert weighed.alone.max() < weighed.threshold
    assert (
        weigh(NULL, scores, known, Size(500, known.lone), barred=range(7)).strengths.max()
        < weighed.threshold
    )


def test_works_follow_their_tracks_to_other_rows():
    works = np.r_[0, 0, 0, 1, 1, np.arange(2, 37)]
    known = infer(NULL, Neighbours.of(with_works(non_covers(40), works, 9)), 40)
    rows = 50 - np.arange(40)
    rows[known.labels[0]] = -1  # the track that named the first work
    moved = known.moved(rows, 60)
    assert sets(moved.labels) == [[46, 47], sorted(set(rows[:3].tolist()) - {-1})]
    assert moved.partners(47) == [46] and moved.partners(59) == []


def test_a_score_is_less_probable_among_more_tracks():
    few, many = (Odds.expected(NULL, tracks).probability([3, 5, 7, 30]) for tracks in (1, 10**4))
    assert (np.diff(few) > 0).all() and (few[:3] > many[:3]).all()
    assert few[0] < 0.5 < 0.9 < few[1] and many[1] < 0.1 and few[3] < 1


def test_hubness_ignores_a_tracks_own_work_and_counts_another_only_twice():
    labels, neighbours = np.array([0, 0, 2, 2, 2, 5]), np.tile([2, 1, 3, 4, 5], (6, 1))
    assert hubness.ignored(labels, neighbours)[0].tolist() == [False, True, False, True, False]

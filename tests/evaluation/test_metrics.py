import numpy as np
import pytest
from pytest import approx

from samesong.errors import InputError
from samesong.evaluation.metrics import measure


def test_a_case_worked_by_hand():
    scores = [
        [9, 5, 2, 4, 3],  # its covers come 1st and 4th
        [1, 9, 2, 3, 4],  # 3rd and 4th
        [4, 3, 0, 2, 1],  # 1st and 2nd, whatever it scores against itself
        [1, 1, 1, 9, 1],  # no cover
        [1, 1, 1, 1, 9],  # no cover
    ]
    accuracy = measure(scores, list("aaabc"))
    assert [query.ranks for query in accuracy.queries] == [(1, 4), (3, 4), (1, 2)]
    assert [query.rival for query in accuracy.queries] == [3, 4, 3]
    assert [query.ap for query in accuracy.queries] == approx([3 / 4, 5 / 12, 1])
    assert accuracy.map == approx(13 / 18)
    assert accuracy.marr == approx((5 / 8 + 7 / 24 + 3 / 4) / 3)
    assert (accuracy.top10, accuracy.mr1) == (6, approx(5 / 3))
    assert (accuracy.rank1, accuracy.rank5) == (approx(2 / 3), 1)


def test_a_tie_goes_against_the_cover():
    accuracy = measure([[0, 1, 1], [2, 0, 1], [0, 0, 0]], list("aab"))
    assert [(query.ranks, query.ap) for query in accuracy.queries] == [((2,), 0.5), ((1,), 1)]


def test_a_constant_matrix_scores_at_chance():
    accuracy = measure(np.ones((60, 60)), np.arange(60) // 3)
    assert accuracy.map == approx(2 / 59)
    assert (accuracy.top10, accuracy.rank10, accuracy.hubness) == (0, 0, 0)


@pytest.mark.parametrize("levels", [2, 5, 10**6])
def test_average_precision_agrees_with_scikit_learn(levels):
    oracle = pytest.importorskip("sklearn.metrics").average_precision_score
    random = np.random.default_rng(levels)
    scores, works = random.integers(levels, size=(40, 40)), random.integers(16, size=40)
    queries = measure(scores, works).queries
    assert len(queries) == np.sum(np.bincount(works)[works] > 1) < 40
    for query in queries:
        rest = np.arange(40) != query.track
        assert query.ap == approx(
            oracle(works[rest] == works[query.track], scores[query.track, rest])
        )


def test_one_list_against_another():
    scores = [[0, 9, 5, 1], [9, 0, 5, 1], [0, 0, 0, 0], [0, 0, 0, 0]]
    accuracy = measure(scores, list("abab"), queries=[0, 1], references=[2, 3])
    assert [query.ranks for query in accuracy.queries] == [(1,), (2,)]


def test_the_interval_is_that_of_works_not_of_queries():
    works = np.arange(400) // 10
    same = works[:, None] == works
    accuracy = measure(np.where(works[:, None] < 20, same, ~same), works)
    low, high = accuracy.map_interval
    assert low < accuracy.map < high
    assert high - low == approx(2 * 1.96 * 0.5 / np.sqrt(40), rel=0.1)


def test_hubness_is_the_skew_of_k_occurrence():
    scores = np.random.default_rng(0).random((50, 50))
    scores[:, 7] += 1
    np.fill_diagonal(scores, -1)
    counts = np.bincount(np.argsort(-scores)[:, :10].ravel())
    skew = np.mean((counts - counts.mean()) ** 3) / counts.std() ** 3
    assert measure(scores, np.arange(50) // 2).hubness == approx(skew)
    assert skew > 3


@pytest.mark.parametrize(
    ("works", "message"), [("abc", "no query has a cover"), ("aa", "3 labels")]
)
def test_unusable_labels_are_refused(works, message):
    with pytest.raises(InputError, match=message):
        measure(np.ones((3, 3)), list(works))

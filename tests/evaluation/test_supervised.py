import numpy as np
import pytest

from samesong.evaluation import measure, supervised

WORKS = np.arange(60) // 3


def distances(seed, noise):
    random = np.random.default_rng(seed)
    points = random.normal(size=(20, 8))[WORKS] + noise * random.normal(size=(60, 8))
    return np.linalg.norm(points[:, None] - points, axis=2)


METHODS = {
    "pso": supervised.pso,
    "two-layer": lambda views, works: supervised.two_layer([views[:2], views[2:]], works),
}


@pytest.mark.parametrize("works", [WORKS, np.array([0, 0, 1, 1, 2, 2, 3, 4]), np.arange(900) // 2])
def test_every_track_is_scored_once_by_a_model_of_other_works(works):
    folds = list(supervised.folds(works))
    assert sorted(np.concatenate([held for _, held in folds])) == list(range(len(works)))
    for training, held in folds:
        assert not set(works[training]) & set(works[held])
        assert 1 < len(set(works[training])) < len(training)


@pytest.mark.parametrize("name", METHODS)
def test_a_querys_own_label_cannot_change_its_scores(name):
    views = [distances(seed, 1.0) for seed in range(4)]
    _, held = next(supervised.folds(WORKS))
    relabelled = WORKS.copy()
    relabelled[held] = np.roll(WORKS[held], 1)
    before, after = (METHODS[name](views, works) for works in (WORKS, relabelled))
    assert np.array_equal(before[held], after[held])
    assert not np.array_equal(before, after)


@pytest.mark.parametrize("name", METHODS)
def test_the_labels_teach_which_views_to_ignore(name):
    views = [distances(seed, noise) for seed, noise in enumerate([0.6, 0.6, 30, 30])]
    average = measure(-sum(view / view.max() for view in views), WORKS).map
    assert measure(METHODS[name](views, WORKS), WORKS).map > average + 0.2


def test_the_lasso_drops_useless_groups():
    random = np.random.default_rng(0)
    features = random.normal(size=(20000, 5))
    model = supervised.sparse_group_lasso(features, features[:, 1] > 0.5)
    centre, *moved = model(np.vstack([np.zeros(5), np.eye(5)]))
    assert [value != centre for value in moved] == [False, True, False, False, False]
    assert centre < 0.5 < moved[1]

"""The lists, with a made-up score that is quick and full of ties."""

from dataclasses import replace

import numpy as np
import pytest

from samesong.descriptors import Chromagram, Track
from samesong.library.cache import neighbour_cache, neighbour_lists
from samesong.library.cache.matcher import Matcher
from samesong.library.cache.memory import Memory
from samesong.library.store import database
from samesong.library.store.recordings import StoredTracks
from samesong.matching.retrieval import cascade
from samesong.matching.scoring.null_model import NEIGHBOURS
from tests.matching.conftest import MODEL

COUNT = 60
SCORES = np.random.default_rng(0).integers(0, 12, (COUNT, COUNT)).astype(np.float32)
SCORES += SCORES.T


class Compared(list):
    """The pairs scored so far. It raises once there are `limit` of them."""

    limit = np.inf

    def score(self, model, tracks, pairs, compute):
        if len(self) >= self.limit:
            raise KeyboardInterrupt
        numbers = np.array([int(track.duration) for track in tracks])[pairs]
        self.extend(map(frozenset, numbers.tolist()))
        return SCORES[numbers[:, 0], numbers[:, 1]]


@pytest.fixture
def compared(monkeypatch):
    compared = Compared()
    monkeypatch.setattr(cascade, "score_pairs", compared.score)
    monkeypatch.setattr(neighbour_cache, "TILE", 7)
    monkeypatch.setattr(neighbour_lists, "SPARE", 4)
    return compared


def add(library, numbers):
    gram = Chromagram(np.zeros((1, 12), np.uint8), 1.0)
    library.add_tracks((f"/made-up/{n}", Track({"hpcp": gram}, float(n))) for n in numbers)


def complete(library, name=neighbour_cache.WHOLE_LIBRARY, part=slice(None), model=MODEL):
    """Bring a scope up to date, and check it against all the pairs, sorted."""
    with database.opened(library.folder) as db:
        tracks = StoredTracks(db)[part]
        matcher = Matcher(model, library.compute, Memory(library.folder))
        found = neighbour_cache.complete(db, library.folder, name, tracks, matcher)
        numbers = [int(track.duration) for track in tracks]
    for row, number in enumerate(numbers):
        scores = {i: SCORES[number, other] for i, other in enumerate(numbers) if i != row}
        best = sorted(scores, key=lambda i: (-scores[i], i))[:NEIGHBOURS]
        assert found.indices[row].tolist() == best + [-1] * (NEIGHBOURS - len(best))
        assert found.scores[row, : len(best)].tolist() == [scores[i] for i in best]


def test_steps_in_any_order_compare_each_pair_once(library, compared):
    for step in np.random.default_rng(1).permutation(COUNT).reshape(10, -1):
        add(library, step)
        complete(library)
    assert len(compared) == len(set(compared)) == COUNT * (COUNT - 1) // 2


def test_one_more_track_costs_one_comparison_with_each(library, compared):
    add(library, range(COUNT - 1))
    complete(library)
    compared.clear()
    add(library, [COUNT - 1])
    assert library.pending() == COUNT - 1
    complete(library), complete(library)
    assert (len(compared), library.pending()) == (COUNT - 1, 0)


def test_a_few_removals_cost_nothing(library, compared):
    add(library, range(COUNT))
    complete(library)
    compared.clear()
    library.remove(f"/made-up/{n}" for n in range(neighbour_lists.SPARE))
    complete(library)
    assert not compared


def test_interrupted_work_is_not_repeated(library, compared):
    add(library, range(COUNT))
    for compared.limit in range(100, 1600, 300):
        with pytest.raises(KeyboardInterrupt):
            complete(library)
    compared.limit = np.inf
    complete(library)
    assert len(compared) == COUNT * (COUNT - 1) // 2


@pytest.mark.parametrize("seed", range(2))
def test_any_history_gives_the_lists_of_a_fresh_library(library, compared, seed):
    random = np.random.default_rng(seed)
    add(library, range(50))
    for _ in range(20):
        add(library, random.choice(COUNT, random.integers(20)))
        library.remove(entry.id for entry in library.tracks() if random.random() < 0.1)
        scope = random.integers(7)
        compared.limit = len(compared) + random.choice([np.inf, 40, 200])
        try:
            complete(library, bytes(scope), slice(scope, None))
        except KeyboardInterrupt:
            assert library.check().ok
    with database.opened(library.folder) as db:
        assert db.execute("SELECT count(*) FROM scopes").fetchone()[0] <= 5


def test_a_folder_compares_only_its_own_and_the_whole_library_goes_on_from_it(library, compared):
    add(library, range(COUNT))
    complete(library, b"folder", slice(40))
    assert len(compared) == 40 * 39 // 2
    complete(library), complete(library, b"folder", slice(40))
    assert len(compared) == COUNT * (COUNT - 1) // 2


def test_scores_of_another_model_are_never_used(library, compared):
    add(library, range(10))
    complete(library)
    complete(library, model=(other := replace(MODEL, probe_scores=())))
    assert len(compared) == 2 * 45
    complete(library), complete(library, model=other)
    assert len(compared) == 2 * 45
    add(library, [10])
    complete(library)  # which drops the other model's, as it would an earlier release's
    with database.opened(library.folder) as db:
        assert db.execute("SELECT scoring FROM scopes").fetchall() == [(MODEL.key,)]


def test_a_damaged_list_is_reported_and_made_again(library, compared):
    add(library, range(10))
    complete(library)
    with database.opened(library.folder) as db:
        db.execute("UPDATE neighbours SET packed = zeroblob(length(packed)) WHERE turn = 3")
    assert "lists of scores" in library.check().problems[0]
    complete(library)
    assert library.check().ok and len(compared) == 45 + 9

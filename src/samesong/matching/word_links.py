"""Lyrics in a collection: the pairs that words nominate join each track's best scores."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from samesong import progress
from samesong.compute import Compute
from samesong.descriptors import Track
from samesong.matching import words
from samesong.matching.ensemble import score_pairs
from samesong.matching.grouping import Group, group_bar
from samesong.matching.neighbours import NEIGHBOURS, Neighbours

LISTED = 3.5  # music that scores this, as one stranger in a thousand does, is among the neighbours
PAIRS_AT_ONCE = 128

Pair = tuple[int, int]


def add_words(
    lists: Neighbours, tracks: Sequence[Track], gains: Mapping[Pair, float], compute: Compute
) -> tuple[Neighbours, set[Pair]]:
    """The lists with the `gains` of (lower, higher) pairs, and the pairs that only words link.

    A pair that is in neither of its lists is aligned now, if its words could carry it to the bar.
    """
    music: dict[Pair, float] = {}
    for pair in gains:
        for track, other in (pair, pair[::-1]):
            for score in lists.scores[track, lists.indices[track] == other]:
                music[pair] = score
    least = group_bar(len(tracks), len(tracks) / 2) - LISTED
    unlisted = sorted(pair for pair, gain in gains.items() if pair not in music and gain >= least)
    with progress.task("Comparing", len(unlisted)) as advance, progress.within(advance):
        for first in range(0, len(unlisted), PAIRS_AT_ONCE):
            pairs = unlisted[first : first + PAIRS_AT_ONCE]
            rows, local = np.unique(pairs, return_inverse=True)
            scores = score_pairs([tracks[row] for row in rows], local.reshape(-1, 2), compute)
            music.update(zip(pairs, scores, strict=True))
    lists = replace(lists, indices=lists.indices.copy(), scores=lists.scores.copy())
    for pair, score in music.items():
        for track, other in (pair, pair[::-1]):
            _offer(lists, track, other, float(words.fuse(score, gains[pair])))
    return lists, {pair for pair, score in music.items() if score < words.SUPPORT}


def _offer(lists: Neighbours, track: int, other: int, score: float) -> None:
    rest = lists.indices[track] != other
    indices = np.append(lists.indices[track, rest], other)
    scores = np.append(lists.scores[track, rest], np.float32(score))
    best = np.lexsort((indices, -scores))[:NEIGHBOURS]
    lists.indices[track], lists.scores[track] = indices[best], scores[best]


def held_by_words(groups: Sequence[Group], lists: Neighbours, only_words: set[Pair]) -> set[int]:
    """The tracks whose words match others of their group, and whose music matches none of them."""
    held = set()
    for group in groups:
        sound = {
            m.track: next(t for t in (m.excerpt_of, m.duplicate_of, m.track) if t is not None)
            for m in group.members
        }
        for track in sound:
            close = lists.indices[track, lists.scores[track] >= words.SUPPORT].tolist()
            others = [other for other in close if sound.get(other, sound[track]) != sound[track]]
            if others and all((min(track, t), max(track, t)) in only_words for t in others):
                held.add(track)
    return held

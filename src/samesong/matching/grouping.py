"""Groups of versions, from each track's best scores."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from samesong import progress
from samesong.descriptors import Track
from samesong.matching import chance
from samesong.matching.containers import find_containers
from samesong.matching.duplicates import jingles, same_recordings
from samesong.matching.linking import SECOND_LINK, Pairs, clusters, forest
from samesong.matching.neighbours import Neighbours
from samesong.matching.shortlist import witnessed
from samesong.matching.verdicts import PAIR_CHANCE

FALSE_SHARE = 0.015  # of the links made, which chance may have made
LEAST_LINKS = 10  # counted however few are found, or a folder's only cover could seldom pass


@dataclass(frozen=True)
class Member:
    """A track of a group. It may be all or a part of the very performance that another is."""

    track: int
    duplicate_of: int | None = None
    excerpt_of: int | None = None


@dataclass(frozen=True)
class Group:
    members: tuple[Member, ...]


@dataclass(frozen=True)
class Container:
    """A medley or concert, and the best-matching track of each song that it contains."""

    track: int
    contains: tuple[int, ...]


@dataclass(frozen=True)
class Grouping:
    groups: tuple[Group, ...]
    containers: tuple[Container, ...]


def group_bar(tracks: int, links: ArrayLike = 0) -> NDArray[np.float64]:
    """The score that links two of so many tracks, if about so many `links` reach it."""
    comparisons = max(tracks * (tracks - 1) // 2, 1)
    share = FALSE_SHARE * np.maximum(links, LEAST_LINKS) / comparisons
    return np.asarray(chance.bar(np.minimum(share, PAIR_CHANCE)), np.float64)


def least_bar(tracks: int) -> float:
    """The bar if every track has a version. No score under it can link."""
    return float(group_bar(tracks, tracks / 2))


def _earned_bar(tracks: int, pairs: Pairs, scores: NDArray[np.float64]) -> float:
    """The bar rises with the comparisons and falls with the covers found (Benjamini–Hochberg).

    Two linked tracks count as one link, however many more they have. `scores` are falling.
    """
    firsts = np.sort(np.unique(pairs, return_index=True)[1]) // 2
    bars = group_bar(tracks, np.arange(1, len(firsts) + 1) / 2)
    return float(bars[scores[firsts] >= bars].min(initial=float(group_bar(tracks))))


def find_groups(
    tracks: Sequence[Track],
    neighbours: Neighbours,
    durations: ArrayLike,
    *,
    confirmed: Collection[tuple[int, int]] = (),
    rejected: Collection[tuple[int, int]] = (),
) -> Grouping:
    """Group the tracks. `confirmed` pairs always share a group, and `rejected` ones never do.

    `durations` should leave out any padding. Only the tracks with a strong link are read from
    `tracks`.
    """
    seconds = np.asarray(durations, np.float64)
    originals, hosts = same_recordings(
        tracks, neighbours, seconds, least_bar(len(tracks)), rejected
    )
    distinct = len(np.unique(originals))
    pairs, scores = _links(neighbours, originals, least_bar(distinct))
    related = {(a, b) for a, b in pairs[scores >= SECOND_LINK + 1].tolist()}
    loose = jingles(hosts, seconds, related)
    wholes = {part: rows[0] for part, rows in hosts.items() if part not in loose}
    joining = ~np.isin(pairs, [*loose]).any(axis=1)
    pairs, scores = pairs[joining], scores[joining]
    bar = _earned_bar(distinct, pairs, scores)
    apart = {(int(originals[a]), int(originals[b])) for a, b in rejected}
    sure = originals[np.array([*confirmed], np.int64).reshape(-1, 2)]
    strong = [*wholes.items(), *pairs[scores >= bar].tolist()]
    partners: dict[int, list[int]] = {}
    for a, b in strong:
        if (a, b) not in apart and (b, a) not in apart:
            partners.setdefault(a, []).append(b)
            partners.setdefault(b, []).append(a)
    with progress.listening(None):
        containers = find_containers(tracks, seconds, partners, related) - set(
            sure.ravel().tolist()
        )
    excerpts = {part: whole for part, whole in wholes.items() if whole not in containers}
    # An excerpt follows its whole and is no further witness for it.
    voting = ~np.isin(pairs, [*containers, *excerpts]).any(axis=1)
    links = np.vstack([sure, pairs[voting]])
    sets = clusters(links, np.r_[np.full(len(sure), np.inf), scores[voting]], bar, apart)
    joins = [(members[0], track) for members in sets for track in members[1:]]
    joins += [*excerpts.items(), *((o, t) for t, o in enumerate(originals.tolist()) if o != t)]
    groups = _groups(np.array(joins, np.int64).reshape(-1, 2), apart, originals, excerpts)
    song_of = {member.track: group.members[0].track for group in groups for member in group.members}
    holders = []
    for track in np.flatnonzero(np.isin(originals, [*containers])).tolist():
        songs: dict[int, int] = {}
        for other in partners[originals[track]]:
            if other not in containers:
                songs.setdefault(song_of.get(other, other), other)
        holders.append(Container(track, tuple(songs.values())))
    return Grouping(groups, tuple(holders))


def _links(
    neighbours: Neighbours, originals: Pairs, bar: float
) -> tuple[Pairs, NDArray[np.float64]]:
    """The best score between each two originals, less their excess with strangers; best first."""
    pairs, scores = neighbours.links()
    others = witnessed(len(originals) - 1, neighbours.share)
    excess = chance.excess(neighbours.scores, others, bar)
    weighed = scores - excess[pairs].max(axis=1)
    order = np.argsort(-weighed, kind="stable")
    pairs = np.sort(originals[pairs[order]], axis=1)
    once = np.sort(np.unique(pairs[:, 0] * len(originals) + pairs[:, 1], return_index=True)[1])
    once = once[pairs[once, 0] != pairs[once, 1]]
    return pairs[once], weighed[order][once]


def _groups(
    joins: Pairs, apart: Collection[tuple[int, int]], originals: Pairs, excerpts: dict[int, int]
) -> tuple[Group, ...]:
    def member(track: int) -> Member:
        original = int(originals[track])
        return Member(track, original if original != track else None, excerpts.get(original))

    sets = sorted(np.unique(joins[rows]).tolist() for rows in forest(joins, apart))
    return tuple(Group(tuple(map(member, tracks))) for tracks in sets)

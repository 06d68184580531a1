"""Grouping a library's files, from the stored lists, the words and the user's decisions."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from sqlite3 import Connection

import numpy as np

from samesong import descriptors, matching
from samesong.compute import Compute
from samesong.descriptors import Track
from samesong.errors import AudioError
from samesong.library import decisions, scopes, scores, words
from samesong.library.binding import Binding, Pairs
from samesong.library.containments import Containments
from samesong.library.copies import Marker
from samesong.library.entries import Entry
from samesong.library.groups import Groups, present, within_reach
from samesong.library.index import Index
from samesong.library.masters import Masters
from samesong.library.recordings import StoredTracks


@dataclass(frozen=True)
class Scope:
    """What to group: `entries` of the store `tracks`, with the lists and decisions of `library`.

    The lists are kept under `name` if the library's `folder` is given.
    """

    name: bytes
    entries: Sequence[Entry]
    tracks: Connection
    library: Connection
    folder: Path | None
    lyrics: bool


def check_method(name: str) -> None:
    """Refuse an unknown method now, and not after the analysis."""
    if name != "default":
        from samesong.matching.registry import lookup_method

        lookup_method(name)


def find(scope: Scope, method: str, index: Index | None, compute: Compute) -> Groups:
    by_digest: dict[int, list[Entry]] = {}
    for entry in scope.entries:
        by_digest.setdefault(entry.digest, []).append(entry)
    digests = sorted(by_digest)
    files = [by_digest[digest] for digest in digests]
    containments = Containments(scope.tracks, scope.library)
    if len(files) < 2:
        return present([], [], files, set(), Marker(containments))
    tracks = StoredTracks(scope.tracks, digests)
    lists = scopes.complete(scope.library, scope.folder, scope.name, tracks, index, compute)
    only_words: set[tuple[int, int]] = set()
    if method != "default":
        lists = _nominate(method, tracks, lists, files, compute)
    elif scope.lyrics and (gains := words.pair_gains(scope.tracks, digests)):
        save = scope.folder is not None
        align = partial(scores.of_pairs, scope.library, tracks, save=save, compute=compute)
        lists, only_words = matching.add_words(lists, gains, align, partial(words.sung, tracks))
    confirmed, rejected = _decided(scope, digests)
    query = "SELECT digest, coalesce(audible, duration) FROM recordings"
    seconds = dict(scope.tracks.execute(query))
    grouping = matching.find_groups(
        tracks,
        lists,
        np.array([seconds.get(digest, 0.0) for digest in digests]),
        confirmed=confirmed,
        rejected=rejected,
    )
    held = matching.held_by_words(grouping.groups, lists, only_words) if only_words else set()
    songs = [group.members for group in grouping.groups]
    found = present(songs, grouping.containers, files, held, Marker(containments))
    if scope.folder:
        containments.save()
    return found


def _decided(scope: Scope, digests: Sequence[int]) -> tuple[Pairs, Pairs]:
    """The confirmed and the rejected pairs of places in `digests`."""
    if not (binding := Binding(scope.library)):
        return [], []
    decisions.warn_of_contradictions(scope.library, binding)
    rows = {digest: row for row, digest in enumerate(digests)}
    return binding.pairs(Masters.of_library(scope.tracks), rows)


def _nominate(
    name: str,
    tracks: Sequence[Track],
    lists: "matching.Neighbours",
    files: Sequence[Sequence[Entry]],
    compute: Compute,
) -> "matching.Neighbours":
    from samesong.matching.registry import lookup_method

    method = lookup_method(name)
    if not set(method.descriptors) <= set(descriptors.DEFAULT_DESCRIPTORS):
        logging.getLogger("samesong").info("%s needs descriptors that no library keeps.", name)
        paths = [within_reach(copies).path for copies in files]
        described = descriptors.describe_files(
            paths, descriptors=method.descriptors, compute=compute
        )
        tracks = [_or_raise(track) for _, track in described]
    return matching.nominate(tracks, lists, name, compute)


def _or_raise(track: Track | AudioError) -> Track:
    if isinstance(track, AudioError):
        raise track
    return track

"""Groups of versions, from the neighbour lists to the files that a user knows."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from sqlite3 import Connection
from typing import Any

import numpy as np

from samesong import descriptors, matching
from samesong.compute import Compute
from samesong.descriptors import Track
from samesong.errors import AudioError, Skipped
from samesong.library import decisions, neighbours, words
from samesong.library.adding import Added
from samesong.library.entries import Entry
from samesong.library.index import Index
from samesong.library.recordings import StoredTracks


@dataclass(frozen=True)
class Member(Entry):
    """A file in a group. It may hold the whole or a part of the recording with another id.

    With `same_words`, only its lyrics match the others: it may be another setting of their text.
    """

    duplicate_of: str | None = None
    excerpt_of: str | None = None
    same_words: bool = False

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {
            "duplicate_of": self.duplicate_of,
            "excerpt_of": self.excerpt_of,
            "same_words": self.same_words,
        }


@dataclass(frozen=True)
class Group:
    """The files of one song. Each version comes before its duplicates and excerpts."""

    tracks: tuple[Member, ...]

    @property
    def versions(self) -> list[Member]:
        return [track for track in self.tracks if not (track.duplicate_of or track.excerpt_of)]

    @property
    def title(self) -> str | None:
        """The title that most of its files have in their tags."""
        titles = [track.title for track in self.tracks if track.title]
        return max(titles, key=lambda title: (titles.count(title), -len(title)), default=None)

    def to_json(self) -> dict[str, Any]:
        return {"title": self.title, "tracks": [track.to_json() for track in self.tracks]}


@dataclass(frozen=True)
class Container:
    """A medley or concert, and one file of each song that it `contains`."""

    track: Entry
    contains: tuple[Entry, ...]

    def to_json(self) -> dict[str, Any]:
        return self.track.to_json() | {"contains": [song.to_json() for song in self.contains]}


@dataclass(frozen=True)
class Groups:
    """Iterate or index for the groups found among `tracks` files, in order of path."""

    groups: tuple[Group, ...]
    containers: tuple[Container, ...]
    tracks: int
    added: Added = field(default_factory=Added)

    def __iter__(self) -> Iterator[Group]:
        return iter(self.groups)

    def __len__(self) -> int:
        return len(self.groups)

    def __getitem__(self, index: int) -> Group:
        return self.groups[index]

    @property
    def skipped(self) -> tuple[Skipped, ...]:
        return self.added.skipped

    def to_json(self) -> dict[str, Any]:
        return {
            "groups": [group.to_json() for group in self.groups],
            "containers": [container.to_json() for container in self.containers],
            "skipped": [vars(file) for file in self.skipped],
        }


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
    if len(files) < 2:
        return _present([], [], files)
    tracks = StoredTracks(scope.tracks, digests)
    lists = neighbours.complete(scope.library, scope.folder, scope.name, tracks, index, compute)
    if method != "default":
        lists = _nominate(method, tracks, lists, files, compute)
    gains = words.pair_gains(scope.tracks, digests) if scope.lyrics and method == "default" else {}
    lists, only_words = (
        matching.add_words(lists, tracks, gains, compute) if gains else (lists, set())
    )
    rows = {digest: row for row, digest in enumerate(digests)}
    decided = {
        (rows[first], rows[second]): same
        for (first, second), same in decisions.between(scope.library, scope.tracks).items()
        if first in rows and second in rows
    }
    grouping = matching.find_groups(
        tracks,
        lists,
        np.array([copies[0].duration for copies in files]),
        confirmed=[pair for pair, same in decided.items() if same],
        rejected=[pair for pair, same in decided.items() if not same],
    )
    held = matching.held_by_words(grouping.groups, lists, only_words) if only_words else set()
    found = _present([group.members for group in grouping.groups], grouping.containers, files)
    marked = [
        Group(tuple(replace(t, same_words=rows[t.digest] in held) for t in group.tracks))
        for group in found
    ]
    return replace(found, groups=tuple(marked))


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
        paths = [_best_first(copies)[0].path for copies in files]
        described = descriptors.describe_files(
            paths, descriptors=method.descriptors, compute=compute
        )
        tracks = [_or_raise(track) for _, track in described]
    return matching.nominate(tracks, lists, name, compute)


def _or_raise(track: Track | AudioError) -> Track:
    if isinstance(track, AudioError):
        raise track
    return track


def _present(
    found: Sequence[Sequence["matching.Member"]],
    containers: Sequence["matching.Container"],
    files: Sequence[Sequence[Entry]],
) -> Groups:
    """Name the files of each row. Identical copies are a group even if they match nothing else."""
    groups = [
        _group(
            {m.track: m.track if m.duplicate_of is None else m.duplicate_of for m in members},
            {m.track: m.excerpt_of for m in members if m.excerpt_of is not None},
            files,
        )
        for members in found
    ]
    grouped = {member.track for members in found for member in members}
    copied = (row for row, copies in enumerate(files) if len(copies) > 1 and row not in grouped)
    groups += [_group({row: row}, {}, files) for row in copied]
    holders = []
    for container in containers:
        track, *songs = (
            _best_first(files[row])[0] for row in (container.track, *container.contains)
        )
        holders.append(Container(track, tuple(songs)))
    return Groups(
        tuple(sorted(groups, key=lambda group: group.tracks[0].path)),
        tuple(sorted(holders, key=lambda container: container.track.path)),
        sum(map(len, files)),
    )


def _group(
    originals: Mapping[int, int], wholes: Mapping[int, int], files: Sequence[Sequence[Entry]]
) -> Group:
    """`originals` gives the row that each row duplicates, or itself; `wholes` those of excerpts."""
    copies: dict[int, list[Entry]] = {}
    for row, original in originals.items():
        copies.setdefault(original, []).extend(files[row])
    copies = {row: _best_first(entries) for row, entries in copies.items()}
    whole_of = {originals[p]: originals[whole] for p, whole in wholes.items() if whole in originals}

    def place(row: int) -> tuple[str, bool, str]:
        return copies[whole_of.get(row, row)][0].path, row in whole_of, copies[row][0].path

    members = []
    for row in sorted(copies, key=place):
        best, *others = copies[row]
        whole = copies[whole_of[row]][0].id if row in whole_of else None
        members.append(Member(**vars(best), excerpt_of=whole))
        members += [
            Member(**vars(other), duplicate_of=best.id, excerpt_of=whole) for other in others
        ]
    return Group(tuple(members))


def _best_first(copies: Iterable[Entry]) -> list[Entry]:
    """People delete the duplicates, so the one left unmarked is intact, largest and oldest."""

    def rank(entry: Entry) -> tuple[bool, int, float, int, str]:
        modified = Path(entry.path).stat().st_mtime if (intact := entry.intact) else 0
        return not intact, -entry.size, modified, len(entry.path), entry.path

    return sorted(copies, key=rank)

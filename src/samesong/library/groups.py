"""Groups of versions, as the files that a user knows."""

import os
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from samesong import matching, progress
from samesong.errors import Skipped
from samesong.library.adding import Added
from samesong.library.copies import OTHER_NAME, Mark, Marker
from samesong.library.entries import Entry
from samesong.library.naming import shared_name

_ENTRY_FIELDS = [one.name for one in fields(Entry)]


@dataclass(frozen=True)
class Member(Entry):
    """A file in a group.

    If all of its sound is in a file that is no poorer, it is a `duplicate_of` or an `excerpt_of`
    that file's id, and can be deleted. An `identical` duplicate is interchangeable with it. A file
    that is missing or changed, or is another name for a listed one, is only a `copy_of` an id.

    Files with one `master` number hold the same performance. `why_first` says what puts a file
    above the others of its master, and `why_kept` why one that looks like a copy is not marked.

    With `same_words`, only its lyrics match the others: it may be another setting of their text.
    """

    duplicate_of: str | None = None
    excerpt_of: str | None = None
    same_words: bool = False
    copy_of: str | None = None
    identical: bool = False
    master: int = 0
    why_first: str | None = None
    why_kept: str | None = None

    @property
    def video(self) -> bool:
        """Whether it has pictures, which are never compared."""
        quality = self.as_added.unpacked_quality()
        return bool(quality and quality.encoding.video)

    @property
    def spare_bytes(self) -> int:
        """The space that deleting it would gain at no loss: none if it has a second name."""
        if not self.duplicate_of or (self.video and not self.identical):
            return 0
        try:
            status = os.lstat(self.path)
        except OSError:
            return 0
        return self.size if status.st_nlink <= 1 and status.st_size == self.size else 0

    def to_json(self) -> dict[str, Any]:
        names = ["duplicate_of", "excerpt_of", "same_words", "copy_of", "identical", "changed"]
        names += ["video", "why_first", "why_kept"]
        return super().to_json() | {name: getattr(self, name) for name in names}


@dataclass(frozen=True)
class Group:
    """The files of one song. Each version comes before its duplicates and excerpts."""

    tracks: tuple[Member, ...]

    @property
    def versions(self) -> list[Member]:
        return [t for t in self.tracks if not (t.duplicate_of or t.excerpt_of or t.copy_of)]

    @property
    def title(self) -> str | None:
        """The title that most of its files have in their tags."""
        counts = Counter(track.title for track in self.tracks if track.title)
        return max(counts, key=lambda title: (counts[title], -len(title)), default=None)

    @property
    def name(self) -> str:
        """That title, or else what its files' names share, or else the first of them."""
        paths = [track.path for track in self.versions or self.tracks]
        return self.title or shared_name(paths) or Path(self.tracks[0].path).stem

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
            "passed_over": self.added.passed_over.to_json(),
        }


def present(
    found: Sequence[Sequence["matching.Member"]],
    containers: Sequence["matching.Container"],
    files: Sequence[Sequence[Entry]],
    by_words: Collection[int],
    marker: Marker,
) -> Groups:
    """Name the files of each row. Copies of one sound are a group even if they match nothing else.

    `by_words` are the rows that only their lyrics hold in a group.
    """
    sung = {files[row][0].digest for row in by_words}
    songs = [_masters(members, files) for members in found]
    grouped = {member.track for members in found for member in members}
    songs += [
        [copies] for row, copies in enumerate(files) if len(copies) > 1 and row not in grouped
    ]
    groups = []
    with progress.task("Checking copies", len(songs)) as advance:
        for masters in songs:
            groups.append(_group(masters, sung, marker))
            advance(1)
    holders = []
    for container in containers:
        track, *held = (within_reach(files[row]) for row in (container.track, *container.contains))
        holders.append(Container(track, tuple(held)))
    return Groups(
        tuple(sorted(filter(_has_two_files, groups), key=lambda group: group.tracks[0].path)),
        tuple(sorted(holders, key=lambda container: container.track.path)),
        sum(map(len, files)),
    )


def marked_again(group: Group, marker: Marker) -> Group:
    """The group as its files are now."""
    masters: dict[int, list[Entry]] = {}
    for member in group.tracks:
        masters.setdefault(member.master, []).append(member)
    return _group(masters.values(), {t.digest for t in group.tracks if t.same_words}, marker)


def unmeasured_copies(groups: Iterable[Group]) -> list[str]:
    """The intact files from format 1 that could be marked, or be first, once they are measured."""
    paths = []
    for group in groups:
        if all(track.as_added.checksum is not None for track in group.tracks):
            continue  # as is usual, so no file needs to be looked at
        intact = [track for track in group.tracks if track.intact]
        sizes = Counter(track.master for track in intact)
        paths += [t.path for t in intact if sizes[t.master] > 1 and t.as_added.checksum is None]
    return paths


def within_reach(copies: Sequence[Entry]) -> Entry:
    """Of the files that have one sound, the first that still has it, if any does."""
    return next((entry for entry in copies if entry.intact), copies[0])


def _masters(
    members: Sequence["matching.Member"], files: Sequence[Sequence[Entry]]
) -> list[Sequence[Entry]]:
    """A group's files, gathered where one's sound is all or a part of another's."""
    masters = {member.track: [member.track] for member in members}  # each row's, shared by them
    for member in members:
        for other in (member.duplicate_of, member.excerpt_of):
            if (
                other is not None
                and other in masters
                and masters[other] is not masters[member.track]
            ):
                masters[other] += (joining := masters[member.track])
                masters |= dict.fromkeys(joining, masters[other])
    distinct = {id(rows): rows for rows in masters.values()}.values()
    return [[entry for row in rows for entry in files[row]] for rows in distinct]


def _group(masters: Iterable[Sequence[Entry]], sung: Collection[int], marker: Marker) -> Group:
    def place(marks: list[Mark]) -> tuple[bool, bool, bool, str]:
        """A version whose best file is gone or faulty comes after the others."""
        best = marks[0].entry
        quality = best.as_added.unpacked_quality()
        return not best.intact, bool(best.damage), bool(quality and quality.miswired), best.path

    def id_of(entry: Entry | None) -> str | None:
        return entry.id if entry else None

    return Group(
        tuple(
            Member(
                **{name: getattr(mark.entry, name) for name in _ENTRY_FIELDS},
                duplicate_of=id_of(mark.duplicate_of),
                excerpt_of=id_of(mark.excerpt_of),
                same_words=mark.entry.digest in sung,
                copy_of=id_of(mark.copy_of),
                identical=mark.identical,
                master=number,
                why_first=mark.why_first,
                why_kept=mark.why_kept,
            )
            for number, marks in enumerate(sorted(map(marker.marks, masters), key=place))
            for mark in marks
        )
    )


def _has_two_files(group: Group) -> bool:
    return sum(track.why_kept != OTHER_NAME for track in group.tracks) > 1

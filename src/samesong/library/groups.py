"""Groups of versions, as the files that a user knows."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from samesong import matching
from samesong.errors import Skipped
from samesong.library.adding import Added
from samesong.library.entries import Entry
from samesong.library.naming import shared_name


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
        }


def present(
    found: Sequence[Sequence["matching.Member"]],
    containers: Sequence["matching.Container"],
    files: Sequence[Sequence[Entry]],
    by_words: Collection[int],
) -> Groups:
    """Name the files of each row. Identical copies are a group even if they match nothing else.

    `by_words` are the rows that only their lyrics hold in a group.
    """
    sung = {files[row][0].digest for row in by_words}
    groups = [
        _group(
            {m.track: m.track if m.duplicate_of is None else m.duplicate_of for m in members},
            {m.track: m.excerpt_of for m in members if m.excerpt_of is not None},
            files,
            sung,
        )
        for members in found
    ]
    grouped = {member.track for members in found for member in members}
    copied = (row for row, copies in enumerate(files) if len(copies) > 1 and row not in grouped)
    groups += [_group({row: row}, {}, files, sung) for row in copied]
    holders = []
    for container in containers:
        track, *songs = (
            best_first(files[row])[0] for row in (container.track, *container.contains)
        )
        holders.append(Container(track, tuple(songs)))
    return Groups(
        tuple(sorted(groups, key=lambda group: group.tracks[0].path)),
        tuple(sorted(holders, key=lambda container: container.track.path)),
        sum(map(len, files)),
    )


def _group(
    originals: Mapping[int, int],
    wholes: Mapping[int, int],
    files: Sequence[Sequence[Entry]],
    sung: Collection[int],
) -> Group:
    """`originals` gives the row that each row duplicates, or itself; `wholes` those of excerpts."""
    copies: dict[int, list[Entry]] = {}
    for row, original in originals.items():
        copies.setdefault(original, []).extend(files[row])
    copies = {row: best_first(entries) for row, entries in copies.items()}
    whole_of = {originals[p]: originals[whole] for p, whole in wholes.items() if whole in originals}

    def place(row: int) -> tuple[str, bool, str]:
        return copies[whole_of.get(row, row)][0].path, row in whole_of, copies[row][0].path

    members = []
    for row in sorted(copies, key=place):
        whole = copies[whole_of[row]][0].id if row in whole_of else None
        best = copies[row][0]
        members += [
            Member(
                **vars(entry),
                duplicate_of=None if entry is best else best.id,
                excerpt_of=whole,
                same_words=entry.digest in sung,
            )
            for entry in copies[row]
        ]
    return Group(tuple(members))


def best_first(copies: Iterable[Entry]) -> list[Entry]:
    """People delete the duplicates, so the one left unmarked is intact, largest and oldest."""

    def rank(entry: Entry) -> tuple[bool, int, float, int, str]:
        modified = Path(entry.path).stat().st_mtime if (intact := entry.intact) else 0
        return not intact, -entry.size, modified, len(entry.path), entry.path

    return sorted(copies, key=rank)

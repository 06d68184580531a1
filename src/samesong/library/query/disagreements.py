"""Where the catalogue's work ids and the sound disagree."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from samesong.library.query.group_results import Groups
from samesong.library.store.entries import Entry
from samesong.library.store.own_works import spellings


@dataclass(frozen=True)
class Disagreement:
    """Recordings that sound like one song, but are filed under different works.

    Attributes
    ----------
    kind
        `split` if one song has several work ids. `misfiled` if one recording fits another work
        better than its own, whose other recordings are of another song.
    work
        The id that most of the song's recordings have.
    tracks
        The files that have another id.
    others
        The files of the song that have the id `work`.
    """

    kind: Literal["split", "misfiled"]
    work: str
    tracks: tuple[Entry, ...]
    others: tuple[Entry, ...]

    def to_json(self) -> dict[str, Any]:
        files = {name: [e.to_json() for e in getattr(self, name)] for name in ("tracks", "others")}
        return {"kind": self.kind, "work": self.work} | files


def find(groups: Groups, everything: Iterable[Entry]) -> list[Disagreement]:
    """Compare groups, which go by sound alone, with the work ids of all of a library's files."""
    grouped = {track.path for group in groups for track in group.tracks}
    songs = [_by_work(group.tracks) for group in groups]
    # How many performances of each work each song has. Copies of one count once.
    counts = [Counter({w: len({t.master for t in song[w]}) for w in song}) for song in songs]
    places = defaultdict[str, list[int]](list)
    for count in counts:
        for work, performances in count.items():
            places[work].append(performances)
    for work, files in _by_work(e for e in everything if e.path not in grouped).items():
        places[work] += [1] * len(files)
    return [
        found
        for song, count in zip(songs, counts, strict=True)
        if len(song) > 1
        for found in _within(song, count, places)
    ]


def _within(
    song: dict[str, list[Any]], counts: Counter[str], places: dict[str, list[int]]
) -> Iterator[Disagreement]:
    """`places` has each work's count of performances in every song that has any."""
    main = max(counts, key=lambda work: (counts[work], counts[work] - max(places[work])))
    others, split = tuple(song[main]), []
    for work in (work for work in song if work != main):
        # One recording against one is misfiled only if its own work clearly belongs elsewhere.
        is_outweighed = counts[main] > 1 or max(places[work]) > 1 == max(places[main])
        if counts[work] == 1 and len(places[work]) > 1 and is_outweighed:
            yield Disagreement("misfiled", others[0].work, tuple(song[work]), others)
        else:
            split += song[work]
    if split:
        yield Disagreement("split", others[0].work, tuple(split), others)


def _by_work(files: Iterable[Entry]) -> dict[str, list[Any]]:
    found = defaultdict[str, list[Any]](list)
    for file in files:
        if file.work:
            found[spellings(file.work)[0]].append(file)
    return found

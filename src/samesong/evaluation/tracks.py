"""From a dataset's entries to tracks: from the cache, from features or from audio."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from typing import TYPE_CHECKING

from samesong import progress
from samesong.compute import Compute
from samesong.descriptors import Track, describe_files
from samesong.errors import AudioError, Skipped
from samesong.evaluation.cache import Cache
from samesong.evaluation.dataset import Entry
from samesong.evaluation.features import read_features
from samesong.evaluation.files import FEATURES
from samesong.lyrics import Lyrics, listener_for

if TYPE_CHECKING:
    from samesong.lyrics.listener import Listener

MISSING = "listed but missing"


def load_tracks(
    entries: Sequence[Entry],
    descriptors: Sequence[str],
    cache: Cache,
    compute: Compute,
    lyrics: Lyrics | None = None,
) -> tuple[dict[int, Track], list[Skipped]]:
    """The tracks by their entry's number, in order, and the entries that gave none."""
    listener = listener_for(lyrics, compute)  # it fails now, and not after the analysis
    tracks: dict[int, Track] = {}
    reasons: dict[int, str] = {}
    unheard = []
    with progress.task("Reading", len(entries)) as advance:
        for number, entry in enumerate(entries):
            try:
                if not entry.files:
                    reasons[number] = f"{MISSING} ({entry.line})" if entry.line else MISSING
                elif track := _stored(entry, descriptors, cache):
                    tracks[number] = track
                else:
                    unheard.append(number)
            except AudioError as error:
                reasons[number] = error.reason
            except OSError as error:
                reasons[number] = str(error.strerror)
            advance(1)
    paths = [entries[number].files[0] for number in unheard]
    results = describe_files(paths, descriptors=descriptors, compute=compute)
    for number, (path, result) in zip(unheard, results, strict=True):
        if isinstance(result, AudioError):
            reasons[number] = result.reason
        else:
            cache.save_track([path], result)
            tracks[number] = result
    if listener:
        _listen(tracks, entries, listener, cache)
    skipped = [Skipped(entries[number].path, reasons[number]) for number in sorted(reasons)]
    return dict(sorted(tracks.items())), skipped


def _listen(
    tracks: dict[int, Track], entries: Sequence[Entry], listener: "Listener", cache: Cache
) -> None:
    """Give each track that came from audio its words."""

    def with_words(listener: "Listener", number: int) -> Track:
        track, files = tracks[number], entries[number].files[:1]
        if (words := cache.load_words(files, listener.model)) is None:
            words = listener.hear(files[0], track.duration)
            cache.save_words(files, listener.model, words)
        return replace(track, words=words)

    numbers = [number for number in tracks if entries[number].files[0].suffix.lower() != FEATURES]
    heard = listener.each(with_words, numbers)
    with progress.task("Listening", len(numbers)) as advance, closing(heard):
        for number, track in zip(numbers, heard, strict=True):
            if isinstance(track, AudioError):
                raise track
            tracks[number] = track
            advance(1)


def _stored(entry: Entry, descriptors: Sequence[str], cache: Cache) -> Track | None:
    """A track that needs no decoding. Features are read again: that is as quick as the cache."""
    if entry.files[0].suffix.lower() == FEATURES:
        return read_features(entry.files)
    track = cache.load_track(entry.files)
    return track if track and set(descriptors) <= set(track.descriptors) else None

"""From a dataset's entries to tracks: from the cache, from features or from audio."""

from collections.abc import Sequence
from dataclasses import dataclass

from samesong import progress
from samesong.compute import Compute
from samesong.descriptors import Track, describe_files
from samesong.errors import AudioError
from samesong.evaluation.cache import Cache
from samesong.evaluation.dataset import Entry
from samesong.evaluation.features import read_features
from samesong.evaluation.files import FEATURES

MISSING = "listed but missing"


@dataclass(frozen=True)
class Skipped:
    path: str
    reason: str


def load_tracks(
    entries: Sequence[Entry], descriptors: Sequence[str], cache: Cache, compute: Compute
) -> tuple[dict[int, Track], list[Skipped]]:
    """The tracks by their entry's number, in order, and the entries that gave none."""
    tracks: dict[int, Track] = {}
    reasons: dict[int, str] = {}
    unheard = []
    with progress.task("Reading", len(entries)) as advance:
        for number, entry in enumerate(entries):
            try:
                if not entry.files:
                    reasons[number] = MISSING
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
    skipped = [Skipped(entries[number].path, reasons[number]) for number in sorted(reasons)]
    return dict(sorted(tracks.items())), skipped


def _stored(entry: Entry, descriptors: Sequence[str], cache: Cache) -> Track | None:
    """A track that needs no decoding. Features are read again: that is as quick as the cache."""
    if entry.files[0].suffix.lower() == FEATURES:
        return read_features(entry.files)
    track = cache.load_track(entry.files)
    return track if track and set(descriptors) <= set(track.descriptors) else None

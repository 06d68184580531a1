"""The calling convention and output of MIREX's Audio Cover Song Identification task."""

from importlib.metadata import version
from pathlib import Path

import numpy as np

from samesong.compute import Compute
from samesong.errors import InputError, Skipped
from samesong.evaluation.cache import Cache, CachedCollection
from samesong.evaluation.dataset import Entry
from samesong.evaluation.files import Finder
from samesong.evaluation.formats import listed_entries
from samesong.evaluation.tracks import load_tracks
from samesong.fusion.matrices import unit_range
from samesong.lyrics import Lyrics
from samesong.matching.registry import lookup_method
from samesong.outputs import check_output

UNHEARD = 3.0  # the distance to or from a file that gave no track; others lie from 1 to 2

_SIGNATURE = rb"samesong \S+ \(\S+\)\r?\n1\t"  # how the output begins


def run_mirex(
    collection: Path,
    queries: Path,
    workdir: Path,
    output: Path,
    *,
    method: str,
    lyrics: Lyrics | None = None,
    compute: Compute,
) -> list[Skipped]:
    """Write each query's distance to every track of the collection. Returns the files left out."""
    chosen = lookup_method(method)
    entries = [entry for _, entry in listed_entries(collection, Finder(collection.parent))]
    rows = _rows(queries, entries, collection)
    cache = Cache(workdir)
    inputs = [collection, queries, *(file for entry in entries for file in entry.files)]
    check_output(output, "a matrix from samesong", _SIGNATURE, inputs=inputs)
    tracks, skipped = load_tracks(entries, chosen.descriptors, cache, compute, lyrics)
    distances = np.full((len(entries), len(entries)), UNHEARD)
    if len(tracks) > 1:
        scores = chosen.fuse(CachedCollection(list(tracks.values()), cache, compute))
        distances[np.ix_(list(tracks), list(tracks))] = 1 + unit_range(-scores)
    np.fill_diagonal(distances, 0)
    lines = [f"samesong {version('samesong')} ({method})"]
    lines += [f"{number}\t{entry.name}" for number, entry in enumerate(entries, start=1)]
    lines += ["\t".join(["Q/R", *map(str, range(1, len(entries) + 1))])]
    lines += ["\t".join(map(str, [row + 1, *distances[row].tolist()])) for row in rows]
    output.write_text("\n".join(lines) + "\n", "utf-8", "surrogateescape")
    return skipped


def _rows(queries: Path, entries: list[Entry], collection: Path) -> list[int]:
    """Each query's place in the collection."""
    names = {entry.name: place for place, entry in enumerate(entries)}
    tracks = {entry.identity: place for place, entry in enumerate(entries)}
    rows = []
    for line, entry in listed_entries(queries, Finder(queries.parent)):
        if (place := names.get(entry.name, tracks.get(entry.identity))) is None:
            raise line.error(f"{entry.name} is not in the collection, {collection}")
        rows.append(place)
    if not rows:
        raise InputError(f"{queries}: no tracks found")
    return rows

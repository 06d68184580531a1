"""A pair's evidence as the page draws and plays it, with every time in its file's own seconds."""

import base64
from dataclasses import replace

import numpy as np

from samesong.descriptors import Track
from samesong.descriptors.track import FINGERPRINT_DECIBELS
from samesong.matching import Span
from samesong.matching.evidence import Cells, Evidence
from samesong.matching.pieces import Piece, cut
from samesong.web.jobs import Document

STEADYING = 9  # cells averaged along a path, whose steps are coarser than the ear
OUTLINE_BARS = 400


def compare(query: Track, reference: Track, within: tuple[float, float] | None) -> Document:
    """`within` picks a passage of the query, such as one song of a concert."""
    from samesong.matching.verdicts import examine

    piece = cut(query, *within) if within else Piece(query, 0.0)
    judgement = examine(piece.track, reference, threads=1)
    evidence, start = judgement.evidence, piece.start
    evidence = replace(evidence, query=replace(evidence.query, start=evidence.query.start + start))
    spans = tuple(
        Span((span.query[0] + start, span.query[1] + start), span.reference)
        for span in judgement.match.spans
    )
    match = replace(judgement.match, spans=spans)
    if match.verdict == "same-recording":  # its span is exact, where a path is not
        paths = [np.column_stack([span.query, span.reference]).tolist() for span in spans]
    else:
        paths = [_moments(evidence, path) for path in evidence.paths]
    return {
        "match": match.to_json(),
        "plot": _plot(evidence),
        "paths": paths,
        "outlines": {"query": _outline(query), "reference": _outline(reference)},
    }


def _moments(evidence: Evidence, path: Cells) -> list[list[float]]:
    """Pairs of seconds at which the two tracks are at the same place in the music."""
    columns = []
    for side, frames in zip((evidence.query, evidence.reference), path.T, strict=True):
        padded = np.pad(frames, STEADYING // 2, "reflect", reflect_type="odd")
        steady = np.convolve(padded, np.ones(STEADYING) / STEADYING, "valid")
        columns.append(side.start + (steady + 0.5) * side.seconds)
    moments: list[list[float]] = np.column_stack(columns).round(2).tolist()
    return moments


def _plot(evidence: Evidence) -> Document:
    """A cell stands at the middle of its stack of frames."""
    rows, columns = evidence.plot.shape
    extents = {}
    for name, cells in (("query", rows), ("reference", columns)):
        side = getattr(evidence, name)
        first = side.start + (len(side.frames) - cells + 1) // 2 * side.seconds
        extents[name] = [first, first + cells * side.seconds]
    bits = base64.b64encode(np.packbits(evidence.plot).tobytes()).decode()
    return {"rows": rows, "columns": columns, "bits": bits, **extents}


def _outline(track: Track) -> list[float]:
    """How loud a track is from start to end, between 0 and 1."""
    if not len(track.fingerprint):
        return []
    levels = 10 ** (track.fingerprint.mean(axis=1) * FINGERPRINT_DECIBELS / 20)
    bars = np.array([part.max() for part in np.array_split(levels, min(len(levels), OUTLINE_BARS))])
    outline: list[float] = (bars / bars.max()).round(2).tolist()
    return outline

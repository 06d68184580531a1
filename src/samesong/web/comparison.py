"""A pair's evidence as the page draws and plays it, with every time in its file's own seconds."""

import base64
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from samesong.descriptors import Track
from samesong.descriptors.track import (
    FINGERPRINT_DECIBELS,
)
from samesong.matching.features.paths import Cells
from samesong.matching.pair import verdict
from samesong.matching.pair.evidence import Evidence
from samesong.matching.scoring import thresholds
from samesong.matching.scoring.model import ScoreModel
from samesong.matching.tracks.segments import Segment, excerpt
from samesong.web.jobs import Document

STEADYING = 13  # cells averaged along a path: about four seconds
REACH = 2  # frames either side of a path in which to look for a better fit
OUTLINE_BARS = 400


def compare(
    model: ScoreModel,
    query: Track,
    reference: Track,
    within: tuple[float, float] | None,
    threshold: float | None,
) -> Document:
    """`within` picks a passage of the query, such as one song of a concert."""
    segment = excerpt(query, *within) if within else Segment(query, 0.0)
    judgement = verdict.judge_through_speech(segment.track, reference, model, threshold)
    evidence, start = judgement.evidence, segment.start
    evidence = replace(evidence, query=replace(evidence.query, start=evidence.query.start + start))
    spans = tuple(span.later(start) for span in judgement.match.spans)
    match = replace(judgement.match, spans=spans)
    if match.verdict in ("same-recording", "same-words"):  # one has an exact span, and one none
        paths = [np.column_stack([span.query, span.reference]).tolist() for span in spans]
    else:
        paths = [_moments(evidence, path) for path in evidence.paths]
    return {
        "match": match.to_json(),
        "threshold_alone": round(thresholds.for_pair(model.null), 3),
        "plot": _plot(evidence),
        "paths": paths,
        "outlines": {"query": _outline(query), "reference": _outline(reference)},
    }


def _moments(evidence: Evidence, path: Cells) -> list[list[float]]:
    """Pairs of seconds at which the two tracks are at the same place in the music.

    A path is only right to a frame or so, which the ear notices. Each cell moves along the
    reference to where the frames around it are most alike, found between frames by a parabola.
    """
    query, reference = evidence.query, evidence.reference
    lags = np.arange(-REACH, REACH + 1)
    near = reference.frames[(path[:, 1:] + lags).clip(0, len(reference.frames) - 1)]
    alike = _steadied(np.einsum("cd,cld->cl", query.frames[path[:, 0]], near), "edge")
    best = alike[:, 1:-1].argmax(axis=1) + 1
    before, peak, after = (alike[np.arange(len(path)), best + step] for step in (-1, 0, 1))
    between = (after - before) / np.maximum(2 * (2 * peak - before - after), 1e-9)
    cells = np.column_stack([path[:, 0], path[:, 1] + lags[best] + between.clip(-0.5, 0.5)])
    middles = np.maximum.accumulate(_steadied(cells, "reflect", reflect_type="odd")).clip(0) + 0.5
    seconds = middles * (query.seconds, reference.seconds) + (query.start, reference.start)
    moments: list[list[float]] = seconds.round(2).tolist()
    return moments


def _steadied(rows: NDArray[Any], mode: Any, **padding: str) -> NDArray[np.float64]:
    """The running mean of each column."""
    padded = np.pad(rows, ((STEADYING // 2,), (0,)), mode, **padding)
    return np.asarray(sliding_window_view(padded, STEADYING, axis=0).mean(axis=2), np.float64)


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

"""Verification: given that a pair aligns well, does the alignment look like that of a cover?

Non-covers that align well mostly share a loop of chords, which earns points each time round. So
the alignment's paths are followed, the melodies are compared along them, and a phrase counts once
however often it is played:

    agreement = Σ over the paths of (query's note · reference's note − baseline) / √(m × n)

Here m and n count how often each track plays the phrase around that note. Without a melody, the
notes are those of the first descriptor.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from samesong.alignment.path import Path, StripedPlot
from samesong.descriptors import Track
from samesong.jit import lean_kernel
from samesong.matching.features import progressions
from samesong.matching.views import View, movement

Floats = NDArray[np.float32]


class PathFeatures(NamedTuple):
    """What verification measures.

    To add a feature, add a field here and work it out in `verify`. The next fit weighs it.

    Attributes
    ----------
    agreement
        By the formula above.
    rarity
        ln(1 + the surprisal of the chord changes that both tracks make along the paths).
    distinct
        ln(1 + the number of frames on the paths), with a repeated phrase counted once.
    coverage
        The share of the shorter track that the paths span.
    wander
        ln(1 + the root mean square distance, in frames, of the best path from a straight line).
    tempo_error
        By how much that line's slope differs from the tempo that the coarse view found, as |ln|.
    density
        The share of the best path's cells that are matches.
    """

    agreement: float = 0.0
    rarity: float = 0.0
    distinct: float = 0.0
    coverage: float = 0.0
    wander: float = 0.0
    tempo_error: float = 0.0
    density: float = 0.0


@dataclass(frozen=True)
class Verification:
    """The settings of verification.

    Attributes
    ----------
    note_reach
        Each frame loses the mean of so many frames either side. That leaves the moving notes, and
        nothing of a held chord.
    least_baseline
        What a frame earns on a path between non-covers, for a voice in a band.
    bare_baseline
        Unaccompanied tunes earn more by chance, because the path itself then follows the melody.
        Their baseline is a constant, plus a weight times the purity of the notes, plus a weight
        times the notes' likeness to the harmony. These are those three numbers.
    long_path
        Past this many distinct frames, the sum is scaled by one over the root of the length.
        Otherwise long paths between non-covers would spread more widely than short ones.
    phrase_seconds, phrase_contrast, phrase_frames
        A phrase is two or three bars of the melody, or else of the first descriptor: so many frames
        of a `View` with these `seconds` and this `contrast`.
    repeat_cosine
        Two phrases of one track are the same if their mean cosine reaches this.
    surprisals
        The model of chord progressions, as `progressions.surprisals` fits it.
    """

    note_reach: int
    least_baseline: float
    bare_baseline: tuple[float, ...]
    long_path: int
    phrase_seconds: float
    phrase_contrast: float
    phrase_frames: int
    repeat_cosine: float
    surprisals: tuple[float, ...]

    @cached_property
    def surprisal_table(self) -> NDArray[np.float64]:
        return np.array(self.surprisals)


@dataclass(frozen=True, eq=False)
class Tune:
    """What verification needs of one track at one tempo, whichever track it is paired with.

    Attributes
    ----------
    notes : (frames, 12)
        The quick movement of the melody.
    repeats : (frames,)
        How often the track plays the phrase around each frame.
    baseline
        What a frame of this tune earns by chance.
    changes, surprisals : (frames, 2) and (frames,)
        The chord before each frame's and its own; and its share of that change's surprisal.
    """

    notes: Floats
    repeats: NDArray[np.int64]
    baseline: float
    changes: NDArray[np.int64]
    surprisals: NDArray[np.float64]


def tune_of(
    track: Track, stretch: float, view: View, frames: Floats, settings: Verification
) -> Tune:
    """Prepare a track, given its `frames` in a view at this `stretch`."""
    blocks = frames.reshape(len(frames), len(view.descriptors), 12).swapaxes(0, 1)
    notes = {
        name: movement(np.ascontiguousarray(block), 1.0, settings.note_reach)
        for name, block in zip(view.descriptors, blocks, strict=True)
    }
    seconds, baseline = np.arange(len(frames)) * view.seconds, 0.0
    if {"melody", "hpcp"} <= notes.keys():
        melody, sounding = notes["melody"], max(np.count_nonzero(notes["melody"].any(axis=1)), 1)
        purity, exposure = np.square(np.square(melody)).sum(), (melody * notes["hpcp"]).sum()
        baseline = np.dot(settings.bare_baseline, (1, purity / sounding, exposure / sounding))
    lead = "melody" if "melody" in notes and notes["melody"].any() else view.descriptors[0]
    phrases = View(((lead, 1.0),), seconds=settings.phrase_seconds)
    phrases = replace(phrases, contrast=settings.phrase_contrast)
    starts = (seconds / phrases.seconds).astype(np.int64) - settings.phrase_frames // 2
    repeats = count_repeats(phrases.frames(track, stretch), settings).take(starts, mode="clip")
    changes, surprisals = np.zeros((len(frames), 2), np.int64), np.zeros(len(frames))
    if "hpcp" in notes and "hpcp" in track.descriptors:
        at = (seconds / progressions.CHORD_SECONDS).astype(np.int64)
        chords = progressions.chords_of(track, stretch)
        at = at.clip(max=len(chords.chord) - 1)
        changes = np.column_stack([chords.previous[at], chords.chord[at]])
        surprisals[:] = (
            settings.surprisal_table[chords.trigram[at]] * chords.share[at] * view.seconds
        )
    return Tune(notes[lead], repeats, float(baseline), changes, surprisals)


def verify(
    plot_at: Callable[[int], StripedPlot],
    shifts: tuple[int, int],
    query: Tune,
    reference: Tune,
    settings: Verification,
) -> tuple[PathFeatures, int]:
    """Follow a pair's best path, and then the best through the rest of both tracks.

    Parameters
    ----------
    plot_at
        Gives the pair's cross recurrence plot, with the reference raised by a shift.
    shifts
        The pair's key, and one that may fit after a key change. They may be the same.

    Returns
    -------
    features, shift
        What was measured, and the shift of the second path.
    """
    plots = {shift: plot_at(shift) for shift in set(shifts)}
    first, window = plots[shifts[0]].best_path(), plots[shifts[0]].settings.window
    if len(first.cells) < 2:
        return PathFeatures(), shifts[0]
    density = float(plots[shifts[0]].matches(first.cells).mean())
    seconds: dict[int, Path] = {}
    for shift in dict.fromkeys(shifts):
        plots[shift].erase(*map(slice, first.cells[0], first.cells[-1] + 1))
        seconds[shift] = plots[shift].best_path()
    later = max(seconds, key=lambda shift: seconds[shift].score)
    paths = [(first.cells, shifts[0]), (seconds[later].cells, later)]

    agreement, distinct, rarity = 0.0, 0.0, 0.0
    baseline = max((query.baseline + reference.baseline) / 2, settings.least_baseline)
    for cells, shift in paths:
        i, j = (cells + window // 2).T  # the middle frame of each stack
        weights = 1 / np.sqrt(query.repeats[i] * reference.repeats[j])
        raised = reference.notes[j].take((np.arange(12) - shift) % 12, axis=1)
        agreement += np.einsum("c,cp,cp", weights, query.notes[i], raised)
        same = query.changes[i] == progressions.transposed(reference.changes[j], shift)
        surprisals = (query.surprisals[i] + reference.surprisals[j]) / 2
        rarity += (weights * surprisals)[same[:, 0] & same[:, 1]].sum()
        distinct += weights.sum()

    lengths = np.array([len(query.notes), len(reference.notes)])
    covered = sum(cells[-1] - cells[0] + 1 for cells, _ in paths if len(cells)) / lengths
    wander, slope = _straightness(first.cells)
    features = PathFeatures(
        agreement=(agreement - baseline * distinct)
        / np.sqrt(max(distinct / settings.long_path, 1)),
        rarity=np.log1p(rarity),
        distinct=np.log1p(distinct),
        coverage=covered.max(),
        wander=np.log1p(wander),
        tempo_error=abs(np.log(slope)),
        density=density,
    )
    return features, later


def _straightness(cells: NDArray[np.int64]) -> tuple[float, float]:
    """A path's root mean square distance from its least-squares line, and that line's slope."""
    i, j = (cells - cells.mean(axis=0)).T
    slope = float((i * j).sum() / (i * i).sum())
    return float(np.sqrt(np.square(j - slope * i).mean() / (1 + slope**2))), slope


def count_repeats(frames: Floats, settings: Verification) -> NDArray[np.int64]:
    """How often the phrase that begins at each of `(frames, 12)` occurs, itself included."""
    units = frames / (np.linalg.norm(frames, axis=1, keepdims=True) + np.float32(1e-9))
    size, least = settings.phrase_frames, settings.repeat_cosine * settings.phrase_frames
    counts = np.zeros(max(len(frames) - size + 1, 1), np.int64)
    cosines, row = np.zeros((len(frames), len(frames)), "f4"), np.zeros(len(counts) + 2, "f4")
    _count_repeats(np.ascontiguousarray(units.T), size, np.float32(least), cosines, row, counts)
    return counts.clip(min=1)


@lean_kernel
def _count_repeats(
    pitches: Floats,
    size: int,
    least: np.float32,
    cosines: Floats,
    row: Floats,
    counts: NDArray[np.int64],
) -> None:
    """Count the peaks of at least `least` in each row of the phrases' self-similarity matrix.

    `pitches` is `(12, frames)`, and a phrase has `size` frames. `cosines` is zeroed room for the
    frames' self-similarity. `row` is room for one row of the phrases', with a zero at each end.
    """
    frames, inside = len(cosines), row[1:-1]
    for i in range(frames):
        for pitch in range(len(pitches)):
            level = pitches[pitch, i]
            for j in range(frames):
                cosines[i, j] += level * pitches[pitch, j]
    for i in range(frames - size + 1):
        for j in range(len(inside)):
            inside[j] = 0
        for k in range(size):
            later = cosines[i + k, k:]
            for j in range(len(inside)):
                inside[j] += later[j]
        count = 0
        for j in range(len(inside)):
            count += inside[j] >= max(row[j], row[j + 2], least)
        counts[i] = count

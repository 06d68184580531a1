"""A second look at a pair that aligns well: do its tunes agree, note by note?

Strangers that align well mostly share a loop of chords, which earns points each time round. Here
the alignment's path is only followed, and a phrase counts once however often it is played:

    agreement = Σ over the path of (query's note · reference's note − chance) / √(copies × copies)
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from samesong.alignment import Sequences, Settings, best_path, recurrence_plot
from samesong.descriptors import Track
from samesong.jit import lean_kernel
from samesong.matching.views import View, movement

Floats = NDArray[np.float32]

PASSAGES = 2  # paths followed: a version may cut a solo or add a verse
NOTE_REACH = 2  # frames either side, whose mean a note loses: a held chord leaves nothing
# What a frame earns on a path between strangers: this much for a voice in a band, and more for a
# bare tune, whose notes are pure and are also all that the harmony hears. The path seeks them out.
LEAST_CHANCE = 0.035
BARE_CHANCE = -0.41, 0.7, 0.4  # a constant, and the weights of those two
LONG_PATH = 100  # distinct frames; past these the sum is scaled down, or luck would spread it wider

PHRASES = View((("melody", 1.0),), seconds=0.66, contrast=0.4)
PHRASE_FRAMES = 10  # two or three bars
COPY_COSINE = 0.4  # between two phrases of one track that are the same


def has_melody(track: Track) -> bool:
    return "melody" in track.descriptors and bool(track.descriptors["melody"].values.any())


def agreement(view: View, tracks: Sequence[Track], stretches: Sequence[float], shift: int) -> float:
    """Along the best paths through the plot of `view`, with the second track raised by `shift`."""
    settings = view.settings
    assert isinstance(settings, Settings)
    joints = list(map(view.frames, tracks, stretches))
    sequences = Sequences.pack(joints, settings)
    cells = _passages(recurrence_plot(sequences, 0, 1, shift), settings) + settings.window // 2
    notes, counts, chances = [], [], []
    for track, stretch, joint, frames in zip(tracks, stretches, joints, cells.T, strict=True):
        melody, harmony = (_notes(view, joint, name) for name in ("melody", "hpcp"))
        starts = (frames * (view.seconds / PHRASES.seconds)).astype(np.int64) - PHRASE_FRAMES // 2
        notes.append(melody[frames])
        counts.append(copies(PHRASES.frames(track, stretch)).take(starts, mode="clip"))
        chances.append(_chance(melody, harmony))
    alike = np.einsum("ij,ij->i", notes[0], np.roll(notes[1], shift, axis=1))
    chance = max(np.mean(chances), LEAST_CHANCE)
    weights = 1 / np.sqrt(counts[0] * counts[1])
    return float(((alike - chance) * weights).sum() / np.sqrt(max(weights.sum() / LONG_PATH, 1)))


def _passages(plot: NDArray[np.bool_], settings: Settings) -> NDArray[np.int64]:
    """The cells of the best paths that share no row or column."""
    paths = []
    for _ in range(PASSAGES):
        paths.append(cells := best_path(plot, settings).cells)
        if len(cells):
            (top, left), (bottom, right) = cells[0], cells[-1] + 1
            plot[top:bottom] = plot[:, left:right] = False
    return np.vstack(paths)


def _notes(view: View, frames: Floats, name: str) -> Floats:
    """The quick movement of one of a view's descriptors."""
    first = 12 * view.descriptors.index(name)
    return movement(np.ascontiguousarray(frames[:, first : first + 12]), 1.0, NOTE_REACH)


def _chance(melody: Floats, harmony: Floats) -> float:
    sounding = max(np.count_nonzero(melody.any(axis=1)), 1)
    purity, exposure = np.square(np.square(melody)).sum(), (melody * harmony).sum()
    return float(np.dot(BARE_CHANCE, (1, purity / sounding, exposure / sounding)))


def copies(frames: Floats) -> NDArray[np.int64]:
    """How often the phrase that begins at each frame occurs, itself included."""
    units = frames / (np.linalg.norm(frames, axis=1, keepdims=True) + np.float32(1e-9))
    counts = np.zeros(max(len(frames) - PHRASE_FRAMES + 1, 1), np.int64)
    cosines, row = np.zeros((len(frames), len(frames)), "f4"), np.zeros(len(counts) + 2, "f4")
    _count_copies(np.ascontiguousarray(units.T), cosines, row, counts)
    return counts.clip(min=1)


@lean_kernel
def _count_copies(pitches: Floats, cosines: Floats, row: Floats, counts: NDArray[np.int64]) -> None:
    """A copy is a peak in a phrase's `row` of likenesses, which has a zero at each end."""
    frames, inside = len(cosines), row[1:-1]
    for i in range(frames):
        for pitch in range(len(pitches)):
            level = pitches[pitch, i]
            for j in range(frames):
                cosines[i, j] += level * pitches[pitch, j]
    for i in range(frames - PHRASE_FRAMES + 1):
        for j in range(len(inside)):
            inside[j] = 0
        for k in range(PHRASE_FRAMES):
            later = cosines[i + k, k:]
            for j in range(len(inside)):
                inside[j] += later[j]
        least, count = np.float32(COPY_COSINE * PHRASE_FRAMES), 0
        for j in range(len(inside)):
            count += inside[j] >= max(row[j], row[j + 2], least)
        counts[i] = count

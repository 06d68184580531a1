"""Passages of the very same sound in two tracks: a jingle, a station ident or a sample.

Such a passage aligns perfectly, yet says nothing about the songs around it. It is found as a
diagonal run in the matrix of cosines between the two fingerprints' spectral changes, by a
cumulative sum (CUSUM) along each diagonal:

    sum[i, j] = clip(sum[i − 1, j − 1] + cosine[i, j] − DRIFT, 0, ALARM)

Wherever the sum is at `ALARM`, the steps since it was last 0 are shared. The upper limit makes the
sum fall to 0 soon after a passage ends, however long that passage was.
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from samesong.descriptors import Track
from samesong.descriptors.salience import project
from samesong.descriptors.track import FINGERPRINT_BANDS, FINGERPRINT_DECIBELS, FINGERPRINT_SECONDS
from samesong.jit import step, summing_kernel
from samesong.matching.fingerprints.peaks import Floats, Levels, relief
from samesong.matching.tracks.moments import moments
from samesong.matching.tracks.silence import (
    Intervals,
    Mask,
    complement,
    intervals,
    sound_seconds,
    total,
)

# Subtracted from each cosine, so that the sum rises only over shared sound. The same sound has a
# cosine of about 0.9, or less when someone speaks over it, and different sound has about 0.
DRIFT = 0.3
ALARM = 3.0  # summed cosines: five seconds of the same sound reach 7, unrelated songs under 2
# The share of the mean variance that is added to each variance before whitening, so that directions
# which hold only noise are not amplified.
REGULARISER = 0.15
HALF_STEP = 0.55  # times the sum of two neighbouring cosines, estimates the cosine midway between
BANDS_AT_ONCE = 8  # bands that are summed in registers; it must divide the number of bands
# A gap of fewer seconds between two shared stretches, or between one and the track's edge, counts
# as shared too. Loud speech over a jingle hides it from the fingerprint, but not from the
# alignment.
LEAST_REST = 6.0

# Tracks that share more than either of these are edits or excerpts of one recording.
MOST_SHARE = 0.75  # of one track's sound
MOST_SECONDS = 75.0  # without a break, in both tracks: idents and adverts last up to a minute

# The ratio from which a passage's lengths in two tracks really differ. Crossfades and speech blur
# the ends of a long passage by less.
OTHER_LENGTH = 1.1

# The median cosine between a passage's spectral peaks and their nearest match in the rest of the
# track, from which the two sound like one recording. See `_likeness`.
SAME_SOUND = 0.7

Passages = tuple[Intervals, Intervals]  # where each of two tracks plays the shared sound


def shared_passages(first: Track, second: Track) -> Passages | None:
    """Find the sound that two tracks share, if it is a minor part of both.

    Returns
    -------
    Passages or None
        For each track, `(passages, 2)` starts and ends in seconds. It is None if nothing is shared,
        if a track has no fingerprint, or if they are copies, edits or overlapping cuts of one
        recording.
    """
    marks = None if first is second else _shared_steps(first, second)
    if not marks or not marks[0].any():
        return None
    found = _bridged(marks[0], first), _bridged(marks[1], second)
    if not longest(found) or _are_one_recording((first, second), marks, found):
        return None
    return found


def share_no_sound(first: Track, second: Track) -> bool:
    """Whether both tracks have fingerprints, and these show no passage in common."""
    marks = _shared_steps(first, second)
    return marks is not None and not marks[0].any()


def _shared_steps(first: Track, second: Track) -> Sequence[Mask] | None:
    """The steps of each fingerprint that the other has too, or None if either track has none."""
    if not (len(first.fingerprint) and len(second.fingerprint)):
        return None
    # Half steps are tried in one track only. Fixing the order keeps the result symmetric.
    order = 1 if first.fingerprint.tobytes() <= second.fingerprint.tobytes() else -1
    changes = [spectral_changes(track.fingerprint) for track in (first, second)[::order]]
    return matching_steps(*whitened(changes))[::order]


def longest(found: Passages) -> float:
    """The seconds of the longest passage, taken from the track in which that is shorter.

    So a sample that one track plays in a loop counts only once.
    """
    return float(min(np.diff(places).max(initial=0) for places in found))


def lengths_differ(found: Passages) -> bool:
    """Whether the longest passage lasts clearly longer in one track than in the other."""
    return bool(max(np.diff(places).max() for places in found) > OTHER_LENGTH * longest(found))


def is_in_a_loop(track: Track, places: Intervals) -> bool:
    """Whether the track repeats a passage together with what comes before or after it.

    Sequenced music repeats whole sections exactly. A jingle that is played twice has different
    sound around it each time. `places` are the passage's occurrences, in seconds.
    """
    (changes,) = whitened([spectral_changes(track.fingerprint)])
    starts, ends = np.rint(places / FINGERPRINT_SECONDS).astype(int).T
    reach = round(LEAST_REST / FINGERPRINT_SECONDS)
    before = [changes[max(start - reach, 0) : start] for start in starts]
    after = [changes[end : end + reach] for end in ends]
    return any(
        matching_steps(*pair)[0].any() for side in (before, after) for pair in combinations(side, 2)
    )


def _bridged(marks: Mask, track: Track) -> Intervals:
    """Convert the marked steps to intervals in seconds, closing gaps shorter than `LEAST_REST`."""
    rests = complement(intervals(marks), track.duration)
    return complement(rests[rests[:, 1] - rests[:, 0] >= LEAST_REST], track.duration)


def _are_one_recording(tracks: Sequence[Track], marks: Sequence[Mask], found: Passages) -> bool:
    """Whether the shared sound is very long, is most of a track, or is where two cuts overlap.

    Of two overlapping cuts, one ends as the other begins. So may two tracks with one jingle, but
    a jingle does not sound like the rest of both.
    """
    sides = list(zip(tracks, found, strict=True))
    if longest(found) > MOST_SECONDS or any(
        total(places) > MOST_SHARE * sound_seconds(track) for track, places in sides
    ):
        return True
    ends = sorted((places[0, 0] == 0, places[-1, 1] == track.duration) for track, places in sides)
    end_to_start = ends == [(False, True), (True, False)]
    return end_to_start and min(map(_likeness, tracks, marks)) >= SAME_SOUND


def _likeness(track: Track, marks: Mask) -> float:
    """How much the marked steps sound like the rest of the track, from −1 to 1.

    It is the median cosine between a marked step's spectral peaks and their best match among the
    unmarked steps, which is high if they have the same instruments and chords.
    """
    peaks = relief(track.fingerprint)
    peaks /= _lengths(peaks) + 1e-9
    return float(np.median(project(peaks[marks], peaks[~marks].T).max(axis=1, initial=-1)))


def spectral_changes(levels: Levels, reach: int = 1) -> Floats:
    """How a fingerprint's peaks move from the step before each to the one after, `(steps, bands)`.

    Rows are of unit length, or shorter where the change is no more than rounding. If the levels
    are finer in time than a fingerprint's, `reach` is how many of their rows make a step.
    """
    peaks = relief(levels)
    changes = np.zeros_like(peaks)
    changes[reach:-reach] = peaks[2 * reach :] - peaks[: -2 * reach]
    changes /= np.sqrt(_lengths(changes) ** 2 + 2 * FINGERPRINT_DECIBELS**2)
    return changes


def whitened(changes: Sequence[Floats]) -> list[Floats]:
    """Decorrelate the bands of some tracks' `spectral_changes`, keeping the norm of each row.

    One transform is fitted to all the tracks. Without it, a few common changes, such as a voice
    starting and stopping, would match everywhere.
    """
    whitening = whitening_for(changes)
    return [turned(rows, whitening) for rows in changes]


def whitening_for(changes: Sequence[Floats]) -> Floats:
    """The `(bands, bands)` transform that `whitened` applies to these tracks' changes."""
    variances, axes = np.linalg.eigh(sum(moments(rows)[0] / len(rows) for rows in changes))
    return np.asarray(axes / np.sqrt(variances + REGULARISER * variances.mean() + 1e-9), np.float32)


def turned(changes: Floats, whitening: Floats) -> Floats:
    """Apply a whitening transform to the direction of each row, and keep its norm."""
    new = project(changes, whitening)
    return new * (_lengths(changes) / (_lengths(new) + 1e-9))


def _lengths(rows: Floats) -> Floats:
    return np.asarray(np.sqrt(np.einsum("sb,sb->s", rows, rows))[:, None], np.float32)


def matching_steps(first: Floats, second: Floats) -> tuple[Mask, Mask]:
    """Mark the steps that two tracks share, given their `(steps, bands)` spectral changes.

    Returns a mask for each track. A passage's offset need not be a whole number of steps, so the
    diagonals halfway between the whole ones are summed as well.
    """
    marks = np.zeros(len(first), np.bool_), np.zeros(len(second), np.bool_)
    cosines = np.zeros((2, len(second) + 1), np.float32)
    sums, lengths = np.zeros((2, 2, len(first) + len(second)), np.float32)
    _scan(first, np.ascontiguousarray(second.T), cosines, sums, lengths, *marks)
    return marks


@summing_kernel  # BLAS would leave its threads spinning, and would need the whole matrix
def _scan(
    first: Floats,
    bands: Floats,
    cosines: Floats,
    sums: Floats,
    lengths: Floats,
    rows: Mask,
    columns: Mask,
) -> None:
    """Run the module's CUSUM along every diagonal, computing one row of cosines at a time.

    Parameters
    ----------
    first : (n, bands)
        The first track's spectral changes.
    bands : (bands, m)
        The second track's, transposed.
    cosines : (2, m + 1)
        Zeroed scratch space for one row: at whole steps, and then at half steps.
    sums, lengths : (2, n + m)
        Zeroed scratch space for each diagonal, again at whole and half steps: its cumulative sum,
        and the number of steps since it was last 0 or last marked.
    rows, columns : (n,) and (m,)
        The results, set to true at the shared steps of the first and the second track.
    """
    whole, between = cosines[0], cosines[1]
    for i in range(len(rows)):
        for j in range(len(columns)):
            whole[j] = 0
        for band in range(0, FINGERPRINT_BANDS, BANDS_AT_ONCE):
            for j in range(len(columns)):
                cosine = whole[j]
                for k in range(BANDS_AT_ONCE):
                    cosine += first[i, band + k] * bands[band + k, j]
                whole[j] = cosine
        for j in range(len(columns)):
            between[j] = np.float32(HALF_STEP) * (whole[j] + whole[j + 1])
        for phase in range(2):
            row_sums, row_lengths = sums[phase][len(rows) - i :], lengths[phase][len(rows) - i :]
            if _advance(cosines[phase], row_sums, row_lengths, len(columns)):
                _mark(row_sums, row_lengths, i, rows, columns)


@step
def _advance(cosines: Floats, sums: Floats, lengths: Floats, count: int) -> bool:
    """Add one row's cosines to the sums of their diagonals, and say whether any is at `ALARM`."""
    zero, one, alarm, alarms = np.float32(0), np.float32(1), np.float32(ALARM), 0
    for j in range(count):
        value = min(max(sums[j] + cosines[j] - np.float32(DRIFT), zero), alarm)
        sums[j] = value
        lengths[j] = lengths[j] + one if value > zero else zero
        alarms += value == alarm
    return alarms > 0


@step
def _mark(sums: Floats, lengths: Floats, row: int, rows: Mask, columns: Mask) -> None:
    """For each diagonal at `ALARM`, mark its steps in both tracks since it was 0 or last marked."""
    for j in range(len(columns)):
        if sums[j] == np.float32(ALARM):
            for back in range(int(lengths[j])):
                rows[row - back] = columns[j - back] = True
            lengths[j] = 0

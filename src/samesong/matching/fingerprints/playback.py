"""Whether a query plays a reference's very performance, though faster, slower or at another pitch.

The query's fingerprint is made again as if it had the reference's speed and pitch. The two are then
compared by how their spectral peaks change from moment to moment. Those changes follow each note's
loudness, timbre and timing, so another performance shares few of them, even from the same score.
They outlast filters, reverberation and noise.

The test is much more lenient than that of `overlap`, and never shows that a file can be deleted.
A step is one row of a fingerprint, 0.371 s.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from itertools import product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from samesong.audio import RATE
from samesong.descriptors import Track
from samesong.descriptors.fingerprint import EDGE_HERTZ, STEP_HOPS
from samesong.descriptors.salience import project
from samesong.descriptors.spectrogram import BINS
from samesong.descriptors.spectrum import HOP_SECONDS, WINDOW
from samesong.descriptors.track import FINGERPRINT_DECIBELS, FINGERPRINT_SECONDS
from samesong.matching.fingerprints.passages import spectral_changes, turned, whitening_for
from samesong.matching.fingerprints.peaks import Floats, power

Times = NDArray[np.float64]

LEAST_SECONDS, MOST_SECONDS = 8.0, 45.0  # of the passage that is tested
# A passage passes if the changes correlate by `CHANCE + MARGIN / √seconds`. In 30 seconds, another
# performance seldom reaches 0.5, and a master has 0.7 even through a speaker into a noisy room.
CHANCE, MARGIN = 0.46, 0.65
TRY_MARGIN = 0.03  # more, for each further place that is tested in a long span
# Under this, it must also keep the reference's time, which the same instruments playing the same
# notes again do not: moving each of its parts by its own best lag may gain only so much.
SURE, PARTS, MOST_BENDING_GAIN = 0.8, 6, 1.014
LAGS = np.linspace(-0.2, 0.2, 21)  # seconds
# Speech lowers both alike. So music behind speech needs only this share of that, provided that
# filtering the speech out raised its correlation by so much.
BACKGROUND_SHARE, BACKGROUND_GAIN = 0.78, 0.12
UNLIKE = 0.25  # a first rough fit under this is plainly another performance: no more is tested
HOPELESS_SHARE = 0.75  # of what is needed, under which a first rough fit is not refined

# What is tried around the tempo and the key of the alignment: ratios of speed, and cents.
SPEEDS, CENTS = (0.95, 0.975, 1.0, 1.025, 1.05), (-40, 0, 40)
# Each round of refinement moves by so many seconds at the passage's middle and ends, and cents.
ROUNDS = ((0.12, 20), (0.06, 10), (0.03, 5), (0.015, 2))
MOST_SLIP = 0.01  # of the speed that a short passage gave, when it is followed through a long one
CHANCE_COSINE = 0.25  # which nine in ten steps of unrelated sound stay under
STRIDE = 2  # frames of a spectrogram between the rows that are made from it

_BIN_HERTZ = (np.arange(BINS + 1) - 0.5) * RATE / WINDOW  # the edges of the spectrogram's bins


@dataclass(frozen=True)
class Playback:
    """How a query plays a reference: at its second `at`, it is at the reference's second `place`.

    Attributes
    ----------
    speed
        The query's speed divided by the reference's.
    cents
        How far the query lies above the reference.
    """

    at: float
    place: float
    speed: float
    cents: int

    def in_query(self, seconds: Times) -> Times:
        """When the query plays these seconds of the reference."""
        return self.at + (seconds - self.place) / self.speed


def find_playback(
    query: Track, reference: Track, span: tuple[float, float], tempo: float, semitones: int
) -> Playback | None:
    """How the query plays the reference's own performance, or None if it plays another.

    `span` is where an alignment found the reference's music in the query, in seconds, and `tempo`
    and `semitones` are what it found. A long span is tested in up to three places.
    """
    start, end = span
    seconds = min(end - start, MOST_SECONDS)
    if seconds < LEAST_SECONDS or min(len(query.fingerprint), len(reference.fingerprint)) < 8:
        return None
    with_speech = query.spectrogram and query.spectrogram.with_speech
    places = (0.5, 0.15, 0.85)[: int((end - start) / seconds)]
    needed = CHANCE + MARGIN / math.sqrt(seconds) + TRY_MARGIN * (len(places) - 1)
    least = BACKGROUND_SHARE * needed if with_speech else needed
    pitches = [100 * s + c for s in ((6, -6) if semitones == 6 else (semitones,)) for c in CENTS]
    theirs = _Reference(reference)
    for share in places:
        first = start + share * (end - start - seconds)
        passage = _Passage(query, first, first + seconds, tempo, theirs)
        rough = passage.search([tempo * ratio for ratio in SPEEDS], pitches)
        if (agreement := passage.agreement(rough)) < UNLIKE:
            break
        if agreement < HOPELESS_SHARE * least:
            continue
        found = passage.refined(rough, seconds / 2)
        agreement = passage.agreement(found)
        if agreement >= needed and (agreement >= SURE or passage.keeps_time(found)):
            return found
        if with_speech and agreement >= least:
            plain = replace(query, spectrogram=with_speech)
            before = _Passage(plain, first, first + seconds, tempo, theirs).agreement(found)
            if agreement >= before + BACKGROUND_GAIN:
                return found
    return None


def follow(
    query: Track, reference: Track, playback: Playback, reach: float, *, refit: bool = True
) -> tuple[Playback, Times, Floats, Floats]:
    """Follow a playback up to `reach` seconds each way, as far as both tracks go.

    Returns
    -------
    Playback
        With `refit`, its speed and place are fitted to all that agrees.
    seconds, products, squares : (steps,)
        For each of the reference's steps there: when the query plays it, the dot product of the
        two tracks' changes, and the mean of their squared lengths, which is 1 unless both are
        steady or silent.
    """
    first, last = playback.in_query(np.array([0, reference.duration])).tolist()
    first, last = max(first, playback.at - reach), min(last, playback.at + reach)
    passage = _Passage(query, first, last, playback.speed, _Reference(reference))
    if refit:
        slips = np.linspace(1 - MOST_SLIP, 1 + MOST_SLIP, 21)
        tried = [
            replace(playback, speed=speed) for speed in (1.0, *(playback.speed * slips).tolist())
        ]
        playback = passage.refined(passage.best(tried), (last - first) / 2, retune=False)
    seconds, ours, theirs = passage.paired(playback)
    return playback, seconds, _dots(ours, theirs), (_dots(ours, ours) + _dots(theirs, theirs)) / 2


class _Reference:
    """A reference's whitened spectral changes, and the `seconds` at the middle of each step."""

    def __init__(self, track: Track) -> None:
        changes = spectral_changes(track.fingerprint)
        self.whitening = whitening_for([changes])
        self.changes = turned(changes, self.whitening)
        self.seconds = (np.arange(len(changes)) + 0.5) * FINGERPRINT_SECONDS


class _Passage:
    """A passage of a query, which plays a reference at about this `tempo`, if at all.

    With no spectrogram, the query's own fingerprint is taken for a very coarse one. That is as good
    at the reference's own pitch, and misses many a playback at another.
    """

    def __init__(self, query: Track, start: float, end: float, tempo: float, theirs: _Reference):
        self._start, self._end, self._theirs = max(start, 0), min(end, query.duration), theirs
        step = FINGERPRINT_SECONDS / tempo  # one of the reference's, in the query's seconds
        hop = HOP_SECONDS if query.spectrogram else FINGERPRINT_SECONDS
        first, last = max(int((start - 3 * step) / hop), 0), int((end + 3 * step) / hop) + 1
        if query.spectrogram:
            powers, self._edges = np.square(query.spectrogram.magnitudes(first, last)), _BIN_HERTZ
            taper, self._stride = np.hanning(2 * round(2 * STEP_HOPS / tempo) + 3)[1:-1], STRIDE
        else:
            powers, self._edges = power(query.fingerprint[first:last]), EDGE_HERTZ
            taper, self._stride = np.ones(1), 1
        self._powers, self._taper = np.ascontiguousarray(powers.T), taper.astype(np.float32)
        self._origin, self._hop = (first + 0.5) * hop, self._stride * hop  # of the rows made
        self._reach = max(round(step / self._hop), 1)
        self._changes = cache(self._changes_at)

    def search(self, speeds: Iterable[float], pitches: Iterable[int]) -> Playback:
        """The best of these speeds and cents, at any place in the reference, to half a step."""
        theirs, speeds, middle = self._theirs, list(speeds), (self._start + self._end) / 2
        longest = math.ceil((self._end - self._start) * max(speeds) / FINGERPRINT_SECONDS)
        size = -(len(theirs.changes) + longest) // 256 * -256
        transform = np.fft.rfft(theirs.changes.T, size, norm="ortho")
        found = []
        for speed, cents in product(speeds, pitches):
            seconds = np.arange(self._start, self._end, FINGERPRINT_SECONDS / speed)
            ours = np.fft.rfft(self._sampled(seconds, cents).T, size, norm="ortho")
            sums = np.fft.irfft((ours.conj() * transform).sum(axis=0), 2 * size, norm="forward")
            lag = (int(sums.argmax()) / 2 + longest) % size - longest
            place = (lag + 0.5) * FINGERPRINT_SECONDS + (middle - self._start) * speed
            found.append((sums.max() / len(seconds), Playback(middle, place, speed, cents)))
        return max(found, key=lambda best: best[0])[1]

    def refined(self, found: Playback, reach: float, *, retune: bool = True) -> Playback:
        """Climb to the best playback nearby. `reach` is the seconds from its `at` to either end."""
        for seconds, cents in ROUNDS:
            moves = {"place": seconds, "speed": 1.5 * seconds / reach, "cents": cents * retune}
            for name, move in moves.items():
                values = (getattr(found, name) + change for change in {-move, move} - {0})
                found = self.best([found, *(replace(found, **{name: value}) for value in values)])
        return found

    def best(self, playbacks: Iterable[Playback]) -> Playback:
        """The steps that agree well decide, so it matters little what the others hold."""

        def merit(playback: Playback) -> float:
            leads = _dots(*self.paired(playback)[1:]) - CHANCE_COSINE
            return float(np.square(leads.clip(min=0)).sum())

        return max(playbacks, key=merit)

    def agreement(self, playback: Playback) -> float:
        """The correlation of the two tracks' changes, lowered if the reference ends too soon."""
        _, ours, theirs = self.paired(playback)
        steps = (self._end - self._start) * playback.speed / FINGERPRINT_SECONDS
        # A step counts a little even if both tracks are steady in it, or missing.
        lengths = (np.vdot(ours, ours) + np.vdot(theirs, theirs)) / 2
        return float(np.vdot(ours, theirs) / max(lengths, 0.7 * steps))

    def keeps_time(self, playback: Playback) -> bool:
        """Whether the parts that agree with the reference all do so at one steady speed."""
        seconds, _, theirs = self.paired(playback)
        dots = [_dots(self._sampled(seconds + lag, playback.cents), theirs) for lag in LAGS]
        means = np.array([part.mean(axis=1) for part in np.array_split(np.array(dots), PARTS, 1)])
        means = means[means.max(axis=1) >= CHANCE]
        return bool(means.max(axis=1).sum() <= MOST_BENDING_GAIN * means[:, len(LAGS) // 2].sum())

    def paired(self, playback: Playback) -> tuple[Times, Floats, Floats]:
        """The seconds at which the passage plays the reference's steps, and the changes of both."""
        seconds = playback.in_query(self._theirs.seconds)
        steps = slice(*seconds.searchsorted([self._start, self._end]))
        ours = self._sampled(seconds[steps], playback.cents)
        return seconds[steps], ours, self._theirs.changes[steps]

    def _sampled(self, seconds: Times, cents: int) -> Floats:
        changes = self._changes(cents)
        rows = ((seconds - self._origin) / self._hop).clip(0, len(changes) - 1)
        below, shares = rows.astype(np.intp), (rows % 1).astype(np.float32)[:, None]
        above = changes.take(below + 1, axis=0, mode="clip")
        return np.asarray((1 - shares) * changes[below] + shares * above, np.float32)

    def _changes_at(self, cents: int) -> Floats:
        """The changes of the fingerprint that the passage would have so many cents lower."""
        wanted, edges = EDGE_HERTZ[:, None] * 2 ** (cents / 1200), self._edges
        overlaps = np.minimum(wanted[1:], edges[1:]) - np.maximum(wanted[:-1], edges[:-1])
        shares = (overlaps.clip(min=0) / np.diff(edges)).astype(np.float32)
        roots = np.sqrt(np.sqrt(np.sqrt(project(shares, self._powers))))
        padded = np.pad(roots, ((0, 0), (len(self._taper) // 2,) * 2))
        windows = sliding_window_view(padded, len(self._taper), axis=1)[:, :: self._stride]
        decibels = 80 * np.log10(np.einsum("bsh,h->sb", windows, self._taper) + np.float32(1e-12))
        levels = (255 + (decibels - decibels.max()) / FINGERPRINT_DECIBELS).clip(min=0)
        return turned(spectral_changes(levels, self._reach), self._theirs.whitening)


def _dots(first: Floats, second: Floats) -> Floats:
    return np.asarray(np.einsum("sb,sb->s", first, second))

"""Slow, obvious versions of the front end's kernels."""

import itertools
import math

import numpy as np

from samesong.descriptors.salience import LOWEST_HERTZ, OCTAVE_BINS, PITCH_BINS


def magnitudes(samples, window, hop):
    """Frame i is centred on sample (i + 0.5) * hop, and a full-scale sine has a peak of 1."""
    padded = np.pad(samples.astype(float), window)
    hann = np.sin(np.pi * np.arange(window) / window) ** 2
    starts = [window + i * hop + hop // 2 - window // 2 for i in range(len(samples) // hop)]
    return np.abs(np.fft.rfft([padded[at : at + window] * hann for at in starts])) * 2 / hann.sum()


def peak_pitches(spectra, bin_hertz):
    pitches = np.zeros((len(spectra), PITCH_BINS))
    for frame, spectrum in enumerate(spectra.astype(float)):
        for k in range(1, len(spectrum) - 1):
            inside = 0 <= OCTAVE_BINS * math.log2(k * bin_hertz / LOWEST_HERTZ) < PITCH_BINS - 1.1
            if inside and spectrum[k - 1] < spectrum[k] >= spectrum[k + 1]:
                curve, slope, _ = np.polyfit([-1, 0, 1], spectrum[k - 1 : k + 2] ** 0.25, 2)
                place = OCTAVE_BINS * math.log2((k - slope / curve / 2) * bin_hertz / LOWEST_HERTZ)
                pitches[frame] += spectrum[k] * (1 - np.abs(np.arange(PITCH_BINS) - place)).clip(0)
    return pitches


def moving_mean(rows, radius):
    return np.array([rows[max(i - radius, 0) : i + radius + 1].mean(0) for i in range(len(rows))])


def whiten(pitches, power):
    return pitches / np.sqrt(moving_mean(pitches.T**2, OCTAVE_BINS // 2).T) ** power


def held(pitches, frames):
    near = [
        [j for j in (i - frames, i, i + frames) if 0 <= j < len(pitches)]
        for i in range(len(pitches))
    ]
    return np.array([pitches[rows].min(axis=0) for rows in near])


def pooled(values, step, seconds):
    """Each step counts by the share of it that lies in the frame."""
    starts, frames = np.arange(len(values)) * step, []
    for index in range(int(len(values) * step / seconds + 1e-6)):
        inside = np.minimum(starts + step, (index + 1) * seconds) - starts.clip(index * seconds)
        frame = inside.clip(0) / step @ values
        frame -= frame.mean()
        frames.append(frame / length if (length := np.linalg.norm(frame)) > 1e-3 else 0 * frame)
    return np.reshape(frames, (-1, 12))


def beat_totals(strength, gaps, costs):
    """For each frame, the best total over every train of beats that starts early and ends there."""
    cost = dict(zip(gaps, costs, strict=True))
    totals = np.full(len(strength), -np.inf)
    for count in range(1, len(strength) + 1):
        for train in itertools.combinations(range(len(strength)), count):
            if train[0] < gaps[-1]:
                total = strength[list(train)].sum() - sum(
                    cost.get(g, np.inf) for g in np.diff(train)
                )
                totals[train[-1]] = max(totals[train[-1]], total)
    return totals


def band_sums(magnitudes):
    """For each frame: the summed squares of five bands, and the comb's plain and weighted sums."""
    hertz = np.arange(magnitudes.shape[1]) * 16_000 / 2048
    edges = [20, 110, 400, 1200, 3400, 7600]
    bands = [(hertz >= edges[n]) & (hertz < edges[n + 1]) for n in range(5)]
    combed = (hertz >= 150) & (hertz < 3400)
    comb = np.cos(2 * np.pi * 14 * np.log(hertz + 400))
    return [
        [*(sum(row[band] ** 2) for band in bands), sum(row[combed]), sum((row * comb)[combed])]
        for row in magnitudes
    ]

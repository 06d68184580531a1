"""Slow, obvious versions of the kernels of matching."""

import numpy as np

from samesong.matching import phrases


def copies(frames):
    units = frames / (np.linalg.norm(frames, axis=1, keepdims=True) + 1e-9)
    size = phrases.PHRASE_FRAMES
    stacks = np.array([units[at : at + size].ravel() for at in range(len(units) - size + 1)])
    counts = []
    for row in stacks @ stacks.T / size:
        left, right = np.r_[0, row[:-1]], np.r_[row[1:], 0]
        counts.append(max(((row >= left) & (row >= right) & (row >= phrases.COPY_COSINE)).sum(), 1))
    return counts

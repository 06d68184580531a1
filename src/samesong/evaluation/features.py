"""Tracks from Da-TACOS's precomputed features, with no audio."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from samesong.descriptors import Chromagram, Track
from samesong.errors import AudioError
from samesong.extras import require

FRAME_RATE = 44100 / 512
STEP_FRAMES = 20  # pooled on reading to 232 ms, so that a track takes 25 kB and not 2 MB
DESCRIPTORS = {"hpcp": "hpcp", "crema": "melody"}  # crema stands in as the second descriptor


def read_features(files: Sequence[Path]) -> Track:
    """One track, from a file with all its features or a file for each."""
    h5py = require("h5py", extra="features")
    found = {}
    for file in files:
        try:
            with h5py.File(file, "r") as stored:
                for key in DESCRIPTORS.keys() & stored.keys():
                    if not isinstance(stored[key], h5py.Dataset):
                        raise AudioError(str(file), f"'{key}' is not an array")
                    found[DESCRIPTORS[key]] = _chromagram(np.asarray(stored[key]), key, file)
        except OSError as error:
            raise AudioError(str(file), f"not a readable HDF5 file: {error}") from error
    if not found:
        raise AudioError(str(files[0]), "holds neither 'hpcp' nor 'crema'")
    return Track(found, max(len(gram.values) * gram.step for gram in found.values()))


def _chromagram(frames: NDArray[np.float32], key: str, file: Path) -> Chromagram:
    if frames.ndim != 2 or frames.shape[1] != 12 or frames.dtype.kind not in "fiu":
        raise AudioError(str(file), f"'{key}' has shape {frames.shape}, not (frames, 12)")
    steps = len(frames) // STEP_FRAMES
    strengths = np.nan_to_num(frames[: steps * STEP_FRAMES], posinf=0, neginf=0)
    pooled = strengths.reshape(steps, STEP_FRAMES, 12).mean(axis=1)
    pooled -= pooled.min(axis=1, keepdims=True)  # frames are centred later; this keeps precision
    values = np.rint(pooled * (255 / (pooled.max(initial=0) or 1))).astype(np.uint8)
    return Chromagram(values, STEP_FRAMES / FRAME_RATE)

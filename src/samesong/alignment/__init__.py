"""Alignment: sequences of frames in, Qmax and Dmax out."""

from samesong.alignment.jobs import Scores, align, pairwise
from samesong.alignment.keys import key_profiles, likeliest_shifts
from samesong.alignment.path import Path, accumulate, best_path, recurrence_plot
from samesong.alignment.sequences import Sequences, quantise
from samesong.alignment.settings import Graded, Settings

__all__ = [
    "Graded",
    "Path",
    "Scores",
    "Sequences",
    "Settings",
    "accumulate",
    "align",
    "best_path",
    "key_profiles",
    "likeliest_shifts",
    "pairwise",
    "quantise",
    "recurrence_plot",
]

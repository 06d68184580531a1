"""The paper's graph stages: track-by-track matrices in, one matrix of scores out.

Nothing here knows about music. Entry `[q, p]` relates query q to reference p. Distances are lower
when closer, scores higher. No result depends on the order of the tracks or the unit of a distance.
Given `Sparse` matrices in place of square ones, time and memory are linear in the number of tracks.
"""

from samesong.fusion.diffusion import diffuse
from samesong.fusion.high_space import high_space
from samesong.fusion.markov import graph_weights, mixture_markov
from samesong.fusion.network import affinity, snf
from samesong.fusion.proximity import mutual_proximity
from samesong.fusion.sparse import Sparse
from samesong.fusion.two_level import Settings, tlsfp, tlsfp_steps

__all__ = [
    "Settings",
    "Sparse",
    "affinity",
    "diffuse",
    "graph_weights",
    "high_space",
    "mixture_markov",
    "mutual_proximity",
    "snf",
    "tlsfp",
    "tlsfp_steps",
]

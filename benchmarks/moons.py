"""Diffusion on two moons: the paper's Figure 3.

python benchmarks/moons.py docs/images/moons.png
"""

import sys

import numpy as np
from matplotlib.figure import Figure

from samesong.fusion import affinity, diffuse

POINTS = 100  # in a moon

angles = np.linspace(0, np.pi, POINTS)
upper = np.column_stack([np.cos(angles), np.sin(angles)])
points = np.vstack([upper, [1, 0.5] - upper])
points += np.random.default_rng(0).normal(scale=0.05, size=points.shape)
moon = np.arange(2 * POINTS) // POINTS
marked = [POINTS // 2, 3 * POINTS // 2]

distances = np.linalg.norm(points[:, None] - points, axis=2)
diffused = diffuse(affinity(distances, neighbours=10), neighbours=10, steps=100)

figure = Figure((9, 3), layout="constrained")
panels = {"By distance": -distances, "After diffusion": diffused}
for axes, (title, scores) in zip(figure.subplots(1, 2), panels.items(), strict=True):
    nearer = scores[marked].argmax(axis=0)
    print(caption := f"{title}: {np.mean(nearer == moon):.0%} right")
    colours = np.array(["#31688e", "#d1600a"])
    axes.scatter(*points.T, c=colours[nearer], s=14)
    axes.scatter(*points[marked].T, c=colours, s=260, marker="*", edgecolors="black")
    axes.set(title=caption, aspect="equal", xticks=[], yticks=[])
figure.savefig(sys.argv[1], dpi=100)

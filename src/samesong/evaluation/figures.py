"""The report's figures, after the paper's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import FuncFormatter, NullFormatter
from numpy.typing import NDArray

from samesong.evaluation.metrics import Accuracy
from samesong.evaluation.timing import covers_first
from samesong.fusion.matrices import Matrix

SHOWN_TRACKS = 40  # in a picture of a matrix
SAMPLED_QUERIES = 500  # in a histogram
PANELS_ACROSS = 4
WIDTH = 11  # inches
COVERS, OTHERS = "#d1600a", "#31688e"


@dataclass(frozen=True, eq=False)
class Stage:
    """What is drawn of one stage's scores."""

    name: str
    corner: Matrix
    works: NDArray[np.intp]  # of the corner's rows
    covers: Matrix
    others: Matrix

    @classmethod
    def of(cls, name: str, scores: Matrix, works: NDArray[np.intp]) -> "Stage":
        order = covers_first(works)
        shown, sample = order[:SHOWN_TRACKS], order[:SAMPLED_QUERIES]
        corner = scores[np.ix_(shown, shown)]
        np.fill_diagonal(corner, np.nan)
        same = works[sample, None] == works
        covers = same & (sample[:, None] != np.arange(len(works)))
        return cls(name, corner, works[shown], scores[sample][covers], scores[sample][~same])


def matrices(stages: Sequence[Stage]) -> Figure:
    """Figure 2: the scores among the first tracks, with each work's block outlined."""
    figure, panels = _grid(stages, height=2.9)
    for axes, stage in zip(panels, stages, strict=True):
        low, high = np.nanquantile(stage.corner, [0.4, 0.99])
        axes.imshow(stage.corner, cmap="Blues", vmin=low, vmax=high, interpolation="nearest")
        for _, first, size in zip(*np.unique(stage.works, True, False, True), strict=True):
            box = Rectangle(
                (first - 0.5, first - 0.5), size, size, fill=False, color=COVERS, lw=0.7
            )
            axes.add_patch(box)
        axes.set(xticks=[], yticks=[])
    return figure


def distributions(stages: Sequence[Stage]) -> Figure:
    """Figure 4: the scores of covers and of other pairs."""
    figure, panels = _grid(stages, height=2.3)
    for axes, stage in zip(panels, stages, strict=True):
        every = np.concatenate([stage.covers, stage.others]).astype(np.float64)
        low = np.quantile(every, 0.005)  # a pair with no match at all lies very far out
        edges = np.histogram_bin_edges(np.maximum(every, low), 40)
        kinds = ((stage.others, "other pairs", OTHERS), (stage.covers, "covers", COVERS))
        for values, label, colour in kinds:
            counts = np.histogram(np.maximum(values, low), edges)[0]
            axes.stairs(
                counts / max(len(values), 1), edges, fill=True, alpha=0.6, color=colour, label=label
            )
        axes.set(yscale="log", ylim=(1e-4, 1.2))
        axes.locator_params(axis="x", nbins=4)
        axes.ticklabel_format(axis="x", scilimits=(-2, 3))
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(
        *panels[0].get_legend_handles_labels(), loc="outside upper right", ncols=2, frameon=False
    )
    figure.supylabel("share of pairs", fontsize="medium")
    return figure


def intervals(results: Mapping[str, Accuracy]) -> Figure:
    """Figure 5: MAP with its interval, a row for each result."""
    figure = Figure((WIDTH, 0.8 + 0.3 * len(results)), layout="constrained")
    axes = figure.subplots()
    rows = range(len(results))
    lows, highs = np.transpose([found.map_interval for found in results.values()])
    axes.hlines(rows, lows, highs, OTHERS)
    axes.plot([found.map for found in results.values()], rows, "o", color=COVERS)
    axes.set_yticks(rows, list(results), parse_math=False)
    axes.set(xlabel="MAP, with its 95% interval", ylim=(len(results) - 0.5, -0.5))
    axes.grid(axis="x", alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)
    return figure


def times(seconds: Mapping[str, Mapping[int, float]]) -> Figure:
    """Figure 6: the time per pair of each fusion."""
    figure = Figure((WIDTH, 3.6), layout="constrained")
    axes = figure.subplots()
    for name, by_size in seconds.items():
        axes.loglog(list(by_size), [1e6 * max(t, 1e-9) for t in by_size.values()], "o-", label=name)
    axes.set(xticks=list(seconds["tlsfp"]), xlabel="tracks", ylabel="microseconds per pair")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))
        axis.set_minor_formatter(NullFormatter())
    axes.grid(alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside right center", frameon=False)
    return figure


def _grid(stages: Sequence[Stage], *, height: float) -> tuple[Figure, list[Axes]]:
    rows = -(-len(stages) // PANELS_ACROSS)
    figure = Figure((WIDTH, height * rows), layout="constrained")
    panels = [figure.add_subplot(rows, PANELS_ACROSS, place + 1) for place in range(len(stages))]
    for axes, stage in zip(panels, stages, strict=True):
        axes.set_title(stage.name, fontsize="medium", parse_math=False)
    return figure, panels

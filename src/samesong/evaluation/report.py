"""An evaluation as one HTML page that loads nothing."""

import base64
import io
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from samesong.evaluation import figures
from samesong.evaluation.ablation import Inputs, stages
from samesong.evaluation.metrics import Accuracy
from samesong.evaluation.result import COLUMNS, Evaluation, cells
from samesong.evaluation.timing import fusion_times
from samesong.outputs import check_output

WORST_QUERIES = 15

_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2330; background: #fff;
       max-width: 68rem; margin: 2rem auto; padding: 0 1rem; }
h1 { margin-bottom: 0; overflow-wrap: anywhere; }
h2 { margin: 2.5rem 0 0; }
p { color: #566070; margin: .3rem 0 1rem; }
img { width: 100%; margin-top: .5rem; }
div { overflow-x: auto; }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; }
th, td { padding: .3rem .6rem; border-bottom: 1px solid #dde2e9; text-align: left;
         vertical-align: top; }
th, td:first-child, .numbers td { white-space: nowrap; }
.text td + td { overflow-wrap: anywhere; white-space: pre-line; font-size: 13px; min-width: 5rem; }
.numbers :is(th, td):not(:first-child) { text-align: right; }
</style>"""


def check_report(file: Path, inputs: Iterable[Path]) -> None:
    """Refuse a place where the report would replace anything but an earlier report."""
    signature = rb"<!doctype html>.*</style>\s*<title>samesong on "
    check_output(file, "a report from samesong", signature, inputs=inputs)


def write_report(file: Path, result: Evaluation, inputs: Inputs, works: NDArray[np.intp]) -> None:
    """Write the page. `inputs` are the distances that its figures follow through TLSFP."""
    drawn = [figures.Stage.of(name, scores, works) for name, scores in stages(inputs)]
    best = max(result.methods, key=lambda name: result.methods[name].map)
    sections = [
        _section(
            "Accuracy",
            "MR1 is the mean rank of the first cover, R@k the share of queries with a cover in the "
            "top k, and hubness the skew of how often a track is in a top ten. Intervals are by "
            "bootstrap over works.",
            _accuracy("Method", result.methods),
            _image(figures.intervals(result.methods), "MAP of each method"),
        ),
        _section(
            "Each step of TLSFP",
            "The best single input, SNF of the first descriptor, the mixture Markov model, "
            "diffusion and mutual proximity, as in the paper's Figure 5.",
            _accuracy("Step", result.ablation),
            _image(figures.intervals(result.ablation), "MAP after each step"),
        ),
        _section(
            "Similarity matrices",
            f"The first {len(drawn[0].works)} tracks, as in Figure 2. Darker is closer, and each "
            "work's tracks are outlined.",
            _image(figures.matrices(drawn), "The scores before and after each stage"),
        ),
        _section(
            "Score distributions",
            "As in Figure 4. An input's score is its distance, negated.",
            _image(figures.distributions(drawn), "Scores of covers and of other pairs"),
        ),
        _section(
            "Time per pair",
            "Each fusion alone, on one core, on ever larger parts of this dataset, as in Figure 6.",
            _image(figures.times(fusion_times(inputs, works)), "Time per pair of each fusion"),
        ),
        _section("Worst queries", f"For {best}, the best method here.", _worst(result, best)),
        _section("Settings", "", _table(["Part", "Settings"], result.settings.items(), "text")),
    ]
    if result.skipped:
        rows = ((file.reason, file.path) for file in result.skipped)
        sections.append(_section("Left out", "", _table(["Reason", "File"], rows, "text")))
    title = escape(f"samesong on {Path(result.dataset.source).absolute().name}")
    lead = escape(f"{result.dataset.source}: {result.summary}")
    page = [_HEAD, f"<title>{title}</title>", f"<h1>{title}</h1>", f"<p>{lead}</p>", *sections]
    file.write_text("\n".join(page), "utf-8", "backslashreplace")


def _section(title: str, note: str, *parts: str) -> str:
    return "\n".join([f"<h2>{title}</h2>", f"<p>{escape(note)}</p>", *parts])


def _accuracy(title: str, results: Mapping[str, Accuracy]) -> str:
    rows = ([name, *cells(found)] for name, found in results.items())
    return _table([title, *COLUMNS], rows, "numbers")


def _worst(result: Evaluation, method: str) -> str:
    rows = (
        [
            f"{query.ap:.3f}",
            result.entries[query.track].name,
            ", ".join(map(str, query.ranks[:5])) + (", …" if query.ranks[5:] else ""),
            "" if query.rival is None else result.entries[query.rival].name,
        ]
        for query in sorted(result.methods[method].queries, key=lambda q: q.ap)[:WORST_QUERIES]
    )
    return _table(["AP", "Query", "Covers' ranks", "Best wrong answer"], rows, "text")


def _table(header: Sequence[str], rows: Iterable[Sequence[str]], kind: str) -> str:
    lines = ["".join(f"<th>{escape(cell)}</th>" for cell in header)]
    lines += ["".join(f"<td>{escape(cell)}</td>" for cell in row) for row in rows]
    body = "\n".join(f"<tr>{line}</tr>" for line in lines)
    return f'<div><table class="{kind}">\n{body}\n</table></div>'


def _image(figure: Figure, description: str) -> str:
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=150, metadata={"Software": None})
    data = base64.b64encode(picture.getvalue()).decode()
    return f'<img alt="{description}" src="data:image/png;base64,{data}">'

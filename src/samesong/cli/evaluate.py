"""samesong evaluate"""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from samesong.cli.options import (
    FOLDER,
    OUTPUT,
    Callback,
    compute_options,
    json_option,
    lyrics_options,
)
from samesong.cli.output import print_json
from samesong.cli.running import command, finish
from samesong.cli.terminal import printable
from samesong.errors import InputError


def _by_name(_: click.Context, option: click.Parameter, values: Sequence[str]) -> dict[str, str]:
    files = {}
    for value in values:
        name, equals, file = value.partition("=")
        if not equals or Path(value).exists():
            name, file = Path(value).stem.replace("+", "_"), value
        if name in files:
            raise click.BadParameter(f"two files are named {name!r}: write NAME=FILE")
        files[name] = file
    return files


def _known(_: click.Context, option: click.Parameter, names: Sequence[str]) -> Sequence[str]:
    from samesong.evaluation.systems import choose_methods

    try:
        choose_methods(names)
    except InputError as error:
        raise click.BadParameter(str(error)) from error
    return names


def _outside(flag: str, description: str) -> Callable[[Callback], Callback]:
    return click.option(
        flag, multiple=True, metavar="[NAME=]FILE", callback=_by_name, help=description
    )


@command
@click.argument("dataset", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--method",
    "methods",
    multiple=True,
    metavar="NAME",
    callback=_known,
    help="default, tlsfp, hpcp-qmax, hpcp-dmax, mld-qmax, mld-dmax, snf-2, snf-3, snf-4, hs, pso, "
    "two-layer or all. May be repeated.",
)
@_outside("--distances", "Your own distances: .npy, CSV or MIREX output.")
@_outside("--scores", "Your own scores, higher when closer.")
@_outside("--embeddings", "Your own vectors, one row a track, compared by cosine.")
@click.option("--fuse", multiple=True, metavar="A+B", help="Fuse methods and your matrices.")
@click.option(
    "--protocol",
    type=click.Choice(["all-vs-all", "80-vs-80"]),
    default="all-vs-all",
    show_default=True,
    help="80-vs-80 ranks Covers80's second list for each track of its first.",
)
@click.option("--ablation", is_flag=True, help="Also measure each step of TLSFP.")
@click.option("--report", type=OUTPUT, metavar="FILE.html", help="Write an HTML page of figures.")
@click.option(
    "--root", type=FOLDER, metavar="DIR", help="Where a list's files are, if not beside it."
)
@click.option(
    "--cache", type=FOLDER, metavar="DIR", help="Keep finished work here, to resume or reuse it."
)
@click.option("--tracks", is_flag=True, help="Only print the tracks, in the order of a matrix.")
@json_option
@lyrics_options
@compute_options
def evaluate(dataset: Path, tracks: bool, as_json: bool, **options: Any) -> None:
    """Measure accuracy on labelled data.

    DATASET is a Covers80 folder, a folder with one folder per work, Da-TACOS's features or
    metadata, an acoss, SHS100K or SecondHandSongs table, an M3U playlist or a list of paths.
    """
    from samesong import evaluation

    if tracks:
        entries = evaluation.read_dataset(dataset, root=options["root"]).entries
        if as_json:
            print_json({"tracks": [entry.to_json() for entry in entries]})
        else:
            click.echo("\n".join(printable(entry.path) for entry in entries))
        return
    result = evaluation.evaluate(dataset, **options)
    if as_json:
        print_json(result.to_json())
    else:
        click.echo("\n".join(map(printable, str(result).split("\n"))))
    finish(result.skipped)

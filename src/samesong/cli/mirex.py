"""samesong mirex"""

from pathlib import Path

import click

from samesong.cli.evaluate import FOLDER
from samesong.cli.options import command, compute_options, finish, lyrics_options
from samesong.compute import Compute
from samesong.errors import InputError

LIST = click.Path(exists=True, dir_okay=False, path_type=Path)


@command
@click.argument("collection", type=LIST)
@click.argument("queries", type=LIST)
@click.argument("workdir", type=FOLDER)
@click.argument("output", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--method", default="default", show_default=True, help="Any that needs no labels.")
@lyrics_options
@compute_options
def mirex(
    collection: Path,
    queries: Path,
    workdir: Path,
    output: Path,
    method: str,
    lyrics: bool | str | None,
    compute: Compute,
) -> None:
    """Write a MIREX distance matrix.

    COLLECTION and QUERIES list one path a line, and every query is also in the collection.
    WORKDIR keeps finished work, so an interrupted run resumes.
    """
    from samesong.evaluation.mirex import run_mirex
    from samesong.matching.registry import lookup_method

    try:
        chosen = lookup_method(method)
    except InputError as error:
        raise click.BadParameter(str(error), param_hint="--method") from error
    finish(
        run_mirex(
            collection, queries, workdir, output, method=chosen, lyrics=lyrics, compute=compute
        )
    )

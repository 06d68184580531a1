"""samesong mirex"""

from pathlib import Path

import click

from samesong.cli.options import (
    FOLDER,
    OUTPUT,
    TABLE,
    compute_options,
    lyrics_options,
    method_option,
)
from samesong.cli.running import command, finish
from samesong.compute import Compute


@command
@click.argument("collection", type=TABLE)
@click.argument("queries", type=TABLE)
@click.argument("workdir", type=FOLDER)
@click.argument("output", type=OUTPUT)
@method_option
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

    finish(
        run_mirex(
            collection, queries, workdir, output, method=method, lyrics=lyrics, compute=compute
        )
    )

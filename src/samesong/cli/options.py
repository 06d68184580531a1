"""What commands share: their options, and the way they report progress and failure."""

import functools
from collections.abc import Callable
from typing import Any

import click

from samesong.compute import DEVICES, Compute
from samesong.errors import SamesongError

Callback = Callable[..., Any]

SKIPPED_FILES = 3  # the exit status when the work is done but some files were left out

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")


def command(callback: Callback) -> click.Command:
    """Make a command that shows progress and turns a known error into one line."""

    @functools.wraps(callback)
    def run(**options: Any) -> None:
        from samesong.cli.terminal import printable, reporting

        try:
            with reporting():
                callback(**options)
        except BrokenPipeError:
            raise  # click ends in silence
        except (SamesongError, OSError) as error:
            raise click.ClickException(printable(str(error))) from error

    return click.command(run)


def compute_options(callback: Callback) -> Callback:
    """Add the options that say where work runs; the callback receives them as `compute`."""

    @click.option("--threads", type=click.IntRange(1), help="Cores to use.  [default: all]")
    @click.option(
        "--device",
        type=click.Choice(DEVICES),
        default="auto",
        show_default=True,
        help="Where to align.",
    )
    @functools.wraps(callback)
    def run(threads: int | None, device: str, **options: Any) -> None:
        callback(compute=Compute(threads, device), **options)

    return run

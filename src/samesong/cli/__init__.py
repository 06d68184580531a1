"""The command line: parse, call, present. A command's module loads NumPy only when it runs."""

import atexit
import gc
import os

import click

from samesong.cli import (
    add,
    check,
    compare,
    completion,
    decisions,
    demo,
    evaluate,
    groups,
    listing,
    locate,
    mirex,
    remove,
    search,
    serve,
    works,
)

COMMANDS = [
    demo.demo,
    groups.groups,
    compare.compare,
    add.add,
    search.search,
    locate.locate,
    works.works,
    serve.serve,
    listing.list,
    remove.remove,
    check.check,
    decisions.confirm,
    decisions.reject,
    decisions.undo,
    decisions.decisions,
    evaluate.evaluate,
    mirex.mirex,
    completion.completion,
]


class _InOrder(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(
    cls=_InOrder, commands=COMMANDS, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(package_name="samesong")
def main() -> None:
    """Find cover versions of songs, whatever their key, tempo or arrangement."""
    # A fifth of a short command otherwise goes to BLAS threads that spin and to sweeping, again and
    # again, the objects that importing Numba makes.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)

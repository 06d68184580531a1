"""The command line: parse, call, present. A command's module loads NumPy only when it runs."""

import atexit
import gc
import os
from importlib import import_module

import click

# Each command is the function of its name in the module of its name, unless `_HOMES` says.
COMMANDS = [
    "demo",
    "groups",
    "compare",
    "add",
    "search",
    "locate",
    "serve",
    "list",
    "remove",
    "check",
    "confirm",
    "reject",
    "undo",
    "decisions",
    "evaluate",
    "mirex",
    "completion",
]
_HOMES = {"list": "listing", "confirm": "decisions", "reject": "decisions", "undo": "decisions"}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = import_module(f"samesong.cli.{_HOMES.get(cmd_name, cmd_name)}")
        command: click.Command = getattr(module, cmd_name)
        return command


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="samesong")
def main() -> None:
    """Find cover versions of songs, whatever their key, tempo or arrangement."""
    # A fifth of a short command otherwise goes to BLAS threads that spin and to sweeping, again and
    # again, the objects that importing Numba makes.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)

"""The options that commands share."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from samesong.compute import DEVICES, Compute
from samesong.errors import InputError

if TYPE_CHECKING:
    from samesong.lyrics import Lyrics

Callback = Callable[..., Any]

PATH = click.Path(readable=False)  # the shell completes it; a bad one is skipped, not wrong usage
FOLDER = click.Path(file_okay=False, path_type=Path)
TABLE = click.Path(exists=True, dir_okay=False, path_type=Path)
OUTPUT = click.Path(dir_okay=False, path_type=Path)
FORMATS = {
    "json": "Print one JSON document.",
    "jsonl": "Print one line of JSON for each file, as it is finished.",
    "csv": "Print a CSV table.",
    "m3u": "Print an M3U playlist.",
    "cue": "Print a CUE sheet, to keep beside the file.",
}

json_option = click.option("--json", "as_json", is_flag=True, help=FORMATS["json"])


def compute_options(callback: Callback) -> Callback:
    """Add the options that say where work runs; the callback receives them as `compute`."""

    @click.option(
        "--threads", type=click.IntRange(1), metavar="N", help="Cores to use, if not all."
    )
    @click.option(
        "--device",
        type=click.Choice(DEVICES),
        default="auto",
        show_default=True,
        help="Where to align and to transcribe.",
    )
    @click.option("--scheduler", metavar="ADDRESS", help="Analyse and align on a Dask cluster.")
    @functools.wraps(callback)
    def run(threads: int | None, device: str, scheduler: str | None, **options: Any) -> None:
        callback(compute=Compute(threads, device, scheduler), **options)

    return run


def lyrics_options(callback: Callback) -> Callback:
    """Add `--lyrics`; the callback receives `lyrics`: a model, True, False, or None if unsaid."""

    @click.option(
        "--lyrics/--no-lyrics",
        default=None,
        help="Also compare what is sung. A library remembers --lyrics.",
    )
    @click.option(
        "--lyrics-model",
        metavar="NAME|DIR",
        help="Use this Whisper model, which implies --lyrics.  [default: openai/whisper-base]",
    )
    @functools.wraps(callback)
    def run(lyrics: bool | None, lyrics_model: str | None, **options: Any) -> None:
        callback(lyrics=lyrics is not False and (lyrics_model or lyrics), **options)

    return run


def _known_method(_: click.Context, option: click.Parameter, name: str) -> str:
    if name != "default":  # the others load Numba
        from samesong.matching.registry import lookup_method

        try:
            lookup_method(name)
        except InputError as error:
            raise click.BadParameter(str(error)) from error
    return name


method_option = click.option(
    "--method",
    default="default",
    metavar="NAME",
    callback=_known_method,
    help="Another method, such as tlsfp, the paper's.",
)
exhaustive_option = click.option(
    "--exhaustive", is_flag=True, help="Score everything in full, however large the library."
)


def format_options(*forms: str) -> Callable[[Callback], Callback]:
    """Add a flag for each of these `FORMATS`; the callback receives one, or "table", as `form`."""

    def decorate(callback: Callback) -> Callback:
        @functools.wraps(callback)
        def run(**options: Any) -> None:
            chosen = [form for form in forms if options.pop(form)]
            if len(chosen) > 1:
                raise click.UsageError(f"choose one of --{' and --'.join(chosen)}")
            callback(form=chosen[0] if chosen else "table", **options)

        for form in reversed(forms):
            click.option(f"--{form}", is_flag=True, help=FORMATS[form])(run)
        return run

    return decorate


def library_option(callback: Callback) -> Callback:
    """Add `--library`; the callback receives the open `library`."""

    @click.option(
        "--library",
        type=click.Path(file_okay=False, readable=False),
        metavar="DIR",
        help="The library's folder.  [default: $SAMESONG_LIBRARY, or your data folder]",
    )
    @functools.wraps(callback)
    def run(
        library: str | None,
        compute: Compute | None = None,
        lyrics: "Lyrics | None" = None,
        **options: Any,
    ) -> None:
        from samesong.library import Library

        callback(library=Library(library, lyrics=lyrics, compute=compute), **options)

    return run


def library_options(callback: Callback) -> Callback:
    """Add `--library`, `--lyrics` and the options that say where the library's work runs."""
    return compute_options(lyrics_options(library_option(callback)))

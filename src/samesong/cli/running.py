"""How a command runs and ends: its progress, its failures and its exit status."""

import functools
import io
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import click

from samesong.cli.output import counted, near
from samesong.cli.terminal import printable, reporting, say
from samesong.errors import LibraryError, SamesongError, Skipped

if TYPE_CHECKING:
    from samesong.library import Library, PassedOver

SKIPPED_FILES = 3  # the exit status when the work is done but some files were left out
INTERRUPTED = 130  # as a shell reports Ctrl-C
NAMED_FILES = 20  # a partial download leaves thousands missing; --json names them all
NAMED_KINDS, NAMED_FOLDERS = 10, 5  # of what a scan passed over; --json names them all


def command(callback: Callable[..., None]) -> click.Command:
    """Make a command that shows progress and turns a known error into one line."""

    @functools.wraps(callback)
    def run(**options: Any) -> None:
        if isinstance(sys.stdout, io.TextIOWrapper):  # a path's bytes go out as they came in
            sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
        try:
            with reporting():
                callback(**options)
            sys.stdout.flush()
        except KeyboardInterrupt:
            say("Interrupted.")
            raise click.exceptions.Exit(INTERRUPTED) from None
        except BrokenPipeError:
            raise  # click ends in silence
        except (SamesongError, OSError) as error:
            raise click.ClickException(printable(_cause(error))) from error

    return click.command(run)


def _cause(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)


def require_library(library: "Library") -> None:
    """A misspelt folder must not pass for a library with no match."""
    if not library.exists:
        raise LibraryError(
            f"there is no library in {library.folder}: start one with `samesong add`"
        )


def mention(passed_over: "PassedOver") -> None:
    """Say what a scan left out on purpose, since the user may have expected it to be added."""
    if suffixes := passed_over.suffixes:
        kinds = [f"{count:,} {suffix}" for suffix, count in suffixes.items()]
        files = counted(sum(suffixes.values()), "file")
        say(f"Passed over {files} that samesong does not read: {_first(kinds, NAMED_KINDS)}.")
    if folders := passed_over.folders:
        names = _first([near(folder) for folder in folders], NAMED_FOLDERS)
        kinds_of = counted(len(folders), "folder")
        say(f"Passed over {kinds_of} (hidden, a bin or a snapshot; name one to add it): {names}")


def _first(names: Sequence[str], most: int) -> str:
    return ", ".join(names[:most]) + (" and others" if len(names) > most else "")


def finish(skipped: Sequence[Skipped]) -> None:
    """Say which files were left out, and exit with the status for that."""
    for file in skipped[:NAMED_FILES]:
        say(f"Skipped {file.path}: {file.reason}")
    if len(skipped) > NAMED_FILES:
        say(f"Skipped {len(skipped):,} files in all")
    if skipped:
        raise click.exceptions.Exit(SKIPPED_FILES)

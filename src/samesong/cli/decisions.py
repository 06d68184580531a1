"""samesong confirm, reject, undo and decisions"""

from typing import TYPE_CHECKING

import click

from samesong.cli.options import (
    PATH,
    json_option,
    library_option,
)
from samesong.cli.output import near, print_json, print_table, with_condition
from samesong.cli.running import command, require_library
from samesong.cli.terminal import say

if TYPE_CHECKING:
    from samesong.library import Library

first_track = click.argument("a", type=PATH)
second_track = click.argument("b", type=PATH)


@command
@first_track
@second_track
@library_option
def confirm(a: str, b: str, library: "Library") -> None:
    """Say that two tracks are the same song.

    A and B are paths or ids in the library. `groups`, `search` and `locate` follow the decision,
    for every copy of either track.
    """
    require_library(library)
    library.confirm(a, b)
    say(f"Confirmed: {a} and {b} are the same song.")


@command
@first_track
@second_track
@library_option
def reject(a: str, b: str, library: "Library") -> None:
    """Say that two tracks are different songs.

    A and B are paths or ids in the library. `groups`, `search` and `locate` follow the decision,
    for every copy of either track.
    """
    require_library(library)
    library.reject(a, b)
    say(f"Rejected: {a} and {b} are different songs.")


@command
@first_track
@second_track
@library_option
def undo(a: str, b: str, library: "Library") -> None:
    """Take back a confirm or a reject."""
    require_library(library)
    say(f"{'Took back the' if library.undo(a, b) else 'There was no'} decision on {a} and {b}.")


@command
@json_option
@library_option
def decisions(as_json: bool, library: "Library") -> None:
    """List what you have confirmed and rejected."""
    made = library.decisions()
    if as_json:
        print_json({"decisions": [decision.to_json() for decision in made]})
    elif made:
        rows = [
            [
                d.to_json()["decision"],
                *(with_condition(near(e.path), e) for e in (d.first, d.second)),
            ]
            for d in made
        ]
        print_table(["Decision", "A", "B"], rows)
    else:
        say("Nothing has been confirmed or rejected.")

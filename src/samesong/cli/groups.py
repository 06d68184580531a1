"""samesong groups"""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from samesong.cli import playlists
from samesong.cli.options import (
    PATH,
    command,
    exhaustive_option,
    finish,
    format_options,
    library_options,
)
from samesong.cli.output import aligned, clock, counted, near, print_csv, print_json
from samesong.cli.terminal import printable, say

if TYPE_CHECKING:
    from samesong.library import Entry, Group, Groups, Library, Member

COLUMNS = (
    "group",
    "id",
    "path",
    "duration",
    "artist",
    "title",
    "duplicate_of",
    "excerpt_of",
    "same_words",
)


@command
@click.argument("paths", nargs=-1, type=PATH, metavar="[PATH]...")
@click.option("--no-save", is_flag=True, help="Leave the library as it is.")
@click.option("--method", default="default", metavar="NAME", help="Such as tlsfp, the paper's.")
@click.option(
    "--playlists",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    help="Also write an M3U playlist of each group into this folder.",
)
@exhaustive_option
@format_options("json", "csv", "m3u")
@library_options
def groups(
    paths: tuple[str, ...],
    no_save: bool,
    method: str,
    folder: Path | None,
    exhaustive: bool,
    form: str,
    library: "Library",
) -> None:
    """Group the versions of each song.

    Looks among the files and folders named, which it adds to the library, or with no PATH in the
    whole library. Finished work is kept, so a second run only compares what is new.
    """
    if folder:
        playlists.prepare_folder(folder)
    found = library.groups(
        *([paths] if paths else []), method=method, save=not no_save, exhaustive=exhaustive
    )
    if found.added.added and not no_save:
        say(f"Added {counted(found.added.added, 'track')} to the library in {library.folder}.")
    if folder:
        playlists.write_playlists(found.groups, folder)
        say(f"Wrote {counted(len(found), 'playlist')} in {folder}.")
    if form == "json":
        print_json(found.to_json())
    elif form == "csv":
        numbered = enumerate(found, start=1)
        print_csv(
            COLUMNS, (t.to_json() | {"group": n} for n, group in numbered for t in group.tracks)
        )
    elif form == "m3u":
        click.echo(playlists.m3u(found.groups), nl=False)
    elif found.tracks:
        print_groups(found)
    else:
        click.echo(
            "No audio was found." if paths else "The library is empty: name a folder of music."
        )
    finish(found.skipped)


def print_groups(found: "Groups") -> None:
    """A paragraph a song, with the copies of each version under it, and then the totals."""
    files: list[Entry] = [track for group in found for track in group.tracks]
    files += [e for holder in found.containers for e in (holder.track, *holder.contains)]
    root = _common_folder(files)
    blocks = [[click.style(f"In {printable(near(root) or '.')}", dim=True)]] if root else []
    for number, group in enumerate(found, start=1):
        blocks.append([_heading(number, group), *_members(group, root)])
    for holder in found.containers:
        name = click.style(printable(holder.track.path.removeprefix(root)), bold=True)
        songs = [f"    {printable(song.path.removeprefix(root))}" for song in holder.contains]
        blocks.append([f"{name} contains {counted(len(songs), 'song')}", *songs])
    click.echo("\n\n".join("\n".join(block) for block in [*blocks, [_totals(found)]]))


def _common_folder(files: list["Entry"]) -> str:
    shared = os.path.commonprefix([file.path for file in files])  # noqa: RUF071
    folder = shared[: shared.rfind(os.sep) + 1]
    return folder if folder.count(os.sep) > 1 else ""


def _heading(number: int, group: "Group") -> str:
    duplicates = sum(bool(track.duplicate_of) for track in group.tracks)
    versions = len(group.versions)
    counts = {
        "version": versions if versions > 1 else 0,
        "duplicate": duplicates,
        "excerpt": len(group.tracks) - versions - duplicates,
    }
    summary = ", ".join(counted(count, noun) for noun, count in counts.items() if count)
    title = click.style(printable(f"{number}. {group.title or _shared_name(group)}"), bold=True)
    return f"{title}  {click.style(f'({summary})', dim=True)}"


def _shared_name(group: "Group") -> str:
    """For files with no tags: the longest run of words in all their names, or the first name."""
    first, *others = (_words(Path(track.path).stem) for track in group.versions or group.tracks)
    texts = [f" {' '.join(words).casefold()} " for words in others]
    runs = (" ".join(first[i:j]) for i in range(len(first)) for j in range(i + 1, len(first) + 1))
    shared = [run for run in runs if all(f" {run.casefold()} " in text for text in texts)]
    best = max((run for run in shared if not run.split()[0].isdigit()), key=len, default="")
    return best if sum(map(str.isalpha, best)) > 3 else Path(group.tracks[0].path).stem


def _words(name: str) -> list[str]:
    return name.translate(str.maketrans("_+-.", "    ")).split()


def _members(group: "Group", root: str) -> Iterator[str]:
    rows, notes, kept = [], [], group.tracks[0]
    for track in group.tracks:
        kept = kept if track.duplicate_of else track
        below = "└ " if track.duplicate_of or track.excerpt_of else ""
        rows.append([clock(track.duration).rjust(7), below + track.path.removeprefix(root)])
        notes.append(_notes(track, kept, group))
    lines = aligned(
        [[*row, note] for row, note in zip(rows, notes, strict=True)], [True, False, False]
    )
    for line, note in zip(lines, map(printable, notes), strict=True):
        yield line.removesuffix(note) + click.style(note, fg="cyan") if note else line


def _notes(track: "Member", kept: "Member", group: "Group") -> str:
    if track.duplicate_of:
        notes = ["identical sound" if track.recording == kept.recording else "same recording"]
    elif track.excerpt_of:
        notes = ["excerpt"]
    else:
        title = track.title if track.title != group.title else None
        notes = [" - ".join(filter(None, [track.artist, title]))]
    notes += [f"id {track.id}"] * (track.id != track.recording)
    notes += ["same words, other music"] * track.same_words
    if not track.intact:
        notes.append("missing" if track.missing else "changed since it was added")
    return ", ".join(filter(None, notes))


def _totals(found: "Groups") -> str:
    among = counted(found.tracks, "track")
    if not found:
        return f"No versions or duplicates among {among}."
    grouped = [track for group in found for track in group.tracks]
    line = f"{counted(len(found), 'group')}, holding {len(grouped):,} of {among}."
    if spare := [track.size for track in grouped if track.duplicate_of and track.intact]:
        line += f" {counted(len(spare), 'duplicate')}, {sum(spare) / 1e6:,.0f} MB."
    return line

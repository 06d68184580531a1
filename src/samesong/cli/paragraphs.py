"""Groups for people to read: a paragraph a song."""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from samesong.cli.output import aligned, condition, counted, near, with_condition
from samesong.cli.terminal import printable
from samesong.matching.match import clock

if TYPE_CHECKING:
    from samesong.library import Entry, Group, Groups, Member


def print_groups(found: "Groups") -> None:
    """A paragraph a song, with the copies of each version under it, and then the totals."""
    files: list[Entry] = [track for group in found for track in group.tracks]
    files += [e for holder in found.containers for e in (holder.track, *holder.contains)]
    root = _common_folder(files)
    blocks = [[click.style(f"In {printable(near(root) or '.')}", dim=True)]] if root else []
    for number, group in enumerate(found, start=1):
        blocks.append([_heading(number, group), *_members(group, root)])
    for holder in found.containers:
        name = click.style(_named(holder.track, root), bold=True)
        songs = [f"    {_named(song, root)}" for song in holder.contains]
        blocks.append([f"{name} contains {counted(len(songs), 'song')}", *songs])
    click.echo("\n\n".join("\n".join(block) for block in [*blocks, [_totals(found)]]))


def _common_folder(files: list["Entry"]) -> str:
    shared = os.path.commonprefix([file.path for file in files])  # noqa: RUF071
    folder = shared[: shared.rfind(os.sep) + 1]
    return folder if folder.count(os.sep) > 1 else ""


def _named(entry: "Entry", root: str) -> str:
    return printable(with_condition(entry.path.removeprefix(root), entry))


def _heading(number: int, group: "Group") -> str:
    versions = len(group.versions)
    counts = {
        "version": versions if versions > 1 else 0,
        "duplicate": sum(bool(track.duplicate_of) for track in group.tracks),
        "excerpt": sum(bool(track.excerpt_of and not track.duplicate_of) for track in group.tracks),
    }
    summary = ", ".join(counted(count, noun) for noun, count in counts.items() if count)
    title = click.style(printable(f"{number}. {group.name}"), bold=True)
    return f"{title}  {click.style(f'({summary})', dim=True)}" if summary else title


def _members(group: "Group", root: str) -> Iterator[str]:
    rows, notes = [], []
    for track in group.tracks:
        below = "└ " if track.duplicate_of or track.excerpt_of else ""
        rows.append([clock(track.duration).rjust(7), below + track.path.removeprefix(root)])
        notes.append(_notes(track, group))
    lines = aligned(
        [[*row, note] for row, note in zip(rows, notes, strict=True)], [True, False, False]
    )
    for line, note in zip(lines, map(printable, notes), strict=True):
        yield line.removesuffix(note) + click.style(note, fg="cyan") if note else line


def _notes(track: "Member", group: "Group") -> str:
    if track.duplicate_of:
        notes = ["identical sound" if track.identical else "same recording"]
    elif track.excerpt_of:
        notes = ["excerpt"]
    else:
        title = track.title if track.title != group.title else None
        notes = [" - ".join(filter(None, [track.artist, title]))]
    notes += [f"id {track.id}"] * (track.id != track.recording)
    notes += ["same words, other music"] * track.same_words
    if track.video and (track.duplicate_of or track.excerpt_of) and not track.identical:
        notes.append("but its video was not compared")
    notes += [condition(track), track.why_kept or ""]
    notes += [f"first: {track.why_first}"] * bool(track.why_first)
    return ", ".join(filter(None, notes))


def _totals(found: "Groups") -> str:
    among = counted(found.tracks, "track")
    if not found:
        return f"No versions or duplicates among {among}."
    grouped = [track for group in found for track in group.tracks]
    line = f"{counted(len(found), 'group')}, holding {len(grouped):,} of {among}."
    if spare := [track.spare_bytes for track in grouped if track.duplicate_of]:
        line += f" {counted(len(spare), 'duplicate')}, {sum(spare) / 1e6:,.0f} MB."
    return line

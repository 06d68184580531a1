"""samesong check"""

from typing import TYPE_CHECKING

import click

from samesong.cli.options import json_option, library_option
from samesong.cli.output import counted, near, print_json
from samesong.cli.running import command
from samesong.cli.terminal import printable
from samesong.errors import LibraryError

if TYPE_CHECKING:
    from samesong.library import Library, Report


@command
@json_option
@library_option
def check(as_json: bool, library: "Library") -> None:
    """Read the whole library and report any damage."""
    report = library.check()
    if as_json:
        print_json(report.to_json())
    else:
        lines = _summary(report, library) if report.ok else report.problems
        click.echo("\n".join(map(printable, lines)))
    if not report.ok:
        raise LibraryError(f"the library in {library.folder} is damaged, and was left as it is")


def _summary(report: "Report", library: "Library") -> tuple[str, ...]:
    if not library.exists:
        return (f"There is no library in {library.folder} yet.",)
    size = f"{counted(report.tracks, 'track')}, {counted(report.recordings, 'recording')}"
    lines = [f"The library in {library.folder} is sound: {size}."]
    if report.missing:
        files = counted(len(report.missing), "file")
        lines.append(f"{files} out of reach, and still searched: see `samesong list --missing`.")
    if report.damaged:
        lines.append(f"{counted(len(report.damaged), 'file')} damaged when last added:")
        lines += [f"    {near(entry.path)}: {entry.damage}" for entry in report.damaged]
    if report.outdated:
        old = counted(report.outdated, "recording")
        lines.append(f"{old} analysed by an older release: `samesong add` renews them.")
    return tuple(lines)

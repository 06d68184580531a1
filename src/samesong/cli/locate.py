"""samesong locate"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from samesong import progress
from samesong.cli.options import (
    FOLDER,
    PATH,
    exhaustive_option,
    format_options,
    library_options,
)
from samesong.cli.output import (
    counted,
    near,
    print_csv,
    print_json,
    print_table,
    tags,
    with_condition,
)
from samesong.cli.playlists import check_cue_name, cue, numbered
from samesong.cli.running import command, require_library
from samesong.cli.terminal import printable, say
from samesong.matching.match import clock, key_and_tempo

if TYPE_CHECKING:
    from samesong.descriptors import Track
    from samesong.library import Library, Played

COLUMNS = (
    *("start", "end", "id", "path", "artist", "title", "score", "missing", "damage"),
    *("verdict", "same_performance", "semitones", "cents", "tempo", "work", "file"),
)


@command
@click.argument("file", type=PATH)
@click.option(
    "--split",
    "folder",
    type=FOLDER,
    metavar="DIR",
    help="Also write each song to a tagged file of its own. None is overwritten.",
)
@exhaustive_option
@format_options("json", "csv", "cue")
@library_options
def locate(file: str, folder: Path | None, exhaustive: bool, form: str, library: "Library") -> None:
    """Give the setlist of a concert, medley or mix.

    Songs that the library lacks are left unnamed. The file is not added.
    """
    require_library(library)
    if form == "cue":
        check_cue_name(Path(file))
    if folder:
        folder.mkdir(parents=True, exist_ok=True)
    recording = library.describe(file, spectrogram=True)
    setlist = library.locate(recording, exhaustive=exhaustive)
    files = _split(file, recording, setlist, folder) if folder else {}
    rows = [song.to_json() | {"file": files.get(song.start)} for song in setlist]
    if form == "json":
        print_json({"segments": rows if folder else [song.to_json() for song in setlist]})
    elif form == "csv":
        print_csv(COLUMNS, rows)
    elif form == "cue":
        click.echo(cue(Path(file), recording.duration, setlist), nl=False)
    elif setlist:
        heads = ["From>", "To>", "Score>", "Song", "Library's version", "Played as"]
        print_table(heads, list(map(_cells, setlist)))
    else:
        click.echo(f"No song of the library was heard in {printable(file)}.")
    if files:
        say(f"Wrote {counted(len(files), 'file')} to {folder}.")


def _cells(song: "Played") -> list[str]:
    how = key_and_tempo(song.semitones, song.cents, song.tempo)
    kind = "the same performance" if song.same_performance else "a version"
    return [
        *map(clock, (song.start, song.end)),
        f"{song.score:.1f}",
        tags(song.track),
        with_condition(near(song.path), song.track),
        "the same recording" if song.verdict == "same-recording" else f"{kind}: {how}",
    ]


def _split(
    file: str, recording: "Track", setlist: list["Played"], folder: Path
) -> dict[float, str]:
    """Write each song's file, and return their paths by the songs' starts."""
    from samesong.audio.splitting import Piece, split

    pieces, written = [], {}
    for number, song in enumerate(setlist, start=1):
        title = song.track.title or Path(song.path).stem
        # A cover is by whoever plays in this recording, not by the artist of the library's version.
        artist = song.track.artist if song.same_performance else recording.tags.get("artist")
        album = recording.tags.get("title") or Path(file).stem
        known = {"title": title, "artist": artist, "album": album, "work": song.track.work}
        known["track"] = f"{number}/{len(setlist)}"
        labels = {
            name: text.encode(errors="replace").decode() for name, text in known.items() if text
        }
        stem = folder / numbered(number, max(len(setlist), 10), title)
        pieces.append(Piece(song.start, song.end, stem, labels))
    with progress.task("Splitting", len(pieces)) as advance:
        for piece, path in split(file, pieces):
            written[piece.start] = str(path.absolute())
            advance(1)
    return written

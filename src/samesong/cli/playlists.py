"""Results for music players: M3U playlists and CUE sheets."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from samesong.cli.terminal import printable
from samesong.errors import InputError

if TYPE_CHECKING:
    from samesong.library import Group, Played

CUE_FRAMES = 75  # a second
CUE_TRACKS = 99
UNNAMED_SECONDS = 60  # a longer gap between two songs is a track of its own
NAME_BYTES = 120  # of a title in a file's name


def m3u(groups: Sequence["Group"]) -> str:
    lines = ["#EXTM3U"]
    for group in groups:
        for track in group.tracks:
            broken = track.path.splitlines() != [track.path]
            lines.append(f"#EXTINF:{round(track.duration)},{printable(track.name)}")
            lines.append(Path(track.path).as_uri() if broken else track.path)
    return "\n".join(lines) + "\n"


def prepare_folder(folder: Path) -> None:
    """Refuse now a folder in which playlists would overwrite, or mix with, other playlists."""
    folder.mkdir(parents=True, exist_ok=True)
    if any(folder.glob("*.m3u8")):
        raise InputError(f"{folder} already holds playlists: delete them, or name another folder")


def write_playlists(groups: Sequence["Group"], folder: Path) -> None:
    for number, group in enumerate(groups, start=1):
        name = numbered(number, len(groups), group.name)
        (folder / f"{name}.m3u8").write_text(m3u([group]), "utf-8", "surrogateescape")


def numbered(number: int, count: int, title: str) -> str:
    """A file's name, less its suffix, that sorts in order and is safe whatever the title holds."""
    title = re.sub(r"[^\w'(),&-]+", " ", title).encode()[:NAME_BYTES].decode(errors="ignore")
    return f"{number:0{len(str(count))}} {title.strip()}".strip()


def check_cue_name(recording: Path) -> None:
    """A sheet names its file in double quotes, and has no way to escape anything."""
    if '"' in recording.name or printable(recording.name) != recording.name:
        raise InputError(
            f"{recording}: a CUE sheet cannot name a file with a double quote or a control "
            "character: rename the file"
        )


def cue(recording: Path, duration: float, setlist: Sequence["Played"]) -> str:
    """A sheet to keep beside the recording. A stretch with no known song is an untitled track."""
    kind = {".mp3": "MP3", ".aif": "AIFF", ".aiff": "AIFF"}.get(recording.suffix.lower(), "WAVE")
    tracks = list(_cue_tracks(duration, setlist))
    if len(tracks) > CUE_TRACKS:
        raise InputError(
            f"{recording}: a CUE sheet holds {CUE_TRACKS} tracks, and this needs {len(tracks)}: "
            "use --csv or --split"
        )
    lines = [f'FILE "{recording.name}" {kind}']
    for number, (start, song) in enumerate(tracks, start=1):
        lines.append(f"  TRACK {number:02} AUDIO")
        if song:
            lines.append(f"    TITLE {_quoted(song.track.title or Path(song.path).stem)}")
        if song and song.track.artist:
            lines.append(f"    PERFORMER {_quoted(song.track.artist)}")
        seconds, frames = divmod(round(start * CUE_FRAMES), CUE_FRAMES)
        lines.append(f"    INDEX 01 {seconds // 60:02}:{seconds % 60:02}:{frames:02}")
    return "\n".join(lines) + "\n"


def _cue_tracks(
    duration: float, setlist: Sequence["Played"]
) -> Iterator[tuple[float, "Played | None"]]:
    end = 0.0
    for song in setlist:
        gap = song.start - end > UNNAMED_SECONDS
        if gap:
            yield end, None
        yield song.start if gap or end else 0.0, song
        end = song.end
    if not setlist or duration - end > UNNAMED_SECONDS:
        yield end, None


def _quoted(text: str) -> str:
    """A sheet has no way to escape a double quote."""
    return '"' + printable(text).replace('"', "'") + '"'

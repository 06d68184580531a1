"""Which files in a folder hold sound, going by their names."""

import logging
import os
import re
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

SUFFIXES = frozenset(
    """
    .3g2 .3ga .3gp .3gpp .aa3 .aac .ac3 .adts .adx .aif .aifc .aiff .alac .amr .aob .ape .asf .at3
    .au .avi .awb .bwf .caf .dff .divx .dsf .dts .dtshd .dv .eac3 .ec3 .f4a .f4b .f4v .flac .flv
    .gsm .latm .loas .m1a .m2a .m2t .m2ts .m4a .m4b .m4r .m4v .mk3d .mka .mkv .mlp .mov .mp+ .mp1
    .mp2 .mp3 .mp4 .mpa .mpc .mpeg .mpg .mpga .mpp .mts .mxf .nut .oga .ogg .ogm .ogv .ogx .oma
    .opus .osq .qoa .qt .ra .rf64 .rka .rm .rmvb .shn .snd .sox .sph .spx .tak .thd .ts .tta .voc
    .vob .vqf .w64 .wav .wave .weba .webm .wma .wmv .wtv .wv .xwma
    """.split()  # noqa: SIM905
)
# What usually lies beside music, and is not worth a word when it is passed over.
COMPANIONS = frozenset(
    """
    .accurip .bmp .bup .csv .cue .db .doc .docx .ffp .gif .heic .htm .html .ifo .ini .jpeg .jpg
    .json .list .log .lrc .m3u .m3u8 .md .md5 .nfo .par2 .pdf .pls .png .rtf .sfv .srt .tif .tiff
    .toc .torrent .tsv .txt .url .webp .wpl .wvc .xml .xspf
    """.split()  # noqa: SIM905
)

# Where systems, file servers and sync tools keep deleted files and old states of a folder.
_BIN = (
    r"\.Trash(es|-\d+)?|\$RECYCLE\.BIN|(?-i:RECYCLER)|[#@.]recycle|\.recycle_?bin"
    r"|Network Trash Folder|[#@.~]snapshots?|@Recently-Snapshot|@GMT-[\d.-]+|\.zfs|\.stversions"
    r"|\.sync|\.dropbox\.cache|Backups\.backupdb|lost\+found|System Volume Information"
)
_IN_BIN = re.compile(rf"(^|[/\\])({_BIN}|(?-i:Trash)[/\\]files|\.trashed-\d+-.*)($|[/\\])", re.I)
# A hidden folder begins with one dot: an album's title may begin with three.
_PASSED_FOLDER = re.compile(rf"{_BIN}|\.[^.].*|@eaDir|__MACOSX", re.I | re.S)
# macOS's shadow of a file, and one that Android has deleted.
_PASSED_FILE = re.compile(r"\._|\.trashed-\d+-")


def is_in_bin(path: str) -> bool:
    """Whether a path lies in a recycle bin or a snapshot, from which it may go at any time."""
    return bool(_IN_BIN.search(path))


def _warn(error: OSError) -> None:
    logging.getLogger("samesong").warning("%s: %s", error.filename, error.strerror)


def audio_files(
    folder: Path,
    *,
    suffixes: Collection[str] = SUFFIXES,
    on_error: Callable[[OSError], None] = _warn,
    on_hidden_folder: Callable[[Path], None] = lambda folder: None,
    on_other_suffix: Callable[[str], None] = lambda suffix: None,
) -> Iterator[Path]:
    """The audio under a folder, in order of name.

    Links are followed, and each folder is entered once. Recycle bins, snapshots and hidden folders
    are passed over, and so are files with other suffixes. The callbacks hear of each, except of
    hidden files and the usual `COMPANIONS` of music.
    """
    entered = set()
    for parent, children, names in os.walk(folder, onerror=on_error, followlinks=True):
        here = Path(parent)
        if (real := here.resolve()) in entered:
            children.clear()
            continue
        entered.add(real)
        for child in sorted(children):
            if _PASSED_FOLDER.fullmatch(child) or _is_desktop_bin(here / child):
                children.remove(child)
                on_hidden_folder(here / child)
        children.sort(key=lambda child: ((here / child).is_symlink(), child))
        for name in sorted(names):
            if _PASSED_FILE.match(name):
                continue
            if (suffix := name[name.rfind(".") :].lower()) in suffixes:
                yield here / name
            elif name.rfind(".") > 0 and suffix not in COMPANIONS:
                on_other_suffix(suffix)


def _is_desktop_bin(folder: Path) -> bool:
    """A Linux desktop's bin, as opposed to an album of that name."""
    return folder.name == "Trash" and os.path.isdir(folder / "files")  # noqa: PTH112

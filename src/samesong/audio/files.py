"""Which files in a folder hold sound, going by their names."""

import logging
import os
import re
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

SUFFIXES = frozenset(
    """
    .3gp .aac .ac3 .aif .aifc .aiff .alac .amr .ape .asf .au .avi .caf .dff .dsf .flac .flv .m4a
    .m4b .m4v .mka .mkv .mov .mp2 .mp3 .mp4 .mpc .mpeg .mpg .oga .ogg .ogv .opus .shn .tak .tta
    .w64 .wav .wave .weba .webm .wma .wmv .wv
    """.split()  # noqa: SIM905
)


# A deleted file must never count as the copy to keep.
_BINS = re.compile(r"\.Trash(es|-\d+)?|\$RECYCLE\.BIN|#recycle", re.IGNORECASE)


def _warn(error: OSError) -> None:
    logging.getLogger("samesong").warning("%s: %s", error.filename, error.strerror)


def audio_files(
    folder: Path,
    *,
    suffixes: Collection[str] = SUFFIXES,
    on_error: Callable[[OSError], None] = _warn,
) -> Iterator[Path]:
    """The audio under a folder, in order of name, less the `._song.mp3` shadows that macOS leaves.

    Links are followed, and each folder is entered once. A drive's recycle bin is passed over.
    """
    entered = set()
    for parent, children, names in os.walk(folder, onerror=on_error, followlinks=True):
        here = Path(parent)
        if (real := here.resolve()) in entered:
            children.clear()
            continue
        entered.add(real)
        children[:] = [child for child in children if not _BINS.fullmatch(child)]
        children.sort(key=lambda child: ((here / child).is_symlink(), child))
        for name in sorted(names):
            if name[name.rfind(".") :].lower() in suffixes and not name.startswith("._"):
                yield here / name

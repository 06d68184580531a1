"""The file on disk that a list means."""

import os
import re
import unicodedata
from collections import defaultdict
from functools import cached_property
from pathlib import Path, PurePosixPath

from samesong.audio import files as audio

FEATURES = ".h5"
SUFFIXES = audio.SUFFIXES | {FEATURES}
_ONE_FEATURE = re.compile(r"(?<=\d)_(hpcp|crema)(?=/|$)")  # Da-TACOS: W_1_hpcp/P_2_hpcp.h5


def folded(text: str) -> str:
    """One form for every letter case, and for the ways that Unicode can write one letter."""
    return unicodedata.normalize("NFKC", text).casefold()


def spelling(name: str) -> str:
    """One form for a path's spellings: either slash, any letter case, with or without a suffix."""
    path = PurePosixPath(folded(name).replace("\\", "/"))
    if path.suffix in SUFFIXES:
        path = path.with_suffix("")
    return _ONE_FEATURE.sub("", str(path))


class Finder:
    """The files under a folder, by any spelling of the end of their path."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def listed(self, path: str) -> tuple[Path, ...]:
        """The files of a path from a list, however it is spelt."""
        inside = spelling(path).removeprefix(spelling(str(self.root.absolute())) + "/")
        return self.exact(path) or self.exact(path.replace("\\", "/")) or self.named(inside)

    def exact(self, path: str) -> tuple[Path, ...]:
        """The file at a path, which may be relative to the root and may leave out `.mp3`."""
        candidates = (self.root / path, self.root / f"{path}.mp3")
        return tuple(filter(os.path.isfile, candidates))[:1]

    def named(self, *names: str) -> tuple[Path, ...]:
        """The audio or features of the first name that fits one track and no other."""
        for name in names:
            files = self._endings.get(spelling(name), [])
            features = tuple(file for file in files if file.suffix.lower() == FEATURES)
            sounds = [file for file in files if file not in features]
            if len({spelling(str(file)) for file in sounds}) == 1:
                return (sounds[0],)
            if features and not sounds:
                return features
        return ()

    @cached_property
    def files(self) -> list[Path]:
        return list(audio.audio_files(self.root, suffixes=SUFFIXES))

    @cached_property
    def _endings(self) -> dict[str, list[Path]]:
        endings = defaultdict(list)
        for file in self.files:
            parts = spelling(file.relative_to(self.root).as_posix()).split("/")
            for start in range(len(parts)):
                endings["/".join(parts[start:])].append(file)
            if video := re.search(r"\[([\w-]{11})\]$", parts[-1]):  # as yt-dlp names a download
                endings[video[1]].append(file)
        return endings

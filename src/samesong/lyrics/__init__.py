"""Lyrics: sound in, hashed n-grams of what is sung out. The text is never kept."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from samesong.compute import Compute
from samesong.lyrics.words import Words

if TYPE_CHECKING:
    from samesong.lyrics.listener import Listener

VERSION = 1  # rises with every release that changes a track's words
DEFAULT_MODEL = "openai/whisper-base"

# True for the default model, or a Whisper model's name on Hugging Face, or its folder.
Lyrics = bool | str | os.PathLike[str]

__all__ = ["DEFAULT_MODEL", "VERSION", "Lyrics", "Words", "listener_for", "model_of"]


def model_of(lyrics: Lyrics | None) -> str | None:
    """The model that is asked for, if any: a name, or the absolute path of a folder."""
    if not lyrics:
        return None
    if lyrics is True:
        return DEFAULT_MODEL
    folder = Path(lyrics).expanduser()
    return str(folder.absolute()) if folder.is_dir() else os.fspath(lyrics)


def listener_for(lyrics: Lyrics | None, compute: Compute | None) -> "Listener | None":
    """Load the model that is asked for, if any, or raise `UnavailableError`."""
    if not (model := model_of(lyrics)):
        return None
    from samesong.lyrics.listener import Listener

    return Listener(model, compute)

"""A file's artist, title and work."""

import re

from av.container import InputContainer

from samesong.audio import id3, streams
from samesong.audio.headers import Readable

SEPARATOR = ";"  # between the values of one field, as FFmpeg joins repeated Vorbis comments

# The tags that identify a work, the most trusted first, with only their letters. The last is most
# often a title. FFmpeg gives ID3's TXXX frames and MP4's freeform atoms under their own names.
WORK_TAGS = ("iswc", "musicbrainzworkid", "workid", "work")

# A byte that is not UTF-8 arrives as a surrogate. It is read as Windows-1252, the superset of
# Latin-1 in which old ID3v1 and WAV tags are mostly written.
_LEGACY_LETTERS = {
    0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(0x80, 0x100)
}


def read(container: InputContainer, file: Readable) -> dict[str, str]:
    """Artist, title and work, where the file has them. `file` is the container's bytes."""
    found = container.metadata
    if not streams.pictures(container):  # a film's sound has a title such as "Stereo"
        found = streams.main_audio(container).metadata | found
    reported = {key.lower(): value.strip() for key, value in found.items()}
    old, new = id3.version_1(file), id3.version_2(file)
    tags = {}
    for key in ("artist", "title"):
        text, values = reported.get(key, ""), new.get(key, [])
        if not text or [text] == values[:1]:
            text = SEPARATOR.join(values) or old.get(key, "")
        if text := text.translate(_LEGACY_LETTERS).strip():
            tags[key] = text
    lettered = {re.sub("[^a-z]", "", key): value for key, value in reported.items() if value}
    if work := next((lettered[key] for key in WORK_TAGS if key in lettered), None):
        tags["work"] = work.translate(_LEGACY_LETTERS)
    return tags

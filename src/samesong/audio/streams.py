"""Which of a file's streams a player would play, and from when it would count the time."""

import av
from av.container import InputContainer
from av.stream import Disposition

MP4, MATROSKA = "mov,mp4,m4a,3gp,3g2,mj2", "matroska,webm"  # FFmpeg's names for these formats

_SPOKEN_OVER = Disposition.comment | Disposition.descriptions | Disposition.visual_impaired


def main_audio(container: InputContainer) -> av.AudioStream:
    """The default audio stream, or else the first, unless it is commentary or has no decoder."""

    def faults(stream: av.AudioStream) -> tuple[bool, bool, bool]:
        names = (text for key, text in stream.metadata.items() if key.lower() in ("title", "name"))
        commentary = stream.disposition & _SPOKEN_OVER or "commentary" in " ".join(names).lower()
        default = Disposition.default in stream.disposition
        return not has_decoder(stream), bool(commentary), not default

    return min(container.streams.audio, key=faults)


def has_decoder(stream: av.AudioStream) -> bool:
    return stream.codec_context is not None


def pictures(container: InputContainer) -> list[av.VideoStream]:
    """The video streams, other than cover art."""
    return [s for s in container.streams.video if Disposition.attached_pic not in s.disposition]


def player_zero(container: InputContainer) -> float | None:
    """The timestamp, in seconds, at which a player shows 0:00. None if that is the first sample.

    A video starts with its earliest stream. With no video, only a finished MP4 or Matroska file
    can hold its sound back: the clock of a broadcast or a live stream starts at any value.
    """
    if pictures(container):
        return (container.start_time or 0) / av.time_base
    if container.format.name == MATROSKA and container.duration:
        return 0.0
    if container.format.name == MP4 and main_audio(container).frames:  # 0 if it is fragmented
        return 0.0
    return None

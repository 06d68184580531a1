"""Dropping the padding at the end of an MP4's sound under PyAV 18, as PyAV 19 does by itself.

An encoder fills its last frame with silence. FFmpeg 9, in PyAV 19, marks those samples for the
decoder to drop, and FFmpeg 8 does not, so that one file would have two lengths and two ids.
"""

import re
import struct
from collections.abc import Iterator

import av
from av.container import InputContainer
from av.packet import PacketSideData, packet_sidedata_type_from_literal

from samesong.audio.streams import MP4

_FFMPEG_TRIMS = av.library_versions["libavformat"][0] >= 63

# The third number in iTunes' gapless tag is the padding, in samples.
_ITUNES_PADDING = re.compile(r"\s*\w+ \w+ ([0-9A-Fa-f]+) ")


def trimmed_packets(
    container: InputContainer, stream: av.AudioStream
) -> Iterator["av.Packet[av.AudioStream]"]:
    """The stream's packets, with any padding at its end marked for the decoder."""
    packets = container.demux(stream)
    if _FFMPEG_TRIMS or container.format.name != MP4:
        return packets
    if not 0 < len(stream.index_entries) <= stream.frames:  # fragmented, which FFmpeg 9 leaves too
        return packets
    gapless = _ITUNES_PADDING.match(container.metadata.get("iTunSMPB", ""))
    return _marked(packets, stream, int(gapless[1], 16) if gapless else 0)


def _marked(
    packets: Iterator["av.Packet[av.AudioStream]"], stream: av.AudioStream, stated_padding: int
) -> Iterator["av.Packet[av.AudioStream]"]:
    """The sound ends at the stream's duration, less any padding that a tag states."""
    scale = float(stream.time_base or 0) * stream.codec_context.sample_rate  # samples in a tick
    duration, frame_size = round((stream.duration or 0) * scale), stream.codec_context.frame_size
    end = duration - stated_padding if stated_padding < duration else duration
    last = stream.index_entries[-1].pos
    for packet in packets:
        if packet.size and (stated_padding or packet.pos == last):
            start = round((packet.pts or 0) * scale)
            length = max(round((packet.duration or 0) * scale), frame_size)
            if start < duration and end < start + length:
                _drop_last(packet, min(start + length - end, length))
        yield packet


def _drop_last(packet: "av.Packet[av.AudioStream]", samples: int) -> None:
    mark = struct.pack("<IIBB", 0, samples, 0, 0)  # to drop at the start, at the end; two reasons
    kind = packet_sidedata_type_from_literal("skip_samples")
    side_data = PacketSideData(kind, len(mark))  # type: ignore[call-arg]  # the stub lacks them
    side_data.update(mark)
    packet.set_sidedata(side_data)

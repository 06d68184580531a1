"""What an open file says of its own encoding."""

from av.container import InputContainer

from samesong.audio import streams
from samesong.audio.quality import Encoding

_COARSE = ("pcm_u8", "pcm_s8", "pcm_alaw", "pcm_mulaw", "adpcm_")
_MOSTLY_LOSSLESS = ("wavpack", "dsd_", "dst")  # FFmpeg lists these as lossy, or as either
# Tags that an encoder or a container writes, and that say nothing about the music.
_TECHNICAL_TAGS = frozenset(
    """
    compatible_brands creation_time duration encoded_by encoder handler_name itunnorm itunsmpb
    language major_brand minor_version vendor_id
    """.split()  # noqa: SIM905
)


def encoding_of(container: InputContainer, bit_rate: float) -> Encoding:
    """Of the main audio stream."""
    stream, pictures = streams.main_audio(container), streams.pictures(container)
    codec, samples = stream.codec_context.codec, stream.codec_context.format
    name, has_cover = codec.canonical_name, len(container.streams.video) > len(pictures)
    tags = {key.lower() for key in (*container.metadata, *stream.metadata)} - _TECHNICAL_TAGS
    coarse = name.startswith(_COARSE)
    exact = (codec.lossless and not codec.lossy) or name.startswith(_MOSTLY_LOSSLESS)
    return Encoding(
        name,
        lossless=exact and not coarse,
        coarse=coarse,
        deep=exact and bool(samples and samples.bits > 16),
        bit_rate=round(bit_rate),
        tags=len(tags) + has_cover,
        video=bool(pictures),
        other_sound=len(container.streams.audio) > 1,
    )

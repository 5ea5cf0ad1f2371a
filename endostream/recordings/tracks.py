"""Carrying sound and subtitles over: copied if the container holds them, else converted."""

from fractions import Fraction
from typing import cast

import av
from av import AudioStream, Packet
from av.container import OutputContainer
from av.stream import Stream

from endostream.recordings.video_file import Clock

_MPEG = ("mp2", "mp3", "ac3")
_PCM = ("pcm_s16le", "pcm_s24le")
_MP4 = ("aac", "mp3", "ac3", "eac3", "alac", "mov_text")
_TEXT = ("subrip", "ass", "webvtt", "dvd_subtitle", "dvb_subtitle", "hdmv_pgs_subtitle")

# For each muxer, the codecs that players expect in it, and the encoder for all other sound.
_CODECS: dict[str, tuple[tuple[str, ...], str]] = {
    "mp4": ((*_MP4, "flac", "opus"), "aac"),
    "mov": ((*_MP4, *_PCM, "pcm_s16be", "pcm_s24be"), "aac"),
    "matroska": ((*_MPEG, *_PCM, *_TEXT, "aac", "eac3", "dts", "flac", "opus", "vorbis"), "flac"),
    "webm": (("opus", "vorbis", "webvtt"), "libopus"),
    "mpegts": ((*_MPEG, "aac", "eac3", "dts", "dvb_subtitle"), "aac"),
    "avi": ((*_MPEG, *_PCM, "pcm_u8"), "pcm_s16le"),
}
_BITS_PER_CHANNEL = 96_000


class CopiedTrack:
    """Times in the output are the source's less `origin`."""

    faults = 0

    def __init__(self, container: OutputContainer, source: Stream, origin: Fraction) -> None:
        self._container = container
        self._clock = Clock(source.time_base or Fraction(1, 1000), Fraction(50))
        self._origin = round(origin / self._clock.time_base)
        self.stream = self._add_stream(source)

    def write(self, packet: Packet) -> None:
        time = packet.dts if packet.pts is None else packet.pts
        packet.pts = packet.dts = self._clock.place(time, packet.duration) - self._origin
        self._send(packet)

    def flush(self) -> None:
        """Write what is held back."""

    def _add_stream(self, source: Stream) -> Stream:
        return self._container.add_stream_from_template(source)

    def _send(self, packet: Packet) -> None:
        is_lead_in = (packet.pts or 0) + (packet.duration or 1) <= 0
        if is_lead_in and self._container.format.name not in ("mp4", "mov"):
            return  # with no edit list to hide it, it would delay every frame
        packet.stream = self.stream
        try:
            self._container.mux(packet)
        except (av.InvalidDataError, av.ArgumentError):
            self.faults += 1


class ConvertedSound(CopiedTrack):
    def _add_stream(self, source: Stream) -> Stream:
        self._decoder = cast(AudioStream, source).codec_context
        codec = av.Codec(_CODECS[self._container.format.name][1], "w")
        rates = codec.audio_rates or [self._decoder.sample_rate]
        rate = min((r for r in rates if r >= self._decoder.sample_rate), default=max(rates))
        channels = self._decoder.layout.nb_channels
        stream = cast(AudioStream, self._container.add_stream(codec.name, rate))
        stream.layout, stream.bit_rate = f"{channels}c", _BITS_PER_CHANNEL * channels
        if codec.name == "libopus" and channels not in (1, 2, 6, 8):
            stream.codec_context.options["mapping_family"] = "255"  # any number of channels
        stream.codec_context.time_base = Fraction(1, rate)
        self._encoder = stream
        self._resampler: av.AudioResampler | None = None
        self._input: tuple[object, ...] = ()
        self._end: int | None = None
        return stream

    def flush(self) -> None:
        self._send(None)
        self._drain_resampler()
        self._container.mux(self._encoder.encode(None))

    def _send(self, packet: Packet | None) -> None:
        try:
            frames = self._decoder.decode(packet)
        except av.FFmpegError:
            self.faults += 1
            return
        for frame in frames:
            self._encode(self._resampler_for(frame).resample(frame))

    def _resampler_for(self, frame: av.AudioFrame) -> av.AudioResampler:
        """Broadcast sound may change its channels or rate midway."""
        kind = frame.format.name, frame.layout.name, frame.sample_rate
        if self._resampler is None or kind != self._input:
            self._drain_resampler()
            wanted = self._encoder.codec_context
            self._resampler = av.AudioResampler(wanted.format, wanted.layout, wanted.sample_rate)
            self._input = kind
        return self._resampler

    def _drain_resampler(self) -> None:
        if self._resampler is not None:
            self._encode(self._resampler.resample(None))

    def _encode(self, frames: list[av.AudioFrame]) -> None:
        """Samples follow on one another, unless the source's times show a true gap."""
        for frame in frames:
            rate = frame.sample_rate
            stated = round((frame.time or 0) * rate)
            if self._end is None or stated - self._end > rate / 20:
                self._end = stated
            frame.pts, frame.time_base = self._end, Fraction(1, rate)
            self._end += frame.samples
            self._container.mux(self._encoder.encode(frame))


def carry(container: OutputContainer, source: Stream, origin: Fraction) -> CopiedTrack | None:
    """None for sound that has no decoder, and subtitles that the container cannot hold."""
    if source.codec_context is None:
        return None
    if isinstance(source, AudioStream) and not source.codec_context.sample_rate:
        return None
    if source.codec_context.codec.canonical_name in _CODECS[container.format.name][0]:
        return CopiedTrack(container, source, origin)
    return ConvertedSound(container, source, origin) if source.type == "audio" else None

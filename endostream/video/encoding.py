"""A video stream that keeps its frames' times, colour tags, bit depth, aspect and rotation."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, cast

import av
import av.filter
import numpy as np
from av.codec.context import Flags
from av.container import OutputContainer
from av.video.frame import PictureType
from av.video.reformatter import ColorRange

from endostream.errors import EndostreamError
from endostream.video.colour import (
    PLANAR_TWINS,
    bit_depth,
    convert,
    depth_suffix,
    has_alpha,
    holds_rgb,
    reformat,
)

# "live" holds no frame back and costs little. "stream" also keeps each frame under 64 kB, so that
# MPEG-TS can state its length and no burst overflows a reader. "high" is visually lossless.
Quality = Literal["live", "stream", "high", "lossless"]

_X264_LIVE = {"preset": "ultrafast", "tune": "zerolatency", "crf": "18"}
_X264_LOSSLESS = {"preset": "ultrafast", "qp": "0"}
_VP9 = {"deadline": "realtime", "cpu-used": "6", "row-mt": "1"}
_FFV1 = {"level": "3", "g": "1"}
_OPTIONS: dict[Quality, dict[str, dict[str, str]]] = {
    "live": {"libx264": {**_X264_LIVE, "g": "30"}},
    "stream": {"libx264": {**_X264_LIVE, "g": "15", "maxrate": "15M", "bufsize": "500k"}},
    "high": {
        "libx264": {"preset": "superfast", "crf": "14", "g": "60"},
        "libx265": {"preset": "superfast", "crf": "14", "x265-params": "log-level=none:keyint=60"},
        "libvpx-vp9": {**_VP9, "crf": "12", "g": "60"},
        "ffv1": _FFV1,
    },
    "lossless": {
        "libx264": _X264_LOSSLESS,
        "libx264rgb": _X264_LOSSLESS,
        "libvpx-vp9": {**_VP9, "lossless": "1"},
        "ffv1": _FFV1,
    },
}
# Muxers that hold less than the usual.
_ONLY = {
    "mpegts": ("libx264", "libx264rgb", "libx265"),
    "avi": ("libx264", "libx264rgb", "ffv1"),
    "webm": ("libvpx-vp9",),
}
_USUAL = ("libx264", "libx264rgb", "libx265", "ffv1")


@dataclass(frozen=True)
class Presentation:
    """What a player needs to know besides the frames."""

    time_base: Fraction = Fraction(1, 90_000)
    rate: Fraction = Fraction(30)  # a hint: each frame has its own time
    aspect: Fraction | None = None  # of a pixel
    display_matrix: tuple[int, ...] | None = None
    interlaced: bool = False
    top_first: bool = True


PLAIN = Presentation()


class Encoder:
    """Adds a stream for frames like `first`. Use `colour.from_rgb` or `colour.tag` to tag them."""

    def __init__(
        self,
        container: OutputContainer,
        first: av.VideoFrame,
        quality: Quality = "high",
        presentation: Presentation = PLAIN,
    ) -> None:
        codec, self._format = _choose(container.format.name, first, quality, presentation)
        self._container = container
        self._time_base = presentation.time_base
        self._last_pts: int | None = None
        self._flagger: av.filter.Graph | None = None
        self._durations: dict[int | None, int] = {}
        stream = container.add_stream(codec, presentation.rate, dict(_OPTIONS[quality][codec]))
        self.stream = cast(av.VideoStream, stream)
        self._describe(convert(first, self._format), presentation)

    def write(self, frame: av.VideoFrame, time: float | Fraction | None = None) -> None:
        """Encode a frame at `time` seconds, or else at its own. Another size is scaled to fit."""
        if time is None:
            time = (frame.pts or 0) * (frame.time_base or self._time_base)
        duration = round(frame.duration * (frame.time_base or 0) / self._time_base)
        frame = self._fitted(frame)
        if self._flagger is not None:
            self._flagger.vpush(frame)
            frame = self._flagger.vpull()
        pts = round(time / self._time_base)
        self._last_pts = pts if self._last_pts is None else max(pts, self._last_pts + 1)
        frame.pts, frame.time_base = self._last_pts, self._time_base
        frame.pict_type = PictureType.NONE  # or the encoder copies the source's frame types
        self._durations[frame.pts] = duration
        self._mux(self.stream.encode(frame))

    def flush(self) -> None:
        """Write the frames that the encoder still holds. Call it before closing the container."""
        self._mux(self.stream.encode(None))

    def _mux(self, packets: list[av.Packet]) -> None:
        for packet in packets:
            packet.duration = self._durations.pop(packet.pts, 0)
            self._container.mux(packet)

    def _fitted(self, frame: av.VideoFrame) -> av.VideoFrame:
        frame, context = convert(frame, self._format), self.stream.codec_context
        if (frame.width, frame.height) == (context.width, context.height):
            return frame
        return reformat(frame, self._format, width=context.width, height=context.height)

    def _describe(self, frame: av.VideoFrame, presentation: Presentation) -> None:
        context = self.stream.codec_context
        context.width, context.height, context.pix_fmt = frame.width, frame.height, self._format
        context.time_base = self.stream.time_base = presentation.time_base
        context.colorspace = 0 if frame.format.is_rgb else frame.colorspace
        context.color_range = frame.color_range
        if frame.format.name.startswith("gray"):  # H.264 gives it back as YUV, limited by default
            context.color_range = frame.color_range or ColorRange.JPEG
        context.color_primaries, context.color_trc = frame.color_primaries, frame.color_trc
        context.thread_type = "AUTO"
        self.stream.set_display_matrix(presentation.display_matrix)
        if presentation.aspect:
            context.sample_aspect_ratio = presentation.aspect
        if presentation.interlaced:
            self._set_field_order(presentation.top_first)
        self._tune(self._container.format.name)

    def _tune(self, muxer: str) -> None:
        context = self.stream.codec_context
        if muxer == "avi":  # which has no presentation times
            context.max_b_frames = 0
        if context.name == "libx265" and muxer in ("mp4", "mov"):
            context.codec_tag = "hvc1"  # Apple's players refuse the default, hev1
        if context.name == "ffv1" and muxer in ("mp4", "mov"):
            self._container.container_options["movflags"] = "write_colr"  # FFV1 has no tags
        if context.options.get("tune") == "zerolatency":
            context.thread_type = "SLICE"
        else:
            context.thread_count = 8  # x264's output depends on it, so it is the same everywhere

    def _set_field_order(self, top_first: bool) -> None:
        """Encoders go by each frame's flag, which only a filter can set."""
        context, order = self.stream.codec_context, "tff" if top_first else "bff"
        context.flags |= Flags.interlaced_dct | Flags.interlaced_me
        context.field_order = 2 if top_first else 3
        if context.name.startswith("libx264"):  # which heeds the flag only after some frames
            context.options["x264-params"] = f"{order}=1"
        self._flagger = graph = av.filter.Graph()
        source = graph.add_buffer(self.stream, time_base=self._time_base)
        graph.link_nodes(source, graph.add("setfield", order), graph.add("buffersink")).configure()


def display_matrix(frame: av.VideoFrame) -> tuple[int, ...] | None:
    """The rotation and mirroring that a player applies to a decoded frame."""
    data = frame.side_data.get("DISPLAYMATRIX")
    return None if data is None else tuple(np.frombuffer(bytes(data), np.int32).tolist())


def _choose(
    muxer: str, frame: av.VideoFrame, quality: Quality, presentation: Presentation
) -> tuple[str, str]:
    """The first encoder and pixel format that hold the frame and fit the container."""
    codecs = _codecs(muxer, frame, quality, presentation)
    # FFV1 holds nearly anything, but its files are large and few players know it.
    for group in ([codec for codec in codecs if codec != "ffv1"], codecs):
        for pixel_format in _formats(frame, quality):
            for codec in group:
                if _holds(codec, av.VideoFormat(pixel_format), frame, presentation.interlaced):
                    return codec, pixel_format
    kind = f"{frame.width}×{frame.height} {frame.format.name}"
    raise EndostreamError(f"this kind of file ({muxer}) cannot hold {kind} video; write .mkv")


def _codecs(
    muxer: str, frame: av.VideoFrame, quality: Quality, presentation: Presentation
) -> list[str]:
    codecs = [codec for codec in _OPTIONS[quality] if codec in _ONLY.get(muxer, _USUAL)]
    if "libx265" in codecs and bit_depth(frame.format) > 8 and not presentation.interlaced:
        codecs.insert(0, "libx265")  # few players decode 10-bit H.264
    if quality == "lossless" and frame.format.name.startswith("gray"):
        codecs = [codec for codec in codecs if codec == "ffv1"]  # which gives it back as grey
    if muxer == "mov" and frame.format.name[:3] == "yuv" and frame.color_range == ColorRange.JPEG:
        codecs = [codec for codec in codecs if codec != "ffv1"]  # neither can say "full range"
    return codecs


def _formats(frame: av.VideoFrame, quality: Quality) -> Iterator[str]:
    """Pixel formats for a frame, best first."""
    name, bits = frame.format.name, depth_suffix(bit_depth(frame.format))
    if quality in ("live", "stream"):
        yield from ("yuv420p", "yuv444p")
    elif has_alpha(frame.format):
        yield from (name, f"gbrap{bits}" if bits else "bgra")
    elif holds_rgb(frame.format):
        if quality == "high":
            yield from (f"yuv420p{bits}", f"yuv444p{bits}")
        yield from ([f"gbrp{bits}"] if bits else ["rgb24", "bgr0", "gbrp"])
    else:
        yield from (PLANAR_TWINS.get(name, name), name.replace("yuvj", "yuv"))
        if quality == "high":
            yield f"yuv444p{bits}"


def _holds(codec: str, layout: av.VideoFormat, frame: av.VideoFrame, interlaced: bool) -> bool:
    if layout.name not in {known.name for known in av.Codec(codec, "w").video_formats or ()}:
        return False
    if codec == "libx265" and min(frame.width, frame.height) < 64:
        return False
    across, down = 4 // layout.chroma_width(4), 4 // layout.chroma_height(4)
    whole_chroma = frame.width % across == 0 and frame.height % (down << interlaced) == 0
    return whole_chroma or not codec.startswith("libx26")

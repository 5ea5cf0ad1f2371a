"""Between PyAV frames and RGB arrays, with the right matrix and range.

Left alone, PyAV takes untagged HD video for BT.601, and converts RGB as BT.601 whatever the
stream's tag. It also retags a frame while converting it, so one thread handles a frame at a time.
"""

import threading
from dataclasses import dataclass
from typing import Any, Literal, cast

import cv2
import numpy as np
from av import VideoFormat, VideoFrame
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

Matrix = Literal["bt601", "bt709", "bt2020", "fcc", "smpte240m"]
Range = Literal["limited", "full"]

# Tags are the matrix coefficients of ITU-T H.273; swscale numbers the matrices differently.
_MATRICES: dict[Matrix, tuple[tuple[int, ...], Colorspace]] = {
    "bt709": ((1,), Colorspace.ITU709),
    "fcc": ((4,), Colorspace.FCC),
    "bt601": ((6, 5), Colorspace.ITU601),
    "smpte240m": ((7,), Colorspace.SMPTE240M),
    "bt2020": ((9, 10), Colorspace.BT2020),
}
_RANGES = {"limited": ColorRange.MPEG, "full": ColorRange.JPEG}

# Moving samples to planes is exact, and lets swscale take a path that is five times as fast.
PLANAR_TWINS = {
    "yuyv422": "yuv422p",
    "uyvy422": "yuv422p",
    "yvyu422": "yuv422p",
    "nv16": "yuv422p",
    "nv12": "yuv420p",
    "nv21": "yuv420p",
}


@dataclass(frozen=True)
class Colour:
    """How YUV samples stand for RGB. What is None is taken from the frame."""

    matrix: Matrix | None = None
    range: Range | None = None

    def of(self, frame: VideoFrame) -> tuple[Matrix, Range]:
        """These overrides, else the frame's tags, else what players assume."""
        return self.matrix or _matrix_of(frame), self.range or _range_of(frame)

    def unless_tagged(self, frame: VideoFrame) -> "Colour":
        """Like `of`, but the frame's tags come first, as they should for a recorded file."""
        has_matrix = any(frame.colorspace in tags for tags, _ in _MATRICES.values())
        has_range = frame.color_range != ColorRange.UNSPECIFIED
        rest = Colour(None if has_matrix else self.matrix, None if has_range else self.range)
        return Colour(*rest.of(frame))

    @classmethod
    def named(cls, matrix: Matrix | Literal["auto"], range: Range | Literal["auto"]) -> "Colour":
        """From a profile's words."""
        return cls(None if matrix == "auto" else matrix, None if range == "auto" else range)


AS_TAGGED = Colour()


def to_rgb(frame: VideoFrame, colour: Colour = AS_TAGGED, *, deep: bool = False) -> np.ndarray:
    """H×W×3 uint8; with `deep`, uint16 where the frame has more than 8 bits."""
    tags = {}
    if not holds_rgb(frame.format):
        matrix, levels = colour.of(frame)
        tags = {"src_colorspace": _MATRICES[matrix][1], "src_color_range": _RANGES[levels]}
        frame = reformat(frame, PLANAR_TWINS.get(frame.format.name, frame.format.name))
    if deep and bit_depth(frame.format) > 8:
        # swscale's packed 16-bit RGB is garbage for odd widths and for 4:4:4.
        green, blue, red = planes(reformat(frame, "gbrp16le", **tags))
        return cv2.merge((red, green, blue))
    return np.ascontiguousarray(reformat(frame, "rgb24", **tags).to_ndarray())


def from_rgb(
    image: np.ndarray, pixel_format: str = "yuv420p", colour: Colour = AS_TAGGED
) -> VideoFrame:
    """A tagged frame. By default it has limited range and the matrix usual for its size."""
    layout = "rgb24" if image.dtype == np.uint8 else "rgb48le"
    frame = VideoFrame.from_numpy_buffer(np.ascontiguousarray(image), layout)
    return convert(frame, pixel_format, colour)


def from_pixels(pixels: np.ndarray, bits: int | None = None) -> VideoFrame:
    """A frame with just these grey, RGB or RGBA samples, of which `bits` are in use."""
    bits = bits or 8 * pixels.itemsize
    layers = [pixels] if pixels.ndim == 2 else cv2.split(pixels)
    name = {1: "gray", 3: "gbrp", 4: "gbrap"}[len(layers)] + depth_suffix(bits)
    frame = VideoFrame(pixels.shape[1], pixels.shape[0], name)
    frame.color_range = ColorRange.JPEG
    for plane, layer in zip(planes(frame), (1, 2, 0, 3) if layers[1:] else (0,), strict=False):
        plane[:] = layers[layer]
    return frame


def to_pixels(frame: VideoFrame) -> np.ndarray:
    """Grey, RGB or RGBA of 8 or 16 bits, whichever holds the frame."""
    suffix = depth_suffix(8 if bit_depth(frame.format) <= 8 else 16)
    if frame.format.name.startswith("gray"):
        return planes(reformat(frame, f"gray{suffix}"))[0].copy()
    rgb = to_rgb(frame, deep=True)
    if has_alpha(frame.format):
        return np.dstack([rgb, planes(reformat(frame, f"gbrap{suffix}"))[3]])
    return rgb


def to_planar(frame: VideoFrame) -> VideoFrame:
    """The same samples, in a format that `planes` can show."""
    layout = frame.format
    suffix = depth_suffix(bit_depth(layout))
    if layout.name.startswith(("yuv", "gray", "gbr")):
        return reformat(frame, layout.name.replace("be", "le"))
    if not holds_rgb(layout):
        return reformat(frame, PLANAR_TWINS.get(layout.name, f"yuv444p{suffix}"))
    if not suffix and layout.name != "rgb24":  # or swscale may go by way of YUV
        frame = reformat(frame, "rgba" if has_alpha(layout) else "rgb24")
    return reformat(frame, ("gbrap" if has_alpha(layout) else "gbrp") + suffix)


def convert(frame: VideoFrame, pixel_format: str, colour: Colour = AS_TAGGED) -> VideoFrame:
    """The frame in another format. RGB becomes YUV of `colour`; YUV keeps its own."""
    if not holds_rgb(frame.format) or holds_rgb(VideoFormat(pixel_format)):
        return reformat(frame, pixel_format)
    matrix = _MATRICES[colour.matrix or _usual_matrix(frame)][1]
    levels = _RANGES[colour.range or _usual_range(pixel_format)]
    return reformat(frame, pixel_format, dst_colorspace=matrix, dst_color_range=levels)


def tag(frame: VideoFrame, colour: Colour = AS_TAGGED) -> None:
    """Write on a YUV frame how `to_rgb` reads it, so that an encoder passes that on."""
    if not holds_rgb(frame.format):
        matrix, levels = colour.of(frame)
        if frame.colorspace not in _MATRICES[matrix][0]:
            frame.colorspace = _MATRICES[matrix][0][0]
        frame.color_range = _RANGES[levels]


def planes(frame: VideoFrame, *, padded: bool = False) -> list[np.ndarray]:
    """Views of a planar, little-endian frame's samples; with their padding they are contiguous."""
    sample = np.uint8 if bit_depth(frame.format) <= 8 else np.uint16
    whole = [np.frombuffer(cast(bytes, plane), sample) for plane in frame.planes]
    return [
        samples.reshape(plane.height, -1)[:, : None if padded else plane.width]
        for samples, plane in zip(whole, frame.planes, strict=True)
    ]


def bit_depth(layout: VideoFormat) -> int:
    return max(component.bits for component in layout.components)


def depth_suffix(bits: int) -> str:
    return "" if bits <= 8 else f"{bits}le"


def has_alpha(layout: VideoFormat) -> bool:
    return any(component.is_alpha for component in layout.components)


def holds_rgb(layout: VideoFormat) -> bool:
    return layout.is_rgb or layout.has_palette


def _matrix_of(frame: VideoFrame) -> Matrix:
    tagged = (name for name, (tags, _) in _MATRICES.items() if frame.colorspace in tags)
    return next(tagged, _usual_matrix(frame))


def _usual_matrix(frame: VideoFrame) -> Matrix:
    return "bt709" if frame.width >= 1280 or frame.height > 576 else "bt601"


def _range_of(frame: VideoFrame) -> Range:
    if frame.color_range == ColorRange.UNSPECIFIED:
        return _usual_range(frame.format.name)
    return "full" if frame.color_range == ColorRange.JPEG else "limited"


def _usual_range(pixel_format: str) -> Range:
    return "full" if pixel_format.startswith(("yuvj", "gray")) else "limited"


class _Reformatters(threading.local):
    """Setting one up costs more than a conversion, so each thread keeps one per job."""

    def __init__(self) -> None:
        self.by_job: dict[tuple[str, str], VideoReformatter] = {}


_reformatters = _Reformatters()


def reformat(frame: VideoFrame, pixel_format: str, **options: Any) -> VideoFrame:
    """`VideoFrame.reformat`, on the calling thread and without setting swscale up anew."""
    if pixel_format == frame.format.name and not options:
        return frame
    job = frame.format.name, pixel_format
    reformatter = _reformatters.by_job.setdefault(job, VideoReformatter())
    return reformatter.reformat(frame, format=pixel_format, threads=1, **options)

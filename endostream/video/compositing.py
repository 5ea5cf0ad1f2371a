"""Putting cleaned pixels into a PyAV frame's own samples.

YUV to RGB and back changes most samples, and swscale takes 6 ms for it at 1080p. So only the
samples under the mask are converted, and the rest stay exact.
"""

from fractions import Fraction
from typing import Literal

import av.filter
import numpy as np
from av import VideoFrame

from endostream.errors import FrameError
from endostream.video.colour import (
    AS_TAGGED,
    Colour,
    Matrix,
    bit_depth,
    holds_rgb,
    planes,
    reformat,
    to_planar,
    to_rgb,
)
from endostream.video.samples import lifter, paster

# The shares of red and of blue in luma, from ITU-T H.273.
_SHARES: dict[Matrix, tuple[float, float]] = {
    "bt709": (0.2126, 0.0722),
    "fcc": (0.30, 0.11),
    "bt601": (0.299, 0.114),
    "smpte240m": (0.212, 0.087),
    "bt2020": (0.2627, 0.0593),
}
_BAND = 4  # rows of cells, whose pixels stay in the processor's cache for all three planes
_ORDERS: dict[str, Literal["rgb", "bgr"]] = {
    "rgb24": "rgb",
    "bgr24": "bgr",
    "rgba": "rgb",
    "bgra": "bgr",
}


class Draft:
    """A copy of a frame, with its times, tags and side data, that is to take cleaned pixels.

    It may write over `spare`, an earlier draft's `pixels`, since fresh memory is slow.
    """

    def __init__(self, frame: VideoFrame, spare: np.ndarray | None = None) -> None:
        if not (frame.width and frame.format.components):
            raise FrameError("a PyAV frame must hold a picture, in main memory")
        self._frame = _second_reference(frame)
        self.order = _ORDERS.get(frame.format.name, "rgb")
        self._is_array = frame.format.name in _ORDERS
        self._planar = self._frame if self._is_array else to_planar(self._frame)
        self.pixels = frame.to_ndarray() if self._is_array else lifted(self._planar, spare=spare)

    def finished(self, image: np.ndarray, cells: np.ndarray, side: int) -> VideoFrame:
        self._planar.make_writable()
        if self._is_array:
            self._frame.to_ndarray()[...] = image
            return self._frame
        paste(self._planar, image, cells, side)
        layout = self._frame.format
        return self._planar if layout.has_palette else reformat(self._planar, layout.name)


def lifted(
    frame: VideoFrame, colour: Colour = AS_TAGGED, spare: np.ndarray | None = None
) -> np.ndarray:
    """RGB of the frame's depth, for `paste` to put back.

    Above 8 bits swscale is eight times as slow as this, and its white falls short of 65535.
    """
    layout = frame.format
    if bit_depth(layout) <= 8 or holds_rgb(layout) or len(layout.components) < 3:
        return to_rgb(frame, colour, deep=True)
    frame, shape = to_planar(frame), (frame.height, frame.width, 3)
    fits = spare is not None and (spare.shape, spare.dtype) == (shape, np.uint16)
    rgb = spare if spare is not None and fits else np.empty(shape, np.uint16)
    mix = 65535 * np.linalg.inv(np.vstack([_weights(frame, colour), (0, 0, 0, 1)]))[:3]
    luma, blue, red = planes(frame, padded=True)[:3]
    lifter(*_chroma_block(frame))(luma, blue, red, mix.astype(np.float32), rgb)
    return rgb


def paste(
    frame: VideoFrame,
    image: np.ndarray,
    cells: np.ndarray,
    side: int,
    colour: Colour = AS_TAGGED,
    rows: slice = slice(None),
) -> None:
    """Write RGB into a planar frame's `rows`, wherever all of a sample's pixels are masked.

    The mask is `cells`, each a square of `side` pixels. Alpha stays.
    """
    white = np.iinfo(image.dtype).max
    weights = _weights(frame, colour) / np.array([white, white, white, 1], np.float32)
    chroma, top = _chroma_block(frame), (1 << bit_depth(frame.format)) - 1
    targets = list(zip(planes(frame, padded=True), weights, ((1, 1), chroma, chroma), strict=False))
    for y in range(0, len(image), _BAND * side):
        band, masked = image[y : y + _BAND * side], cells[y // side :]
        for plane, mix, (down, across) in targets:
            paster(down, across)(plane[rows][y // down :], band, masked, side, mix, top)


def _chroma_block(frame: VideoFrame) -> tuple[int, int]:
    """The rows and columns of pixels that share a chroma sample."""
    return 4 // frame.format.chroma_height(4), 4 // frame.format.chroma_width(4)


def _weights(frame: VideoFrame, colour: Colour) -> np.ndarray:
    """For each plane: what full red, green and blue add to a sample, and its level at black."""
    bits = bit_depth(frame.format)
    top, unit = (1 << bits) - 1, 1 << (bits - 8)
    if holds_rgb(frame.format):
        return top * np.eye(4, dtype=np.float32)[[1, 2, 0]]
    matrix, levels = colour.of(frame)
    red, blue = _SHARES[matrix]
    luma = np.array([red, 1 - red - blue, blue])
    white, swing, black = (top, top, 0) if levels == "full" else (219 * unit, 224 * unit, 16 * unit)
    to_blue = ((0, 0, 1) - luma) / (2 - 2 * blue)
    to_red = ((1, 0, 0) - luma) / (2 - 2 * red)
    rows = [(*white * luma, black), (*swing * to_blue, 128 * unit), (*swing * to_red, 128 * unit)]
    return np.array(rows, np.float32)


def _second_reference(frame: VideoFrame) -> VideoFrame:
    """Only a filter gives a new frame with all that the old one carries."""
    graph = av.filter.Graph()
    graph.threads = 1
    unit = frame.time_base or Fraction(1)
    source = graph.add_buffer(None, frame.width, frame.height, frame.format, time_base=unit)
    graph.link_nodes(source, graph.add("buffersink")).configure()
    graph.vpush(frame)
    second = graph.vpull()
    second.colorspace, second.color_range = frame.colorspace, frame.color_range  # else guessed
    return second

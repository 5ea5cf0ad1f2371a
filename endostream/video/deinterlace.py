"""Interlaced video without combing, and without waiting for the next frame as yadif does."""

from typing import Literal

import cv2
import numpy as np
from av.video.codeccontext import VideoCodecContext

Scan = Literal["auto", "interlaced", "progressive"]

STILL_WITHIN = 8  # levels of change between frames that count as noise
COMBED_FRAMES = 3  # in a row, before video with no flag is taken for interlaced


def is_top_first(decoder: VideoCodecContext) -> bool:
    """FFmpeg's AV_FIELD_BB and AV_FIELD_BT, 3 and 5, are what its muxers call bottom first."""
    return decoder.field_order not in (3, 5)


def is_combed(image: np.ndarray) -> bool:
    """In any progressive picture, adjacent rows are more alike than rows two apart."""
    green = image[:, :: max(1, image.shape[1] // 64), 1].astype(np.int16)
    if len(green) < 3:
        return False
    adjacent = np.abs(green[1:] - green[:-1]).mean()
    two_apart = np.abs(green[2:] - green[:-2]).mean()
    return bool(adjacent > 1.1 * two_apart + 0.25)


class Deinterlacer:
    """Keeps the later field. The earlier one stays where the picture is still.

    Capture cards seldom flag interlacing, so "auto" also watches for combing. Once it has seen
    some it goes on until the size changes, because a still picture shows none.
    """

    def __init__(self, scan: Scan = "auto") -> None:
        self._scan = scan
        self._shape: tuple[int, ...] = ()
        self._combed_frames = 0
        self._previous: np.ndarray | None = None

    def __call__(
        self, image: np.ndarray, flagged: bool = False, top_first: bool = True
    ) -> np.ndarray:
        """`image` is uint8 RGB and is not changed; `flagged` is the frame's `interlaced_frame`."""
        if image.shape != self._shape:
            self._shape, self._combed_frames, self._previous = image.shape, 0, None
        if len(image) < 3 or not self._is_interlaced(image, flagged):
            return image
        green = cv2.extractChannel(image, 1)
        previous, self._previous = self._previous, green
        motion = None if previous is None else cv2.absdiff(green, previous)
        return _rebuild_field(image, 0 if top_first else 1, motion)

    def _is_interlaced(self, image: np.ndarray, flagged: bool) -> bool:
        if self._scan != "auto":
            return self._scan == "interlaced"
        if not flagged and self._combed_frames < COMBED_FRAMES:
            self._combed_frames = self._combed_frames + 1 if is_combed(image) else 0
        return flagged or self._combed_frames >= COMBED_FRAMES


def _rebuild_field(image: np.ndarray, parity: int, motion: np.ndarray | None) -> np.ndarray:
    """Where there is motion, replace each row of one field by the mean of its neighbours."""
    first, last = 2 - parity, len(image) - 1
    above, rows, below = (slice(first + step, last + step, 2) for step in (-1, 0, 1))
    result = image.copy()
    if first < last:
        between = cv2.addWeighted(image[above], 0.5, image[below], 0.5, 0)
        if motion is not None:
            change = cv2.max(motion[rows], cv2.max(motion[above], motion[below]))
            still = cv2.threshold(change, STILL_WITHIN, 255, cv2.THRESH_BINARY_INV)[1]
            cv2.copyTo(image[rows], still, between)
        result[rows] = between
    if parity == 0:
        result[0] = image[1]
    if last % 2 == parity:
        result[last] = image[last - 1]
    return result

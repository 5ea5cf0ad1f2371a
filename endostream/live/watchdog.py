"""Notices a source that has stopped, or that repeats one frame."""

import math

import cv2
import numpy as np

from endostream.video.capture import Captured

SILENT_SECONDS = 0.2  # leaves 50 ms to get the card onto the screen
FROZEN_SECONDS = 0.5
_VISIBLE_CHANGE = 8  # levels, in a thumbnail, where compression noise averages out


def expiry(frame: Captured) -> float:
    """When a frame stops being live. A recording may hold one for as long as it likes."""
    return frame.time + max(SILENT_SECONDS, 2 * frame.interval) if frame.live else math.inf


class FreezeWatch:
    """A live sensor's noise makes every frame differ, so identical frames are not live.

    An encoder redraws a frozen picture slightly at each keyframe. That is no thaw: the picture
    must change visibly, or keep changing.
    """

    def __init__(self) -> None:
        self._first_alike: Captured | None = None
        self._frozen: Captured | None = None  # the latest repeat, while frozen

    def is_frozen(self, frame: Captured) -> bool:
        first, frozen = self._first_alike, self._frozen
        if frame.live and first is not None and _identical(first.image, frame.image):
            if frozen is not None or frame.time - first.time >= FROZEN_SECONDS:
                self._frozen = frame
        else:
            self._first_alike = frame
            if frozen is not None and _has_thawed(frozen, frame):
                self._frozen = None
        return self._frozen is not None


def _identical(a: np.ndarray, b: np.ndarray) -> bool:
    sample = np.s_[::16, ::16]  # settles nearly every live frame at a 256th of the cost
    return a.shape == b.shape and np.array_equal(a[sample], b[sample]) and np.array_equal(a, b)


def _has_thawed(frozen: Captured, frame: Captured) -> bool:
    if frame.time - frozen.time >= FROZEN_SECONDS or frame.image.shape != frozen.image.shape:
        return True
    a, b = (cv2.resize(f.image, (64, 36), interpolation=cv2.INTER_AREA) for f in (frozen, frame))
    return cv2.norm(a, b, cv2.NORM_INF) > _VISIBLE_CHANGE

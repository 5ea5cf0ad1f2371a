"""Rendered laparoscopy, for trying the product with no camera and no data."""

import itertools
import math
from collections.abc import Iterator

import cv2
import numpy as np

from endostream.video.demo_scene import HEIGHT, WIDTH, demo_scene

MOST_ROWS = 540  # larger frames are rendered at this size and enlarged
ROUGHNESS = 0.05  # how far from a mirror's angle the surface still shines, as a slope
_TILT_STEPS = 600  # 8-bit steps for each unit of slope


def _shine_by_tilt() -> np.ndarray:
    """A core that saturates the sensor, inside a faint sheen."""
    tilt = np.arange(256) / _TILT_STEPS
    shine = 520 * np.exp(-((tilt / ROUGHNESS) ** 2)) + 12 * np.exp(-((tilt / 0.13) ** 2))
    return np.clip(shine, 0, 255).astype(np.uint8)


class Demo:
    """Breathing tissue under a drifting scope. A frame depends only on its size and time.

    The light sits beside the lens, so the surface shines wherever it faces the lens, and the
    glints slide over the tissue as the scope moves.
    """

    def __init__(self, width: int = 1280, height: int = 720) -> None:
        self._size = width, height
        shrink = min(1, MOST_ROWS / min(width, height))
        self._drawn = columns, rows = round(width * shrink), round(height * shrink)
        scale = min(1, max(columns / WIDTH, rows / HEIGHT) / 0.86)
        scene = demo_scene()
        self._picture, self._slopes, self._white = (
            cv2.resize(layer, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            for layer in (scene.picture, scene.slopes, scene.white)
        )
        y, x = np.mgrid[:rows, :columns].astype(np.float32)
        x, y = (x - columns / 2) / max(self._drawn), (y - rows / 2) / max(self._drawn)
        self._mirror_slopes = cv2.merge([0.55 * x, 0.55 * y])
        self._falloff = cv2.merge([(255 / (1 + 1.1 * (x**2 + y**2)) ** 2).astype(np.uint8)] * 3)
        self._shine = _shine_by_tilt()

    def frame(self, time: float, glare: bool = True) -> np.ndarray:
        """The H×W×3 uint8 RGB picture at `time` seconds; without glare, the truth beneath it."""
        picture = cv2.multiply(self._seen(self._picture, time), self._falloff, scale=1.08 / 255)
        if glare:
            picture = cv2.add(picture, cv2.cvtColor(self._glare(time), cv2.COLOR_GRAY2RGB))
        return cv2.resize(picture, self._size)

    def white_things(self, time: float) -> np.ndarray:
        """H×W bool: the suture and the swab, which a cleaner must leave."""
        return cv2.resize(self._seen(self._white, time), self._size) > 200

    def _glare(self, time: float) -> np.ndarray:
        across, down = cv2.split(cv2.subtract(self._seen(self._slopes, time), self._mirror_slopes))
        across += 0.10 * math.sin(0.9 * time)  # the scope leans, and the breath tips the organs
        down += 0.08 * math.sin(1.5 * time + 1)
        tilt = cv2.convertScaleAbs(cv2.magnitude(across, down), alpha=_TILT_STEPS)
        shine = cv2.LUT(tilt, self._shine)
        return cv2.addWeighted(shine, 0.9, cv2.blur(shine, (5, 5)), 0.25, 0)

    def _seen(self, layer: np.ndarray, time: float) -> np.ndarray:
        """The part of a layer of the scene that the scope sees."""
        columns, rows = self._drawn
        tall, wide = layer.shape[:2]
        zoom = min(wide / columns, tall / rows) * (0.86 + 0.02 * math.sin(0.43 * time))
        roll, breath = 0.025 * math.sin(0.31 * time), 0.015 * math.sin(1.5 * time)
        turn = zoom * np.array([[1, breath - roll], [roll, 1 + breath]])
        drift = 0.035 * math.sin(0.6 * time), 0.02 * math.sin(0.83 * time)
        shift = (np.array(drift) + 0.5) * (wide, tall) - turn @ (columns / 2, rows / 2)
        return cv2.warpAffine(
            layer,
            np.column_stack([turn, shift]),
            self._drawn,
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REFLECT,
        )


def demo_frames(width: int = 1280, height: int = 720, fps: float = 30) -> Iterator[np.ndarray]:
    """The demo's frames, without end and as fast as they are asked for."""
    demo = Demo(width, height)
    return (demo.frame(index / fps) for index in itertools.count())

"""Random numbers, fields and placements for synthesis."""

import cv2
import numpy as np


class Chance(np.random.Generator):
    def __init__(self, *seeds: int, focus: complex | None = None) -> None:
        super().__init__(np.random.PCG64(seeds))
        self.focus = focus

    def spot(self, side: int) -> complex:
        """A place in the picture, as x + iy: the focus, if there is one."""
        return complex(*self.uniform(0.15, 0.85, 2)) * side if self.focus is None else self.focus

    def happens(self, probability: float) -> bool:
        return self.random() < probability

    def scale(self, low: float, high: float) -> float:
        """As likely to be doubled as halved."""
        return float(np.exp(self.uniform(np.log(low), np.log(high))))

    def tint(self, spread: float) -> np.ndarray:
        """An RGB colour near white, whose greatest channel is 1."""
        colour = np.exp(self.normal(0, spread, 3))
        return (colour / colour.max()).astype(np.float32)

    def field(self, side: int, grain: float, stretch: float = 1) -> np.ndarray:
        """Smooth noise of about unit spread, with features `grain` pixels across."""
        size = [max(2, int(side / g) + 2) for g in (grain, grain * stretch)]
        noise = self.standard_normal(size, np.float32)
        return cv2.resize(noise, (side, side), interpolation=cv2.INTER_CUBIC)

    def turned(self, picture: np.ndarray) -> np.ndarray:
        """Turn a square picture about its middle, mirroring what comes into the corners."""
        side = len(picture)
        turn = cv2.getRotationMatrix2D((side / 2, side / 2), self.uniform(0, 360), 1)
        return cv2.warpAffine(picture, turn, (side, side), borderMode=cv2.BORDER_REFLECT)


def xy(points: np.ndarray) -> np.ndarray:
    """Places given as x + iy, as rows of x and y."""
    return np.stack([points.real, points.imag], 1)


def cut(picture: np.ndarray, centre: np.ndarray, span: int, side: int, smooth: bool) -> np.ndarray:
    """The square of `span` pixels about x, y, black past the edges, resized to `side`."""
    left, top = (int(c - span / 2) for c in centre)
    inside = picture[max(top, 0) : max(top + span, 0), max(left, 0) : max(left + span, 0)]
    square = np.zeros((span, span, *picture.shape[2:]), picture.dtype)
    square[max(-top, 0) :, max(-left, 0) :][: inside.shape[0], : inside.shape[1]] = inside
    method = cv2.INTER_AREA if span > 1.6 * side else cv2.INTER_LINEAR
    if square.dtype == np.int8:
        square = square.astype(np.float32)
    return cv2.resize(
        square, (side, side), interpolation=method if smooth else cv2.INTER_NEAREST_EXACT
    )

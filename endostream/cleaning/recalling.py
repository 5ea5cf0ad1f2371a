"""`nets/recall.py` on 8-bit pixels, and only where the mask is.

A pixel is one 32-bit word: RGB, and a fourth byte that recall leaves alone.
"""

import numba
import numpy as np

from endostream.cleaning.strips import mixed
from endostream.nets.geometry import WHOLLY_RECALLED


@numba.njit(nogil=True, cache=True)
def remember(reduced: np.ndarray, memory: np.ndarray) -> None:
    """Unpack the reduced frame's cells to pixels."""
    pairs, pixels = reduced.view(np.uint64), memory.view(np.uint64)
    for y in range(len(pairs)):
        for x in range(pairs.shape[1]):
            pixels[2 * y, x], pixels[2 * y + 1, x] = pairs[y, x, 0], pairs[y, x, 1]


@numba.njit(nogil=True, cache=True)
def recall(
    fill: np.ndarray,
    cover: np.ndarray,
    mask: np.ndarray,
    grid: np.ndarray,
    trust: np.ndarray,
    before: np.ndarray,
    memory: np.ndarray,
) -> None:
    """Mix what `before` shows into the covered pixels of `fill`, and copy them to `memory`."""
    rows, columns = mask.shape
    for row in range(rows):
        for column in range(columns):
            if not mask[row, column]:
                continue
            left = (grid[row, column, 0] + 1) * columns - 1
            top = (grid[row, column, 1] + 1) * rows - 1
            for pixel in range(4):
                share = min(cover[row, column, pixel] / WHOLLY_RECALLED, 1)
                if share > 0:
                    y, x = 2 * row + pixel // 2, 2 * column + pixel % 2
                    seen = _sample(before, left + pixel % 2, top + pixel // 2)
                    colour = mixed(fill[y, x], seen, _of_256(trust[row, column] * share))
                    fill[y, x] = memory[y, x] = colour & 0x00FFFFFF | fill[y, x] & 0xFF000000


@numba.njit(inline="always")
def _of_256(share: float) -> np.uint32:
    return np.uint32(256 * share + 0.5)


@numba.njit(inline="always")
def _sample(picture: np.ndarray, x: float, y: float) -> np.uint32:
    height, width = picture.shape
    # Compared this way round, a place that is not a number becomes 0.
    x, y = min(x, width - 1.0) if x > 0 else 0.0, min(y, height - 1.0) if y > 0 else 0.0
    left, top = min(int(x), width - 2), min(int(y), height - 2)
    upper = mixed(picture[top, left], picture[top, left + 1], _of_256(x - left))
    lower = mixed(picture[top + 1, left], picture[top + 1, left + 1], _of_256(x - left))
    return mixed(upper, lower, _of_256(y - top))

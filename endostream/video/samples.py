"""Between RGB pixels and a planar frame's samples, each of which covers `down` × `across` pixels.

Those two are constants of a kernel, and indices are unsigned, so that loops become vector code.
"""

from collections.abc import Callable
from functools import cache

import numba
import numpy as np

_compiled = numba.njit(nogil=True, cache=True, fastmath=True)


@cache
def lifter(down: int, across: int) -> Callable[..., None]:
    @_compiled
    def lift(
        luma: np.ndarray, blue: np.ndarray, red: np.ndarray, mix: np.ndarray, rgb: np.ndarray
    ) -> None:
        """Fill 16-bit `rgb`. A row of `mix` weighs the three planes, and ends in an offset."""
        width, rows = rgb.shape[1], rgb.reshape(len(rgb), -1)
        tints = np.empty((3, width + across), np.float32)
        for y in range(len(rgb)):
            for c in range(3 if y % down == 0 else 0):
                by_blue, by_red, offset = mix[c, 1], mix[c, 2], mix[c, 3]
                blues, reds, tint = blue[y // down], red[y // down], tints[c]
                for x in range(-(-width // across)):
                    for i in range(across):
                        tint[across * x + i] = by_blue * blues[x] + by_red * reds[x] + offset
            by_luma, lumas, row = mix[0, 0], luma[y], rows[y]  # it is the same for each colour
            for x in range(width):
                grey = by_luma * np.float32(lumas[x])
                row[3 * x] = _clipped(grey + tints[0, x], 65535)
                row[3 * x + 1] = _clipped(grey + tints[1, x], 65535)
                row[3 * x + 2] = _clipped(grey + tints[2, x], 65535)

    return lift


@cache
def paster(down: int, across: int) -> Callable[..., None]:
    @_compiled
    def paste(
        plane: np.ndarray, rgb: np.ndarray, cells: np.ndarray, side: int, mix: np.ndarray, top: int
    ) -> None:
        """Set the samples that lie wholly in masked cells. `mix` weighs RGB, then has an offset."""
        (height, width), rows = rgb.shape[:2], rgb.reshape(len(rgb), -1)
        by_red, by_green, by_blue = mix[:3] / np.float32(down * across)
        offset, cell_rows, runs = mix[3], (-1, -1), np.empty((0, 2), np.int64)
        for y in range(min(len(plane), -(-height // down))):
            upper, lower = y * down // side, min(y * down + down - 1, height - 1) // side
            if (upper, lower) != cell_rows:
                cell_rows, runs = (upper, lower), _runs(cells[upper] & cells[lower], side, width)
            for n in range(len(runs)):
                end = -(-width // across) if runs[n, 1] == width else runs[n, 1] // across
                for x in range(-(-runs[n, 0] // across), end):
                    red = green = blue = 0
                    for i in range(down * across):
                        row = np.uint64(min(y * down + i // across, height - 1))
                        at = 3 * (min(x * across + i % across, width - 1) if i else x * across)
                        red += rows[row, np.uint64(at)]
                        green += rows[row, np.uint64(at + 1)]
                        blue += rows[row, np.uint64(at + 2)]
                    level = by_red * np.float32(red) + by_green * np.float32(green) + offset
                    plane[y, np.uint64(x)] = _clipped(level + by_blue * np.float32(blue), top)

    return paste


@_compiled
def _runs(cells: np.ndarray, side: int, width: int) -> np.ndarray:
    """The first pixel of each run of masked cells, and the pixel after its last."""
    edges, count, inside = np.empty(len(cells) + 2, np.int64), 0, False
    for x in range(len(cells)):
        edges[count] = min(x * side, width)
        count, inside = count + (cells[x] != inside), cells[x]
    edges[count] = width
    return edges[: count + inside].reshape(-1, 2)


@numba.njit(inline="always")
def _clipped(level: np.float32, top: int) -> np.int32:
    return np.int32(min(max(level + np.float32(0.5), np.float32(0)), np.float32(top)))

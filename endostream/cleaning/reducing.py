"""Reduce a frame on the CPU, in one pass over its pixels."""

from collections.abc import Callable
from functools import cache

import numba
import numpy as np


def reduce(frame: np.ndarray, factor: int, scale: float, cells: np.ndarray) -> None:
    """Fill `cells` with each block's mean RGB and peak whiteness, times `scale`, as 8 bits."""
    _kernel(factor)(frame.reshape(len(frame), -1), np.float32(scale), cells)


@cache
def _kernel(factor: int) -> Callable[..., None]:
    """The factor is a constant of the kernel, so that its loops unroll into vector code."""

    @numba.njit(nogil=True, cache=True, fastmath=True)
    def reduce_rows(rows: np.ndarray, scale: np.float32, cells: np.ndarray) -> None:
        height, samples = rows.shape
        columns = -(-samples // (3 * factor))
        sums = np.empty(columns * 3 * factor, np.uint32)
        peaks = np.empty(columns * 3 * factor, rows.dtype)
        line = np.zeros(cells.shape[1] * 8, np.uint8)
        mean_scale = scale / np.float32(factor * factor)
        for y in range(-(-height // factor)):
            sums[:] = 0
            peaks[:] = 0
            for step in range(factor):
                row = rows[min(y * factor + step, height - 1)]
                for i in range(samples):
                    sums[i] += row[i]
                # Only every third of these is a pixel's whiteness, but skipping is slower.
                green, blue = row[1:], row[2:]
                for i in range(samples - 2):
                    peaks[i] = max(peaks[i], min(row[i], green[i], blue[i]))
            for i in range(samples, len(sums)):  # a ragged last block repeats its edge
                sums[i] = sums[i - 3]
            for x in range(columns):
                start = x * 3 * factor
                for channel in range(3):
                    total = np.uint32(0)
                    for step in range(factor):
                        total = np.uint32(total + sums[start + 3 * step + channel])
                    mean = np.float32(total) * mean_scale + np.float32(0.5)
                    line[4 * x + channel] = np.int32(min(mean, np.float32(255)))
                peak = peaks[start]
                for step in range(1, factor):
                    peak = max(peak, peaks[start + 3 * step])
                level = np.float32(peak) * scale + np.float32(0.5)
                line[4 * x + 3] = np.int32(min(level, np.float32(255)))
            cells[y // 2].view(np.uint64)[:, y % 2] = line.view(np.uint64)

    return reduce_rows

"""Copying pixels that lie at any strides. NumPy takes 20 times as long over most such views."""

from collections.abc import Callable
from functools import cache

import numba
import numpy as np
from numpy.lib.stride_tricks import as_strided

_LONGEST_STEP = 16  # samples; each shorter step from pixel to pixel gets a kernel of its own


def rgb_view(pixels: np.ndarray, order: str) -> np.ndarray:
    return pixels[..., 2::-1] if order.startswith("bgr") else pixels[..., :3]


def pack(pixels: np.ndarray, packed: np.ndarray) -> None:
    """`packed[...] = pixels`, where `packed` is contiguous."""
    steps = down, across, deep = [stride // pixels.itemsize for stride in pixels.strides]
    has_whole_rows = pixels[0].flags.c_contiguous
    if has_whole_rows or abs(across) > _LONGEST_STEP or not pixels.flags.aligned:
        packed[...] = pixels
        return
    forwards = pixels[tuple(slice(None, None, -1 if step < 0 else 1) for step in steps)]
    spans = [step * (side - 1) for step, side in zip(steps, pixels.shape, strict=True)]
    memory = as_strided(forwards, (sum(map(abs, spans)) + 1,), (pixels.itemsize,), writeable=False)
    first = -sum(span for span in spans if span < 0)
    kernel = _kernel(pixels.shape[2], across, deep if abs(deep) == 1 else 0)
    kernel(memory, first, down, deep, packed.reshape(len(packed), -1))


@cache
def _kernel(channels: int, across: int, known_depth: int) -> Callable[..., None]:
    """Only constant steps become vector code. Planes lie a `deep` apart that is not known."""

    @numba.njit(nogil=True, cache=True)
    def pack_rows(memory: np.ndarray, first: int, down: int, deep: int, rows: np.ndarray) -> None:
        for y in range(len(rows)):
            row, start = rows[y], first + y * down
            for x in range(len(row) // channels):
                for c in range(channels):
                    at = start + x * across + c * (known_depth or deep)
                    row[np.uint64(channels * x + c)] = memory[np.uint64(at)]

    return pack_rows

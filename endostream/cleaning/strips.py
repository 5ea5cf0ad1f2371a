"""Moving tiles between a full-size frame and the detail network's strip.

A frame is passed as its rows, H×3W. Unsigned indices spare Numba a check that stops vector code.
"""

from collections.abc import Callable
from functools import cache

import numba
import numpy as np

from endostream.nets.geometry import HALO, MID_GREY, STRIP_LENGTH, TILE_HEIGHT

_SPAN = TILE_HEIGHT + 2 * HALO
_compiled = numba.njit(nogil=True, cache=True, fastmath={"contract", "reassoc", "nsz", "arcp"})


@_compiled
def fill_picture(fill: np.ndarray, picture: np.ndarray) -> float:
    """Unpack the fill's cells to 8-bit pixels. Returns its sum, which shows any NaN."""
    total = np.float32(0)
    line = np.empty(fill.shape[1], np.uint8)
    pairs, pixels = line.view(np.uint64), picture.view(np.uint64)
    for y in range(len(fill)):
        row = fill[y]
        for i in range(len(line)):
            total += row[i]
            level = row[i] * np.float32(MID_GREY) + np.float32(MID_GREY + 0.5)
            line[i] = min(max(np.int32(level), np.int32(0)), np.int32(255))
        for x in range(pixels.shape[1]):
            pixels[2 * y, x], pixels[2 * y + 1, x] = pairs[2 * x], pairs[2 * x + 1]
    return float(total)


@_compiled
def enlarging_taps(pixels: int, factor: int) -> np.ndarray:
    """For each block, from −HALO: its two reduced pixels, and the second one's share of 256."""
    last = pixels * factor // 2 - 1
    taps = np.empty((last + 1 + _SPAN, 3), np.uint32)
    for i in range(len(taps)):
        place = max((512 * min(max(i - HALO, 0), last) + 256) // factor - 128, 0)
        taps[i, 0], taps[i, 1] = place >> 8, min((place >> 8) + 1, pixels - 1)
        taps[i, 2] = place & 255
    return taps


@numba.njit(inline="always")
def mixed(first: np.uint32, second: np.uint32, share: np.uint32) -> np.uint32:
    """Interpolate four bytes at once, two in each half of the work."""
    even, half, rest = np.uint32(0x00FF00FF), np.uint32(0x00800080), np.uint32(256) - share
    eight = np.uint32(8)
    low = ((first & even) * rest + (second & even) * share + half) >> eight
    high = ((first >> eight) & even) * rest + ((second >> eight) & even) * share + half
    return np.uint32((low & even) | (high & ~even))


@_compiled
def gather_fill(
    picture: np.ndarray, down: np.ndarray, across: np.ndarray, tiles: np.ndarray, strip: np.ndarray
) -> None:
    """Enlarge the fill, bilinearly, into the last four bytes of each block."""
    pixels, words = picture.view(np.uint32), strip.view(np.uint32)
    wide = np.empty((2 * _SPAN + 2, STRIP_LENGTH), np.uint32)
    for n in range(len(tiles)):
        top, left, length, offset = tiles[n, 0], tiles[n, 1], tiles[n, 2], tiles[n, 3]
        first, span = down[top, 0], np.uint64(length + 2 * HALO)
        for y in range(first, down[top + _SPAN - 1, 1] + 1):
            for x in range(span):
                at = np.uint64(left) + x
                wide[y - first, x] = mixed(
                    pixels[y, across[at, 0]], pixels[y, across[at, 1]], across[at, 2]
                )
        for y in range(_SPAN):
            upper, lower = down[top + y, 0] - first, down[top + y, 1] - first
            for x in range(span):
                pixel = mixed(wide[upper, x], wide[lower, x], down[top + y, 2])
                words[y, np.uint64(offset) + x, 3] = pixel


@_compiled
def gather_frame(rows: np.ndarray, scale: np.float32, tiles: np.ndarray, strip: np.ndarray) -> None:
    """Copy each block's four pixels, times `scale`, into its first twelve bytes."""
    height, width = rows.shape[0], rows.shape[1] // 3
    line = np.empty(6 * STRIP_LENGTH, np.uint8)
    source, target = line.view(np.uint16), strip.view(np.uint16)
    for y in range(2 * _SPAN):
        end = np.uint64(0)
        for n in range(len(tiles)):
            top, left = 2 * (tiles[n, 0] - HALO), 2 * (tiles[n, 1] - HALO)
            pixels, start = 2 * (tiles[n, 2] + 2 * HALO), np.uint64(6 * tiles[n, 3])
            row = min(top + y if top + y >= 0 else y % 2, height - 1)
            end = start + np.uint64(3 * pixels)
            if left < 0 or left + pixels > width:
                for x in range(pixels):
                    column = min(left + x if left + x >= 0 else x % 2, width - 1)
                    for c in range(3):
                        line[6 * tiles[n, 3] + 3 * x + c] = _level(rows[row, 3 * column + c], scale)
            elif scale == 1:
                for i in range(np.uint64(3 * pixels)):
                    line[start + i] = rows[row, np.uint64(3 * left) + i]
            else:
                for i in range(np.uint64(3 * pixels)):
                    line[start + i] = _level(rows[row, np.uint64(3 * left) + i], scale)
        for x in range(np.int64(end) // 6):
            for i in range(3):
                target[y >> 1, x, 3 * (y & 1) + i] = source[3 * x + i]


@numba.njit(inline="always")
def _level(sample: int, scale: np.float32) -> np.int32:
    return np.minimum(np.int32(np.float32(sample) * scale + np.float32(0.5)), np.int32(255))


@_compiled
def plain_change(strip: np.ndarray, changes: np.ndarray) -> None:
    """Stand in for the detail network: go to the enlarged fill, as far as the glare covers."""
    for y in range(TILE_HEIGHT):
        for x in range(changes.shape[1]):
            share = min(np.float32(strip[y + HALO, x + HALO, 15]) / np.float32(100), np.float32(1))
            share /= np.float32(MID_GREY)
            for i in range(12):
                fill = np.float32(strip[y + HALO, x + HALO, 12 + i % 3])
                changes[y, x, i] = (fill - np.float32(strip[y + HALO, x + HALO, i])) * share


@cache
def scatterer(order: str) -> Callable[..., float]:
    """The channels' order is a constant of the kernel, so that its loops stay vector code."""
    step, swapped = len(order), order.startswith("bgr")

    @_compiled
    def scatter(
        changes: np.ndarray,
        gain: np.float32,
        mask: np.ndarray,
        factor: int,
        tiles: np.ndarray,
        white: int,
        rows: np.ndarray,
    ) -> float:
        """Add each masked block's change, times `gain`, to the frame. Returns the changes' sum."""
        height, samples = rows.shape
        total, pair = np.float32(0), 2 * step
        lines = np.zeros((2, pair * STRIP_LENGTH), np.float32)  # alpha's change stays 0
        for n in range(len(tiles)):
            top, left, length, offset = tiles[n, 0], tiles[n, 1], tiles[n, 2], tiles[n, 3]
            start = np.uint64(pair * left)
            count = np.uint64(min(pair * length, samples - pair * left))
            for y in range(min(TILE_HEIGHT, (height + 1) // 2 - top)):
                cell_row, cell, within = (top + y) // factor, left // factor, 0
                for x in range(length):  # a tile starts at a cell's edge
                    block_gain = gain if mask[cell_row, cell] else np.float32(0)
                    for i in range(6):
                        at = pair * x + step * (i // 3) + (2 - i % 3 if swapped else i % 3)
                        lines[0, at] = changes[y, np.uint64(offset + x), i] * block_gain
                        lines[1, at] = changes[y, np.uint64(offset + x), 6 + i] * block_gain
                    cell, within = (cell + 1, 0) if within == factor - 1 else (cell, within + 1)
                for half in range(min(2, height - 2 * (top + y))):
                    row = 2 * (top + y) + half
                    for i in range(count):
                        total += lines[half, i]
                        level = np.float32(rows[row, start + i]) + lines[half, i] + np.float32(0.5)
                        whole = max(np.int32(level), np.int32(0))
                        rows[row, start + i] = min(whole, np.int32(white))
        return float(total)

    return scatter

"""Tiles: the parts of a full-size frame that the mask touches, to and from the detail network.

A frame is passed as its rows, H×3W. A tile's place is its top left block.
"""

import numba
import numpy as np

from endostream.nets.geometry import HALO, MID_GREY, TILE

_SPAN = TILE + 2 * HALO
_compiled = numba.njit(nogil=True, cache=True, fastmath={"contract", "reassoc", "nsz", "arcp"})


@_compiled
def touched(mask: np.ndarray, factor: int, height: int, width: int) -> np.ndarray:
    """The places of the tiles that hold a masked cell, in reading order."""
    grid = np.zeros((-(-height // (2 * TILE)), -(-width // (2 * TILE))), np.bool_)
    for y in range(mask.shape[0]):
        for x in range(mask.shape[1]):
            if mask[y, x]:
                for row in range(y * factor // TILE, ((y + 1) * factor - 1) // TILE + 1):
                    for column in range(x * factor // TILE, ((x + 1) * factor - 1) // TILE + 1):
                        grid[min(row, len(grid) - 1), min(column, grid.shape[1] - 1)] = True
    return np.argwhere(grid) * TILE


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


@numba.njit(inline="always")
def _taps(start: int, last: int, factor: int, limit: int, taps: np.ndarray) -> None:
    """For each block of a tile, its two reduced pixels and the second one's share of 256."""
    for i in range(_SPAN):
        block = min(max(start + i - HALO, 0), last)
        place = max((512 * block + 256) // factor - 128, 0)
        taps[i, 0], taps[i, 1], taps[i, 2] = place >> 8, min((place >> 8) + 1, limit), place & 255


@numba.njit(inline="always")
def _mixed(first: np.uint32, second: np.uint32, share: np.uint32) -> np.uint32:
    """Interpolate four bytes at once, two in each half of the work."""
    even, half, rest = np.uint32(0x00FF00FF), np.uint32(0x00800080), np.uint32(256) - share
    eight = np.uint32(8)
    low = ((first & even) * rest + (second & even) * share + half) >> eight
    high = ((first >> eight) & even) * rest + ((second >> eight) & even) * share + half
    return np.uint32((low & even) | (high & ~even))


@_compiled
def gather_fill(picture: np.ndarray, factor: int, places: np.ndarray, tiles: np.ndarray) -> None:
    """Enlarge the fill, bilinearly, into the last four bytes of each block."""
    pixels, words = picture.view(np.uint32), tiles.view(np.uint32)
    rows, columns = pixels.shape
    down, across = np.empty((_SPAN, 3), np.uint32), np.empty((_SPAN, 3), np.uint32)
    wide = np.empty((2 * _SPAN + 2, _SPAN), np.uint32)
    for n in range(len(places)):
        _taps(places[n, 0], rows * factor // 2 - 1, factor, rows - 1, down)
        _taps(places[n, 1], columns * factor // 2 - 1, factor, columns - 1, across)
        top = down[0, 0]
        for y in range(top, down[-1, 1] + 1):
            for x in range(_SPAN):
                wide[y - top, x] = _mixed(
                    pixels[y, across[x, 0]], pixels[y, across[x, 1]], across[x, 2]
                )
        for y in range(_SPAN):
            upper, lower, share = down[y, 0] - top, down[y, 1] - top, down[y, 2]
            for x in range(_SPAN):
                words[n, y, x, 3] = _mixed(wide[upper, x], wide[lower, x], share)


@_compiled
def gather_frame(
    rows: np.ndarray, scale: np.float32, places: np.ndarray, tiles: np.ndarray
) -> None:
    """Copy each block's four pixels, times `scale`, into its first twelve bytes."""
    height, width = rows.shape[0], rows.shape[1] // 3
    line = np.empty(6 * _SPAN, np.uint8)
    source, target = line.view(np.uint16), tiles.view(np.uint16)
    for n in range(len(places)):
        top, left = 2 * (places[n, 0] - HALO), 2 * (places[n, 1] - HALO)
        inside = left >= 0 and left + 2 * _SPAN <= width
        for y in range(2 * _SPAN):
            row = min(top + y if top + y >= 0 else y % 2, height - 1)
            if inside and scale == 1:
                start = np.uint64(3 * left)
                for i in range(6 * _SPAN):
                    line[i] = rows[row, start + np.uint64(i)]
            else:
                for x in range(2 * _SPAN):
                    column = min(left + x if left + x >= 0 else x % 2, width - 1)
                    for c in range(3):
                        level = np.float32(rows[row, 3 * column + c]) * scale + np.float32(0.5)
                        line[3 * x + c] = min(np.int32(level), np.int32(255))
            for x in range(_SPAN):
                for i in range(3):
                    target[n, y >> 1, x, 3 * (y & 1) + i] = source[3 * x + i]


@_compiled
def plain_change(tiles: np.ndarray, changes: np.ndarray) -> None:
    """Stand in for the detail network: go to the enlarged fill, as far as the glare covers."""
    for n in range(len(tiles)):
        for y in range(TILE):
            for x in range(TILE):
                block = tiles[n, y + HALO, x + HALO]
                share = min(np.float32(block[15]) * np.float32(2 / 255), np.float32(1))
                share /= np.float32(MID_GREY)
                for i in range(12):
                    changes[n, y, x, i] = (np.float32(block[12 + i % 3]) - block[i]) * share


@_compiled
def scatter(
    changes: np.ndarray,
    gain: np.float32,
    mask: np.ndarray,
    factor: int,
    places: np.ndarray,
    top: int,
    rows: np.ndarray,
) -> float:
    """Add each masked block's change, times `gain`, to the frame. Returns the changes' sum."""
    height, samples = rows.shape
    total = np.float32(0)
    gains, line = np.empty(6 * TILE, np.float32), np.empty(6 * TILE, np.float32)
    cells = np.arange(mask.shape[0] * factor + mask.shape[1] * factor + TILE) // factor
    for n in range(len(places)):
        start = 6 * places[n, 1]
        count, first = min(6 * TILE, samples - start), np.uint64(start)
        for y in range(min(2 * TILE, height - 2 * places[n, 0])):
            if y % 2 == 0:
                for x in range(TILE):
                    cell = min(cells[places[n, 1] + x], mask.shape[1] - 1)
                    block_gain = gain * mask[cells[places[n, 0] + y // 2], cell]
                    for i in range(6):
                        gains[6 * x + i] = block_gain
            for x in range(TILE):
                for i in range(6):
                    line[6 * x + i] = changes[n, y >> 1, x, 6 * (y & 1) + i]
            row = 2 * places[n, 0] + y
            for i in range(count):
                total += line[i]
                at = first + np.uint64(i)
                level = np.float32(rows[row, at]) + line[i] * gains[i] + np.float32(0.5)
                rows[row, at] = min(max(np.int32(level), np.int32(0)), np.int32(top))
    return float(total)

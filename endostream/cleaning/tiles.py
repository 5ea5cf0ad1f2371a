"""Tiles: the parts of a full-size frame that the mask touches, and their places in strips.

A tile is TILE_HEIGHT blocks high and as long as the mask runs. Tiles lie side by side in a strip,
each with its halo, so the detail network always takes one static shape with little waste.
"""

from collections.abc import Iterator

import numba
import numpy as np

from endostream.nets.geometry import HALO, STRIP_LENGTH, TILE_HEIGHT, Geometry

_LONGEST = 64  # blocks; the cap on detail takes or leaves whole tiles


def batches(mask: np.ndarray, size: Geometry, most: int) -> Iterator[tuple[np.ndarray, bool]]:
    """Each strip's tiles, and whether they get detail: past `most` strips, the central ones do.

    A tile is its top row, left column and length in blocks, and its offset in the strip.
    """
    tiles = _touched(mask, size.factor, -(-size.height // 2), -(-size.width // 2))
    spans = tiles[:, 2] + 2 * HALO
    detailed = np.ones(len(tiles), bool)
    if spans.sum() > most * STRIP_LENGTH:
        x, y = tiles[:, 1] + tiles[:, 2] // 2 - size.width // 4, tiles[:, 0] - size.height // 4
        order = np.argsort(x * x + y * y)
        detailed[order] = spans[order].cumsum() <= most * STRIP_LENGTH
    for kind in (True, False):
        chosen = tiles[detailed == kind]
        if len(chosen):
            for strip in np.split(chosen, _lay_out(chosen)):
                yield strip, kind


@numba.njit(nogil=True, cache=True)
def _touched(mask: np.ndarray, factor: int, rows: int, columns: int) -> np.ndarray:
    tiles = np.empty((-(-rows // TILE_HEIGHT) * mask.shape[1], 4), np.int64)
    band = np.empty(mask.shape[1], np.bool_)
    count = 0
    for top in range(0, rows, TILE_HEIGHT):
        band[:] = False
        for y in range(top // factor, (min(top + TILE_HEIGHT, rows) - 1) // factor + 1):
            band |= mask[y]
        first = count
        for x in np.flatnonzero(band):
            left = int(x) * factor
            right = min(left + factor, columns)
            start, length = tiles[count - 1, 1], tiles[count - 1, 2]
            # A gap narrower than two halos costs less to include than to leave out.
            if count > first and left - start - length <= 2 * HALO and right - start <= _LONGEST:
                tiles[count - 1, 2] = right - start
            elif left < right:
                tiles[count, 0], tiles[count, 1], tiles[count, 2] = top, left, right - left
                count += 1
    return tiles[:count]


@numba.njit(nogil=True, cache=True)
def _lay_out(tiles: np.ndarray) -> np.ndarray:
    """Set each tile's offset. Returns the indices at which a new strip starts."""
    offset = 0
    for tile in tiles:
        if offset + tile[2] + 2 * HALO > STRIP_LENGTH:
            offset = 0
        tile[3] = offset
        offset += tile[2] + 2 * HALO
    return np.flatnonzero(tiles[:, 3] == 0)[1:]

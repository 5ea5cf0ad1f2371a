"""The sizes that a frame takes on its way. This module needs no torch."""

import math
from dataclasses import dataclass
from typing import Self

HALO = 2  # blocks of 2×2 pixels that the detail network needs on each side
TILE_HEIGHT, STRIP_LENGTH = 8, 772  # in blocks; on the CPU, detail is restored a strip at a time
MID_GREY = 128  # the networks see (level − 128) / 128, which is exact in bf16
MEMORY_SECONDS = 0.2
WHOLLY_RECALLED = 0.33  # the cover from which a pixel takes all that memory offers

_REDUCED_AREA = 270 * 480
# Few enough that mixed sizes share engines, and close to what common video reduces to.
_CANVAS_SIDES = (128, 240, 272, 288, 368, 432, 480, 576, 768, 1024, 2048, 4096, 8192)


@dataclass(frozen=True)
class Geometry:
    """A frame is reduced by `factor`, then padded with black to a canvas of 2×2 cells."""

    height: int
    width: int
    factor: int
    cells: tuple[int, int]

    @classmethod
    def of(cls, height: int, width: int) -> Self:
        factor = max(1, round(math.sqrt(height * width / _REDUCED_AREA)))
        rows, columns = (
            next(side for side in _CANVAS_SIDES if side * factor >= length) // 2
            for length in (height, width)
        )
        return cls(height, width, factor, (rows, columns))


Shape = tuple[int, ...]


def state_shapes(cells: tuple[int, int]) -> list[Shape]:
    return [(1, channels, *cells) for channels in (3, 1, 1)]


def input_shapes(
    cells: tuple[int, int], blocks: Shape = (TILE_HEIGHT, STRIP_LENGTH - 2 * HALO)
) -> dict[str, list[Shape]]:
    """What each graph takes, on a canvas of `cells` and a picture of `blocks`, less its halo."""
    reduced, colour, plane = (1, *cells, 16), (1, 3, *cells), (1, 1, *cells)
    rows, columns = blocks
    return {
        "detect": [reduced],
        "smooth": [colour, plane, plane, plane, (3,), *state_shapes(cells)],
        "remove": [reduced, (1, *cells, 4), plane],
        "detail": [(1, rows + 2 * HALO, columns + 2 * HALO, 16)],
    }

"""What cleaning one frame gives."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from endostream.nets.geometry import Geometry


class Findings(NamedTuple):
    """Masks on the canvas of cells."""

    mask: np.ndarray
    found: np.ndarray  # the mask, and any glare that was too wide for it
    unrecovered: np.ndarray
    detected: np.ndarray  # glare, for each of a cell's four pixels
    monochrome: bool


@dataclass(frozen=True, eq=False)
class Result:
    """A cleaned frame, which is the caller's to keep. Masks are made when they are first read."""

    image: np.ndarray
    _found: Findings = field(repr=False)
    _geometry: Geometry = field(repr=False)

    @cached_property
    def mask(self) -> np.ndarray:
        """H×W bool, in whole 2×2 blocks: the only pixels that may differ from the frame."""
        return self._enlarged(self._found.mask, 2 * self._geometry.factor)

    @cached_property
    def glare(self) -> np.ndarray:
        """H×W bool: where glare was detected."""
        rows, columns = self._geometry.cells
        pixels = self._glare.reshape(rows, columns, 2, 2).swapaxes(1, 2)
        return self._enlarged(pixels.reshape(2 * rows, 2 * columns), self._geometry.factor)

    @cached_property
    def unrecovered(self) -> np.ndarray:
        """H×W bool: blown-out areas too wide to fill, which were left raw."""
        return self._enlarged(self._found.unrecovered, 2 * self._geometry.factor)

    @property
    def glare_share(self) -> float:
        """About the share of the frame that is glare, without making a full-size mask."""
        size = self._geometry
        pixels = np.count_nonzero(self._glare) * size.factor**2
        return min(1.0, pixels / (size.height * size.width))

    @property
    def passed_through(self) -> str | None:
        """Why the frame was left as it was, if it was."""
        return "monochrome" if self._found.monochrome else None

    @cached_property
    def _glare(self) -> np.ndarray:
        return self._found.detected & self._found.found[..., None]

    def _enlarged(self, mask: np.ndarray, times: int) -> np.ndarray:
        height, width = self._geometry.height, self._geometry.width
        wide = mask[: -(-height // times)].repeat(times, 1)[:, :width]
        return wide.repeat(times, 0)[:height]

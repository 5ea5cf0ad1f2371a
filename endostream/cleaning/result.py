"""What cleaning one frame gives."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, NamedTuple

import numpy as np

from endostream.nets.geometry import Geometry

if TYPE_CHECKING:  # with a default, a plain `Result` is that of an array
    from typing_extensions import TypeVar

    Image = TypeVar("Image", default=np.ndarray)
    Mask = TypeVar("Mask", default=np.ndarray)
else:
    from typing import TypeVar

    Image, Mask = TypeVar("Image"), TypeVar("Mask")


class Findings(NamedTuple):
    """Masks on the canvas of cells."""

    mask: np.ndarray
    found: np.ndarray  # the mask, and any glare that was too wide for it
    unrecovered: np.ndarray
    detected: np.ndarray  # glare, for each of a cell's four pixels
    monochrome: bool


@dataclass(frozen=True, eq=False)
class Result(Generic[Image, Mask]):
    """A cleaned frame, which is the caller's to keep. Masks are made when they are first read."""

    image: Image
    _found: Findings = field(repr=False)
    _geometry: Geometry = field(repr=False)
    _as_mask: Callable[[np.ndarray], Any] = field(default=np.asarray, repr=False)

    @cached_property
    def mask(self) -> Mask:
        """H×W bool, in whole 2×2 blocks: the only pixels that may differ from the frame."""
        return self._enlarged(*self.mask_cells)

    @cached_property
    def glare(self) -> Mask:
        """H×W bool: where glare was detected."""
        rows, columns = self._geometry.cells
        pixels = self._glare.reshape(rows, columns, 2, 2).swapaxes(1, 2)
        return self._enlarged(pixels.reshape(2 * rows, 2 * columns), self._geometry.factor)

    @cached_property
    def unrecovered(self) -> Mask:
        """H×W bool: blown-out areas too wide to fill, which were left raw."""
        return self._enlarged(self._found.unrecovered, 2 * self._geometry.factor)

    @property
    def glare_share(self) -> float:
        """About the share of the frame that is glare, without making a full-size mask."""
        size = self._geometry
        pixels = np.count_nonzero(self._glare) * size.factor**2
        return min(1.0, pixels / (size.height * size.width))

    @property
    def mask_cells(self) -> tuple[np.ndarray, int]:
        """The mask at no cost: one bool for each square of pixels, and the side of a square."""
        return self._found.mask, 2 * self._geometry.factor

    @property
    def passed_through(self) -> str | None:
        """Why the frame was left as it was, if it was."""
        return "monochrome" if self._found.monochrome else None

    @cached_property
    def _glare(self) -> np.ndarray:
        return self._found.detected & self._found.found[..., None]

    def _enlarged(self, mask: np.ndarray, times: int) -> Mask:
        height, width = self._geometry.height, self._geometry.width
        wide = mask[: -(-height // times)].repeat(times, 1)[:, :width]
        return self._as_mask(wide.repeat(times, 0)[:height])

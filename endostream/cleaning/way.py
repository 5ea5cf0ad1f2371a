"""A frame's way, which is the same on the CPU and on a GPU."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np

from endostream.cleaning.result import Findings
from endostream.engine.backend import Engine
from endostream.errors import BackendError
from endostream.nets.geometry import Geometry, state_shapes

if TYPE_CHECKING:
    from torch import Tensor

Array = TypeVar("Array")
Area = tuple[float, float, float, float]

WIDEST_FILL = 0.25  # of the frame's height


@dataclass(frozen=True)
class Options:
    white_level: int = 255
    keep: Sequence[Area] = ()
    clean_monochrome: bool = False
    order: str = "rgb"  # of a pixel's channels: rgb, bgr, rgba or bgra

    def __post_init__(self) -> None:
        if not 128 <= self.white_level <= 255:
            raise ValueError(f"white_level must be from 128 to 255, not {self.white_level}")
        for left, top, right, bottom in self.keep:
            if not (0 <= left < right <= 1 and 0 <= top < bottom <= 1):
                raise ValueError(
                    "an area to keep is left, top, right and bottom, as shares from 0 to 1, "
                    f"not {(left, top, right, bottom)}"
                )


class Way(ABC, Generic[Array]):
    """The buffers and the state for frames of one size and type."""

    def __init__(
        self, engine: Engine, geometry: Geometry, dtype: np.dtype, options: Options
    ) -> None:
        self.engine, self.geometry, self.dtype = engine, geometry, dtype
        self.order, self.graphs = options.order, dict(engine.graphs)
        self.shape = geometry.height, geometry.width, len(options.order)
        self.top = int(np.iinfo(dtype).max)
        self.to_levels = 255 / (self.top * options.white_level / 255)
        widest = WIDEST_FILL * geometry.height / (2 * geometry.factor)
        self.allowed = self.own(_allowed(geometry, options.keep))
        self.state = [self.own(np.zeros(s, np.float32)) for s in state_shapes(geometry.cells)]
        self.settings = self.own(np.array([0, widest, not options.clean_monochrome], np.float32))

    def follow(self, frame: Array, strength: Any) -> tuple[Array, Sequence[Array]]:
        """Reduce; detect and dilate; smooth; remove and inpaint; recall; restore and composite."""
        reduced = self.reduce(frame)
        glare, cover, *cells = self.graphs["detect"](reduced)
        mask, found, unrecovered, status, grid, trust = self.smooth(*cells)
        if self.can_skip(mask):
            image = self.pass_on(frame)
        else:
            (fill,) = self.graphs["remove"](reduced, cover, mask)
            fill = self.recall(reduced, fill, cover, mask, grid, trust)
            image = self.composite(frame, fill, mask, strength)
        return image, (status, mask, found, unrecovered, glare)

    def smooth(self, *cells: Array) -> Sequence[Array]:
        outputs = self.graphs["smooth"](*cells, self.allowed, self.settings, *self.state)
        for old, new in zip(self.state, outputs[-len(self.state) :], strict=True):
            old[...] = new
        return outputs[: -len(self.state)]

    def reset(self) -> None:
        for part in self.state:
            part[...] = 0

    def findings(self, outputs: Sequence[np.ndarray], *sums: float) -> Findings:
        """Copy what the graphs found. `sums` are of their outputs, and show any NaN among them."""
        (monochrome, evidence), mask, found, unrecovered, glare = outputs
        if not math.isfinite(evidence + sum(sums)):
            self.reset()
            raise BackendError("the engine gave a value that is not a number")
        mask, found, unrecovered = (each[0, 0] > 0 for each in (mask, found, unrecovered))
        return Findings(mask, found, unrecovered, glare[0] > 0, bool(monochrome))

    @abstractmethod
    def clean(
        self, frame: np.ndarray, elapsed: float, strength: float
    ) -> tuple[np.ndarray, Findings]:
        """`frame` may have any strides; the image is a new, contiguous array."""

    def clean_tensor(
        self, frame: "Tensor", elapsed: float, strength: float
    ) -> tuple["Tensor", Findings]:
        import torch

        image, findings = self.clean(frame.numpy(force=True), elapsed, strength)
        return torch.from_numpy(image).to(frame.device), findings

    @abstractmethod
    def warm_up(self) -> None:
        """Run everything once, so that the first frame is quick and a broken engine fails now."""

    @abstractmethod
    def own(self, array: np.ndarray) -> Any:
        """The array, in the form that the engine takes."""

    @abstractmethod
    def reduce(self, frame: Array) -> Array: ...

    @abstractmethod
    def recall(
        self, reduced: Array, fill: Array, cover: Array, mask: Array, grid: Array, trust: Array
    ) -> Array:
        """Lay tissue seen a moment ago over the fill, and remember the result."""

    @abstractmethod
    def composite(self, frame: Array, fill: Array, mask: Array, strength: Any) -> Array:
        """Restore detail over the enlarged fill, and put it into a copy, inside the mask only."""

    def can_skip(self, mask: Array) -> bool:
        """Whether nothing will change, if that can be known without waiting for a GPU."""
        return False

    def pass_on(self, frame: Array) -> Array:
        """Remember a frame that has no glare, and return a copy of it."""
        return frame


def _allowed(geometry: Geometry, keep: Sequence[Area]) -> np.ndarray:
    """1 for the cells that may change: those in the frame that touch no kept area."""
    rows, columns = (side / (2 * geometry.factor) for side in (geometry.height, geometry.width))
    allowed = np.zeros(geometry.cells, np.float32)
    allowed[: math.ceil(rows), : math.ceil(columns)] = 1
    for left, top, right, bottom in keep:
        down = slice(int(top * rows), math.ceil(bottom * rows))
        allowed[down, int(left * columns) : math.ceil(right * columns)] = 0
    return allowed[None, None]

"""Check an engine against eager PyTorch. This needs only torch and NumPy."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from endostream.cleaning.cleaner import open_way
from endostream.cleaning.result import Result
from endostream.cleaning.way import Options, Way
from endostream.engine import torch_backend
from endostream.engine.backend import Engine
from endostream.engine.weights import Weights
from endostream.errors import BackendError
from endostream.nets.geometry import Geometry

LEAST_OVERLAP, LEAST_DECIBELS = 0.95, 40.0


@dataclass(frozen=True)
class Agreement:
    overlap: float  # of the two masks: intersection over union
    decibels: float  # PSNR between the two pictures, where both masks are set

    @property
    def holds(self) -> bool:
        return self.overlap >= LEAST_OVERLAP and self.decibels >= LEAST_DECIBELS

    def __str__(self) -> str:
        return (
            f"masks overlap by {self.overlap:.1%} (at least {LEAST_OVERLAP:.0%} is needed) and "
            f"pictures agree to {self.decibels:.1f} dB (at least {LEAST_DECIBELS:.0f})"
        )


def compare(engine: Engine, weights: Weights, geometry: Geometry) -> Agreement:
    """Raises BackendError if the engine spoils a blank frame, or the reference finds no glare."""
    options = Options(clean_monochrome=True)
    tested, reference = (
        open_way(each, geometry, np.dtype(np.uint8), options)
        for each in (engine, torch_backend.load(weights, geometry, "f32"))
    )
    both = either = wanted = squares = 0
    for frame in glared_frames(geometry.height, geometry.width):
        ours, theirs = _cleaned(tested, frame), _cleaned(reference, frame)
        shared = ours.mask & theirs.mask
        both, either = both + shared.sum(), either + (ours.mask | theirs.mask).sum()
        squares += np.square(ours.image[shared].astype(np.int64) - theirs.image[shared]).sum()
        wanted += theirs.mask.sum()
    if not wanted:
        raise BackendError("the weights find no glare in the test frames, so nothing was checked")
    for level in (0, 255):
        blank = np.full((geometry.height, geometry.width, 3), level, np.uint8)
        if abs(_cleaned(tested, blank).image.mean() - level) > 16:
            raise BackendError(f"the engine spoils a frame in which every level is {level}")
    error = max(squares, 1) / (3 * max(both, 1))
    return Agreement(both / either, 10 * math.log10(255**2 / error))


def glared_frames(height: int, width: int, count: int = 3) -> Iterator[np.ndarray]:
    """Drifting mottled tissue, under glints of many sizes that move across it."""
    random = np.random.default_rng(0)
    unit = math.sqrt(height * width) / 360
    y, x = (np.arange(side, dtype=np.float32) / np.float32(unit) for side in (height, width))
    waves = random.uniform(-1, 1, (12, 3)) * (0.35, 0.35, 3)
    glints = random.uniform((0, 0, 0.8), (y[-1], x[-1], 3.5), (40, 3))
    for step in range(count):
        down = np.exp(1j * (waves[:, 0] * y[:, None] + waves[:, 2]))
        mottle = (down @ np.exp(1j * waves[:, 1:2] * (x + step))).real.astype(np.float32)
        tissue = np.array([175, 80, 70], np.float32) + 4 * mottle[..., None]
        rows = np.exp(-(((y[:, None] - glints[:, 0] - 3 * step) / glints[:, 2]) ** 2))
        columns = np.exp(-(((x - glints[:, 1:2]) / glints[:, 2:]) ** 2))
        opacity = np.minimum(2 * rows @ columns, 1).astype(np.float32)[..., None]
        yield (tissue + opacity * (255 - tissue)).round().astype(np.uint8)


def _cleaned(way: Way, frame: np.ndarray) -> Result:
    return Result(*way.clean(frame, 1 / 30, 1), way.geometry)

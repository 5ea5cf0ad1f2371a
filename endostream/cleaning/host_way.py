"""The frame's way on the CPU: 8-bit buffers, and full-size work only where the mask is."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from endostream.cleaning import recalling, strips, tiles
from endostream.cleaning.packing import pack, rgb_view
from endostream.cleaning.reducing import reduce
from endostream.cleaning.result import Findings
from endostream.cleaning.way import Options, Way
from endostream.engine.backend import Engine, Graph
from endostream.nets.geometry import HALO, MID_GREY, STRIP_LENGTH, TILE_HEIGHT, Geometry

_DETAILED_STRIPS_PER_FACTOR = 6  # bounds the time of a frame full of glints


class HostWay(Way[np.ndarray]):
    def __init__(
        self, engine: Engine, geometry: Geometry, dtype: np.dtype, options: Options
    ) -> None:
        super().__init__(engine, geometry, dtype, options)
        rows, columns = geometry.cells
        self.reduced = np.zeros((1, rows, columns, 16), np.uint8)
        self.fill = np.empty((2 * rows, 2 * columns * 4), np.uint8)
        self.memory, self.before = np.zeros((2, 2 * rows, 2 * columns), np.uint32)
        self.taps = [strips.enlarging_taps(2 * side, geometry.factor) for side in geometry.cells]
        self.lanes = [_Lane(graph) for graph in engine.detail_lanes]
        self.most_detailed = _DETAILED_STRIPS_PER_FACTOR * geometry.factor
        self.scatter = strips.scatterer(self.order)
        self.rgb = np.empty((*self.shape[:2], 3), dtype)  # for frames that are laid out otherwise
        self.skips = True

    def clean(
        self, frame: np.ndarray, elapsed: float, strength: float
    ) -> tuple[np.ndarray, Findings]:
        self.settings[0], self.total = elapsed, 0.0
        # Threads last one frame, so that a Cleaner needs no closing.
        with ThreadPoolExecutor(len(self.lanes), "endostream") as self.helpers:
            image, found = self.follow(frame, strength)
        return image, self.findings(found, self.total)

    def warm_up(self) -> None:
        self.skips = False
        self.clean(np.zeros(self.shape, self.dtype), 1, 1)
        self.skips = True
        mask = self.allowed[0, 0] > -1
        placed, _ = next(tiles.batches(mask, self.geometry, 1))
        for lane in self.lanes:
            for detailed in (True, False):
                self._restore(lane, placed, detailed, mask, np.float32(0))

    def own(self, array: np.ndarray) -> np.ndarray:
        return array

    def reduce(self, frame: np.ndarray) -> np.ndarray:
        """Reduce the frame and copy it, a band for each lane."""
        factor, self.image = self.geometry.factor, np.empty(self.shape, self.dtype)
        is_plain = self.order == "rgb" and frame.flags.c_contiguous
        self.source = (frame if is_plain else self.rgb).view()
        self.source.flags.writeable = False  # so that one compiled kernel serves every caller
        cells = -(-len(frame) // (2 * factor * len(self.lanes)))

        def band(index: int) -> None:
            rows = slice(index * cells * 2 * factor, (index + 1) * cells * 2 * factor)
            if len(frame[rows]):
                pack(frame[rows], self.image[rows])
                if not is_plain:
                    pack(rgb_view(self.image[rows], self.order), self.rgb[rows])
                reduce(self.source[rows], factor, self.to_levels, self.reduced[0, index * cells :])

        self._on_every_lane(band)
        return self.reduced

    def can_skip(self, mask: np.ndarray) -> bool:
        return self.skips and not mask.max()

    def pass_on(self, frame: np.ndarray) -> np.ndarray:
        recalling.remember(self.reduced[0], self.memory)
        return self.image

    def recall(
        self,
        reduced: np.ndarray,
        fill: np.ndarray,
        cover: np.ndarray,
        mask: np.ndarray,
        grid: np.ndarray,
        trust: np.ndarray,
    ) -> np.ndarray:
        self.total += strips.fill_picture(fill.reshape(len(reduced[0]), -1), self.fill)
        self.memory, self.before = self.before, self.memory
        recalling.remember(reduced[0], self.memory)
        cells = cover[0], mask[0, 0], grid[0], trust[0, 0]
        recalling.recall(self.fill.view(np.uint32), *cells, self.before, self.memory)
        return self.fill

    def composite(
        self, frame: np.ndarray, fill: np.ndarray, mask: np.ndarray, strength: float
    ) -> np.ndarray:
        if not strength:
            return self.image
        mask, gain = mask[0, 0] > 0, np.float32(strength * MID_GREY / self.to_levels)
        batches = iter(list(tiles.batches(mask, self.geometry, self.most_detailed)))

        def restore(index: int) -> float:
            return sum(self._restore(self.lanes[index], *batch, mask, gain) for batch in batches)

        self.total += sum(self._on_every_lane(restore))
        return self.image

    def _restore(
        self, lane: "_Lane", placed: np.ndarray, detailed: bool, mask: np.ndarray, gain: np.float32
    ) -> float:
        source, target = (each.reshape(len(each), -1) for each in (self.source, self.image))
        strips.gather_frame(source, np.float32(self.to_levels), placed, lane.strip)
        strips.gather_fill(self.fill, self.taps[0], self.taps[1], placed, lane.strip)
        changes = lane.changes(detailed)
        return self.scatter(changes, gain, mask, self.geometry.factor, placed, self.top, target)

    def _on_every_lane(self, work: Callable[[int], object]) -> list:
        others = [self.helpers.submit(work, index) for index in range(1, len(self.lanes))]
        return [work(0), *(other.result() for other in others)]


class _Lane:
    """What one thread needs to restore a strip of tiles."""

    def __init__(self, detail: Graph) -> None:
        self.detail = detail
        self.strip = np.zeros((TILE_HEIGHT + 2 * HALO, STRIP_LENGTH, 16), np.uint8)
        self.plain = np.zeros((TILE_HEIGHT, STRIP_LENGTH - 2 * HALO, 12), np.float32)

    def changes(self, detailed: bool) -> np.ndarray:
        if detailed:
            return self.detail(self.strip)[0][0]
        strips.plain_change(self.strip, self.plain)
        return self.plain

"""The frame's way on the CPU: 8-bit buffers, and full-size work only where the mask is."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from endostream.cleaning import tiles
from endostream.cleaning.reducing import reduce
from endostream.cleaning.result import Findings
from endostream.cleaning.way import Options, Way
from endostream.engine.backend import Engine, Graph
from endostream.nets.geometry import HALO, MID_GREY, TILE, TILES_PER_BATCH, Geometry

_DETAILED_TILES_PER_FACTOR = 5 * TILES_PER_BATCH  # bounds the time of a frame full of glints


class HostWay(Way[np.ndarray]):
    def __init__(
        self, engine: Engine, geometry: Geometry, dtype: np.dtype, options: Options
    ) -> None:
        super().__init__(engine, geometry, dtype, options)
        rows, columns = geometry.cells
        self.reduced = np.zeros((1, rows, columns, 16), np.uint8)
        self.fill = np.empty((2 * rows, 2 * columns * 4), np.uint8)
        self.lanes = [_Lane(graph) for graph in engine.detail_lanes]
        self.most_detailed = _DETAILED_TILES_PER_FACTOR * geometry.factor
        self.skips = True

    def clean(
        self, frame: np.ndarray, elapsed: float, strength: float
    ) -> tuple[np.ndarray, Findings]:
        self.settings[0], self.total = elapsed, 0.0
        frame = frame.view()
        frame.flags.writeable = False  # so that one compiled kernel serves every caller
        # Threads last one frame, so that a Cleaner needs no closing.
        with ThreadPoolExecutor(len(self.lanes), "endostream") as self.helpers:
            image, found = self.follow(frame, strength)
        return image, self.findings(found, self.total)

    def warm_up(self) -> None:
        self.skips = False
        self.clean(np.zeros((self.geometry.height, self.geometry.width, 3), self.dtype), 1, 1)
        self.skips = True
        corner = np.zeros((1, 2), np.int64)
        for lane in self.lanes:
            for detailed in (True, False):
                self._restore(lane, corner, detailed, self.allowed[0, 0] > 0, np.float32(0))

    def own(self, array: np.ndarray) -> np.ndarray:
        return array

    def reduce(self, frame: np.ndarray) -> np.ndarray:
        """Reduce the frame and copy it, a band for each lane."""
        factor, self.source, self.image = self.geometry.factor, frame, np.empty_like(frame)
        cells = -(-len(frame) // (2 * factor * len(self.lanes)))

        def band(index: int) -> None:
            rows = slice(index * cells * 2 * factor, (index + 1) * cells * 2 * factor)
            if len(frame[rows]):
                reduce(frame[rows], factor, self.to_levels, self.reduced[0, index * cells :])
                self.image[rows] = frame[rows]

        self._on_every_lane(band)
        return self.reduced

    def can_skip(self, mask: np.ndarray) -> bool:
        return self.skips and not mask.max()

    def copy(self, frame: np.ndarray) -> np.ndarray:
        return self.image

    def composite(
        self, frame: np.ndarray, fill: np.ndarray, mask: np.ndarray, strength: float
    ) -> np.ndarray:
        mask, gain = mask[0, 0] > 0, np.float32(strength * MID_GREY / self.to_levels)
        self.total += tiles.fill_picture(fill.reshape(len(mask), -1), self.fill)
        batches = iter(list(self._batches(mask)))

        def restore(index: int) -> float:
            return sum(self._restore(self.lanes[index], *batch, mask, gain) for batch in batches)

        self.total += sum(self._on_every_lane(restore))
        return self.image

    def _batches(self, mask: np.ndarray) -> Iterator[tuple[np.ndarray, bool]]:
        """Places of tiles, and whether they get detail. Past the cap, the most central do."""
        size = self.geometry
        places = np.ascontiguousarray(tiles.touched(mask, size.factor, size.height, size.width))
        parts = {True: places}
        if len(places) > self.most_detailed:
            distances = np.square(places - (size.height // 4, size.width // 4)).sum(1)
            inner = distances < np.partition(distances, self.most_detailed)[self.most_detailed]
            parts = {True: places[inner], False: places[~inner]}
        for detailed, part in parts.items():
            for start in range(0, len(part), TILES_PER_BATCH):
                yield part[start : start + TILES_PER_BATCH], detailed

    def _restore(
        self, lane: "_Lane", places: np.ndarray, detailed: bool, mask: np.ndarray, gain: np.float32
    ) -> float:
        factor = self.geometry.factor
        source, target = (each.reshape(len(each), -1) for each in (self.source, self.image))
        tiles.gather_frame(source, np.float32(self.to_levels), places, lane.tiles)
        tiles.gather_fill(self.fill, factor, places, lane.tiles)
        return tiles.scatter(lane.changes(detailed), gain, mask, factor, places, self.top, target)

    def _on_every_lane(self, work: Callable[[int], object]) -> list:
        others = [self.helpers.submit(work, index) for index in range(1, len(self.lanes))]
        return [work(0), *(other.result() for other in others)]


class _Lane:
    """What one thread needs to restore a batch of tiles."""

    def __init__(self, detail: Graph) -> None:
        self.detail = detail
        self.tiles = np.zeros((TILES_PER_BATCH, TILE + 2 * HALO, TILE + 2 * HALO, 16), np.uint8)
        self.plain = np.zeros((TILES_PER_BATCH, TILE, TILE, 12), np.float32)

    def changes(self, detailed: bool) -> np.ndarray:
        if detailed:
            return self.detail(self.tiles)[0]
        tiles.plain_change(self.tiles, self.plain)
        return self.plain

"""Training footage, decoded and marked once into a folder that is read a crop at a time."""

import copy
import hashlib
import json
import logging
from collections import defaultdict
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import filelock
import numpy as np
from tqdm import tqdm

from endostream.errors import EndostreamError
from endostream.files import written_whole
from endostream.recordings.recording import printable
from endostream.training.marks import (
    BrightRegions,
    Mark,
    lift_glare,
    mark_labelled,
    mark_unlabelled,
)
from endostream.training.pairs import Pair, write_pair
from endostream.training.pictures import read_frames, read_mask, read_picture
from endostream.training.recipe import Labels, Recipe
from endostream.training.sources import Source, list_footage

log = logging.getLogger(__name__)

LIFTED_SCALE = 127
_MARKING = Path(__file__).with_name("marks.py").read_bytes()  # a new rule means new marks
_RISE_OF_GLARE = 25  # levels, where a pair comes without its mask

Masker = Callable[[np.ndarray], np.ndarray]  # estimates a mask for a frame that has none


@dataclass(frozen=True)
class Frame:
    """A prepared frame. Its points are x, y pairs at which crops are worth taking."""

    key: str
    source: str
    index: int
    has_mask: bool
    glare_points: list[list[int]]
    wide_points: list[list[int]]
    thing_points: list[list[int]]
    has_clean: bool = False


class Footage:
    """All of `data`, or just `sources` in it. A cache is for one `masker` only."""

    def __init__(
        self,
        data: Path,
        recipe: Recipe,
        labels: Labels,
        cache: Path,
        sources: list[Source] | None = None,
        masker: Masker | None = None,
    ) -> None:
        self.cache = cache
        sources = sources or training_sources(data, labels, cache)
        cache.mkdir(parents=True, exist_ok=True)
        self.frames = [
            frame
            for source in tqdm(sources, "Reading footage", unit="file", disable=None)
            for frame in self._prepared(source, recipe.frames_per_clip, labels, masker)
        ]
        self._by_prefix = recipe.shares
        self.shares = _shares(self.frames, self._by_prefix)

    def with_only(self, frames: list[Frame]) -> Self:
        part = copy.copy(self)
        part.frames, part.shares = frames, _shares(frames, self._by_prefix)
        return part

    @property
    def pairs(self) -> list[Path]:
        return [self._pair_path(frame.key) for frame in self.frames if frame.has_clean]

    @property
    def shows_glare(self) -> bool:
        return any(frame.glare_points for frame in self.frames)

    def picture(self, frame: Frame) -> np.ndarray:
        """RGB and marks."""
        return np.load(self.cache / f"{frame.key}.npy", mmap_mode="r")

    def lifted(self, frame: Frame) -> np.ndarray:
        return np.load(self.cache / f"{frame.key}-glare.npy", mmap_mode="r")

    def _pair_path(self, key: str) -> Path:
        return self.cache / f"{key}-pair.npy"

    def _prepared(
        self, source: Source, count: int, labels: Labels, masker: Masker | None
    ) -> list[Frame]:
        own = [each.get(source.name, []) for each in (labels.things, labels.glare, labels.overlays)]
        files = filter(None, (source.path, source.mask, source.clean))
        stamps = [(path.stat().st_size, path.stat().st_mtime_ns) for path in files]
        inputs = repr((_MARKING, source.name, stamps, count, *own))
        key = hashlib.sha256(inputs.encode()).hexdigest()[:16]
        listing = self.cache / f"{key}.json"
        with filelock.FileLock(self.cache / ".lock"):  # a team's processes may share the folder
            if not listing.exists():
                numbered = {point[0] for point in own[0] + own[1]}
                frames = [
                    self._store(f"{key}-{index}", source, index, image, labels, masker)
                    for index, image in read_frames(source, count, numbered)
                ]
                with written_whole(listing) as partial:
                    partial.write_text(json.dumps([asdict(frame) for frame in frames]))
        return [Frame(**fields) for fields in json.loads(listing.read_text())]

    def _store(
        self,
        key: str,
        source: Source,
        index: int,
        image: np.ndarray,
        labels: Labels,
        masker: Masker | None,
    ) -> Frame:
        regions = BrightRegions(image)
        things, glare = (
            regions.at(_points_in(image, source.name, index, each))
            for each in (labels.things, labels.glare)
        )
        mask = read_mask(source.mask, image) if source.mask else None
        if source.clean:
            mask = self._store_pair(key, image, read_picture(source.clean, image), mask)
        if mask is None and masker:
            mask = masker(image)
        if mask is None:
            marks = mark_unlabelled(regions, things, glare)
        else:
            marks = mark_labelled(regions, mask)
        for x, y, width, height in labels.overlays.get(source.name, []):
            marks[y : y + height, x : x + width] = Mark.THING
        np.save(self.cache / f"{key}.npy", np.dstack([image, marks]))
        core = marks == Mark.GLARE
        if core.any():
            lifted = LIFTED_SCALE * lift_glare(image, marks, regions.unit)
            np.save(self.cache / f"{key}-glare.npy", lifted.round().astype(np.int8))
        return Frame(
            key,
            source.name,
            index,
            has_mask=mask is not None,
            glare_points=_some_points(core),
            wide_points=_some_points(core & glare),
            thing_points=_some_points((marks == Mark.THING) & regions.bright),
            has_clean=source.clean is not None,
        )

    def _store_pair(
        self, key: str, image: np.ndarray, clean: np.ndarray, mask: np.ndarray | None
    ) -> np.ndarray:
        if mask is None:
            mask = (image.astype(np.int16) - clean).mean(axis=2) > _RISE_OF_GLARE
        write_pair(self._pair_path(key), Pair(image, clean, mask, np.zeros_like(mask)))
        return mask


def training_sources(data: Path, labels: Labels, out: Path) -> list[Source]:
    listing = list_footage(data, skip=out)
    if strays := listing.strays:
        log.warning("%s", printable(f"{len(strays)} files belong to no image, such as {strays[0]}"))
    named = {*labels.things, *labels.glare, *labels.overlays}
    if absent := sorted(named - {source.name for source in listing.sources}):
        log.info("%d labelled files are not in %s, such as %s", len(absent), data, absent[0])
    return listing.sources


def refuse_without_glare(footage: Footage, data: Path) -> None:
    if not footage.shows_glare:
        raise EndostreamError(f"the footage in {data} shows no glare to learn from")


def _points_in(image: np.ndarray, name: str, index: int, labelled: dict) -> list[tuple[int, int]]:
    points = [(x, y) for frame, x, y in labelled.get(name, []) if frame == index]
    if any(x >= image.shape[1] or y >= len(image) for x, y in points):
        raise EndostreamError(f"a label for {name}, frame {index}, lies outside it")
    return points


def _some_points(where: np.ndarray, most: int = 24) -> list[list[int]]:
    points = np.argwhere(where)[:, ::-1]
    return points[:: max(1, len(points) // most)].tolist()


def _shares(frames: list[Frame], by_prefix: dict[str, float]) -> np.ndarray:
    """How often each frame is drawn. Those under no listed prefix share a weight of 1."""
    groups = defaultdict(list)
    for index, frame in enumerate(frames):
        groups[max(filter(frame.source.startswith, by_prefix), key=len, default="")].append(index)
    shares = np.zeros(len(frames))
    for prefix, members in groups.items():
        shares[members] = by_prefix.get(prefix, 1) / len(members)
    return shares / shares.sum()

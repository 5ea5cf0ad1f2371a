"""Training footage, decoded and marked once into a folder that is read a crop at a time."""

import hashlib
import json
import logging
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

import av
import cv2
import numpy as np
from tqdm import tqdm

from endostream.errors import EndostreamError
from endostream.files import written_whole
from endostream.training.marks import (
    BrightRegions,
    Mark,
    lift_glare,
    mark_labelled,
    mark_unlabelled,
)
from endostream.training.recipe import Labels, Recipe
from endostream.video.colour import to_rgb

log = logging.getLogger(__name__)

STILLS = {".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff"}
CLIPS = {".mp4", ".mov", ".mkv", ".avi", ".ts", ".mts", ".mpg", ".wmv", ".webm", ".mxf"}
LIFTED_SCALE = 127
_LOCAL_ONLY = {"protocol_whitelist": "file"}  # a playlist must not make us open a connection
_MARKING = Path(__file__).with_name("marks.py").read_bytes()  # a new rule means new marks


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


class Footage:
    def __init__(self, data: Path, recipe: Recipe, labels: Labels, cache: Path) -> None:
        self.cache = cache
        cache.mkdir(parents=True, exist_ok=True)
        sources = _sources(data)
        named = {*labels.things, *labels.glare, *labels.overlays}
        if absent := sorted(named - {path.relative_to(data).as_posix() for path in sources}):
            log.info("%d labelled files are not in %s, such as %s", len(absent), data, absent[0])
        self.frames = [
            frame
            for path in tqdm(sources, "Reading footage", unit="file", disable=None)
            for frame in self._prepared(data, path, recipe.frames_per_clip, labels)
        ]
        if not any(frame.glare_points for frame in self.frames):
            raise EndostreamError(f"the footage in {data} shows no glare to learn from")
        self.shares = _shares(self.frames, recipe.shares)

    def picture(self, frame: Frame) -> np.ndarray:
        """RGB and marks."""
        return np.load(self.cache / f"{frame.key}.npy", mmap_mode="r")

    def lifted(self, frame: Frame) -> np.ndarray:
        return np.load(self.cache / f"{frame.key}-glare.npy", mmap_mode="r")

    def _prepared(self, data: Path, path: Path, count: int, labels: Labels) -> list[Frame]:
        source = path.relative_to(data).as_posix()
        things, glare = labels.things.get(source, []), labels.glare.get(source, [])
        overlays, mask = labels.overlays.get(source, []), _mask_of(path)
        stamps = [(p.stat().st_size, p.stat().st_mtime_ns) for p in (path, mask) if p]
        inputs = repr((_MARKING, source, stamps, count, things, glare, overlays))
        key = hashlib.sha256(inputs.encode()).hexdigest()[:16]
        listing = self.cache / f"{key}.json"
        if not listing.exists():
            frames = []
            for index, image in read_frames(path, count, {p[0] for p in things + glare}):
                here = [[p[1:] for p in points if p[0] == index] for points in (things, glare)]
                if any(x >= image.shape[1] or y >= len(image) for x, y in here[0] + here[1]):
                    raise EndostreamError(f"a label for {source}, frame {index}, lies outside it")
                points = self._store(f"{key}-{index}", image, mask, overlays, *here)
                frames.append(Frame(f"{key}-{index}", source, index, bool(mask), *points))
            with written_whole(listing) as partial:
                partial.write_text(json.dumps([asdict(frame) for frame in frames]))
        return [Frame(**fields) for fields in json.loads(listing.read_text())]

    def _store(
        self,
        key: str,
        image: np.ndarray,
        mask: Path | None,
        overlays: list,
        things: list,
        glare: list,
    ) -> list[list[list[int]]]:
        regions = BrightRegions(image)
        if mask:
            marks = mark_labelled(regions, _read_mask(mask, image))
        else:
            marks = mark_unlabelled(regions, regions.at(things), regions.at(glare))
        for x, y, width, height in overlays:
            marks[y : y + height, x : x + width] = Mark.THING
        np.save(self.cache / f"{key}.npy", np.dstack([image, marks]))
        core = marks == Mark.GLARE
        if core.any():
            lifted = LIFTED_SCALE * lift_glare(image, marks, regions.unit)
            np.save(self.cache / f"{key}-glare.npy", lifted.round().astype(np.int8))
        wanted = (core, core & regions.at(glare), (marks == Mark.THING) & regions.bright)
        return [_some_points(where) for where in wanted]


def read_frames(path: Path, count: int, also: set[int]) -> Iterator[tuple[int, np.ndarray]]:
    """A still, or `count` frames spread over a clip and those numbered in `also`."""
    if path.suffix.lower() in STILLS:
        yield 0, _read_still(path)
        return
    try:
        with av.open(f"file:{path}", options=_LOCAL_ONLY) as clip:
            total = sum(1 for packet in clip.demux(video=0) if packet.size)
            wanted = also | set(np.linspace(0, total - 1, count).astype(int).tolist())
        with av.open(f"file:{path}", options=_LOCAL_ONLY) as clip:
            for index, frame in enumerate(clip.decode(video=0)):
                if index in wanted:
                    yield index, to_rgb(frame)
    except (av.FFmpegError, IndexError):
        raise EndostreamError(f"{path} is not video that can be read") from None


def _sources(data: Path) -> list[Path]:
    found = [
        path
        for path in sorted(data.rglob("*"))
        if path.suffix.lower() in STILLS | CLIPS
        and path.parent.name != "masks"
        and not path.name.startswith(".")
    ]
    if not found:
        raise EndostreamError(f"{data} holds no video or images")
    return found


def _mask_of(path: Path) -> Path | None:
    """A still in `images/` takes the mask of the same stem in `masks/` beside it."""
    if path.parent.name != "images":
        return None
    candidates = (path.parent.with_name("masks") / (path.stem + s) for s in sorted(STILLS))
    return next(filter(Path.exists, candidates), None)


def _read_still(path: Path) -> np.ndarray:
    image = cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)
    if image is None:
        raise EndostreamError(f"{path} is not an image that can be read")
    return image


def _read_mask(path: Path, image: np.ndarray) -> np.ndarray:
    levels = _read_still(path).max(axis=2)
    if levels.shape != image.shape[:2]:
        raise EndostreamError(f"{path} is not the size of its image")
    return levels > levels.max() / 2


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

"""Image files whose names count up, and recordings made of images."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from pathlib import Path

from av import VideoFrame

from endostream.recordings.orientation import matrix_of
from endostream.recordings.recording import FileError, Recording, counted
from endostream.recordings.stills import STILL_SUFFIXES, Still, opened_image, read_page, read_still
from endostream.video.colour import from_pixels
from endostream.video.encoding import Presentation

_PLACEHOLDER = re.compile(r"%(0\d)?d")
_LAST_NUMBER = re.compile(r"(.*?)([0-9]+)([^0-9]*)", re.DOTALL)


def is_pattern(path: Path) -> bool:
    """Whether the name is like `frame_%04d.png`."""
    return path.suffix.lower() in STILL_SUFFIXES and bool(_PLACEHOLDER.search(path.name))


def name_at(pattern: Path, number: int) -> Path:
    return pattern.with_name(_PLACEHOLDER.sub(lambda m: m[0] % number, pattern.name, count=1))


def files_matching(pattern: Path) -> list[Path]:
    """The existing files that a pattern names, in order of number."""
    before, _, after = _PLACEHOLDER.split(pattern.name, maxsplit=1)
    form = re.compile(f"{re.escape(before)}([0-9]+){re.escape(after)}")
    paths = pattern.parent.iterdir() if pattern.parent.is_dir() else ()
    numbers = sorted((int(m[1]), path) for path in paths if (m := form.fullmatch(path.name)))
    return [path for number, path in numbers if path == name_at(pattern, number)]


def number_of(path: Path) -> int:
    match = _LAST_NUMBER.fullmatch(path.stem)
    return int(match[2]) if match else 0


def series(paths: Iterable[Path]) -> list[list[Path]]:
    """Groups whose names differ only in their last number, each in order of that number."""
    groups: defaultdict[object, list[Path]] = defaultdict(list)
    for path in paths:
        match = _LAST_NUMBER.fullmatch(path.stem)
        groups[(path.parent, match[1], match[3], path.suffix) if match else path].append(path)
    return [sorted(group, key=number_of) for group in groups.values()]


class Images(Recording):
    """Pictures at a fixed rate. One that cannot be read leaves a gap."""

    def __init__(self, count: int, rate: Fraction, first: Still) -> None:
        matrix = matrix_of(first.orientation)
        self.presentation = Presentation(1 / rate, rate, display_matrix=matrix)
        self.start, self.end, self.frame_count = 0.0, float(count / rate), count
        self._unread = 0

    def read(self, start: float | None = None) -> Iterator[VideoFrame]:
        self._unread = 0
        first = min(max(0, int((start or 0) * self.presentation.rate)), self.frame_count - 1)
        for index, still in enumerate(self._stills(first), first):
            if still is None:
                self._unread += 1
                continue
            frame = from_pixels(still.pixels)
            frame.pts, frame.duration, frame.time_base = index, 1, self.presentation.time_base
            yield frame

    def damage(self) -> str | None:
        whole = counted(self.frame_count, "frame")
        return f"{self._unread} of {whole} could not be read" if self._unread else None

    def _stills(self, first: int) -> Iterator[Still | None]:
        raise NotImplementedError


class ImageFiles(Images):
    def __init__(self, paths: Sequence[Path], rate: Fraction) -> None:
        self._paths = paths
        first = next(filter(None, self._stills(0)), None) or read_still(paths[0])
        super().__init__(len(paths), rate, first)
        steps = {number_of(b) - number_of(a) for a, b in itertools.pairwise(paths)}
        if len(steps) > 1:
            self.notes = ["its numbers have gaps, which the video closes"]

    def _stills(self, first: int) -> Iterator[Still | None]:
        for path in self._paths[first:]:
            try:
                yield read_still(path)
            except (FileError, OSError):
                yield None


class TiffPages(Images):
    def __init__(self, path: Path, rate: Fraction) -> None:
        self._path = path
        with opened_image(path) as image:
            super().__init__(getattr(image, "n_frames", 1), rate, read_page(image, path))

    def _stills(self, first: int) -> Iterator[Still | None]:
        page = first
        while page < self.frame_count:
            try:
                with opened_image(self._path) as image:
                    while page < self.frame_count:
                        image.seek(page)
                        yield read_page(image, self._path)
                        page += 1
            except FileError:
                yield None
                page += 1

"""Reading stills, masks and a recording's frames, as 8-bit RGB."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from endostream.recordings.opening import open_recording
from endostream.recordings.orientation import upright
from endostream.recordings.recording import FileError, Recording, naming
from endostream.recordings.stills import read_still
from endostream.training.sources import Source
from endostream.video.colour import to_rgb

_WORTH_A_SEEK = 300  # frames


def read_picture(path: Path, like: np.ndarray | None = None) -> np.ndarray:
    with naming(path):
        still = read_still(path)
        picture = upright(still.rgb, still.orientation)
        _check_size(picture, like)
    return cv2.convertScaleAbs(picture, alpha=255 / np.iinfo(picture.dtype).max)


def read_mask(path: Path, like: np.ndarray) -> np.ndarray:
    """True over half the file's greatest level, whatever its depth, colour or transparency."""
    with naming(path):
        data = np.fromfile(path, np.uint8)
        stored = cv2.imdecode(data, cv2.IMREAD_UNCHANGED) if data.size else None
        if stored is None:
            raise FileError("not an image that can be read")
        if stored.shape[2:] == (4,):
            alpha = stored[..., 3].astype(np.float32)
            levels = stored[..., :3].max(axis=2) * alpha
            if not levels.any() and not alpha.all():  # painted in black on nothing
                levels = alpha
        else:  # only this way of reading turns it upright
            turned = cv2.imdecode(data, cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR)
            levels = np.atleast_3d(stored if turned is None else turned).max(axis=2)
        _check_size(levels, like)
    return levels > levels.max() / 2


def read_frames(source: Source, count: int, also: set[int]) -> Iterator[tuple[int, np.ndarray]]:
    """A still, or `count` frames spread over a recording and those numbered in `also`."""
    if source.is_still:
        yield 0, read_picture(source.path)
        return
    with naming(source.path), open_recording(source.path) as recording:
        total = recording.frame_count or sum(1 for _ in recording.frames())
        wanted = also | set(np.linspace(0, total - 1, count).astype(int).tolist())
        if total > _WORTH_A_SEEK * count and recording.end > recording.start and not also:
            yield from _by_seeking(recording, sorted(wanted), total)
            return
        for index, frame in enumerate(islice(recording.frames(), max(wanted) + 1)):
            if index in wanted:
                yield index, to_rgb(frame)


def _by_seeking(
    recording: Recording, wanted: list[int], total: int
) -> Iterator[tuple[int, np.ndarray]]:
    """Hours of video are not decoded for a few frames. These are numbered by their time."""
    for index in wanted:
        time = recording.start + (recording.end - recording.start) * (index - 0.5) / total
        for frame in islice((f for f in recording.frames(time) if f.time >= time), 1):
            yield index, to_rgb(frame)


def _check_size(picture: np.ndarray, like: np.ndarray | None) -> None:
    if like is not None and picture.shape[:2] != like.shape[:2]:
        sizes = ["{1}×{0}".format(*each.shape) for each in (picture, like)]
        raise FileError(f"it is {sizes[0]}, and its image {sizes[1]}")

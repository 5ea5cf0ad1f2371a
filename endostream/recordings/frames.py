"""Cleaning a decoded frame: by field if it is interlaced, and back into its own samples."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from av import Packet, VideoFrame

from endostream.cleaning import Cleaner, Result
from endostream.recordings.overlap import overlapped
from endostream.recordings.recording import Recording
from endostream.video.colour import Colour, to_planar
from endostream.video.compositing import lifted, paste
from endostream.video.encoding import Presentation


@dataclass(frozen=True)
class Decoded:
    frame: VideoFrame
    colour: Colour
    rgb: np.ndarray

    @classmethod
    def of(cls, frame: VideoFrame, colour: Colour) -> "Decoded":
        colour = colour.unless_tagged(frame)
        return cls(frame, colour, lifted(frame, colour))


@dataclass(frozen=True)
class Cleaned:
    raw: Decoded
    results: tuple[Result, ...]  # the frame's, or its top field's and its bottom field's

    @property
    def time(self) -> float:
        return self.raw.frame.time

    @property
    def glare_share(self) -> float:
        return sum(result.glare_share for result in self.results) / len(self.results)

    @property
    def passed_through(self) -> str | None:
        return self.results[0].passed_through

    def image(self) -> np.ndarray:
        return _woven([result.image for result in self.results])

    def unrecovered(self) -> np.ndarray:
        return _woven([result.unrecovered for result in self.results])

    def mask(self) -> np.ndarray:
        """Two fields share one mask, so it holds however their chroma is upsampled."""
        if len(self.results) == 1:
            return self.results[0].mask
        top, bottom = (result.mask for result in self.results)
        either = top.copy()
        either[: len(bottom)] |= bottom
        return _woven([either, either[: len(bottom)]])

    def frame(self) -> VideoFrame:
        """The source's samples, with cleaned ones inside the mask. This uses the raw frame up."""
        frame = to_planar(self.raw.frame)
        frame.make_writable()
        for field, result in enumerate(self.results):
            rows = slice(field, None, len(self.results))
            paste(frame, result.image, *result.mask_cells, self.raw.colour, rows)
        return frame


def clean_frame(cleaner: Cleaner, raw: Decoded, presentation: Presentation) -> Cleaned:
    frame = raw.frame
    if not (presentation.interlaced or frame.interlaced_frame) or frame.height < 4:
        return Cleaned(raw, (cleaner(raw.rgb, time=frame.time),))
    order = (0, 1) if presentation.top_first else (1, 0)
    times = frame.time, frame.time + float(0.5 / presentation.rate)
    results = {
        field: cleaner(raw.rgb[field::2], time=time)
        for field, time in zip(order, times, strict=True)
    }
    return Cleaned(raw, (results[0], results[1]))


@contextmanager
def only_watching(cleaner: Cleaner) -> Iterator[None]:
    """For frames that will not be shown. What a cleaner finds and remembers needs no strength."""
    strength, cleaner.strength = cleaner.strength, 0
    try:
        yield
    finally:
        cleaner.strength = strength


def clean_into(
    recording: Recording,
    items: Iterable[VideoFrame | Packet],
    cleaner: Cleaner,
    colour: Colour,
    write: Callable[[Cleaned | Packet], None],
) -> None:
    """Decode, clean and write side by side. `write` runs on a thread of its own."""

    def clean(item: Decoded | Packet) -> Cleaned | Packet:
        return (
            item if isinstance(item, Packet) else clean_frame(cleaner, item, recording.presentation)
        )

    decoded = (item if isinstance(item, Packet) else Decoded.of(item, colour) for item in items)
    with overlapped(decoded, clean, write) as written:
        deque(written, maxlen=0)


def _woven(fields: list[np.ndarray]) -> np.ndarray:
    if len(fields) == 1:
        return fields[0]
    top, bottom = fields
    whole = np.empty((len(top) + len(bottom), *top.shape[1:]), top.dtype)
    whole[0::2], whole[1::2] = top, bottom
    return whole

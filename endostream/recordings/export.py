"""Stills and clips from a recording under review."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from av import Packet, VideoFrame

from endostream.cleaning import RUN_UP_SECONDS
from endostream.files import written_whole
from endostream.recordings.frames import Cleaned, clean_into
from endostream.recordings.guard import Guard
from endostream.recordings.jobs import Settings, Task
from endostream.recordings.opening import files_of
from endostream.recordings.orientation import upright_aspect
from endostream.recordings.player import Subject
from endostream.recordings.playhead import INSTANT, Moment
from endostream.recordings.recording import FileError, Recording
from endostream.recordings.stills import STILL_SUFFIXES, Still, write_still
from endostream.recordings.writers import MUXERS, VideoWriter
from endostream.video.colour import from_rgb
from endostream.video.encoding import Presentation
from endostream.video.stamp import stamp

SOUND_LAG = 1.0  # seconds by which sound may follow its frames in a file

Compose = Callable[[Moment], np.ndarray]


def export_still(
    source: Path, path: Path, image: np.ndarray, aspect: float, weights_id: str
) -> None:
    """Image viewers assume square pixels, so others are stretched."""
    _check(source, path, STILL_SUFFIXES)
    if aspect != 1:
        image = cv2.resize(image, None, fx=max(1, aspect), fy=max(1, 1 / aspect))
    with written_whole(path) as hidden:
        write_still(hidden, Still(image), stamp(weights_id))


def export_clip(
    subject: Subject,
    path: Path,
    span: tuple[float, float],
    compose: Compose | None = None,
    progress: Callable[[float], None] = lambda share: None,
) -> list[str]:
    """Write the frames from one time to another, both included, and give notes for the user.

    `compose` makes each picture, if it is not just the cleaned frame. `progress` may raise.
    """
    _check(subject.source, path, tuple(MUXERS))
    (first, last), cleaner = span, subject.cleaner()
    with subject.recording() as recording, written_whole(path) as hidden:
        presentation = _composed(recording.presentation) if compose else recording.presentation
        origin = round(first / presentation.time_base) * presentation.time_base
        label = stamp(cleaner.weights_id)
        writer = VideoWriter(hidden, recording, label, presentation=presentation, origin=origin)

        def write(item: Cleaned | Packet) -> None:
            if isinstance(item, Packet):
                writer.write(item)
            elif item.time >= first - INSTANT:
                writer.write(_frame(item, recording, compose) if compose else item.frame())
                progress((item.time - first) / max(last - first, INSTANT))

        with writer:
            clean_into(recording, _excerpt(recording, first, last), cleaner, subject.colour, write)
            writer.finish()
        return [
            *recording.notes,
            *writer.losses,
            *writer.notes,
            *filter(None, [recording.cut_short()]),
        ]


def _check(source: Path, path: Path, suffixes: Iterable[str]) -> None:
    """The dialog has asked about replacing a file, but the recording itself is never replaced."""
    if path.suffix.lower() not in suffixes:
        raise FileError(f"the name must end in one of: {' '.join(suffixes)}")
    Guard(files_of(source), Settings(overwrite=True)).check(Task(source, path), is_recording=True)


def _excerpt(recording: Recording, first: float, last: float) -> Iterator[VideoFrame | Packet]:
    """The span's frames and sound, and before them the frames of the cleaner's run-up."""
    one_frame = float(1 / recording.presentation.rate)
    run_up = first - RUN_UP_SECONDS - one_frame
    for item in recording.read(run_up):
        if isinstance(item, Packet):
            if item.pts is not None and first <= item.pts * item.time_base < last + one_frame:
                yield item
        elif item.time > last + SOUND_LAG:
            return
        elif run_up <= item.time <= last + INSTANT:
            yield item


def _composed(source: Presentation) -> Presentation:
    """Composed pictures are upright and progressive."""
    return replace(source, aspect=upright_aspect(source), display_matrix=None, interlaced=False)


def _frame(cleaned: Cleaned, recording: Recording, compose: Compose) -> VideoFrame:
    source, image = cleaned.raw.frame, compose(Moment.of(cleaned, recording.presentation))
    is_even = image.shape[0] % 2 == image.shape[1] % 2 == 0
    frame = from_rgb(image, "yuv420p" if is_even else "yuv444p", cleaned.raw.colour)
    frame.pts, frame.duration = source.pts, source.duration
    frame.time_base = recording.presentation.time_base
    frame.color_primaries, frame.color_trc = source.color_primaries, source.color_trc
    return frame

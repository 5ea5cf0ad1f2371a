"""Any frame of a recording, cleaned as it would be if the recording had been played up to it."""

import bisect
import math
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from av import VideoFrame

from endostream.cleaning import RUN_UP_SECONDS, Cleaner
from endostream.recordings.frames import Cleaned, Decoded, clean_frame, clean_into, only_watching
from endostream.recordings.orientation import orientation_of, upright, upright_aspect
from endostream.recordings.recording import FileError, Recording
from endostream.video.colour import Colour
from endostream.video.deinterlace import Deinterlacer
from endostream.video.encoding import Presentation

INSTANT = 1e-6  # seconds; less than lies between any two frames
HELD_BYTES = 200_000_000  # of decoded frames, and again of cleaned ones, for stepping back
NEAR_SECONDS = 1.5  # up to this far ahead, decoding on is quicker than seeking


@dataclass(frozen=True)
class Moment:
    """A frame as a viewer should see it: upright, and without combing."""

    time: float
    raw: np.ndarray
    image: np.ndarray
    mask: np.ndarray
    aspect: float
    glare_share: float
    passed_through: str | None
    is_exact: bool = True  # False if frames just before it were skipped

    @classmethod
    def of(cls, cleaned: Cleaned, presentation: Presentation, is_exact: bool = True) -> "Moment":
        raw, image, mask = cleaned.raw.rgb, cleaned.image(), cleaned.mask()
        if len(cleaned.results) == 2:
            raw, image = (Deinterlacer()(x, True, presentation.top_first) for x in (raw, image))
            mask = cv2.dilate(mask.view(np.uint8), np.ones((3, 1), np.uint8)).view(bool)
        turn = orientation_of(presentation.display_matrix)
        raw, image, mask = (upright(pixels, turn) for pixels in (raw, image, mask))
        facts = cleaned.glare_share, cleaned.passed_through, is_exact
        return cls(cleaned.time, raw, image, mask, float(upright_aspect(presentation)), *facts)


class Playhead:
    """Used by one thread at a time."""

    def __init__(self, recording: Recording, cleaner: Cleaner, colour: Colour) -> None:
        self._recording, self._cleaner, self._colour = recording, cleaner, colour
        self._coming: Iterator[VideoFrame] = iter(())
        self._held: list[VideoFrame] = []  # consecutive
        self._moments: dict[float, Moment] = {}  # exact ones, oldest first
        recording.hurry()
        self.forget()

    def forget(self) -> None:
        """Call it when the cleaner's settings have changed."""
        self._moments.clear()
        self._cleaned = math.nan  # the last frame that the cleaner saw
        self._unbroken_since = math.inf  # it has seen every frame from this one on

    def at(self, time: float, *, may_skip: bool = False) -> Moment:
        """The frame that shows at `time`. With `may_skip`, it gets no run-up."""
        index = self._hold(time)
        found = self._held[index].time
        if not may_skip and self._held[0].time > self._run_up_start(found):
            self._restart(found)
            index = self._hold(found)
        return self._moments.get(found) or self._clean(index, may_skip)

    def before(self, time: float) -> Moment:
        return self.at(time - 2 * INSTANT)

    def time_after(self, time: float) -> float | None:
        """Of the next frame; None at the end."""
        following = self._hold(time) + 1
        return self._held[following].time if following < len(self._held) else None

    def _run_up_start(self, time: float) -> float:
        return max(self._recording.start, time - RUN_UP_SECONDS) + INSTANT

    def _restart(self, time: float) -> None:
        one_frame = float(1 / self._recording.presentation.rate)
        self._coming = self._recording.frames(time - RUN_UP_SECONDS - one_frame)
        self._held = []

    def _hold(self, time: float) -> int:
        """Decode until the frame after `time` is held, and give the index of the one at it."""
        time = max(time, self._recording.start) + INSTANT
        if not self._held or not self._held[0].time <= time <= self._held[-1].time + NEAR_SECONDS:
            self._restart(time)
        while not self._held or self._held[-1].time <= time:
            if (frame := next(self._coming, None)) is None:
                break
            self._release_old_frames()
            self._held.append(frame)
        if not self._held:
            raise FileError("no frame can be decoded here")
        return max(0, bisect.bisect_right(self._held, time, key=lambda frame: frame.time) - 1)

    def _release_old_frames(self) -> None:
        held = self._held
        while (
            len(held) > 2
            and held[1].time < held[-1].time - RUN_UP_SECONDS
            and len(held) * sum(plane.buffer_size for plane in held[0].planes) > HELD_BYTES
        ):
            del held[0]

    def _clean(self, index: int, may_skip: bool) -> Moment:
        time = self._held[index].time
        *run_up, last = self._frames_to_clean(index, may_skip)
        self._cleaned = math.nan  # in case the cleaner raises
        if run_up:
            with only_watching(self._cleaner):
                clean_into(self._recording, run_up, self._cleaner, self._colour, lambda _: None)
        raw = Decoded.of(last, self._colour)
        cleaned = clean_frame(self._cleaner, raw, self._recording.presentation)
        self._cleaned = time
        is_exact = self._unbroken_since <= self._run_up_start(time)
        moment = Moment.of(cleaned, self._recording.presentation, is_exact)
        if is_exact:
            self._moments[time] = moment
            if len(self._moments) * 2 * moment.raw.nbytes > HELD_BYTES:
                del self._moments[next(iter(self._moments))]
        return moment

    def _frames_to_clean(self, index: int, may_skip: bool) -> list[VideoFrame]:
        """The frame, and as few before it as bring the cleaner to the right state."""
        times = [frame.time for frame in self._held[: index + 1]]
        needed = self._run_up_start(times[-1])
        first = index - 1 if may_skip else bisect.bisect_right(times, needed) - 1
        first = max(0, first)
        if self._cleaned in times[first:index] and (may_skip or self._unbroken_since <= needed):
            return self._held[times.index(self._cleaned) + 1 : index + 1]
        if not (may_skip and self._cleaned < times[-1]):
            self._cleaner.reset()
        first = index if may_skip else first
        self._unbroken_since = times[first]
        return self._held[first : index + 1]

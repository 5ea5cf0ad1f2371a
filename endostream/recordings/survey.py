"""How much glare each part of a recording has: a rough outline first, then the detail."""

from collections.abc import Iterator
from contextlib import suppress

from av import VideoFrame

from endostream.cleaning import Cleaner
from endostream.errors import EndostreamError
from endostream.recordings.frames import Decoded, clean_frame, only_watching
from endostream.recordings.recording import Recording
from endostream.video.colour import Colour

PARTS = 1024
_UNKNOWN_LENGTH = 600  # seconds, assumed for a file that does not state its own
_LONGEST_READ_THROUGH = 1800  # seconds; of a longer recording only keyframes are measured


class Survey:
    """One thread measures; any may call `points`."""

    def __init__(self, recording: Recording, cleaner: Cleaner, colour: Colour) -> None:
        self._recording, self._cleaner, self._colour = recording, cleaner, colour
        self._length = recording.end - recording.start
        one_frame = float(1 / recording.presentation.rate)
        self._spacing = max((self._length or _UNKNOWN_LENGTH) / PARTS, one_frame)
        self._shares: dict[int, float] = {}
        self.is_done = False
        self.latest = recording.start  # the last frame met so far

    def points(self) -> list[tuple[float, float]]:
        """Seconds from the first frame, and the largest share of glare seen about then."""
        return sorted((part * self._spacing, share) for part, share in self._shares.copy().items())

    def note(self, time: float, share: float) -> None:
        part = self._part(time)
        self._shares[part] = max(share, self._shares.get(part, 0))
        self.latest = max(self.latest, time)

    def steps(self) -> Iterator[bool]:
        """Measure a little at each step, so that the thread is never long kept from other work."""
        with suppress(EndostreamError, OSError):  # which the player reports if it gets there
            yield from self._steps()
            self.is_done = True

    def _steps(self) -> Iterator[bool]:
        is_long = self._length > _LONGEST_READ_THROUGH
        for place in _coarse_to_fine(PARTS if is_long else min(32, int(self._length))):
            time = self._recording.start + place * self._length
            self._measure(next(self._recording.frames(time), None))
            yield True
        for frame in () if is_long else self._recording.frames():
            self._measure(frame)
            yield True

    def _part(self, time: float) -> int:
        return round((time - self._recording.start) / self._spacing)

    def _measure(self, frame: VideoFrame | None) -> None:
        if frame is None:
            return
        self.latest = max(self.latest, frame.time)
        if self._part(frame.time) not in self._shares:
            self._cleaner.reset()
            raw = Decoded.of(frame, self._colour)
            with only_watching(self._cleaner):
                cleaned = clean_frame(self._cleaner, raw, self._recording.presentation)
            self.note(frame.time, cleaned.glare_share)


def _coarse_to_fine(count: int) -> list[float]:
    """Shares of the length: 0, 1/2, 1/4, 3/4, 1/8 and so on."""
    return [int(f"{number:016b}"[::-1], 2) / 2**16 for number in range(count)]

"""The cleaner's own thread, so that one that hangs takes nothing else with it."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from queue import SimpleQueue

from endostream.cleaning import Cleaner, Result
from endostream.errors import BackendError, cause_of
from endostream.video.capture import Captured


@dataclass
class Job:
    frame: Captured
    prepares: bool = False  # the engine for this size has to be made first
    owed: bool = True  # the frame has been neither shown nor dropped yet


@dataclass(frozen=True)
class Outcome:
    result: Result | None = None
    cost: float = 0  # seconds
    error: str = ""
    has_engine: bool = True


class Worker:
    def __init__(self, cleaner: Cleaner) -> None:
        self.strength = cleaner.strength  # any thread may set it; it applies between frames
        self._cleaner = cleaner
        self._jobs: SimpleQueue[Job | None] = SimpleQueue()

    def submit(self, job: Job | None) -> None:
        """One job at a time, the next after its outcome. None ends the thread."""
        self._jobs.put(job)

    def run(self, done: Callable[[Outcome], None]) -> None:
        while job := self._jobs.get():
            done(self.do(job))

    def do(self, job: Job) -> Outcome:
        has_engine = not job.prepares
        try:
            if job.prepares:
                self._cleaner.prepare(*job.frame.image.shape[:2])
                has_engine = True
            return self._clean(job.frame)
        except Exception as error:  # whatever went wrong, the picture goes on
            return Outcome(error=cause_of(error), has_engine=has_engine)

    def _clean(self, frame: Captured) -> Outcome:
        began = time.monotonic()
        self._cleaner.strength = self.strength
        try:
            result = self._cleaner(frame.image, time=frame.time)
            if (result.image.shape, result.image.dtype) != (frame.image.shape, frame.image.dtype):
                raise BackendError("it returned something that is not a picture")
        except Exception:
            self._cleaner.reset()  # its memory of earlier frames may be spoilt too
            raise
        return Outcome(result, time.monotonic() - began)

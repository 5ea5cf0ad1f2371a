"""A cleaner and a source whose faults can be switched on, and ways to watch a pipeline."""

import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event
from types import SimpleNamespace

import numpy as np

from endostream.errors import BackendError
from endostream.live.pipeline import Pipeline
from endostream.video.capture import Captured, SourceError

FILL = (150, 60, 60)


def thresholded(image):
    mask = image[..., 2] > 230
    cleaned = image.copy()
    cleaned[mask] = FILL
    return SimpleNamespace(image=cleaned, mask=mask, passed_through=None)


class FakeCleaner:
    """Set `fault` to "compiling", "throw", "nan", "hang" or "slow", and back to None."""

    backend, weights_id = "fake", "none"

    def __init__(self, *_, strength=1.0, real=None, **__):
        self.strength, self.fault, self._real = strength, None, real
        if real:
            self.backend, self.weights_id = real.backend, real.weights_id

    def prepare(self, height, width):
        self._stay_while("compiling")
        if self._real:
            self._real.prepare(height, width)

    def reset(self):
        if self._real:
            self._real.reset()

    def __call__(self, frame, time=None):
        self._stay_while("hang")
        if self.fault == "throw":
            raise BackendError("the engine gave NaN")
        if self.fault == "nan":
            return SimpleNamespace(image=np.full(frame.shape, np.nan))
        if self.fault == "slow":
            Event().wait(0.06)
        return self._real(frame, time=time) if self._real else thresholded(frame)

    def _stay_while(self, fault):
        while self.fault == fault:
            time.sleep(0.005)


def noise(number, width=64, height=48):
    return np.random.default_rng(number).integers(0, 256, (height, width, 3), np.uint8)


class FakeSource:
    """Set `fault` to "stall", "unplug" or "freeze", and back to None. `draw` makes a frame."""

    name = "fake camera"

    def __init__(self, draw=noise):
        self.fault, self.draw, self._number = None, draw, 0

    def frames(self, stop):
        while not stop.wait(-time.monotonic() % (1 / 30)):
            if self.fault == "unplug":
                raise SourceError(f"{self.name}: unplugged")
            if self.fault != "stall":
                self._number += self.fault != "freeze"
                yield Captured(self.draw(self._number), time.monotonic())


class Watched:
    """A pipeline, and the latest of what it handed over."""

    def __init__(self, source, cleaner=None, **options):
        self.seen = deque(maxlen=100)
        self.cleaner = cleaner or FakeCleaner()
        self.pipeline = Pipeline(source, self.cleaner, sinks=[self.seen.append], **options)

    def next(self, wanted, seconds=30):
        """The first thing handed over from now on that `wanted` is true of."""
        since = time.monotonic()

        def found():
            matches = (s for s in self.seen.copy() if s.time >= since and wanted(s))
            return next(matches, None) or self.pipeline.ended_by

        shown = eventually(found, seconds)
        assert not isinstance(shown, str), f"the run ended by {shown}"
        return shown

    def state(self, state, seconds=30):
        return self.next(lambda shown: shown.state is state, seconds)

    def picture(self, seconds=30):
        return self.next(lambda shown: shown.frame, seconds)


@contextmanager
def running(source, cleaner=None, **options):
    watched = Watched(source, cleaner, **options)
    with ThreadPoolExecutor(1) as pool:
        run = pool.submit(watched.pipeline.run)
        try:
            yield watched
        finally:
            watched.pipeline.stop()
            watched.cleaner.fault = None
            watched.report = run.result()


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it did not happen"
        time.sleep(0.005)
    return value

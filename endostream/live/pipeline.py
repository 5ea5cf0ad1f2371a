"""Wires a source, a cleaner and sinks together, and runs them."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from threading import Event, Lock, Thread
from typing import Any

from endostream.cleaning import Cleaner
from endostream.errors import BackendError
from endostream.live.conductor import Conductor
from endostream.live.figures import Figures, Pace
from endostream.live.grabber import grab
from endostream.live.output import Output
from endostream.live.recorder import Recorder
from endostream.live.shown import Shown, Sink
from endostream.live.worker import Job, Outcome, Worker
from endostream.video.capture import Captured, Source, SourceError

TICK_SECONDS = 0.005
FIRST_FRAME_SECONDS = 20  # a stream may open at once, yet have keyframes far apart
# At the end, a thread that is stuck for longer is left behind.
WRITER_PATIENCE, PATIENCE = 0.6, 0.2


class Pipeline:
    """`Pipeline(open_source("demo"), Cleaner(), duration=10).run()` returns the report.

    The grabber's thread drains the source, the worker's runs the cleaner, and the one that calls
    `run` watches the time. They take turns at the conductor, and none waits for another.
    """

    def __init__(
        self,
        source: Source,
        cleaner: Cleaner,
        *,
        sinks: Sequence[Sink] = (),
        recorders: Sequence[Recorder] = (),
        outputs: Sequence[Output] = (),
        duration: float | None = None,
        wait: bool = False,
        compile_first: bool = False,
    ) -> None:
        self.source, self.cleaner, self.sinks = source, cleaner, list(sinks)
        self.recorders, self.outputs = recorders, outputs
        self.worker = Worker(cleaner)
        self.ended_by = ""
        self._duration, self._wait, self._compile_first = duration, wait, compile_first
        self._figures = Figures(time.monotonic())
        self._conductor = Conductor(self.worker.submit, self._hand_over, self._figures)
        self._turn, self._stop = Lock(), Event()
        self._size: tuple[int, ...] = (0, 0)
        self._failure: BaseException | None = None
        self._grabber = self._thread("grabber", self._grab)
        self._threads = [self._grabber, self._thread("cleaner", self._work)]

    def run(self) -> dict[str, Any]:
        self._figures.began = time.monotonic()
        try:
            for thread in self._threads:
                thread.start()
            while not self.ended_by:
                with self._turn:
                    self._tick(time.monotonic())
                time.sleep(TICK_SECONDS)
        finally:
            self.stop("error")  # unless it has a reason already
            self._close()
        if self._failure:
            raise self._failure
        return self.report()

    def stop(self, reason: str = "quit") -> None:
        """Takes no lock, so that a signal handler may call it."""
        self.ended_by = self.ended_by or reason

    def pace(self) -> Pace:
        with self._turn:
            return self._figures.pace()

    def report(self) -> dict[str, Any]:
        with self._turn:
            return {
                "source": self.source.name,
                "width": self._size[1],
                "height": self._size[0],
                "backend": self.cleaner.backend,
                "weights": self.cleaner.weights_id,
                **self._figures.report(),
                "last_cleaner_error": self._conductor.last_error or None,
                "recording_errors": sum(bool(recorder.error) for recorder in self.recorders),
                "recordings": [recorder.report() for recorder in self.recorders],
                "outputs": [output.report() for output in self.outputs],
                "ended_by": self.ended_by or None,
            }

    @property
    def writers(self) -> list[Output | Recorder]:
        """The sinks that have a thread of their own."""
        return [*self.outputs, *self.recorders]

    @property
    def is_starting(self) -> bool:
        """Until the first engine is ready."""
        return self._figures.starting

    @property
    def is_stuck(self) -> bool:
        """After `run`: a thread is still inside a call that cannot be interrupted."""
        threads = [*self._threads, *(writer.thread for writer in self.writers)]
        return any(thread.is_alive() for thread in threads)

    def _tick(self, now: float) -> None:
        first = self._figures.first_picture
        if self._duration is not None and first is not None and now - first >= self._duration:
            self.stop("duration")
        elif not self._grabber.is_alive() and not self._conductor.owes_a_frame:
            self.stop("end of source")
        elif self._has_lost_its_readers():
            self.stop("no reader")
        elif (
            not (self._wait or any(self._size)) and now - self._figures.began > FIRST_FRAME_SECONDS
        ):
            raise SourceError(f"{self.source.name} opened, but gives no picture")
        else:
            self._conductor.tick(now)

    def _has_lost_its_readers(self) -> bool:
        """A run that only feeds a pipe, with no end of its own, ends with its reader."""
        only_feeds = self.outputs and not (self.sinks or self.recorders or self._duration)
        return bool(only_feeds) and not any(output.thread.is_alive() for output in self.outputs)

    def _grab(self) -> None:
        grab(self.source, self._stop, self._wait, self._on_frame, self._on_loss)

    def _work(self) -> None:
        self.worker.run(self._on_outcome)

    def _on_frame(self, frame: Captured) -> None:
        self._size = frame.image.shape
        if self._compile_first:
            self._compile_first = False
            self._prepare(frame)
            if frame.live:
                return
            frame = replace(frame, time=time.monotonic())
        with self._turn:
            if not self._stop.is_set():
                self._conductor.on_frame(frame, time.monotonic())
                for recorder in self.recorders:
                    recorder.on_frame(frame)

    def _prepare(self, frame: Captured) -> None:
        self._on_loss("preparing the engine", was_open=False)
        outcome = self.worker.do(Job(frame, prepares=True))
        if outcome.error:
            raise BackendError(outcome.error)
        with self._turn:
            self._conductor.on_prepared(frame, outcome, time.monotonic())

    def _on_outcome(self, outcome: Outcome) -> None:
        with self._turn:
            if not self._stop.is_set():
                self._conductor.on_outcome(outcome, time.monotonic())

    def _on_loss(self, reason: str, was_open: bool) -> None:
        with self._turn:
            self._figures.counts["disconnections"] += was_open
            self._conductor.on_loss(reason, time.monotonic())

    def _hand_over(self, shown: Shown) -> None:
        for sink in (*self.sinks, *(writer.on_shown for writer in self.writers)):
            sink(shown)

    def _thread(self, name: str, work: Callable[[], None]) -> Thread:
        def guarded() -> None:
            try:
                work()
            except BaseException as error:
                self._failure = error
                self.stop("error")

        return Thread(target=guarded, name=name, daemon=True)

    def _close(self) -> None:
        asked = time.monotonic()
        with self._turn:
            self._stop.set()
            self._conductor.drop_owed()
        self.worker.submit(None)
        for writer in self.writers:
            writer.finish()
        for writer in self.writers:
            writer.thread.join(max(0, asked + WRITER_PATIENCE - time.monotonic()))
        for thread in self._threads:
            thread.join(max(0, asked + PATIENCE - time.monotonic()))

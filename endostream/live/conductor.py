"""Decides what is on the screen at each moment. It has no thread and reads no clock."""

import logging
import math
from collections.abc import Callable

from endostream.cleaning import Result
from endostream.live.figures import Figures
from endostream.live.governor import OVERDUE_SECONDS, Governor
from endostream.live.shown import Shown, Sink, State
from endostream.live.watchdog import SILENT_SECONDS, FreezeWatch, expiry
from endostream.live.worker import Job, Outcome
from endostream.video.capture import Captured

log = logging.getLogger(__name__)

CARD_SECONDS = 0.1  # a card is handed over again and again, so that outputs never hold a frame
RETRY_SECONDS = 10.0  # after an engine could not be made
PREPARING = "preparing the engine"
OVERDUE = "the cleaner did not answer in time"


class Conductor:
    """One frame is being cleaned and at most one waits: the newest frame wins."""

    def __init__(self, submit: Callable[[Job], None], sink: Sink, figures: Figures) -> None:
        self.last_error = ""  # the cleaner's
        self._submit, self._sink, self._figures = submit, sink, figures
        self._governor, self._freeze = Governor(), FreezeWatch()
        self._running: Job | None = None
        self._waiting: Job | None = None
        self._shape: tuple[int, ...] = ()
        self._engine_shape: tuple[int, ...] = ()
        self._retry_at = -math.inf
        self._signal_until = -math.inf
        self._shown = Shown(State.NO_SIGNAL, -math.inf, -math.inf, reason="waiting for the source")

    @property
    def owes_a_frame(self) -> bool:
        return any(job and job.owed for job in (self._running, self._waiting))

    def on_frame(self, frame: Captured, now: float) -> None:
        self._figures.dropped(frame.skipped + (now >= expiry(frame)))
        if now >= expiry(frame):
            return
        self._signal_until = expiry(frame)
        self._figures.counts["size_changes"] += self._shape not in ((), frame.image.shape)
        self._shape = frame.image.shape
        if self._freeze.is_frozen(frame):
            self._figures.counts["freezes"] += self._shown.state is not State.FROZEN
            self._interrupt(State.FROZEN, now, frame, "the source repeats one frame")
        elif self._shape != self._engine_shape:
            failed = now < self._retry_at
            self._interrupt(State.RAW, now, frame, self.last_error if failed else PREPARING)
            if self._running is None and not failed:
                self._engine_shape = ()
                self._start(Job(frame, prepares=True, owed=False))
        elif self._governor.objection:
            self._interrupt(State.RAW, now, frame, self._governor.objection)
            if self._running is None:
                self._start(Job(frame, owed=False))
        elif self._running is None:
            self._start(Job(frame))
        else:
            self._drop(self._waiting)
            self._waiting = Job(frame)

    def on_outcome(self, outcome: Outcome, now: float) -> None:
        job = self._running
        assert job is not None
        if job.prepares:
            self.on_prepared(job.frame, outcome, now)
        elif not self._accepts(job, outcome, now):
            self._fall_back(now)
        elif job.owed and outcome.result is not None:
            job.owed = False
            self._show_result(job.frame, outcome.result, now)
        self._running = None
        if waiting := self._waiting:
            self._waiting = None
            self._start(waiting)

    def on_prepared(self, frame: Captured, outcome: Outcome, now: float) -> None:
        """The frame that warms an engine up is slow, so only its failure is held against it."""
        if outcome.error:
            self._note_error(outcome.error, now)
        if outcome.has_engine:
            self._engine_shape, self._figures.starting = frame.image.shape, False
        else:
            self._retry_at = now + RETRY_SECONDS

    def on_loss(self, reason: str, now: float) -> None:
        had_signal = self._shown.state is not State.NO_SIGNAL
        self._figures.counts["stalls"] += had_signal
        self._interrupt(State.NO_SIGNAL, now, None, reason)

    def tick(self, now: float) -> None:
        """Call every few milliseconds: these faults show only as time passing."""
        job = self._running
        is_late = job and not job.prepares and now - job.frame.time > OVERDUE_SECONDS
        if is_late and not self._governor.objection:
            self._figures.counts["cleaner_overdue"] += 1
            self._governor.object(now, OVERDUE)
            self._fall_back(now)
        if self._shown.state is State.NO_SIGNAL:
            if now - self._shown.time >= CARD_SECONDS:
                self._show(State.NO_SIGNAL, now, None, self._shown.reason)
        elif now >= self._signal_until:
            self.on_loss("no frames are arriving", now)

    def drop_owed(self) -> None:
        self._drop(self._running)
        self._drop(self._waiting)
        self._waiting = None

    def _accepts(self, job: Job, outcome: Outcome, now: float) -> bool:
        was_accepted = not self._governor.objection
        if outcome.error:
            self._note_error(outcome.error, now)
        else:
            self._governor.judge(now, now - job.frame.time, outcome.cost, job.frame.interval)
            self._figures.counts["too_slow"] += was_accepted and bool(self._governor.objection)
        return not self._governor.objection

    def _note_error(self, cause: str, now: float) -> None:
        self._figures.counts["cleaner_errors"] += 1
        self.last_error = f"the cleaner failed: {cause}"
        self._governor.object(now, self.last_error)

    def _fall_back(self, now: float) -> None:
        """Show raw the newest frame that is still owed."""
        for job in (self._waiting, self._running):
            if job and job.owed and now < expiry(job.frame):
                job.owed = False
                self._interrupt(State.RAW, now, job.frame, self._governor.objection)
        self.drop_owed()

    def _start(self, job: Job) -> None:
        self._running = job
        self._submit(job)

    def _drop(self, job: Job | None) -> None:
        if job and job.owed:
            job.owed = False
            self._figures.dropped()

    def _interrupt(self, state: State, now: float, frame: Captured | None, reason: str) -> None:
        """Show something newer than the frames in hand, which must then never follow it."""
        self.drop_owed()
        self._show(state, now, frame, reason)

    def _show_result(self, frame: Captured, result: Result, now: float) -> None:
        if result.passed_through:
            self._show(State.RAW, now, frame, f"left alone: {result.passed_through}")
        else:
            self._show(State.CLEANED, now, frame, result=result)

    def _show(
        self,
        state: State,
        now: float,
        frame: Captured | None,
        reason: str = "",
        result: Result | None = None,
    ) -> None:
        if (state, reason) != (self._shown.state, self._shown.reason):
            log.info("%s%s", state.value, reason and f": {reason}")
        # A later frame may be in the cleaner when this one expires.
        expires = (expiry(frame) if frame else now + SILENT_SECONDS) + OVERDUE_SECONDS
        self._shown = Shown(state, now, expires, frame, result, reason)
        self._figures.shown(self._shown)
        self._sink(self._shown)

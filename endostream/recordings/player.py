"""Playing and seeking on a thread of their own, so that a window never waits."""

import threading
import time as clock
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

from endostream.cleaning import Cleaner
from endostream.errors import cause_of
from endostream.recordings.opening import open_recording
from endostream.recordings.playhead import Moment, Playhead
from endostream.recordings.recording import Recording
from endostream.recordings.survey import Survey
from endostream.video.colour import AS_TAGGED, Colour

LONGEST_LEAP = 0.25  # seconds of playing time that a slow machine may skip before it slows down
MOST_STEPS = 3  # that wait, so that a held key does not run on after it is released


@dataclass(frozen=True)
class Subject:
    """A recording, and how it is to be cleaned."""

    source: Path
    make_cleaner: Callable[[], Cleaner]
    colour: Colour = AS_TAGGED
    rate: Fraction | None = None
    strength: float = 1.0

    def recording(self) -> Recording:
        return open_recording(self.source, self.rate)

    def cleaner(self) -> Cleaner:
        cleaner = self.make_cleaner()
        cleaner.strength = self.strength
        return cleaner


class Player:
    """Methods return at once. `on_change` is called on the player's thread.

    Times are on the recording's own clock. A newer seek replaces one that is waiting.
    """

    def __init__(self, subject: Subject, on_change: Callable[[], None]) -> None:
        self.subject, self._on_change = subject, on_change
        self.moment: Moment | None = None
        self.error: str | None = None
        self.is_playing, self.speed = False, 1.0
        self._wanted: float | None = None
        self._steps = 0
        self._may_rewind = False
        self._anchor: tuple[float, float] | None = None  # a frame's time, and when it was due
        self._is_closed, self._is_working = False, True
        self._wake = threading.Condition()
        with ExitStack() as files:
            self.recording = files.enter_context(subject.recording())
            self._cleaner = subject.cleaner()
            self._playhead = Playhead(self.recording, self._cleaner, subject.colour)
            surveyed = files.enter_context(subject.recording())
            self.survey = Survey(surveyed, subject.cleaner(), subject.colour)
            self._files = files.pop_all()
        self.weights_id, self.backend = self._cleaner.weights_id, self._cleaner.backend
        self._wanted = self.recording.start
        self._thread = threading.Thread(target=self._run, name="player")
        self._thread.start()

    @property
    def end(self) -> float:
        return max(self.recording.end, self.survey.latest)

    @property
    def is_settled(self) -> bool:
        """Whether `moment` is the answer to every request so far."""
        with self._wake:
            return not (self._is_working or self._has_request())

    def seek(self, time: float) -> None:
        with self._wake:
            self._wanted, self._steps, self._anchor = min(time, self.end), 0, None
            self._wake.notify()

    def step(self, frames: int) -> None:
        with self._wake:
            self.is_playing = False
            self._steps = max(-MOST_STEPS, min(MOST_STEPS, self._steps + frames))
            self._wake.notify()

    def play(self, is_playing: bool = True, speed: float | None = None) -> None:
        with self._wake:
            self._may_rewind = not self.is_playing
            self.is_playing, self.speed, self._anchor = is_playing, speed or self.speed, None
            self._wake.notify()

    def set_strength(self, strength: float) -> None:
        with self._wake:
            self.subject = replace(self.subject, strength=strength)
            self._wake.notify()

    def close(self) -> None:
        with self._wake:
            self._is_closed = True
            self._wake.notify()
        self._thread.join()
        self._files.close()

    def _has_request(self) -> bool:
        is_rough = self.moment is not None and not self.moment.is_exact
        is_changed = self.subject.strength != self._cleaner.strength
        return (
            self._wanted is not None
            or bool(self._steps)
            or self.is_playing
            or is_rough
            or is_changed
        )

    def _run(self) -> None:
        surveying = self.survey.steps()
        while not self._is_closed:
            try:
                if not self._serve() and not next(surveying, False):
                    with self._wake:
                        self._wake.wait_for(lambda: self._is_closed or self._has_request())
            except Exception as error:
                self.is_playing, self.moment, self.error = False, None, cause_of(error)
                self._on_change()

    def _serve(self) -> bool:
        """Answer the most urgent request, if there is one."""
        with self._wake:
            self._is_working = self._has_request()
            if not self._is_working:
                return False
            wanted, self._wanted = self._wanted, None
            step = 0 if wanted is not None else (self._steps > 0) - (self._steps < 0)
            self._steps -= step
        if self._cleaner.strength != self.subject.strength:
            self._cleaner.strength = self.subject.strength
            self._playhead.forget()
        now = self.moment.time if self.moment else self.recording.start
        if wanted is None and not step and self.is_playing:
            self._play_next(now)
        elif step < 0:
            self._show(self._playhead.before(now))
        else:
            later = self._playhead.time_after(now) if step else None
            self._show(self._playhead.at(next(t for t in (wanted, later, now) if t is not None)))
        return True

    def _play_next(self, now: float) -> None:
        following = self._playhead.time_after(now)
        if following is None:
            self._reach_end()
            return
        with self._wake:
            speed, wall = self.speed, clock.monotonic()
            if (
                not self._anchor
                or self._place_at(self._anchor, wall) > following + LONGEST_LEAP * speed
            ):
                self._anchor = now, wall
            anchor, self._may_rewind = self._anchor, False
        moment = self._playhead.at(max(following, self._place_at(anchor, wall)), may_skip=True)
        due = anchor[1] + (moment.time - anchor[0]) / speed

        def is_overtaken() -> bool:
            return self._is_closed or not self.is_playing or self._anchor is not anchor

        with self._wake:
            if self._wake.wait_for(is_overtaken, due - clock.monotonic()):
                return
        self._show(moment)

    def _place_at(self, anchor: tuple[float, float], wall: float) -> float:
        return anchor[0] + (wall - anchor[1]) * self.speed

    def _reach_end(self) -> None:
        """Playing stops at the last frame, and from there starts again at the first."""
        with self._wake:
            if self._wanted is None and self._may_rewind:
                self._wanted = self.recording.start
            elif self._wanted is None:
                self.is_playing = False
            self._may_rewind = False
        self._on_change()

    def _show(self, moment: Moment) -> None:
        self.moment, self.error = moment, None
        self.survey.note(moment.time, moment.glare_share)
        self._on_change()

"""When a frame happened: pacing for recordings, and spotting a backlog in live streams."""

import math
import statistics
import time
from collections import deque
from threading import Event

BACKLOG_SECONDS = 0.15  # a frame that is further behind than this is not live
_WINDOW_SECONDS = 0.08  # over which a stream's pace is judged
_CATCHING_UP = 1.25  # times real time
_CLOCK_DRIFT = 0.002  # between the sender's clock and ours; it covers 29.97 sent as 30


class Pacer:
    """Plays frames at their own times. A machine that cannot keep up skips some, then slips."""

    MOST_SKIPPED = 3
    LONGEST_PAUSE = 10.0  # a longer jump in the timestamps is a splice

    def __init__(self, interval: float, stop: Event) -> None:
        self._interval, self._stop = interval, stop
        self._origin = -math.inf
        self._skipped = 0

    def wait_for(self, stamp: float) -> float | None:
        """Sleep until the frame is due and return that moment, or None if it should be skipped."""
        now = time.monotonic()
        late = now - (self._origin + stamp)
        if self._interval < late < 1 and self._skipped < self.MOST_SKIPPED:
            self._skipped += 1
            return None
        if not -self.LONGEST_PAUSE < late <= self._interval:
            self._origin, late = now - stamp, 0
        self._skipped = 0
        self._stop.wait(-late)
        return self._origin + stamp


class LiveClock:
    """Judges from its packets' arrivals how far a stream is behind the present.

    A backlog gives itself away by arriving faster than real time. So after opening, and after a
    stall, nothing is live until we have had to wait for packets that come at their own pace.
    With `strict`, time that the stream has lost by its own timestamps is never forgiven: it may
    be queueing in the sender, where only a new connection clears it.
    """

    def __init__(self, interval: float, strict: bool = False) -> None:
        self.interval = interval
        self.queued = 0.0  # how long the latest packet lay waiting for us
        self._strict = strict
        self._behind = math.inf
        self._last: tuple[float, float | None] | None = None
        self._intervals: deque[float] = deque(maxlen=25)
        self._window_start, self._packets, self._played = math.nan, 0, 0.0

    @property
    def is_live(self) -> bool:
        return max(self._behind, self.queued) <= BACKLOG_SECONDS

    def arrive(self, now: float, waited: bool, stamp: float | None) -> None:
        """`waited`: the packet was not there yet when we asked. `stamp`: None if it has none."""
        (before, last_stamp), self._last = self._last or (now, None), (now, stamp)
        step = math.nan if stamp is None or last_stamp is None else stamp - last_stamp
        timed = 0 < step < now - before + 10
        step = step if timed else self.interval
        lost = (now - before) * (1 - _CLOCK_DRIFT) - step
        self._behind = max(0, self._behind + lost)
        self.queued = 0 if waited else max(0, self.queued + lost)
        self._packets, self._played = self._packets + 1, self._played + step
        if waited:
            self._judge_pace(now, timed, stalled=now - before > self.interval + BACKLOG_SECONDS)
        elif not timed and now - self._window_start > 0.5:
            self.queued = math.inf  # never waiting is the only sign of a queue here

    def _judge_pace(self, now: float, timed: bool, stalled: bool) -> None:
        elapsed = now - self._window_start
        if elapsed < _WINDOW_SECONDS:
            return
        if not math.isnan(elapsed):  # the first window starts at the first wait
            self._intervals.append(elapsed / self._packets)
            usual = statistics.median_low(self._intervals)
            played = self._played if timed else usual * self._packets
            if played < _CATCHING_UP * elapsed:
                self.interval = usual
                if not stalled and (not (self._strict and timed) or self._behind == math.inf):
                    self._behind = 0
        self._window_start, self._packets, self._played = now, 0, 0.0

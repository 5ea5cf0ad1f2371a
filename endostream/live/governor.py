"""Decides whether cleaned frames are good enough to show, and is slow to change its mind back."""

import math
import statistics
from collections import deque

OVERDUE_SECONDS = 0.09  # from capture; leaves 10 ms to hand raw video over instead
LEAST_RATE = 24
LEAST_TRIAL, MOST_TRIAL = 2.0, 16.0  # seconds of flawless work before cleaned frames return
RELAPSE_SECONDS = 20.0  # trouble this soon after a return doubles the trial
TOO_SLOW = "this machine is too slow"
_MARGIN = 0.96


class Governor:
    """While raw video is shown, the cleaner goes on working unseen, on trial."""

    def __init__(self) -> None:
        self.objection = ""  # empty while cleaned frames may be shown
        self._costs: deque[float] = deque(maxlen=LEAST_RATE // 2)
        self._trial = LEAST_TRIAL
        self._flawless_since: float | None = None
        self._returned = -math.inf

    def object(self, now: float, reason: str) -> None:
        if not self.objection:
            relapsed = now - self._returned < RELAPSE_SECONDS
            self._trial = min(2 * self._trial, MOST_TRIAL) if relapsed else LEAST_TRIAL
        self.objection, self._flawless_since = reason, None

    def judge(self, now: float, age: float, cost: float, interval: float) -> None:
        """A frame took `cost` seconds to clean, and is now `age` seconds old."""
        self._costs.append(min(cost, OVERDUE_SECONDS))
        load = statistics.fmean(self._costs) / max(1 / LEAST_RATE, interval)
        has_evidence = len(self._costs) == self._costs.maxlen
        limit = _MARGIN if self.objection else 1
        if age > limit * OVERDUE_SECONDS or (has_evidence and load > limit):
            self.object(now, TOO_SLOW)
        elif self._flawless_since is None:
            self._flawless_since = now
        elif self.objection and now - self._flawless_since >= self._trial:
            self.objection, self._returned = "", now

"""Counts and latencies for the report and the status line, in constant memory."""

from collections import Counter, deque
from dataclasses import dataclass
from typing import Any

import numpy as np

from endostream.live.shown import Shown, State

FATES = ("frames_cleaned", "frames_raw", "frames_frozen", "frames_dropped")
FAULTS = (
    "stalls",
    "disconnections",
    "freezes",
    "size_changes",
    "cleaner_errors",
    "cleaner_overdue",
    "too_slow",
)


class Latencies:
    """A histogram in steps of 0.1 ms."""

    def __init__(self) -> None:
        self._bins = np.zeros(20_000, np.int64)
        self._total = self._most = 0.0

    def add(self, seconds: float) -> None:
        milliseconds = max(0, 1000 * seconds)
        self._bins[min(round(10 * milliseconds), len(self._bins) - 1)] += 1
        self._total += milliseconds
        self._most = max(self._most, milliseconds)

    def summary(self) -> dict[str, float | None]:
        below = np.cumsum(self._bins)
        if not (count := int(below[-1])):
            return dict.fromkeys(("mean", "p50", "p99", "max"))
        p50, p99 = (int(np.searchsorted(below, share * count)) / 10 for share in (0.5, 0.99))
        mean, most = round(self._total / count, 1), round(self._most, 1)
        return {"mean": mean, "p50": p50, "p99": p99, "max": most}


@dataclass(frozen=True)
class Pace:
    """Over the last second or two."""

    fps: float = 0
    latency_ms: float = 0
    dropped_share: float = 0


class Figures:
    def __init__(self, began: float) -> None:
        self.counts: Counter[str] = Counter()
        self.starting = True  # until the first engine is ready
        self.first: dict[State, float] = {}  # when each state was first handed over
        self.began = began
        self._latencies = Latencies()
        self._recent: deque[tuple[float, float, int]] = deque(maxlen=48)

    def dropped(self, frames: int = 1) -> None:
        self.counts["frames_dropped"] += 0 if self.starting else frames

    def shown(self, shown: Shown) -> None:
        self.first.setdefault(shown.state, shown.time)
        if shown.frame is None:
            self._recent.clear()
            return
        latency = shown.time - shown.frame.time
        self._recent.append((shown.time, latency, self.counts["frames_dropped"]))
        if self.starting:
            self.counts["frames_starting"] += 1
        else:
            self.counts[f"frames_{shown.state.name.lower()}"] += 1
            self._latencies.add(latency)

    @property
    def first_picture(self) -> float | None:
        times = (time for state, time in self.first.items() if state is not State.NO_SIGNAL)
        return min(times, default=None)

    def pace(self) -> Pace:
        if len(self._recent) < 2:
            return Pace()
        times, latencies, drops = zip(*self._recent, strict=True)
        steps, dropped = len(times) - 1, drops[-1] - drops[0]
        fps = steps / max(times[-1] - times[0], 1e-3)
        return Pace(fps, 1000 * sum(latencies) / len(latencies), dropped / (steps + dropped))

    def report(self) -> dict[str, Any]:
        firsts = {"picture": self.first_picture, "cleaned": self.first.get(State.CLEANED)}
        return {
            "frames_starting": self.counts["frames_starting"],
            "frames_in": sum(self.counts[fate] for fate in FATES),
            **{name: self.counts[name] for name in (*FATES, *FAULTS)},
            "latency_ms": self._latencies.summary(),
            **{
                f"first_{name}_s": None if time is None else round(time - self.began, 3)
                for name, time in firsts.items()
            },
        }

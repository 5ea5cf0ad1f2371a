"""The largest size that this machine cleans in real time, found by cleaning the demo."""

import itertools
import statistics
import time
from collections.abc import Iterator

from endostream.cleaning import Cleaner
from endostream.errors import BackendError
from endostream.machine.checkup import Finding, Verdict
from endostream.video.demo import demo_frames

SIZES = (640, 360), (854, 480), (1280, 720), (1920, 1080), (3840, 2160)
RATES = 30, 60

_FRAMES = 20
_SHARE = 0.8  # of a frame's time; the rest is for decoding and painting


def real_time(cleaner: Cleaner) -> Iterator[Finding]:
    """Every size is timed: a larger one is reduced by more, and so is not always slower."""
    costs = {}
    for width, height in SIZES:
        try:
            cost = costs[f"{width}×{height}"] = frame_time(cleaner, width, height)
        except BackendError as error:
            yield Finding(
                "problem", str(error), "run `endostream build`, or name another --backend"
            )
            return
        text = f"{width}×{height}: {1000 * cost:.1f} ms a frame on {cleaner.backend}"
        yield Finding("ok" if cost <= _SHARE / RATES[0] else "note", text)
        if cost > 3 / RATES[0]:
            break
    for rate in RATES:
        if fitting := [size for size, cost in costs.items() if cost <= _SHARE / rate]:
            yield Finding("ok", f"the largest size in real time at {rate} fps is {fitting[-1]}")
        else:
            fix = "close other programs, or use a machine with more cores or an NVIDIA GPU"
            verdict: Verdict = "problem" if rate == RATES[0] else "note"
            yield Finding(verdict, f"no size is cleaned in real time at {rate} fps", fix)
            return


def frame_time(cleaner: Cleaner, width: int, height: int) -> float:
    """The seconds within which nine frames in ten are cleaned."""
    cleaner.prepare(height, width)
    times = []
    for frame in itertools.islice(demo_frames(width, height), _FRAMES):
        start = time.perf_counter()
        cleaner(frame)
        times.append(time.perf_counter() - start)
    return statistics.quantiles(times[1:], n=10, method="inclusive")[-1]

"""Run the window, the real cleaner, a recording and a network camera through fault after fault.

    .venv/bin/python -m tools.soak [--minutes 30]

Each round injects every fault, then measures. It fails unless memory, latency, threads and
descriptors end as they began. The picture is small and offscreen, so it needs little processor.
"""

import argparse
import json
import os
import signal
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import psutil

from endostream import Cleaner
from endostream.live.recorder import Recorder
from endostream.live.shown import State
from endostream.ui.live_window import WindowSettings, run_in_window
from endostream.video.sources import open_source
from tests.live.fakes import FakeCleaner, Watched
from tests.live.stream_server import age, free_port, serving

PATIENCE = 120  # seconds; cleaned frames come back slowly after repeated faults
MOST_GROWTH_MB, MOST_RISE_MS, OLDEST_SECONDS = 10, 5, 0.5


class Sample(NamedTuple):
    megabytes: float
    threads: int
    descriptors: int
    latency_ms: float


class Soak:
    def __init__(self, folder):
        self.address, self.camera = f"tcp://127.0.0.1:{free_port()}", ExitStack()
        self.watched = Watched(
            open_source(self.address),
            FakeCleaner(real=Cleaner()),
            recorders=[Recorder(folder / "raw.mkv"), Recorder(folder / "cleaned.mp4", "cleaned")],
            wait=True,
        )
        self.oldest, self.is_frozen = 0.0, False
        self.watched.pipeline.sinks.append(self.note_age)

    def note_age(self, shown):
        """By the time in the frame's own pixels. A freeze is let off: it takes 500 ms to tell."""
        if shown.frame and not self.is_frozen:
            self.oldest = max(self.oldest, age(shown))

    def run(self, minutes):
        samples, end = [], time.monotonic() + 60 * minutes
        try:
            while time.monotonic() < end:
                self.source_faults()
                self.cleaner_faults()
                samples.append(self.measure())
                print(*(f"{k} {v:g}" for k, v in samples[-1]._asdict().items()), flush=True)
            return samples
        finally:
            self.watched.pipeline.stop()
            self.camera.close()

    def source_faults(self):
        watched = self.watched
        self.camera.close()
        watched.state(State.NO_SIGNAL)
        server = self.camera.enter_context(serving("h264", self.address))
        self.cleaned()
        server.send_signal(signal.SIGSTOP)
        time.sleep(1)
        server.send_signal(signal.SIGCONT)
        for _ in range(2):
            shape = watched.picture().frame.image.shape
            server.send_signal(signal.SIGUSR1)
            watched.next(lambda shown, old=shape: shown.frame and shown.frame.image.shape != old)
            self.cleaned()
        self.is_frozen = True
        server.send_signal(signal.SIGUSR2)
        watched.state(State.FROZEN)
        server.send_signal(signal.SIGUSR2)
        time.sleep(1)
        self.is_frozen = False

    def cleaner_faults(self):
        for fault in ("hang", "throw", "nan", "slow"):
            if fault in ("hang", "slow"):  # those two are counted only when they end cleaned video
                self.cleaned()
            self.watched.cleaner.fault = fault
            self.watched.state(State.RAW)
            time.sleep(1)
            self.watched.cleaner.fault = None

    def cleaned(self):
        self.watched.state(State.CLEANED, PATIENCE)

    def measure(self):
        self.cleaned()
        time.sleep(20)
        seen = [shown for shown in self.watched.seen.copy() if shown.frame]
        latency = statistics.median(1000 * (shown.time - shown.frame.time) for shown in seen)
        me = psutil.Process()
        megabytes = round(me.memory_info().rss / 1e6, 1)
        return Sample(megabytes, me.num_threads(), me.num_fds(), round(latency, 1))


def complaints(samples, oldest):
    """The first third against the last, leaving out two rounds in which caches fill."""
    third = max(1, (len(samples) - 2) // 3)
    early, late = (
        Sample(*map(statistics.median, zip(*part, strict=True)))
        for part in (samples[2 : 2 + third], samples[-third:])
    )
    print(f"early {early}\nlate  {late}\noldest frame shown: {oldest:.2f} s")
    failed = {
        "memory grew": late.megabytes - early.megabytes > MOST_GROWTH_MB,
        "latency rose": late.latency_ms - early.latency_ms > MOST_RISE_MS,
        "threads leaked": late.threads > early.threads,
        "descriptors leaked": late.descriptors > early.descriptors,
        "a backlog was shown": oldest > OLDEST_SECONDS,
    }
    return [complaint for complaint, holds in failed.items() if holds]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30, help="at least 4")
    minutes = max(4, parser.parse_args().minutes)
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(1) as pool:
        soak = Soak(Path(folder))
        samples = pool.submit(soak.run, minutes)
        report = run_in_window(soak.watched.pipeline, WindowSettings())
    del report["recordings"]
    print(json.dumps(report))
    sys.exit(", ".join(complaints(samples.result(), soak.oldest)) or 0)


if __name__ == "__main__":
    main()

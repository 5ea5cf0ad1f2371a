"""Every fault's timing, on a simulated clock, so that a busy machine cannot blur it."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from endostream.live.conductor import Conductor
from endostream.live.figures import Figures, Latencies
from endostream.live.pipeline import TICK_SECONDS
from endostream.live.shown import State
from endostream.live.worker import Outcome
from endostream.video.capture import Captured
from tests.live.fakes import noise, thresholded

PICTURES = [noise(number, 16, 16) for number in range(7)]


class Theatre:
    """A source and a cleaner around the real conductor, a millisecond at a time."""

    def __init__(self, fps=30, cost=0.01, compile_seconds=0.0):
        self.fps, self.cost, self.compile_seconds = fps, cost, compile_seconds
        self.error, self.passed_through, self.live = "", None, True
        self.picture = lambda number: PICTURES[number % len(PICTURES)]
        self.seen, self.offered, self._ms, self._job = [], 0, 0, None
        self.figures = Figures(0)
        self.conductor = Conductor(self._submit, self.seen.append, self.figures)

    def _submit(self, job):
        assert self._job is None, "the cleaner has one job at a time"
        self._job, self._began = job, self.now

    @property
    def now(self):
        return self._ms / 1000

    def run(self, seconds, **changes):
        """What is handed over in the next `seconds`."""
        vars(self).update(changes)
        start = len(self.seen)
        for _ in range(round(1000 * seconds)):
            self._ms += 1
            self._work()
            number = self._ms * self.fps // 1000
            if self.picture and number > (self._ms - 1) * self.fps // 1000:
                self.offered += 1
                frame = Captured(self.picture(number), self.now, 1 / self.fps, live=self.live)
                self.conductor.on_frame(frame, self.now)
            if self._ms % round(1000 * TICK_SECONDS) == 0:
                self.conductor.tick(self.now)
        return self.seen[start:]

    def _work(self):
        job = self._job
        if job and self.now - self._began >= self.cost + job.prepares * self.compile_seconds:
            self._job, result = None, thresholded(job.frame.image)
            result.passed_through, result.of = self.passed_through, job.frame
            done = Outcome(error=self.error) if self.error else Outcome(result, self.cost)
            self.conductor.on_outcome(done, self.now)

    def count(self, name):
        return self.figures.report()[name]


def states(seen):
    return [state for state, _ in itertools.groupby(shown.state for shown in seen)]


def settled(**settings):
    theatre = Theatre(**settings)
    theatre.run(1.001)
    return theatre


def test_every_frame_is_cleaned_when_all_is_well():
    theatre = settled()
    seen = theatre.run(2)
    assert len(seen) == 60 and states(seen) == [State.CLEANED]
    assert theatre.count("latency_ms")["p99"] == pytest.approx(10, abs=1.1)


def test_compiling_shows_every_frame_raw_and_counts_them_apart():
    theatre = Theatre(compile_seconds=2)
    seen = [shown for shown in theatre.run(3.02) if shown.frame]
    assert states(seen) == [State.RAW, State.CLEANED] and len(seen) == 90
    assert theatre.count("frames_starting") == 61
    assert theatre.count("frames_in") == theatre.count("frames_cleaned") == 29


@pytest.mark.parametrize(("fps", "limit"), [(60, 0.21), (25, 0.21), (5, 0.41)])
def test_a_stall_brings_the_card_in_time(fps, limit):
    theatre = settled(fps=fps)
    cards = [shown for shown in theatre.run(2, picture=None) if shown.frame is None]
    last = max(shown.frame.time for shown in theatre.seen if shown.frame)
    assert 1.5 / fps < cards[0].time - last <= limit
    assert len(cards) > 10 and theatre.count("stalls") == 1


def test_a_slow_source_is_not_a_stall():
    assert states(settled(fps=2).run(5)) == [State.CLEANED]


def test_a_frame_that_is_already_stale_is_not_shown():
    theatre = settled()
    theatre.run(1, picture=None)
    theatre.conductor.on_frame(Captured(PICTURES[0], theatre.now - 0.3), theatre.now)
    assert states(theatre.run(0.2)) == [State.NO_SIGNAL] and theatre.count("frames_dropped") == 1


def test_a_repeated_frame_is_frozen_after_half_a_second_and_thaws_at_once():
    theatre, still = settled(), noise(99, 16, 16)
    seen = theatre.run(1, picture=lambda _: still.copy())
    frozen = next(shown for shown in seen if shown.state is State.FROZEN)
    assert frozen.time - 1.034 == pytest.approx(0.5, abs=0.035)
    assert states(theatre.run(0.5, picture=lambda n: PICTURES[n % 7])) == [State.CLEANED]
    assert theatre.count("freezes") == 1


def test_keyframes_do_not_thaw_a_frozen_picture_but_sensor_noise_does():
    theatre, still = settled(), np.full((16, 16, 3), 100, np.uint8)
    theatre.run(0.7, picture=lambda _: still)
    assert states(theatre.run(3, picture=lambda n: still + min(n % 30, 3))) == [State.FROZEN]
    assert theatre.run(1, picture=lambda n: still + n % 2)[-1].state is State.CLEANED


def test_one_changing_pixel_is_not_frozen():
    def picture(number):
        image = PICTURES[0].copy()
        image[5, 7, 1] = number % 2
        return image

    assert states(settled().run(2, picture=picture)) == [State.CLEANED]


def test_a_recording_may_hold_a_frame():
    theatre = settled()
    seen = theatre.run(1, live=False, picture=lambda _: PICTURES[0]) + theatre.run(1, picture=None)
    assert states(seen) == [State.CLEANED]


def test_a_new_size_shows_at_once_and_raw_until_its_engine_is_ready():
    theatre = settled()
    theatre.run(0.02)
    seen = theatre.run(2, picture=lambda n: noise(n, 24, 16), compile_seconds=1)
    assert seen[0].frame.image.shape == (16, 24, 3) and seen[0].time == seen[0].frame.time
    assert states(seen) == [State.RAW, State.CLEANED] and len(seen) == 60
    assert theatre.count("size_changes") == 1


@pytest.mark.parametrize(
    ("fault", "counter"),
    [({"error": "NaN"}, "cleaner_errors"), ({"cost": 1e9}, "cleaner_overdue")],
    ids=["throws", "hangs"],
)
def test_a_broken_cleaner_gives_raw_within_100_ms_and_returns_slowly(fault, counter):
    theatre = settled()
    seen = theatre.run(1, **fault)
    assert states(seen) == [State.RAW] and seen[0].time - 1.0 <= 0.1 and len(seen) >= 28
    assert theatre.count(counter) >= 1
    seen = theatre.run(4, error="", cost=0.01)
    assert states(seen) == [State.RAW, State.CLEANED]
    assert sum(shown.state is State.RAW for shown in seen) >= 60


def test_a_cleaner_that_fails_now_and_then_does_not_flicker():
    theatre = settled()
    for _ in range(12):
        theatre.run(0.1, error="NaN")
        theatre.run(3, error="")
    assert states(theatre.seen[10:]) == [State.CLEANED, State.RAW] * 2


def test_an_engine_that_cannot_be_made_is_tried_again_later():
    jobs, seen = [], []
    conductor = Conductor(jobs.append, seen.append, Figures(0))
    conductor.on_frame(Captured(PICTURES[0], 0), 0)
    conductor.on_outcome(Outcome(error="no memory", has_engine=False), 1)
    conductor.on_frame(Captured(PICTURES[1], 2), 2)
    assert len(jobs) == 1 and "no memory" in seen[-1].reason and seen[-1].state is State.RAW
    conductor.on_frame(Captured(PICTURES[2], 12), 12)
    assert jobs[1].prepares


@pytest.mark.parametrize(("fps", "cost"), [(60, 0.025), (50, 0.038), (30, 0.04)])
def test_a_slow_machine_drops_frames_evenly(fps, cost):
    theatre = settled(fps=fps, cost=cost)
    seen = theatre.run(4)
    steps = np.diff([round(shown.frame.time * fps) for shown in seen])
    assert states(seen) == [State.CLEANED] and len(seen) >= 4 * 24
    assert steps.max() - steps.min() <= 1 and theatre.count("latency_ms")["max"] < 100
    assert theatre.figures.pace().dropped_share == pytest.approx(1 - 1 / (fps * cost), abs=0.03)


@pytest.mark.parametrize("cost", [0.043, 0.07, 0.3])
def test_under_24_cleaned_frames_a_second_the_video_stays_raw(cost):
    theatre = settled(cost=cost)
    seen = theatre.run(30)
    assert states(seen) == [State.RAW] and len(seen) == 900
    assert seen[-1].reason == "this machine is too slow"
    assert theatre.count("too_slow") + theatre.count("cleaner_overdue") == 1


def test_a_source_slower_than_24_a_second_is_cleaned_if_every_frame_is():
    assert states(settled(fps=15, cost=0.06).run(3)) == [State.CLEANED]


def test_a_frame_that_the_cleaner_leaves_alone_is_not_called_processed():
    shown = settled().run(0.2, passed_through="monochrome")[-1]
    assert (shown.state, shown.reason) == (State.RAW, "left alone: monochrome")


CHANGES = [
    *({"cost": cost} for cost in (0.005, 0.04, 0.085, 0.15, 9)),
    *({"error": error} for error in ("", "NaN")),
    *({"fps": fps} for fps in (10, 60)),
    {"picture": None},
    {"picture": lambda n: PICTURES[0]},
    {"picture": lambda n: PICTURES[n % 7]},
    {"picture": lambda n: PICTURES[n % 7][:8]},
]


@given(st.lists(st.tuples(st.sampled_from([0.03, 0.2, 0.7, 2.5]), st.sampled_from(CHANGES))))
def test_whatever_happens_nothing_old_is_shown_and_every_frame_is_counted(script):
    theatre = settled(compile_seconds=0.1)
    for seconds, change in script:
        theatre.run(seconds, **change)
    pictures = [shown for shown in theatre.seen if shown.frame]
    assert (np.diff([shown.frame.time for shown in pictures]) > 0).all()
    assert all(shown.time - shown.frame.time <= 0.1 for shown in pictures)
    assert all(shown.result.of is shown.frame for shown in pictures if shown.result)
    assert all(b.time <= a.expires + TICK_SECONDS for a, b in itertools.pairwise(theatre.seen))
    theatre.conductor.drop_owed()
    assert theatre.count("frames_starting") + theatre.count("frames_in") == theatre.offered


def test_frames_passed_over_by_the_source_count_as_dropped():
    theatre = settled()
    frame = replace(theatre.seen[-1].frame, time=theatre.now, skipped=5)
    theatre.conductor.on_frame(frame, theatre.now)
    assert theatre.count("frames_dropped") == 5


def test_latency_figures():
    latencies = Latencies()
    assert latencies.summary()["p99"] is None
    for milliseconds in [*range(1, 100), 5000]:
        latencies.add(milliseconds / 1000)
    assert latencies.summary() == {"mean": 99.5, "p50": 50, "p99": 99, "max": 5000}

"""Telling a backlog from live video, on a simulated clock."""

import numpy as np
import pytest

from endostream.video.timing import LiveClock

both_kinds = pytest.mark.parametrize("timed", [True, False], ids=["stamped", "unstamped"])


def receive(taken, reachable, timed, strict=False, cost=0.001, stamps=None):
    """Read packets as they become reachable. Returns which were called live, and their ages."""
    clock, now, live, ages = LiveClock(1 / 25, strict), 0.0, [], []
    for stamp, moment, ready in zip(
        taken if stamps is None else stamps, taken, reachable, strict=True
    ):
        waited, now = ready > now + 0.002, max(now, ready)
        clock.arrive(now, waited, stamp if timed else None)
        live.append(clock.is_live)
        ages.append(now - moment)
        now += cost if clock.is_live else 0.0005
    return np.array(live), np.array(ages)


@both_kinds
@pytest.mark.parametrize("fps", [5, 25, 30, 60])
def test_a_steady_stream_is_live_from_its_first_frames(timed, fps):
    taken = np.arange(1, 200) / fps
    jitter = np.random.default_rng(1).uniform(0, 0.01, len(taken))
    assert receive(taken, taken + jitter, timed)[0][max(2, fps // 5) :].all()


@both_kinds
def test_what_queued_before_we_opened_is_passed_over(timed):
    taken = np.arange(-90, 60) / 30
    live, ages = receive(taken, taken, timed)
    assert ages[live].max() < 0.01 and live[-50:].all()


@both_kinds
@pytest.mark.parametrize("strict", [True, False])
@pytest.mark.parametrize("speed", [3, 1000])
def test_the_backlog_after_a_stall_is_passed_over(timed, strict, speed):
    taken = np.arange(1, 240) / 30
    reachable = np.where(taken < 3, taken, np.maximum(taken, 4.5 + (taken - 3) / speed))
    live, ages = receive(taken, reachable, timed, strict)
    assert ages[live].max() < 0.17 and live[-60:].all()


@both_kinds
def test_frames_lost_in_a_stall_do_not_make_the_rest_late(timed):
    taken = np.concatenate([np.arange(1, 60), np.arange(120, 180)]) / 30
    assert receive(taken, taken, timed, strict=True)[0][-55:].all()


@both_kinds
def test_frames_that_come_in_bunches_are_live(timed):
    taken = np.arange(1, 120) / 30
    assert receive(taken, np.ceil(taken * 10) / 10, timed, strict=True)[0][12:].all()


def test_a_link_too_slow_for_the_stream_is_never_called_live_for_long():
    taken = np.arange(1, 300) / 30
    live, ages = receive(taken, taken * 1.2, timed=True, strict=True)
    assert live.any() and ages[live].max() < 0.2


def test_a_pipe_whose_writer_paused_its_clock_is_live_again():
    stamps = np.arange(1, 120) / 30
    taken = stamps + (stamps > 2)
    assert receive(taken, taken, timed=True, stamps=stamps)[0][-50:].all()


def test_six_hours_of_clock_drift_are_no_backlog():
    stamps = np.arange(1, 6 * 3600 * 2) / 2
    assert receive(stamps * 1.001, stamps * 1.001, True, True, stamps=stamps)[0][3:].all()


@both_kinds
def test_a_reader_too_slow_to_decode_builds_no_queue(timed):
    taken = np.arange(1, 1200) / 60
    live, ages = receive(taken, taken, timed, cost=0.025)
    assert live[-200:].any() and ages[live].max() < 0.2

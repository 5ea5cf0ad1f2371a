"""Earlier frames help, and never hide what is new."""

import cv2
import numpy as np
import pytest

from endostream.cleaning import RUN_UP_SECONDS
from tests.cleaning.scenes import changed, glared, rms, scattered, tissue, with_glints

SPOT = (420, 240)
UNDER = np.s_[232:248, 412:428]


def last(cleaner, frames, times=None):
    cleaner.reset()
    return [cleaner(f, t) for f, t in zip(frames, times or [None] * len(frames), strict=True)][-1]


def marked():
    """Tissue with a dark mark, which only memory can know of once glare hides it."""
    return cv2.circle(tissue(), SPOT, 7, (110, 20, 25), -1)


def hidden(frame):
    return with_glints(frame, [SPOT], radius=12)


def test_tissue_seen_a_moment_ago_beats_invention_even_in_motion(cleaner):
    before = [np.roll(marked(), -3 * step, 1) for step in (2, 1)]
    invented = rms(last(cleaner, [hidden(marked())]).image, marked(), UNDER)
    recalled = rms(last(cleaner, [*before, hidden(marked())]).image, marked(), UNDER)
    assert recalled < 0.7 * invented


def test_a_fine_vessel_is_recalled(cleaner):
    vessel = cv2.line(tissue(), (380, 225), (460, 255), (120, 25, 30), 2)
    on_it = changed(vessel, tissue(), 20) & changed(hidden(vessel), vessel, 150)
    invented = rms(last(cleaner, [hidden(vessel)]).image, vessel, on_it)
    assert rms(last(cleaner, [vessel, hidden(vessel)]).image, vessel, on_it) < 0.7 * invented


@pytest.mark.parametrize("rate", [13, 30, 60])
def test_tissue_older_than_200_ms_is_dropped(cleaner, rate):
    frame, times = hidden(marked()), [step / rate for step in range(round(0.24 * rate) + 1)]
    remembering = last(cleaner, [marked(), *[frame] * (len(times) - 1)], times).image
    assert not changed(remembering, last(cleaner, [frame]).image, 2)[UNDER].any()


@pytest.mark.parametrize("times", [[0, 0.25], [5, 4], [1, 1]])
def test_a_gap_or_a_step_back_in_time_forgets(cleaner, times):
    frame = hidden(marked())
    after = last(cleaner, [marked(), frame], times).image
    assert np.array_equal(after, last(cleaner, [frame]).image)


def test_nothing_is_carried_over_a_cut(cleaner):
    other = glared(5)[..., [0, 0, 2]] // np.array([1, 2, 2], np.uint8)
    assert np.array_equal(last(cleaner, [other, glared()]).image, last(cleaner, [glared()]).image)


def test_bleeding_around_glare_is_not_painted_over_with_old_tissue(cleaner):
    bleeding = cv2.circle(tissue(), SPOT, 45, (120, 5, 10), -1)
    assert rms(last(cleaner, [tissue(), tissue(), hidden(bleeding)]).image, bleeding, UNDER) < 12


def test_an_instrument_that_crosses_still_glare_is_not_painted_over(cleaner):
    crossed = cv2.line(hidden(tissue()), (0, 100), (840, 380), (45, 45, 50), 60)
    result = last(cleaner, [tissue(), hidden(tissue()), hidden(tissue()), crossed])
    assert not changed(result.image, crossed, 4)[UNDER].any()


def test_glare_is_covered_at_once_and_leaves_no_trail(cleaner):
    assert last(cleaner, [tissue(), hidden(tissue())]).mask[UNDER].all()
    assert not changed(cleaner(tissue()).image, tissue(), 2).any()


def test_frames_at_strength_zero_are_remembered_all_the_same(cleaner):
    wanted = last(cleaner, [marked(), hidden(marked())]).image
    cleaner.strength = 0
    last(cleaner, [marked()])
    cleaner.strength = 1
    assert np.array_equal(cleaner(hidden(marked())).image, wanted)


def test_a_short_run_up_gives_what_playing_from_the_start_gives(cleaner):
    frames = [with_glints(np.roll(tissue(), i, 1), scattered(60, i // 3)) for i in range(28)]
    played = last(cleaner, frames).image
    sought = last(cleaner, frames[-1 - round(30 * RUN_UP_SECONDS) :]).image
    assert not changed(played, sought, 2).any()

"""The threads together. How soon each thing happens is in test_faults.py."""

import numpy as np
import pytest

from endostream.errors import BackendError
from endostream.live.shown import State
from endostream.video.capture import SourceError
from tests.live.fakes import FakeCleaner, FakeSource, Watched, eventually, running


def test_the_picture_runs_while_the_engine_compiles():
    cleaner = FakeCleaner()
    cleaner.fault = "compiling"
    with running(FakeSource(), cleaner) as watched:
        for _ in range(3):
            assert watched.picture().reason == "preparing the engine"
        cleaner.fault = None
        shown = watched.state(State.CLEANED)
    changed = (shown.result.image != shown.frame.image).any(-1)
    assert changed.any() and np.array_equal(changed, shown.result.mask)
    assert watched.report["frames_starting"] >= 3


@pytest.mark.parametrize(
    ("fault", "counter"),
    [("throw", "cleaner_errors"), ("nan", "cleaner_errors"), ("hang", "cleaner_overdue")],
)
def test_raw_video_goes_on_when_the_cleaner_fails(fault, counter):
    with running(FakeSource()) as watched:
        watched.state(State.CLEANED)
        watched.cleaner.fault = fault
        eventually(lambda: watched.pipeline.report()[counter])
        first, second = watched.picture(), watched.picture()
    assert first.state is second.state is State.RAW and first.frame.time < second.frame.time


def test_an_unplugged_source_is_opened_again_and_again():
    with running(source := FakeSource()) as watched:
        for _ in range(2):
            watched.picture()
            source.fault = "unplug"
            watched.next(lambda shown: shown.reason == "fake camera: unplugged")
            source.fault = None
    assert watched.report["disconnections"] == 2


def test_a_source_that_never_opened_is_an_error_unless_we_wait():
    source = FakeSource()
    source.fault = "unplug"
    with pytest.raises(SourceError, match="unplugged"):
        Watched(source).pipeline.run()
    with running(source, wait=True, duration=0.1) as watched:
        for _ in range(4):  # the duration counts from the first frame
            watched.state(State.NO_SIGNAL)
        source.fault = None
        eventually(lambda: watched.pipeline.ended_by == "duration")
    assert watched.report["stalls"] == 0 and watched.report["first_picture_s"] > 0.2


def test_a_source_that_opens_but_gives_nothing_is_an_error(monkeypatch):
    monkeypatch.setattr("endostream.live.pipeline.FIRST_FRAME_SECONDS", 0.1)
    source = FakeSource()
    source.fault = "stall"
    with pytest.raises(SourceError, match="gives no picture"):
        Watched(source).pipeline.run()


def test_strength_reaches_the_cleaner():
    with running(FakeSource()) as watched:
        watched.pipeline.worker.strength = 0.4
        eventually(lambda: watched.cleaner.strength == 0.4)


def test_compile_first_has_no_starting_frames_and_fails_clearly():
    class Uncompilable(FakeCleaner):
        def prepare(self, height, width):
            raise BackendError("no engine")

    report = Watched(FakeSource(), compile_first=True, duration=0.2).pipeline.run()
    assert report["frames_starting"] == 0 < report["frames_in"]
    with pytest.raises(BackendError, match="no engine"):
        Watched(FakeSource(), Uncompilable(), compile_first=True).pipeline.run()

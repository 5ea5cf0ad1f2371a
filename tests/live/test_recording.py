import time
from dataclasses import replace
from fractions import Fraction

import av
import numpy as np
import pytest

from endostream.errors import EndostreamError
from endostream.live.recorder import Recorder
from endostream.live.shown import Shown, State
from endostream.video.capture import Captured
from endostream.video.colour import Colour, from_rgb, to_rgb
from tests.live.fakes import FILL, thresholded

TISSUE = (200, 60, 50)


def flat(moment, colour=TISSUE, width=320):
    return Captured(np.full((180, width, 3), colour, np.uint8), 1000 + moment)


def played(path):
    with av.open(path) as container:
        return list(container.decode(video=0))


def record(path, frames):
    recorder = Recorder(path)
    for frame in frames:
        recorder.on_frame(frame)
    return finished(recorder)


def finished(recorder):
    recorder.finish()
    recorder.thread.join()
    assert not recorder.error
    return recorder.paths


@pytest.mark.parametrize("suffix", [".mkv", ".MP4", ".ts"])
def test_times_colour_and_aspect_are_true(tmp_path, suffix):
    moments = [0, 0.033, 0.07, 2.5, 2.54]
    frames = [replace(flat(moment), aspect=Fraction(4, 3)) for moment in moments]
    (path,) = record(tmp_path / f"raw{suffix}", frames)
    back = played(path)
    assert [frame.time - back[0].time for frame in back] == pytest.approx(moments, abs=0.001)
    assert to_rgb(back[-1])[90, 90].tolist() == pytest.approx(TISSUE, abs=3)
    with av.open(path) as container:
        assert container.streams.video[0].sample_aspect_ratio == Fraction(4, 3)


@pytest.mark.parametrize(
    ("layout", "colour"), [("yuvj422p", Colour("bt601", "full")), ("yuyv422", Colour("bt709"))]
)
def test_a_cameras_own_frames_keep_their_colour(tmp_path, layout, colour):
    frame = replace(flat(0), native=from_rgb(flat(0).image, layout, colour))
    (path,) = record(tmp_path / "raw.mkv", [frame])
    assert to_rgb(played(path)[0])[90, 90].tolist() == pytest.approx(TISSUE, abs=3)


def test_a_new_size_goes_on_in_a_new_file_and_overwrites_none(tmp_path):
    (taken := tmp_path / "case-2.mkv").write_text("mine")
    paths = record(tmp_path / "case.mkv", [flat(0), flat(1, width=161), flat(2, width=161)])
    assert [path.name for path in paths] == ["case.mkv", "case-3.mkv"]
    assert [[frame.width for frame in played(path)] for path in paths] == [[320], [161, 161]]
    assert taken.read_text() == "mine"


def test_an_existing_file_is_refused_and_an_empty_recording_is_removed(tmp_path):
    (path := tmp_path / "case.mkv").write_text("the only copy")
    with pytest.raises(EndostreamError, match="never overwritten"):
        Recorder(path)
    assert record(tmp_path / "nothing.mkv", []) == []
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "the only copy"


def test_side_by_side_is_labelled_and_holds_no_frame_through_a_stall(tmp_path):
    recorder = Recorder(tmp_path / "both.mp4", "side-by-side", "Processed by endostream")
    frame = flat(0, colour=(255, 255, 255))
    recorder.on_shown(Shown(State.CLEANED, 1000, 1001, frame, thresholded(frame.image)))
    recorder.on_shown(Shown(State.NO_SIGNAL, 1000.2, 1001))
    (path,) = finished(recorder)
    both, card = map(to_rgb, played(path))
    assert both[90, 160].min() > 250 and both[90, 480].tolist() == pytest.approx(FILL, abs=3)
    assert both[:12, 320:380, 2].max() > 150  # the label; the fill has little blue
    assert card[90:].max() < 10 < card[:40].max()
    with av.open(path) as container:
        assert container.metadata["comment"] == "Processed by endostream"


def test_a_slow_disk_costs_recorded_frames_and_not_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(Recorder, "_write", lambda *_: time.sleep(0.02))
    recorder, frame = Recorder(tmp_path / "slow.mkv"), flat(0)
    for _ in range(500):
        recorder.on_frame(frame)
    assert "missing frames" in recorder.warning
    finished(recorder)
    assert recorder.report()["frames_missed"] > 300

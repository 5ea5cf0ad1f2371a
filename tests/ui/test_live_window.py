"""The window offscreen, judged by its pixels. tools/tour_window.py drives it on a real X server."""

import time
from fractions import Fraction

import cv2
import numpy as np
import pytest
from PyQt6.QtCore import QEvent, QPoint, QRectF, Qt
from PyQt6.QtGui import QImage, QKeyEvent
from PyQt6.QtTest import QTest

from endostream.errors import EndostreamError
from endostream.live.pipeline import Pipeline
from endostream.live.recorder import Recorder
from endostream.live.shown import Shown, State
from endostream.ui import keys
from endostream.ui.application import ALARM, PROCESSED, WARNING, application, find_screen
from endostream.ui.live_window import LiveWindow, WindowSettings
from endostream.ui.painting import scaled
from endostream.video.capture import Captured
from tests.live.fakes import FILL, FakeCleaner, FakeSource, eventually, thresholded

TISSUE, GLARE, OUTLINE = (100, 20, 20), (255, 250, 245), (0, 255, 60)
RAW = np.full((180, 320, 3), TISSUE, np.uint8)
RAW[70:110, 40:120] = RAW[70:110, 200:280] = GLARE


def hand_over(window, state=State.CLEANED, lasts=600, aspect=Fraction(1)):
    now = time.monotonic()
    frame = None if state is State.NO_SIGNAL else Captured(RAW, now, aspect=aspect)
    result = thresholded(RAW) if state is State.CLEANED else None
    window.take(Shown(state, now, now + lasts, frame, result))
    application().processEvents()


@pytest.fixture
def window(tmp_path):
    application()
    settings = WindowSettings(snapshots=tmp_path, raw_keys=("R", "M"))
    window = LiveWindow(Pipeline(FakeSource(), FakeCleaner()), settings)
    window.open()
    window.resize(1000, 600)
    assert QTest.qWaitForWindowActive(window)
    hand_over(window)
    yield window
    window.close()
    window.deleteLater()
    application().sendPostedEvents(None, QEvent.Type.DeferredDelete)


def pixels(widget, ratio=1):
    image = QImage(widget.size() * ratio, QImage.Format.Format_RGBX8888)
    image.setDevicePixelRatio(ratio)
    widget.render(image)
    data = np.frombuffer(image.constBits().asstring(image.sizeInBytes()), np.uint8)
    return data.reshape(image.height(), image.width(), 4)[..., :3]


def shows(widget, colour):
    colour = colour if isinstance(colour, tuple) else colour.getRgb()[:3]
    return bool((pixels(widget) == colour).all(-1).any())


def glints(window):
    """The colour at each pane's two glints, from left to right."""
    image, panes = pixels(window.picture), window.picture.panes()
    places = [(p.center().y(), p.left() + x * p.width()) for p in panes for x in (0.25, 0.75)]
    return [tuple(image[int(y), int(x)].tolist()) for y, x in places]


@pytest.mark.parametrize(
    ("key", "expected", "has_raw"),
    [
        ("1", [GLARE, GLARE, FILL, FILL], True),
        ("2", [FILL, FILL], False),
        ("3", [FILL, FILL], True),
        ("4", [GLARE, FILL], True),
    ],
)
def test_every_view_is_labelled_as_processed(window, key, expected, has_raw):
    QTest.keyClick(window, key)
    assert glints(window) == expected and shows(window.picture, GLARE) == has_raw
    assert shows(window.picture, PROCESSED)


@pytest.mark.parametrize("key", "1234")
def test_raw_video_is_never_labelled_as_processed(window, key):
    QTest.keyClick(window, key)
    hand_over(window, State.RAW)
    assert set(glints(window)) == {GLARE}
    assert shows(window.picture, WARNING) and not shows(window.picture, PROCESSED)


@pytest.mark.parametrize(
    "fault", [{"state": State.NO_SIGNAL}, {"state": State.FROZEN}, {"lasts": 0.1}], ids=str
)
def test_a_card_replaces_a_picture_that_is_not_live_even_if_the_pipeline_dies(window, fault):
    hand_over(window, **fault)
    eventually(lambda: application().processEvents() or shows(window.picture, ALARM))
    window.update_status()
    assert not shows(window.picture, TISSUE) and "LIVE" not in window.status.text


def test_the_heartbeat_moves(window):
    first = pixels(window.heartbeat)
    eventually(lambda: not np.array_equal(first, pixels(window.heartbeat)), seconds=5)


def test_the_wipe_is_dragged(window):
    QTest.keyClick(window, "4")
    QTest.mouseClick(window.picture, Qt.MouseButton.LeftButton, pos=QPoint(990, 300))
    assert glints(window) == [GLARE, GLARE]


def test_the_outline_surrounds_what_was_changed(window):
    assert not shows(window.picture, OUTLINE)
    QTest.keyClick(window, "2")
    QTest.keyClick(window, "o")
    image = pixels(window.picture)
    rim, filled = (np.argwhere((image == colour).all(-1)) for colour in (OUTLINE, FILL))
    assert 0 < (filled.min(0) - rim.min(0)).min() <= (rim.max(0) - filled.max(0)).max() + 2 < 10


def test_pixel_aspect_and_zoom_shape_both_panes_alike(window):
    hand_over(window, aspect=Fraction(3, 4))
    assert [p.width() / p.height() for p in window.picture.panes()] == pytest.approx([4 / 3] * 2)
    window.picture.region = QRectF(0.125, 0.4, 0.25, 0.2)
    assert glints(window) == [GLARE, GLARE, FILL, FILL] and not shows(window.picture, TISSUE)


def test_a_high_dpi_screen_gets_every_pixel(window):
    stripes = np.zeros((360, 640, 3), np.uint8)
    stripes[:, ::2] = 200
    window.take(Shown(State.RAW, 0, time.monotonic() + 600, Captured(stripes, 0)))
    window.refresh()
    QTest.keyClick(window, "2")
    window.picture.setFixedSize(324, 200)
    assert np.array_equal(pixels(window.picture, ratio=2)[240, 4:644], stripes[200])


@pytest.mark.parametrize("column", range(8))
def test_a_thread_one_pixel_wide_survives_shrinking(column):
    image = np.zeros((400, 400), np.uint8)
    image[:, 200 + column] = 255
    assert scaled(image, 70, 70).max() > 8


def pedal(window, *steps):
    """Steps are "down", "up" or "repeat". Returns whether raw is shown."""
    for step in steps:
        if step == "repeat":
            for kind in (QEvent.Type.KeyRelease, QEvent.Type.KeyPress):
                event = QKeyEvent(kind, Qt.Key.Key_R, Qt.KeyboardModifier.NoModifier, "r", True)
                application().sendEvent(window, event)
        else:
            (QTest.keyPress if step == "down" else QTest.keyRelease)(window, Qt.Key.Key_R)
    QTest.qWait(keys.BOUNCE_MS + 40)
    application().processEvents()
    return set(glints(window)) == {GLARE}


def test_a_tap_on_the_pedal_switches_raw_on_and_off(window, monkeypatch):
    monkeypatch.setattr(keys, "HOLD_MS", 60_000)
    assert pedal(window, "down", "up")
    assert not pedal(window, "down", "up")


def test_a_held_pedal_shows_raw_through_its_repeats_until_released(window, monkeypatch):
    monkeypatch.setattr(keys, "HOLD_MS", 50)
    assert pedal(window, "down")
    assert pedal(window, "repeat", "repeat", "repeat")
    assert pedal(window, "up", "down", "up", "down")  # a pedal that makes its own repeats
    assert not pedal(window, "up")


def test_losing_the_focus_with_the_pedal_down_leaves_raw_and_the_pedal_works_after(window):
    pedal(window, "down")
    application().sendEvent(window, QEvent(QEvent.Type.WindowDeactivate))
    assert pedal(window, "up")
    assert not pedal(window, "down", "up")


def test_the_pedals_key_does_nothing_else(window):
    QTest.keyClick(window, "m")
    assert window.picture.raw_only and not window.isFullScreen()
    with pytest.raises(EndostreamError, match="not a key"):
        keys.key_code("Pedal")


def test_a_snapshot_is_lossless(window, tmp_path):
    QTest.keyClick(window, "s")
    eventually(lambda: window.update_status() or "Saved" in window.message.text)
    cleaned, mask, raw = (cv2.imread(str(path))[..., ::-1] for path in sorted(tmp_path.iterdir()))
    assert np.array_equal(raw, RAW) and np.array_equal(cleaned, thresholded(RAW).image)
    assert np.array_equal(mask[..., 0] == 255, thresholded(RAW).mask)


def test_the_status_gives_source_size_back_end_and_strength(window):
    QTest.keyClicks(window, "+---+")
    window.update_status()
    assert window.status.text == "LIVE   320×180   0 fps   0 ms   fake   strength 80%"
    assert "fake camera" in window.message.text


def test_a_failed_recording_is_a_warning(window, tmp_path):
    recorder = Recorder(tmp_path / "case.mkv")
    recorder.finish()
    recorder.thread.join()
    recorder.error, window.pipeline.recorders = "No space left on device", [recorder]
    window.update_status()
    assert "No space left" in window.message.text and shows(window.message, WARNING)
    assert "REC" not in window.status.text


def test_keys_for_the_list_full_screen_and_quitting(window):
    QTest.keyClick(window, "h")
    assert ("O", "Outline what was changed") in window.picture.overlay
    QTest.keyClick(window, "f")
    QTest.keyClick(window, Qt.Key.Key_Escape)
    assert window.isFullScreen() and not window.picture.overlay
    QTest.keyClick(window, Qt.Key.Key_Q, Qt.KeyboardModifier.ControlModifier)
    assert window.pipeline.ended_by == "quit"


def test_a_missing_monitor_is_named():
    assert find_screen("1") is application().screens()[0]
    with pytest.raises(EndostreamError, match="no monitor 9; there is 1"):
        find_screen("9")

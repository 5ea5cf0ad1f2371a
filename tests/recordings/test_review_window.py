"""The player, worked as a user works it."""

import threading
import time
from pathlib import Path

import cv2
import numpy as np
import pytest
from PyQt6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PyQt6.QtGui import QDropEvent, QKeySequence, QWheelEvent
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QFileDialog, QInputDialog, QMessageBox

from endostream.cli import main
from endostream.recordings.player import Subject
from endostream.ui.application import application
from endostream.ui.picture import Card
from endostream.ui.review_window import ReviewWindow
from tests.recordings.media import Painter, everything_in, play, write_video

LEFT, NO_KEY = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        application().processEvents()
        time.sleep(0.005)


def settle(window):
    wait_until(lambda: window.player.is_settled)
    application().processEvents()


def press(window, *keys, wait=True):
    for key in keys:
        QTest.keySequence(window, QKeySequence(key))
        if wait:
            settle(window)


def export(window, monkeypatch, key, path):
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(path), ""))
    press(window, key)
    wait_until(lambda: Path(path).name in window.message.text and not window.exporter.is_busy)
    window.update_status()
    return window.message.text


@pytest.fixture
def source(tmp_path):
    return write_video(tmp_path / "case.mp4", 50, sound="aac")


@pytest.fixture
def window(source):
    application()
    threads = threading.active_count()
    window = ReviewWindow(Subject(Path(), Painter))
    window.resize(900, 600)
    window.load(source)
    window.show()
    window.activateWindow()
    wait_until(window.isActiveWindow)
    settle(window)
    yield window
    window.release()
    window.hide()
    window.deleteLater()
    assert threading.active_count() == threads


def test_keys_and_buttons_step_frame_by_frame(window, source):
    assert window.picture.width() == window.width()
    press(window, "Left", "Right", "Right", "Right", "Left")
    QTest.mouseClick(window.controls.buttons["Forward"], LEFT)
    settle(window)
    assert np.array_equal(window.picture.content.raw, play(source).rgb(3))
    press(window, "End", "Right")
    assert "0:00:01.960 of 0:00:02.000" in window.status.text


def test_playing_keeps_to_the_speed_and_stops_at_the_end(window):
    press(window, "Up")
    began = time.monotonic()
    press(window, "Space")
    assert time.monotonic() - began > 0.95
    assert window.seconds == pytest.approx(1.96)
    assert window.controls.buttons["Play"].text() == "Play"
    press(window, "Down", "Down", "Down", "Down", "Space", wait=False)
    wait_until(lambda: window.seconds < 1)


def test_a_pause_after_skipping_shows_the_exact_frame(window, source, monkeypatch):
    def slow(self, frame, time, paint=Painter.__call__):
        threading.Event().wait(0.02)
        return paint(self, frame, time)

    frames, painter = play(source), Painter()
    expected = [painter(frames.rgb(index), index / 25).image for index in range(50)]
    monkeypatch.setattr(Painter, "__call__", slow)
    press(window, "Up", "Up", "Up", "Space")
    assert np.array_equal(window.picture.content.result.image, expected[49])


def test_the_timeline_plots_glare_and_seeks(window):
    wait_until(lambda: len(window.timeline.glare) == 50)
    assert all(0.02 < share < 0.05 for _, share in window.timeline.glare)
    QTest.mouseClick(window.timeline, LEFT, pos=QPoint(round(window.timeline.x_of(1.02)), 30))
    settle(window)
    assert window.seconds == pytest.approx(1)


def test_strength_changes_the_paused_frame(window):
    before = window.picture.content.result.image
    press(window, "-")
    assert window.picture.content.result.image.sum() < before.sum()


def test_zoom_keeps_the_point_under_the_pointer_and_drags(window):
    picture = window.picture
    pane = picture.panes()[1]
    point = pane.topLeft() + QPointF(pane.width() / 4, pane.height() / 2)
    motion = QPoint(), QPoint(0, 4 * 120), Qt.MouseButton.NoButton, NO_KEY
    wheel = QWheelEvent(point, point, *motion, Qt.ScrollPhase.NoScrollPhase, False)
    application().sendEvent(picture, wheel)
    assert picture.region.getRect() == pytest.approx((0.125, 0.25, 0.5, 0.5))
    QTest.mousePress(picture, LEFT, pos=point.toPoint())
    QTest.mouseMove(picture, (point - QPointF(pane.width() / 4, -pane.height())).toPoint())
    QTest.mouseRelease(picture, LEFT)
    assert picture.region.getRect() == pytest.approx((0.25, 0, 0.5, 0.5), abs=0.01)
    press(window, "0")
    assert picture.region.getRect() == (0, 0, 1, 1)


def test_marks_come_back_when_the_file_is_opened_again(window, source, monkeypatch):
    monkeypatch.setattr(QInputDialog, "getText", lambda *_, text: (text + "<b>clip</b>", True))
    press(window, "Right", "M", "End", "M", "Del")
    window.load(source)
    settle(window)
    assert window.marks.count() == 1
    assert window.marks.item(0).text() == "0:00:00.040  <b>clip</b>"
    press(window, "PgDown")
    assert window.seconds == pytest.approx(0.04)


def test_marks_that_cannot_be_saved_are_not_lost_silently(window, source, monkeypatch):
    Path(f"{source}.marks.yaml").mkdir()
    monkeypatch.setattr(QInputDialog, "getText", lambda *_, text: ("note", True))
    monkeypatch.setattr(QMessageBox, "warning", lambda *_: QMessageBox.StandardButton.Cancel)
    press(window, "M")
    assert "not saved" in window.message.text
    assert not window.close()


def test_a_range_is_exported_as_the_player_shows_it(window, monkeypatch, tmp_path):
    window.seek(1)
    settle(window)
    first = window.picture.content
    press(window, "[", *["Right"] * 9, "]")
    assert export(window, monkeypatch, "E", tmp_path / "clip.mp4") == "Saved clip.mp4"
    export(window, monkeypatch, "Shift+E", tmp_path / "both.mp4")
    clip, both = play(tmp_path / "clip.mp4"), play(tmp_path / "both.mp4")
    for played in (clip, both):
        assert played.times == pytest.approx(np.arange(10) / 25)
        assert played.sound_seconds == pytest.approx(0.4, abs=0.03)
        assert "painter-1" in played.comment
    assert np.abs(clip.rgb(0) - first.result.image.astype(int)).mean() < 4
    halves = np.hstack([first.raw, first.result.image]).astype(int)
    assert np.abs(both.rgb(0) - halves)[20:].mean() < 4


def test_a_still_is_exported_exactly(window, monkeypatch, tmp_path):
    export(window, monkeypatch, "S", tmp_path / "still")
    found = cv2.imread(str(tmp_path / "still.png"), cv2.IMREAD_COLOR_RGB)
    assert np.array_equal(found, window.picture.content.result.image)


def test_an_export_never_replaces_the_recording(window, source, monkeypatch, tmp_path):
    before = source.read_bytes()
    assert "is an input" in export(window, monkeypatch, "E", source)
    assert source.read_bytes() == before


def test_a_cancelled_export_leaves_nothing(window, monkeypatch, tmp_path):
    def cancelling(self, frame, time, paint=Painter.__call__):
        window.exporter.cancel()
        return paint(self, frame, time)

    monkeypatch.setattr(Painter, "__call__", cancelling)
    assert "cancelled" in export(window, monkeypatch, "E", tmp_path / "clip.mp4")
    assert everything_in(tmp_path) == ["case.mp4"]


def test_files_open_by_drop_and_by_dialog(window, monkeypatch, tmp_path):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(write_video(tmp_path / "50% é.mkv", 5)))])
    window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, data, LEFT, NO_KEY))
    settle(window)
    assert window.windowTitle().endswith("50% é.mkv")
    (tmp_path / "empty.mp4").touch()
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (tmp_path / "empty.mp4", ""))
    press(window, "Ctrl+O", "End")
    assert window.message.text == "empty.mp4: the file is empty"
    assert window.seconds == pytest.approx(0.16)


def test_a_failing_cleaner_leaves_no_old_picture_up(window, monkeypatch):
    with monkeypatch.context() as broken:
        broken.setattr(Painter, "__call__", lambda *_, time: 1 / 0)
        press(window, "End")
        assert isinstance(window.picture.content, Card)
    press(window, "Home")
    assert window.picture.content.result is not None


def test_the_command_names_a_missing_file(tmp_path, capsys):
    assert main(["review", str(tmp_path / "no.mp4")]) == 1
    assert capsys.readouterr().err == f"endostream: {tmp_path}/no.mp4: No such file or directory\n"

"""The theatre window."""

import time
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any

from PyQt6.QtCore import QEvent, Qt, QTimer, pyqtSignal
from PyQt6.QtGui import QCloseEvent, QResizeEvent, QScreen
from PyQt6.QtWidgets import QGridLayout, QWidget

from endostream.errors import cause_of
from endostream.live.pipeline import Pipeline
from endostream.live.shown import Shown, State
from endostream.live.snapshot import save_snapshot
from endostream.ui.application import application
from endostream.ui.awake import keep_awake
from endostream.ui.keys import Keys
from endostream.ui.picture import Card, Picture, PictureView, View
from endostream.ui.status import Heartbeat, StatusLine
from endostream.ui.supervisor import report_to_systemd

BEAT_MS = 50
STATUS_MS = 250
NOTICE_SECONDS = 4
RAW_KEYS = ("R", "Space", "B")  # most pedals send B as they come


@dataclass(frozen=True)
class WindowSettings:
    view: View = View.SIDE_BY_SIDE
    monitor: QScreen | None = None  # to fill
    raw_keys: tuple[str, ...] = RAW_KEYS
    grab_keys: bool = False
    snapshots: Path = Path()


class LiveWindow(QWidget):
    _arrived = pyqtSignal()

    def __init__(self, pipeline: Pipeline, settings: WindowSettings) -> None:
        super().__init__()
        self.pipeline, self.settings = pipeline, settings
        self._newest: Shown | None = None
        self._displayed: Shown | None = None
        self._is_signalled = False
        self._notice = "", False, 0.0
        self._saver = ThreadPoolExecutor(1, "snapshot")
        self.picture, self.heartbeat = PictureView(settings.view), Heartbeat()
        self.status, self.message = StatusLine(), StatusLine()
        self.setWindowTitle(f"endostream: {pipeline.source.name}")
        self._lay_out()
        self._bind_keys()
        self._arrived.connect(self.refresh, Qt.ConnectionType.QueuedConnection)
        for period, action in ((BEAT_MS, self._beat), (STATUS_MS, self.update_status)):
            timer = QTimer(self)
            timer.timeout.connect(action)
            timer.start(period)

    def take(self, shown: Shown) -> None:
        """The pipeline's sink, on its threads. Nothing queues: Qt paints whatever is newest."""
        self._newest = shown
        if not self._is_signalled:
            self._is_signalled = True
            self._arrived.emit()

    def refresh(self) -> None:
        """Expiry is checked here too, so that a pipeline that has died leaves no picture up."""
        self._is_signalled = False
        shown = self._newest
        if shown and time.monotonic() > shown.expires:
            shown = None
        if shown is not self._displayed:
            self._displayed = shown
            self.picture.display(_content_of(shown))

    def update_status(self) -> None:
        self.status.display("   ".join(self._figures()))
        notice, is_warning, until = self._notice
        warnings, is_new = self._warnings(), time.monotonic() < until
        parts = [*warnings, notice] if is_new else warnings or [self._source_name(), "H: keys"]
        self.message.display("   ".join(parts), bool(warnings) or (is_new and is_warning))

    def open(self) -> None:
        screen = self.settings.monitor or application().primaryScreen()
        assert screen is not None
        self.setScreen(screen)
        room = screen.availableGeometry()
        self.resize(room.width() * 9 // 10, room.height() * 7 // 10)
        self.move(room.center() - self.rect().center())
        if self.settings.monitor:
            self.setGeometry(screen.geometry())
            self.showFullScreen()
        else:
            self.show()
        self.activateWindow()

    def changeEvent(self, event: QEvent | None) -> None:
        if self.settings.grab_keys and self.isActiveWindow():
            self.grabKeyboard()  # X refuses it until the window is on the screen

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        line = max(20, round(min(self.width() / 44, self.height() / 18)))
        self.heartbeat.setFixedSize(2 * line, 2 * line)

    def closeEvent(self, event: QCloseEvent | None) -> None:
        self.pipeline.stop()
        self._saver.shutdown()

    def _lay_out(self) -> None:
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(0)
        grid.addWidget(self.picture, 0, 0, 1, 2)
        grid.addWidget(self.heartbeat, 1, 0, 2, 1)
        grid.addWidget(self.status, 1, 1)
        grid.addWidget(self.message, 2, 1)
        grid.setRowStretch(0, 1)
        grid.setColumnStretch(1, 1)

    def _bind_keys(self) -> None:
        keys, worker = Keys(self, self.picture, self.settings.raw_keys), self.pipeline.worker
        keys.bind_strength(lambda: worker.strength, lambda to: setattr(worker, "strength", to))
        keys.bind(["S"], "Snapshot: raw, cleaned and mask", self._snapshot)
        keys.bind(["M"], "Move to the next monitor", self._next_monitor)

    def _beat(self) -> None:
        self.refresh()
        self.heartbeat.update()

    def _figures(self) -> list[str]:
        pace, frame = self.pipeline.pace(), self._displayed and self._displayed.frame
        parts = []
        if frame and isinstance(self.picture.content, Picture):
            rows, columns = frame.image.shape[:2]
            parts += ["LIVE" if frame.live else "PLAYBACK", f"{columns}×{rows}"]
            parts += [f"{pace.fps:.0f} fps", f"{pace.latency_ms:.0f} ms"]
        parts += [self.pipeline.cleaner.backend, f"strength {self.pipeline.worker.strength:.0%}"]
        if any(not recorder.error for recorder in self.pipeline.recorders):
            parts.append("● REC")
        return parts

    def _warnings(self) -> list[str]:
        warnings = [writer.warning for writer in self.pipeline.writers]
        if (dropped := self.pipeline.pace().dropped_share) > 0.05:
            warnings.append(f"Dropping {dropped:.0%} of frames to stay live")
        if not self.isActiveWindow() and QWidget.keyboardGrabber() is not self:
            warnings.append("Keys and pedal are off: click the picture")
        return list(dict.fromkeys(filter(None, warnings)))

    def _source_name(self) -> str:
        name = self.pipeline.source.name
        return PurePath(name).name if len(name) > 40 else name

    def _snapshot(self) -> None:
        picture = self.picture.content
        if isinstance(picture, Picture):
            folder = self.settings.snapshots
            saving = self._saver.submit(save_snapshot, folder, picture.raw, picture.result)
            saving.add_done_callback(self._snapshot_done)
        else:
            self._notify("No snapshot: there is no picture", is_warning=True)

    def _snapshot_done(self, saving: Future[Path]) -> None:
        if error := saving.exception():
            self._notify(f"No snapshot: {cause_of(error)}", is_warning=True)
        else:
            self._notify(f"Saved {saving.result()}")

    def _notify(self, text: str, is_warning: bool = False) -> None:
        self._notice = text, is_warning, time.monotonic() + NOTICE_SECONDS

    def _next_monitor(self) -> None:
        screens = application().screens()
        screen = screens[(screens.index(self.screen()) + 1) % len(screens)]  # type: ignore[arg-type]
        self.showNormal()
        self.setScreen(screen)
        self.setGeometry(screen.geometry())
        self.showFullScreen()


def _content_of(shown: Shown | None) -> Picture | Card:
    if shown is None:
        return Card(State.NO_SIGNAL.value, "no frames are arriving")
    if shown.picture is None:
        return Card(shown.state.value, shown.reason)
    return Picture(shown.picture.image, shown.result, float(shown.picture.aspect), shown.reason)


def run_in_window(pipeline: Pipeline, settings: WindowSettings) -> dict[str, Any]:
    """Show the pipeline until it ends or the window is closed, and return its report."""
    app, window = application(), LiveWindow(pipeline, settings)
    pipeline.sinks.append(window.take)
    keep_awake(window)
    report_to_systemd(window, lambda: pipeline.is_starting)
    window.open()
    watch = QTimer(window)
    watch.timeout.connect(lambda: pipeline.ended_by and window.close())
    watch.start(BEAT_MS)
    with ThreadPoolExecutor(1, "pipeline") as pool:
        running = pool.submit(pipeline.run)
        running.add_done_callback(lambda _: pipeline.stop("error"))
        app.exec()
        pipeline.stop()
        return running.result()

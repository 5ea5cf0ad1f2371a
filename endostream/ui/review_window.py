"""The player's window."""

import signal
import time
from dataclasses import replace
from pathlib import Path
from typing import cast

from PyQt6.QtCore import Qt, QTimer, pyqtSignal
from PyQt6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PyQt6.QtWidgets import QFileDialog, QGridLayout, QWidget

from endostream.cleaning import Result
from endostream.errors import EndostreamError, cause_of
from endostream.recordings.opening import KNOWN_SUFFIXES
from endostream.recordings.player import Player, Subject
from endostream.recordings.playhead import Moment
from endostream.signals import handling
from endostream.ui.application import application
from endostream.ui.picture import Card, Picture, PictureView
from endostream.ui.review_controls import Controls
from endostream.ui.review_export import Exporter
from endostream.ui.review_marks import MarkList
from endostream.ui.status import StatusLine
from endostream.ui.timeline import Timeline, clock_text
from endostream.ui.zoom import Zoom

STATUS_MS = 200
NOTICE_SECONDS = 8
SPEEDS = (0.1, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0)


class ReviewWindow(QWidget):
    """`terms` says how to clean; its source is replaced by each file that is opened."""

    _changed = pyqtSignal()

    def __init__(self, terms: Subject) -> None:
        super().__init__()
        self._terms = terms
        self.player: Player | None = None
        self._shown: Moment | None = None
        self._notice = "", False, 0.0
        self.picture, self.timeline, self.marks = PictureView(), Timeline(), MarkList()
        self.status, self.message = StatusLine(), StatusLine()
        self.zoom, self.exporter = Zoom(self.picture), Exporter(self)
        self.controls = Controls(self)
        self._lay_out()
        self.setWindowTitle("endostream review")
        self.setAcceptDrops(True)
        self._changed.connect(self.refresh, Qt.ConnectionType.QueuedConnection)
        self.timeline.sought.connect(self.seek)
        self.marks.chosen.connect(self.seek)
        self._timer = QTimer(self)
        self._timer.timeout.connect(self.update_status)
        self._timer.start(STATUS_MS)
        self.picture.display(Card("", "Drop a recording here, or press Ctrl+O"))

    @property
    def seconds(self) -> float:
        """Of the frame on show, from the first frame."""
        return self._shown.time - self.player.recording.start if self._shown and self.player else 0

    def load(self, source: Path) -> None:
        """Raises if the file cannot be opened, and then keeps the one that is open."""
        if not self.marks.may_leave():
            return
        terms = self.player.subject if self.player else self._terms
        player = Player(replace(terms, source=source), self._changed.emit)
        if self.player:
            self.player.close()
        self.player, self._shown, self.timeline.span = player, None, None
        self.picture.display(Card("", "Preparing the cleaner"))
        self.zoom.reset()
        self.marks.load(source)
        self.setWindowTitle(f"endostream review: {source.absolute().name}")

    def try_to_load(self, source: Path) -> None:
        try:
            self.load(source)
        except (EndostreamError, OSError) as error:
            self._notify(f"{source.name}: {cause_of(error)}", is_warning=True)

    def ask_for_file(self) -> None:
        folder = self.player.subject.source.parent if self.player else Path()
        patterns = " ".join(f"*{suffix} *{suffix.upper()}" for suffix in KNOWN_SUFFIXES)
        kinds = f"All files (*);;Recordings and images ({patterns})"
        if name := QFileDialog.getOpenFileName(self, "Open", str(folder), kinds)[0]:
            self.try_to_load(Path(name))

    def seek(self, seconds: float) -> None:
        if self.player:
            self.player.seek(self.player.recording.start + seconds)

    def change_speed(self, player: Player, notches: int) -> None:
        notch = min(len(SPEEDS) - 1, max(0, SPEEDS.index(player.speed) + notches))
        player.play(player.is_playing, SPEEDS[notch])

    def set_range(self, *, start: bool) -> None:
        """Move one end to the frame on show. The other gives way if it must."""
        first, last = self.timeline.span or (0, self.timeline.length)
        if start:
            self.timeline.span = (
                self.seconds,
                last if last >= self.seconds else self.timeline.length,
            )
        else:
            self.timeline.span = first if first <= self.seconds else 0, self.seconds

    def export_clip(self, player: Player, beside_raw: bool) -> None:
        first, last = self.timeline.span or (0, self.timeline.length)
        start = player.recording.start
        self.exporter.clip(player, (start + first, start + last), beside_raw)

    def refresh(self) -> None:
        if self.player is None:
            return
        moment = self.player.moment
        if moment is None and self.player.error:
            self.picture.display(Card("NO PICTURE", self.player.error))
        elif moment is not None and moment is not self._shown:
            result = None if moment.passed_through else cast(Result, moment)
            why_raw = f"{moment.passed_through}, left unchanged"
            self.picture.display(Picture(moment.raw, result, moment.aspect, why_raw))
        self._shown = moment
        self.timeline.position = self.seconds
        self.update_status()

    def update_status(self) -> None:
        if player := self.player:
            self.timeline.length = player.end - player.recording.start
            self.timeline.glare, self.timeline.marks = player.survey.points(), self.marks.times
            self.timeline.is_measuring = not player.survey.is_done
            self.timeline.update()
            self.marks.follow(self.seconds)
            self.controls.show_state(player)
            self.status.display("   ".join(self._figures(player)))
        if news := self.exporter.news():
            self._notify(*news)
        text, is_warning, until = self._notice
        if time.monotonic() > until:
            text = self.marks.warning or (player and player.recording.cut_short()) or ""
            is_warning = bool(text)
        self.message.display(text or "H lists the keys", is_warning)

    def dragEnterEvent(self, event: QDragEnterEvent | None) -> None:
        if event and _dropped_file(event):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent | None) -> None:
        if event and (path := _dropped_file(event)):
            event.setDropAction(Qt.DropAction.CopyAction)  # after a move, the sender deletes it
            event.accept()
            self.try_to_load(path)

    def closeEvent(self, event: QCloseEvent | None) -> None:
        if self.marks.may_leave() and self.exporter.may_leave():
            self.release()
        elif event:
            event.ignore()

    def release(self) -> None:
        self._timer.stop()
        self.exporter.close()
        if self.player:
            self.player.close()

    def _lay_out(self) -> None:
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(0)
        grid.addWidget(self.picture, 0, 0)
        grid.addWidget(self.marks, 0, 1)
        for row, widget in enumerate((self.timeline, self.controls, self.status, self.message), 1):
            grid.addWidget(widget, row, 0, 1, 2)
        grid.setRowStretch(0, 1)
        grid.setColumnStretch(0, 1)
        for line in (self.status, self.message):
            line.setFixedHeight(round(1.6 * self.fontMetrics().height()))

    def _figures(self, player: Player) -> list[str]:
        parts = ["RECORDING", f"{clock_text(self.seconds)} of {clock_text(self.timeline.length)}"]
        if moment := self._shown:
            parts += [
                f"{moment.raw.shape[1]}×{moment.raw.shape[0]}",
                f"glare {moment.glare_share:.1%}",
            ]
        parts += [f"speed {player.speed:g}×", f"zoom {self.zoom.factor:.3g}×"]
        parts += [f"strength {player.subject.strength:.0%}", player.backend]
        return parts + ["skipping frames"] * (moment is not None and not moment.is_exact)

    def _notify(self, text: str, is_warning: bool = False) -> None:
        self._notice = text, is_warning, time.monotonic() + NOTICE_SECONDS


def _dropped_file(event: QDropEvent) -> Path | None:
    urls = data.urls() if (data := event.mimeData()) else []
    return next((Path(url.toLocalFile()) for url in urls if url.isLocalFile()), None)


def review(terms: Subject, source: Path | None) -> None:
    """Run the player until it is closed."""
    app, window = application(), ReviewWindow(terms)
    try:
        if source is not None:
            window.load(source)
        if screen := window.screen():
            room = screen.availableGeometry()
            window.resize(room.width() * 9 // 10, room.height() * 8 // 10)
        window.show()
        with handling(lambda _: app.exit(), signal.SIGINT, signal.SIGTERM):
            app.exec()
    finally:
        window.release()

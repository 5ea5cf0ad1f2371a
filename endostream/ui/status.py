"""The strip under the live picture: heartbeat, figures and warnings."""

import time

from PyQt6.QtCore import QMarginsF, QRectF, Qt
from PyQt6.QtGui import QPainter, QPaintEvent
from PyQt6.QtWidgets import QWidget

from endostream.ui.application import BACKGROUND, PANEL, PROCESSED, TEXT, WARNING
from endostream.ui.painting import font_of


class Heartbeat(QWidget):
    """A turning mark, drawn by the thread that draws the picture. If it stops, both have."""

    def paintEvent(self, event: QPaintEvent | None) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), PANEL)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            disc = QRectF(self.rect()) - QMarginsF(1, 1, 1, 1) * (self.height() / 6)
            painter.setBrush(PANEL.lighter(300))
            painter.drawEllipse(disc)
            painter.setBrush(PROCESSED)
            painter.drawPie(disc, -round(time.monotonic() % 2 * 180 * 16), 90 * 16)


class StatusLine(QWidget):
    """One line of plain text, which shrinks to fit."""

    def __init__(self) -> None:
        super().__init__()
        self.text, self.is_warning = "", False

    def display(self, text: str, is_warning: bool = False) -> None:
        if (text, is_warning) != (self.text, self.is_warning):
            self.text, self.is_warning = text, is_warning
            self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), WARNING if self.is_warning else PANEL)
            box, size = QRectF(self.rect()) - QMarginsF(10, 0, 10, 0), 0.68 * self.height()
            painter.setFont(font_of(size, self.is_warning))
            needed = 1.03 * painter.fontMetrics().horizontalAdvance(self.text)
            painter.setFont(font_of(size * min(1, box.width() / max(1, needed)), self.is_warning))
            painter.setPen(BACKGROUND if self.is_warning else TEXT)
            painter.drawText(box, Qt.AlignmentFlag.AlignVCenter, self.text)

"""The strip under the player's picture: glare over time, marks, the range and the playhead."""

from collections.abc import Sequence

from PyQt6.QtCore import QMarginsF, QPointF, QRectF, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF
from PyQt6.QtWidgets import QWidget

from endostream.ui.application import BACKGROUND, PANEL, PROCESSED, TEXT, WARNING
from endostream.ui.painting import font_of

SMALLEST_SCALE = 0.01  # share of glare at the top of the plot, so that specks look small
_RANGE_TINT = QColor(255, 255, 255, 50)


def clock_text(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60}:{minutes % 60:02d}:{milliseconds / 1000:06.3f}"


class Timeline(QWidget):
    """Times are seconds from the first frame. Set any attribute, then call `update()`."""

    sought = pyqtSignal(float)

    def __init__(self) -> None:
        super().__init__()
        self.length = self.position = 0.0
        self.glare: Sequence[tuple[float, float]] = ()
        self.is_measuring = False
        self.marks: Sequence[float] = ()
        self.span: tuple[float, float] | None = None
        self.setFixedHeight(5 * self.fontMetrics().height())
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def x_of(self, seconds: float) -> float:
        return self._plot.left() + self._plot.width() * seconds / (self.length or 1)

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        if event:
            share = (event.position().x() - self._plot.left()) / self._plot.width()
            self.sought.emit(min(1, max(0, share)) * self.length)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), PANEL)
            painter.fillRect(self._plot, BACKGROUND)
            if self.glare:
                self._draw_glare(painter)
            if self.span:
                left, right = map(self.x_of, self.span)
                band = QRectF(left, self._plot.top(), max(2, right - left), self._plot.height())
                painter.fillRect(band, _RANGE_TINT)
            for seconds in self.marks:
                self._draw_line(painter, seconds, WARNING, head=6)
            self._draw_line(painter, self.position, TEXT, head=0)

    @property
    def _plot(self) -> QRectF:
        return QRectF(self.rect()) - QMarginsF(10, self.fontMetrics().height() + 4, 10, 2)

    def _draw_glare(self, painter: QPainter) -> None:
        plot, top = self._plot, max(SMALLEST_SCALE, *(share for _, share in self.glare))
        curve = [
            QPointF(self.x_of(seconds), plot.bottom() - plot.height() * share / top)
            for seconds, share in self.glare
        ]
        feet = [QPointF(point.x(), plot.bottom()) for point in (curve[-1], curve[0])]
        painter.setPen(PROCESSED)
        painter.setBrush(PROCESSED.darker(250))
        painter.drawPolygon(QPolygonF([*curve, *feet]))
        painter.setPen(TEXT.darker(130))
        painter.setFont(font_of(0.8 * self.fontMetrics().height(), bold=False))
        caption = (
            f"Glare, from 0 to {top:.1%} of the frame" + ": still measuring" * self.is_measuring
        )
        painter.drawText(plot.topLeft() - QPointF(0, 5), caption)

    def _draw_line(self, painter: QPainter, seconds: float, ink: QColor, head: float) -> None:
        top = QPointF(self.x_of(seconds), self._plot.top())
        painter.setPen(QPen(ink, 2))
        painter.setBrush(ink)
        painter.drawLine(top, QPointF(top.x(), self._plot.bottom()))
        corners = (QPointF(-head, 0), QPointF(head, 0), QPointF(0, 1.5 * head))
        painter.drawPolygon(QPolygonF([top + corner for corner in corners]))

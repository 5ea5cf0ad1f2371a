"""Zooming and panning a picture. Its panes share one region, so they cannot drift apart."""

from PyQt6.QtCore import QEvent, QObject, QPointF, QRectF, QSizeF, Qt
from PyQt6.QtGui import QMouseEvent, QWheelEvent

from endostream.ui.picture import WHOLE, PictureView, View

MOST = 32
STEP = 2**0.25  # for one notch of the wheel
_CENTRE = QPointF(0.5, 0.5)


class Zoom(QObject):
    """The wheel zooms about the pointer and dragging pans; in the wipe, with the right button."""

    def __init__(self, picture: PictureView) -> None:
        super().__init__(picture)
        self._picture = picture
        self._held_at = QPointF()
        picture.installEventFilter(self)

    @property
    def factor(self) -> float:
        return 1 / self._picture.region.width()

    def by(self, factor: float, about: QPointF = _CENTRE) -> None:
        """`about` is the point of the pane, in shares of it, that stays where it is."""
        region = self._picture.region
        side = min(1, max(1 / MOST, region.width() / factor))
        self._place(region.topLeft() + about * (region.width() - side), side)

    def pan(self, across: float, down: float) -> None:
        """By shares of a pane."""
        region = self._picture.region
        self._place(region.topLeft() + QPointF(across, down) * region.width(), region.width())

    def reset(self) -> None:
        self._place(WHOLE.topLeft(), 1)

    def eventFilter(self, watched: QObject | None, event: QEvent | None) -> bool:
        if not isinstance(event, QWheelEvent | QMouseEvent) or not self._picture.panes():
            return False
        point = event.position()
        pane = min(self._picture.panes(), key=lambda pane: abs(pane.center().x() - point.x()))
        if isinstance(event, QWheelEvent):
            self.by(STEP ** (event.angleDelta().y() / 120), _shares(point - pane.topLeft(), pane))
            return True
        if self._picture.view is View.WIPE and event.buttons() == Qt.MouseButton.LeftButton:
            return False
        if event.type() == QEvent.Type.MouseMove and event.buttons():
            moved = _shares(self._held_at - point, pane)
            self.pan(moved.x(), moved.y())
        self._held_at = point
        return True

    def _place(self, corner: QPointF, side: float) -> None:
        left, top = (min(1 - side, max(0, edge)) for edge in (corner.x(), corner.y()))
        self._picture.region = QRectF(QPointF(left, top), QSizeF(side, side))
        self._picture.update()


def _shares(offset: QPointF, pane: QRectF) -> QPointF:
    return QPointF(offset.x() / pane.width(), offset.y() / pane.height())

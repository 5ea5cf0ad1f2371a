"""The picture in its four views. The live window and the player both show it."""

import math
from dataclasses import dataclass
from enum import Enum

import numpy as np
from PyQt6.QtCore import QMarginsF, QPointF, QRectF, QSizeF, Qt
from PyQt6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen
from PyQt6.QtWidgets import QWidget

from endostream.cleaning import Result
from endostream.ui.application import ALARM, BACKGROUND, PROCESSED, TEXT, WARNING
from endostream.ui.painting import LABEL_HEIGHT, draw_frame, draw_label, draw_text, font_of

WHOLE = QRectF(0, 0, 1, 1)


class View(Enum):
    SIDE_BY_SIDE = "side-by-side"
    CLEANED = "cleaned"
    INSET = "inset"
    WIPE = "wipe"


@dataclass(frozen=True)
class Picture:
    """One frame and its own result, so that the two halves cannot differ in time."""

    raw: np.ndarray
    result: Result | None = None
    aspect: float = 1  # of a pixel
    why_raw: str = ""  # shown where there is no result


@dataclass(frozen=True)
class Card:
    """Takes the picture's place."""

    title: str
    detail: str = ""


class PictureView(QWidget):
    """Set any attribute, then call `update()`. Use it from Qt's thread only."""

    def __init__(self, view: View = View.SIDE_BY_SIDE) -> None:
        super().__init__()
        self.content: Picture | Card = Card("")
        self.view = view
        self.raw_only = False
        self.outlined = False
        self.wipe = 0.5  # share of the width that is raw
        self.region = QRectF(WHOLE)  # the part of the frame that every pane shows, in shares
        self.overlay: list[tuple[str, str]] = []  # keys and what they do
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(320, 180)

    def display(self, content: Picture | Card) -> None:
        self.content = content
        self.update()

    def panes(self) -> list[QRectF]:
        """Where the frame is drawn: two places side by side, else one."""
        if not isinstance(self.content, Picture):
            return []
        rows, columns = self.content.raw.shape[:2]
        shape = QSizeF(
            columns * self.content.aspect * self.region.width(), rows * self.region.height()
        )
        count, gap = (2, 4) if self.view is View.SIDE_BY_SIDE else (1, 0)
        header = math.ceil(LABEL_HEIGHT * self._letter)  # so that labels hide no picture
        room = QSizeF((self.width() - gap) / count, self.height() - header)
        shape.scale(room, Qt.AspectRatioMode.KeepAspectRatio)
        left = (self.width() - gap - count * shape.width()) // 2
        top, step = header + (room.height() - shape.height()) // 2, round(shape.width()) + gap
        return [QRectF(QPointF(left + index * step, top), shape) for index in range(count)]

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        if event and self.view is View.WIPE and (panes := self.panes()):
            self.wipe = min(1, max(0, (event.position().x() - panes[0].left()) / panes[0].width()))
            self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), BACKGROUND)
            if isinstance(self.content, Card):
                self._draw_card(painter, self.content)
            else:
                self._draw_picture(painter, self.content)
            if self.overlay:
                self._draw_overlay(painter)

    @property
    def _letter(self) -> float:
        return max(13, min(self.width() / 56, self.height() / 24))

    def _draw_picture(self, painter: QPainter, picture: Picture) -> None:
        *others, main = self.panes()
        raw, result = self._cropped(picture.raw), None if self.raw_only else picture.result
        for pane in others:
            draw_frame(painter, pane, raw)
            draw_label(painter, pane, "RAW", TEXT, self._letter)
        if result is None:
            why = "by key" if self.raw_only else picture.why_raw
            draw_frame(painter, main, raw)
            draw_label(painter, main, f"RAW: {why}" if why else "RAW", WARNING, self._letter)
            return
        mask = self._cropped(result.mask) if self.outlined else None
        draw_frame(painter, main, self._cropped(result.image), mask)
        if self.view is View.INSET:
            self._draw_inset(painter, main, raw)
        elif self.view is View.WIPE:
            self._draw_wipe(painter, main, raw)
        draw_label(painter, main, "PROCESSED", PROCESSED, self._letter, self.view is View.WIPE)

    def _draw_inset(self, painter: QPainter, main: QRectF, raw: np.ndarray) -> None:
        inset = QRectF(QPointF(), main.size() * 0.28)
        inset.moveBottomRight(main.bottomRight())
        painter.fillRect(inset + QMarginsF(2, 2, 0, 0), BACKGROUND)
        draw_frame(painter, inset, raw)
        draw_label(painter, inset, "RAW", TEXT, 0.8 * self._letter)

    def _draw_wipe(self, painter: QPainter, main: QRectF, raw: np.ndarray) -> None:
        left = QRectF(main.left(), main.top(), self.wipe * main.width(), main.height())
        painter.setClipRect(left)
        draw_frame(painter, main, raw)
        painter.setClipping(False)
        painter.setPen(QPen(TEXT, 2))
        painter.drawLine(left.topRight(), left.bottomRight())
        if left.width() > 4 * self._letter:  # else the label would lie on processed picture
            draw_label(painter, left, "RAW", TEXT, self._letter)

    def _draw_card(self, painter: QPainter, card: Card) -> None:
        band = QRectF(0, 0.32 * self.height(), self.width(), 6 * self._letter)
        painter.setFont(font_of(4 * self._letter))
        draw_text(painter, band, card.title, TEXT, ALARM if card.title else None)
        painter.setFont(font_of(1.1 * self._letter, bold=False))
        draw_text(painter, band.translated(0, 5 * self._letter), card.detail, TEXT)

    def _draw_overlay(self, painter: QPainter) -> None:
        line = min(1.3 * self._letter, 0.9 * self.height() / (len(self.overlay) + 1))
        box = QRectF(0, 0, 24 * line, line * (len(self.overlay) + 1))
        box.moveBottomLeft(QPointF(0, self.height()))  # clear of the labels at the top
        painter.fillRect(box, BACKGROUND)
        painter.setFont(font_of(0.7 * line, bold=False))
        for row, texts in enumerate(self.overlay):
            for column, text, ink in zip((0.6, 6), texts, (WARNING, TEXT), strict=True):
                painter.setPen(ink)
                painter.drawText(box.topLeft() + QPointF(column, row + 1.2) * line, text)

    def _cropped(self, image: np.ndarray) -> np.ndarray:
        rows, columns = image.shape[:2]
        top = min(int(self.region.top() * rows), rows - 1)
        left = min(int(self.region.left() * columns), columns - 1)
        height = max(1, round(self.region.height() * rows))
        width = max(1, round(self.region.width() * columns))
        return image[top : top + height, left : left + width]

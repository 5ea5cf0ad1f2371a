"""Drawing frames and lettering."""

import cv2
import numpy as np
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QFont, QFontMetricsF, QImage, QPainter

from endostream.ui.application import BACKGROUND

LABEL_HEIGHT = 1.5  # letters
OUTLINE_BGRA = (60, 255, 0, 255)  # green, which no tissue is


def scaled(image: np.ndarray, width: int, height: int) -> np.ndarray:
    """Halving first means that every pixel counts, so that a thin thread cannot vanish."""
    while image.shape[1] > 2 * width and image.shape[0] > 2 * height:
        image = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return cv2.resize(image, (width, height))


def draw_frame(
    painter: QPainter, place: QRectF, image: np.ndarray, outlined: np.ndarray | None = None
) -> None:
    """Scale in OpenCV, which is quicker than Qt and frees the GIL, to the screen's own pixels."""
    ratio = painter.deviceTransform().m11()
    width, height = (max(1, round(side * ratio)) for side in (place.width(), place.height()))
    if image.dtype != np.uint8:
        image = cv2.convertScaleAbs(image, alpha=1 / 257)
    # In this order: straight after Qt has painted, scaling first measures three times as slow.
    pixels = scaled(cv2.cvtColor(image, cv2.COLOR_RGB2BGRA), width, height)
    if outlined is not None:
        pixels[_rim(outlined, width, height)] = OUTLINE_BGRA
    picture = QImage(pixels.data, width, height, QImage.Format.Format_RGB32)  # type: ignore[call-overload]
    picture.setDevicePixelRatio(ratio)
    painter.drawImage(place.topLeft(), picture)


def _rim(mask: np.ndarray, width: int, height: int) -> tuple[np.ndarray, ...]:
    """Just outside the mask, so that it hides nothing of what was filled in."""
    inside = (scaled(mask * np.uint8(255), width, height) > 0).view(np.uint8)
    reach = 1 + 2 * max(1, round(height / 540))
    rim = cv2.dilate(inside, np.ones((reach, reach), np.uint8)) > inside
    return np.divmod(np.flatnonzero(rim), width)


def font_of(pixels: float, bold: bool = True) -> QFont:
    font = QFont()
    font.setPixelSize(max(9, round(pixels)))
    font.setBold(bold)
    return font


def draw_label(
    painter: QPainter, place: QRectF, text: str, ink: QColor, size: float, right: bool = False
) -> None:
    """Just above a top corner of `place`."""
    painter.setFont(font_of(size))
    metrics = QFontMetricsF(painter.font())
    text = metrics.elidedText(text, Qt.TextElideMode.ElideRight, place.width() - size)
    box = QRectF(0, 0, metrics.horizontalAdvance(text) + size, LABEL_HEIGHT * size)
    box.moveBottomLeft(place.topRight() - QPointF(box.width(), 0) if right else place.topLeft())
    draw_text(painter, box, text, ink, BACKGROUND)


def draw_text(
    painter: QPainter, box: QRectF, text: str, ink: QColor, paper: QColor | None = None
) -> None:
    """Centred, and always as plain text."""
    if paper is not None:
        painter.fillRect(box, paper)
    painter.setPen(ink)
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, text)

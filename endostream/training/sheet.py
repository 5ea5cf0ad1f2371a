"""Pictures side by side, in captioned rows."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageDraw

from endostream.files import written_whole
from endostream.recordings.recording import printable

_WIDTH, _GAP, _CAPTION = 384, 4, 26


class Row(NamedTuple):
    caption: str
    pictures: Sequence[np.ndarray]


def row(caption: str, *pictures: np.ndarray) -> Row:
    """A row holds its pictures small, so many can be kept."""
    height, width = pictures[0].shape[:2]
    scale = _WIDTH / max(height, width)
    size = max(1, round(width * scale)), max(1, round(height * scale))
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_NEAREST
    return Row(caption, [cv2.resize(each, size, interpolation=method) for each in pictures])


def write_sheet(path: Path, rows: Sequence[Row]) -> None:
    width = (_WIDTH + _GAP) * max(len(each.pictures) for each in rows)
    sheet = Image.new("RGB", (width, sum(_CAPTION + len(each.pictures[0]) for each in rows)))
    pen, top = ImageDraw.Draw(sheet), 0
    for caption, pictures in rows:
        pen.text((_GAP, top + 6), printable(caption), "white", font_size=14)
        for column, picture in enumerate(pictures):
            sheet.paste(Image.fromarray(picture), (column * (_WIDTH + _GAP), top + _CAPTION))
        top += _CAPTION + len(pictures[0])
    with written_whole(path) as partial:
        sheet.save(partial)

"""The eight ways up that a picture can be stored, by their EXIF numbers."""

from fractions import Fraction

import numpy as np

from endostream.video.encoding import Presentation

UPRIGHT = 1

# A display matrix shows the pixel (x, y) at (ax + cy, bx + dy). These are its a, b, c and d.
_MATRICES = {
    1: (1, 0, 0, 1),
    2: (-1, 0, 0, 1),
    3: (-1, 0, 0, -1),
    4: (1, 0, 0, -1),
    5: (0, 1, 1, 0),
    6: (0, 1, -1, 0),
    7: (0, -1, -1, 0),
    8: (0, -1, 1, 0),
}


def orientation_of(matrix: tuple[int, ...] | None) -> int:
    """The orientation nearest to a video's display matrix."""
    if matrix is None:
        return UPRIGHT
    turn = np.array(matrix, float)[[0, 1, 3, 4]]
    return max(_MATRICES, key=lambda number: float(turn @ _MATRICES[number]))


def matrix_of(orientation: int) -> tuple[int, ...] | None:
    a, b, c, d = (part << 16 for part in _MATRICES[orientation])
    return None if orientation == UPRIGHT else (a, b, 0, c, d, 0, 0, 0, 1 << 30)


def is_sideways(orientation: int) -> bool:
    return _MATRICES[orientation][0] == 0


def upright_aspect(presentation: Presentation) -> Fraction:
    """The shape of a pixel once the picture is turned upright."""
    aspect = presentation.aspect or Fraction(1)
    return 1 / aspect if is_sideways(orientation_of(presentation.display_matrix)) else aspect


def upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    a, b, c, d = _MATRICES[orientation]
    turned = pixels.swapaxes(0, 1)[::b, ::c] if is_sideways(orientation) else pixels[::d, ::a]
    return np.ascontiguousarray(turned)

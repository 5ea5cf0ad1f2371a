"""Pictures that say in their own pixels what they are, for wherever there is no window."""

import cv2
import numpy as np

from endostream.live.shown import Shown, State

_INK = {
    State.CLEANED: (90, 220, 255),
    State.RAW: (255, 255, 255),
    State.FROZEN: (255, 80, 80),
    State.NO_SIGNAL: (255, 80, 80),
}


def captioned(shown: Shown, shape: tuple[int, ...], beside_raw: bool = False) -> np.ndarray:
    """The cleaned picture, or what stands in for it. `shape` is that of a card."""
    if shown.picture is None:
        return np.hstack([card(shown.state, shape)] * (1 + beside_raw))
    raw = shown.picture.image
    right = _written_on((shown.result.image if shown.result else raw).copy(), shown.state, 1)
    return np.hstack([_written_on(raw.copy(), State.RAW, 1), right]) if beside_raw else right


def card(state: State, shape: tuple[int, ...]) -> np.ndarray:
    return _written_on(np.zeros(shape, np.uint8), state, 3)


def _written_on(image: np.ndarray, state: State, size: int) -> np.ndarray:
    font, scale = cv2.FONT_HERSHEY_SIMPLEX, size * max(0.35, len(image) / 800)
    thickness, margin = max(1, round(2 * scale)), round(10 * scale)
    (width, height), _ = cv2.getTextSize(state.value, font, scale, thickness)
    image[: height + 2 * margin, : width + 2 * margin] = 0
    origin = margin, margin + height
    return cv2.putText(image, state.value, origin, font, scale, _INK[state], thickness, cv2.LINE_AA)

"""Feeds an outlet from a thread of its own, so that no reader can hold the display up."""

import logging
import math
import time
from fractions import Fraction
from threading import Thread
from typing import Any

import cv2
import numpy as np

from endostream.errors import cause_of
from endostream.live.captions import captioned, card
from endostream.live.shown import Shown, State
from endostream.video.capture import Captured
from endostream.video.newest import Newest
from endostream.video.outlets.outlet import Outlet, ReaderGoneError

log = logging.getLogger(__name__)

Size = tuple[int, int]

_NOTHING = Shown(State.NO_SIGNAL, -math.inf, -math.inf)
_LAST_CARDS = 4  # a decoder holds a few frames back, and the one that it ends on stays up


class Output:
    """Sends what the cleaned view shows, with its label. The newest frame wins.

    Readers cannot follow a change of size, so it keeps `size`, or else that of its first frame.
    With `size` and `wait`, it sends cards even before that frame.
    """

    def __init__(self, outlet: Outlet, size: Size | None = None, wait: bool = False) -> None:
        self.name, self.error = outlet.name, ""
        self._outlet, self._size, self._rate = outlet, size and _even(*size), Fraction(30)
        self._newest: Newest[Shown] = Newest()
        self._sent, self._has_begun = 0, wait
        self.thread = Thread(target=self._run, name="output", daemon=True)
        self.thread.start()

    @property
    def warning(self) -> str:
        return self.error and f"Output to {self.name}: {self.error}"

    def on_shown(self, shown: Shown) -> None:
        self._newest.put(shown)

    def finish(self) -> None:
        """Ask for a last card; `thread` ends when that is sent."""
        self._newest.close()

    def report(self) -> dict[str, Any]:
        return {
            "to": self.name,
            "frames": self._sent,
            "frames_missed": self._newest.replaced,
            "error": self.error or None,
        }

    def _run(self) -> None:
        try:
            shown = self._newest.take()
            while shown:
                shown = self._pass_on(shown)
            for _ in range(_LAST_CARDS if self._sent else 0):
                self._send_card(State.NO_SIGNAL)
        except ReaderGoneError as error:
            self._note(f"stopped: {error}")
        finally:
            self._outlet.close()

    def _pass_on(self, shown: Shown) -> Shown | None:
        """Send one frame, and wait for what is to follow it. None ends the run."""
        now = time.monotonic()
        if now >= shown.expires:  # also if the pipeline has died
            shown = _NOTHING
        if frame := shown.picture:
            self._send_picture(shown, frame)
            following = self._newest.take(shown.expires)
        else:
            self._send_card(shown.state)
            following = self._until_next_card(now + 1 / self._rate)
        return following or (None if self._newest.is_closed else shown)

    def _until_next_card(self, due: float) -> Shown | None:
        """Cards keep to the video's own rate, so that readers neither starve nor queue them."""
        latest = None
        while not (latest and latest.picture) and (shown := self._newest.take(due)):
            latest = shown
        return latest

    def _send_picture(self, shown: Shown, frame: Captured) -> None:
        height, width, _ = frame.image.shape
        own = _even(round(width * frame.aspect), height)
        self._size, self._rate, self._has_begun = self._size or own, frame.rate, True
        self._send(_fitted(captioned(shown, frame.image.shape), own, self._size), frame.time)

    def _send_card(self, state: State) -> None:
        if self._size and self._has_begun:
            self._send(card(state, (*self._size[::-1], 3)), time.monotonic())

    def _send(self, image: np.ndarray, when: float) -> None:
        try:
            self._outlet.send(image, when, self._rate)
        except ReaderGoneError:
            raise
        except Exception as error:  # whatever went wrong, the next frame is tried
            self._note(cause_of(error))
        else:
            self._sent, self.error = self._sent + 1, ""

    def _note(self, error: str) -> None:
        if error != self.error:
            log.warning("output to %s: %s", self.name, error)
        self.error = error


def _even(width: int, height: int) -> Size:
    return max(2, width - width % 2), max(2, height - height % 2)


def _fitted(image: np.ndarray, own: Size, size: Size) -> np.ndarray:
    """`image`, whose true shape is `own`, between black bars where `size` has another shape."""
    if own == size and image.shape[1] - size[0] in (0, 1):
        return image[: size[1], : size[0]]
    scale = min(size[0] / own[0], size[1] / own[1])
    width, height = (max(1, round(scale * side)) for side in own)
    left, top = (size[0] - width) // 2, (size[1] - height) // 2
    bars = top, size[1] - height - top, left, size[0] - width - left
    method = cv2.INTER_AREA if scale < 0.6 else cv2.INTER_LINEAR
    scaled = cv2.resize(image, (width, height), interpolation=method)
    return cv2.copyMakeBorder(scaled, *bars, cv2.BORDER_CONSTANT)

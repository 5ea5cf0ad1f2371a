"""The keys that work the picture, shared by the live window and the player."""

import functools
import time
from collections.abc import Callable, Sequence

from PyQt6.QtCore import QEvent, QObject, QTimer
from PyQt6.QtGui import QKeyEvent, QKeySequence, QShortcut
from PyQt6.QtWidgets import QWidget

from endostream.errors import EndostreamError
from endostream.ui.picture import PictureView, View

STRENGTH_STEP = 0.1
HOLD_MS = 400  # a shorter press of the raw key is a tap
BOUNCE_MS = 60  # a press this soon after a release continues it


def key_code(name: str) -> int:
    sequence = QKeySequence(name)
    if sequence.count() != 1 or not sequence.toString():
        raise EndostreamError(f"{name!r} is not a key; try one such as F13, PgDown or Return")
    return sequence[0].key()


class RawKey(QObject):
    """Raw while held; a tap switches raw on or off. Made for a foot pedal.

    Repeats are ignored, whether the system flags them or a pedal sends them as fresh presses.
    If the focus goes while it is down, no release will come, and the picture stays raw.
    """

    def __init__(self, window: QWidget, picture: PictureView, names: Sequence[str]) -> None:
        super().__init__(window)
        self._picture, self._codes = picture, {key_code(name) for name in names}
        self._is_down = self._was_raw = False
        self._pressed_at = self._released_at = 0.0
        self._settle = QTimer(self)
        self._settle.setSingleShot(True)
        self._settle.timeout.connect(self._release)
        window.installEventFilter(self)

    def eventFilter(self, watched: QObject | None, event: QEvent | None) -> bool:
        if event and event.type() == QEvent.Type.WindowDeactivate and not self._settle.isActive():
            self._is_down = False
        if not isinstance(event, QKeyEvent) or event.key() not in self._codes:
            return False
        event.accept()  # also as ShortcutOverride, so that the pedal's key does nothing else
        if event.type() == QEvent.Type.KeyPress:
            self._press(event)
        elif event.type() == QEvent.Type.KeyRelease and not event.isAutoRepeat():
            self._released_at = time.monotonic()
            self._settle.start(BOUNCE_MS)
        return True

    def _press(self, event: QKeyEvent) -> None:
        self._settle.stop()
        if not self._is_down:
            self._is_down, self._pressed_at = True, time.monotonic()
            self._was_raw = self._picture.raw_only or event.isAutoRepeat()
            self._show_raw(True)

    def _release(self) -> None:
        if self._is_down:
            self._is_down = False
            was_tap = 1000 * (self._released_at - self._pressed_at) < HOLD_MS
            self._show_raw(was_tap and not self._was_raw)

    def _show_raw(self, raw: bool) -> None:
        self._picture.raw_only = raw
        self._picture.update()


class Keys(QObject):
    """The view keys. A window binds its own beside them, and all appear in the list."""

    def __init__(
        self, window: QWidget, picture: PictureView, raw_keys: Sequence[str] = ("R",)
    ) -> None:
        super().__init__(window)  # which keeps it alive
        self._window, self._picture = window, picture
        self.listing = [(" ".join(raw_keys), "Raw: hold, or tap to switch")]
        RawKey(window, picture, raw_keys)
        titles = "Side by side", "Cleaned only", "Cleaned, with a raw inset", "Wipe: drag the line"
        for number, (view, title) in enumerate(zip(View, titles, strict=True), 1):
            self.bind([str(number)], title, functools.partial(setattr, picture, "view", view))
        self.bind(["O"], "Outline what was changed", self._toggle_outline)
        self.bind(["F", "F11"], "Full screen", self._toggle_full_screen)
        self.bind(["Esc"], "Close this list, or leave full screen", self._escape)
        self.bind(["H", "?", "F1"], "This list", self._toggle_listing)
        self.bind(["Ctrl+Q"], "Quit", window.close)

    def bind(
        self, names: Sequence[str], what: str, action: Callable[[], object], repeats: bool = False
    ) -> None:
        shortcut = QShortcut(self._window)
        shortcut.setKeys([QKeySequence(name) for name in names])
        shortcut.setAutoRepeat(repeats)
        shortcut.activated.connect(action)
        shortcut.activated.connect(self._picture.update)
        self.listing.append((" ".join(names), what))

    def bind_strength(self, get: Callable[[], float], put: Callable[[float], None]) -> None:
        def step(change: float) -> None:
            put(min(1, max(0, round(get() + change, 2))))

        self.bind(["+", "="], "Stronger", lambda: step(STRENGTH_STEP), repeats=True)
        self.bind(["-"], "Weaker", lambda: step(-STRENGTH_STEP), repeats=True)

    def _toggle_outline(self) -> None:
        self._picture.outlined = not self._picture.outlined

    def _toggle_listing(self) -> None:
        self._picture.overlay = [] if self._picture.overlay else self.listing

    def _toggle_full_screen(self) -> None:
        if self._window.isFullScreen():
            self._window.showNormal()
        else:
            self._window.showFullScreen()

    def _escape(self) -> None:
        if self._picture.overlay:
            self._picture.overlay = []
        elif self._window.isFullScreen():
            self._window.showNormal()

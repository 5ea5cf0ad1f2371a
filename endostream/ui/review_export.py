"""The player's exports: a dialog for the name, and the work on a thread of its own."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import cast

import cv2
import numpy as np
from PyQt6.QtWidgets import QFileDialog, QMessageBox, QWidget

from endostream.cleaning import Result
from endostream.errors import cause_of
from endostream.live.captions import captioned
from endostream.live.shown import Shown, State
from endostream.recordings.export import export_clip, export_still
from endostream.recordings.player import Player
from endostream.recordings.playhead import Moment
from endostream.recordings.recording import FileError
from endostream.ui.timeline import clock_text
from endostream.video.capture import Captured

_KINDS = {".png": "Images (*.png *.jpg *.tif)", ".mp4": "Video (*.mp4 *.mov *.mkv)"}


def side_by_side(moment: Moment) -> np.ndarray:
    """Raw and cleaned in 8 bits, each with its caption."""
    raw, image = (
        pixels if pixels.dtype == np.uint8 else cv2.convertScaleAbs(pixels, alpha=1 / 257)
        for pixels in (moment.raw, moment.image)
    )
    result = cast(Result, replace(moment, image=image))
    shown = Shown(State.CLEANED, 0, 0, Captured(raw, 0, live=False), result)
    return captioned(shown, raw.shape, beside_raw=True)


class Exporter:
    """One export at a time."""

    def __init__(self, window: QWidget) -> None:
        self._window = window
        self._thread = ThreadPoolExecutor(1, "export")
        self._running: Future[list[str]] | None = None
        self._name, self._share = "", 0.0
        self._cancelled = threading.Event()

    @property
    def is_busy(self) -> bool:
        return self._running is not None and not self._running.done()

    def still(self, player: Player, beside_raw: bool) -> None:
        moment, source = player.moment, player.subject.source
        if moment and (path := self._ask(player, moment.time, beside_raw, ".png")):
            image = side_by_side(moment) if beside_raw else moment.image
            self._start(
                path, lambda: export_still(source, path, image, moment.aspect, player.weights_id)
            )

    def clip(self, player: Player, span: tuple[float, float], beside_raw: bool) -> None:
        subject, compose = player.subject, side_by_side if beside_raw else None
        if path := self._ask(player, span[0], beside_raw, ".mp4"):
            self._start(path, lambda: export_clip(subject, path, span, compose, self._progress))

    def news(self) -> tuple[str, bool] | None:
        """What to tell the user, and whether it is a warning. An ending is told once."""
        if self._running is None:
            return None
        if not self._running.done():
            return f"Exporting {self._name}: {self._share:.0%}   Ctrl+. cancels", False
        running, self._running = self._running, None
        if error := running.exception():
            return f"{self._name} was not written: {cause_of(error)}", True
        return "; ".join([f"Saved {self._name}", *running.result()]), bool(running.result())

    def cancel(self) -> None:
        self._cancelled.set()

    def may_leave(self) -> bool:
        question = "An export is still running. Cancel it and quit?"
        yes = QMessageBox.StandardButton.Yes
        return not self.is_busy or QMessageBox.question(self._window, "Export", question) == yes

    def close(self) -> None:
        self.cancel()
        self._thread.shutdown()

    def _ask(self, player: Player, time: float, beside_raw: bool, suffix: str) -> Path | None:
        if self.is_busy:
            return None
        source, kind = player.subject.source, "side-by-side" if beside_raw else "cleaned"
        when = clock_text(time - player.recording.start).replace(":", "-")
        proposal = source.absolute().parent / f"{source.stem} {kind} {when}{suffix}"
        name, _ = QFileDialog.getSaveFileName(self._window, "Export", str(proposal), _KINDS[suffix])
        if not name or Path(name).suffix:
            return Path(name) if name else None
        completed = Path(name + suffix)  # about which the dialog has not asked
        return Path(name) if completed.exists() else completed

    def _start(self, path: Path, export: Callable[[], list[str] | None]) -> None:
        self._cancelled.clear()
        self._name, self._share = path.name, 0.0
        self._running = self._thread.submit(lambda: export() or [])

    def _progress(self, share: float) -> None:
        if self._cancelled.is_set():
            raise FileError("cancelled")
        self._share = share

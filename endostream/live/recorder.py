"""Recording that never holds the display up, and that leaves a playable file however it ends."""

import itertools
import logging
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import Any, BinaryIO, Literal

import av

from endostream.errors import EndostreamError, cause_of
from endostream.live.captions import captioned
from endostream.live.shown import Shown, State
from endostream.video.capture import Captured
from endostream.video.colour import from_rgb
from endostream.video.encoding import Encoder, Presentation

log = logging.getLogger(__name__)

Content = Literal["raw", "cleaned", "side-by-side"]

MOST_WAITING = 12  # frames; an encoder or disk that falls further behind loses the newer ones
_FRAGMENTED = {"movflags": "empty_moov+default_base_moof", "frag_duration": "250000"}
_MUXERS = {
    ".mkv": ("matroska", {"cluster_time_limit": "250"}),
    ".mp4": ("mp4", _FRAGMENTED),
    ".mov": ("mov", _FRAGMENTED),
    ".ts": ("mpegts", {}),
}


def muxer_for(path: Path) -> tuple[str, dict[str, str]]:
    if path.suffix.lower() not in _MUXERS:
        raise EndostreamError(f"{path}: a recording must end in {', '.join(_MUXERS)}")
    return _MUXERS[path.suffix.lower()]


def _create_new(path: Path) -> BinaryIO:
    """Unbuffered, so that whatever was written outlives the process."""
    return path.open("xb", buffering=0)


@dataclass
class _Part:
    """One file, which holds frames of one size."""

    container: av.container.OutputContainer
    encoder: Encoder
    layout: tuple[object, ...]
    began: float


class Recorder:
    """Takes the file's name at once. A change of size goes on in name-2, name-3 and so on."""

    def __init__(self, path: Path, content: Content = "raw", note: str = "") -> None:
        self._muxer = muxer_for(path)
        try:
            self._file = _create_new(path)
        except FileExistsError:
            raise EndostreamError(f"{path} exists, and a recording is never overwritten") from None
        except OSError as error:
            raise EndostreamError(f"{path}: {error.strerror}") from None
        self.paths, self.error = [path], ""
        self._content, self._note = content, note
        self._written = self._dropped = 0
        self._dropped_at = float("-inf")
        self._last: Captured | None = None
        self._part: _Part | None = None
        self._waiting: SimpleQueue[Shown | None] = SimpleQueue()
        self.thread = Thread(target=self._run, name="recorder", daemon=True)
        self.thread.start()

    @property
    def warning(self) -> str:
        if self.error:
            return f"RECORDING STOPPED: {self.error}"
        return "The recording is missing frames" if time.monotonic() - self._dropped_at < 3 else ""

    def on_frame(self, frame: Captured) -> None:
        """Raw video gets every frame, even those that the display drops."""
        if self._content == "raw":
            self._offer(Shown(State.RAW, frame.time, frame.time, frame))

    def on_shown(self, shown: Shown) -> None:
        if self._content != "raw":
            self._offer(shown)

    def finish(self) -> None:
        """Ask for the file to be closed; `thread` ends when it is."""
        self._waiting.put(None)

    def report(self) -> dict[str, Any]:
        return {
            "content": self._content,
            "files": [str(path) for path in self.paths],
            "frames": self._written,
            "frames_missed": self._dropped,
            "error": self.error or None,
        }

    def _offer(self, shown: Shown) -> None:
        if self.error or self._waiting.qsize() >= MOST_WAITING:
            self._dropped, self._dropped_at = self._dropped + 1, time.monotonic()
        else:
            self._waiting.put(shown)

    def _run(self) -> None:
        try:
            while shown := self._waiting.get():
                self._write(shown)
            self._close_part()
        except Exception as error:  # whatever went wrong, the picture goes on
            self.error = cause_of(error)
            log.warning("recording to %s stopped: %s", self.paths[-1], self.error)
            with suppress(av.FFmpegError, OSError):
                if self._part:
                    self._part.container.close()
        finally:
            self._file.close()
            with suppress(OSError):
                if not self.paths[-1].stat().st_size:
                    self.paths.pop().unlink()

    def _write(self, shown: Shown) -> None:
        self._last = like = shown.frame or self._last
        if like is None:
            return  # a card before the first frame
        frame, when = self._picture(shown, like), shown.frame.time if shown.frame else shown.time
        layout = frame.width, frame.height, like.aspect
        if self._part and self._part.layout != layout:
            self._close_part()
            self._open_next_file()
        self._part = part = self._part or self._begin_part(frame, like, layout, when)
        part.encoder.write(frame, when - part.began)
        self._written += 1

    def _picture(self, shown: Shown, like: Captured) -> av.VideoFrame:
        if self._content != "raw":
            return from_rgb(captioned(shown, like.image.shape, self._content == "side-by-side"))
        return from_rgb(like.image) if like.native is None or like.altered else like.native

    def _begin_part(
        self, frame: av.VideoFrame, like: Captured, layout: tuple[object, ...], when: float
    ) -> _Part:
        muxer, options = self._muxer
        container = av.open(self._file, "w", muxer, {**options, "flush_packets": "1"})
        if self._content != "raw":
            container.metadata["comment"] = self._note
        presentation = Presentation(rate=like.rate, aspect=like.aspect)
        return _Part(container, Encoder(container, frame, "live", presentation), layout, when)

    def _close_part(self) -> None:
        if self._part:
            self._part.encoder.flush()
            self._part.container.close()
            self._part = None

    def _open_next_file(self) -> None:
        self._file.close()
        first = self.paths[0]
        for number in itertools.count(len(self.paths) + 1):
            with suppress(FileExistsError):
                path = first.with_stem(f"{first.stem}-{number}")
                self._file = _create_new(path)
                self.paths.append(path)
                return

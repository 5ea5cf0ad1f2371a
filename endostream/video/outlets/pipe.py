"""Raw frames on a pipe, as Y4M: one line that gives their size and rate, and then the frames."""

import errno
import os
from contextlib import ExitStack
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.container import OutputContainer

from endostream.errors import EndostreamError
from endostream.video.outlets.outlet import Muxed, OutletError, ReaderGoneError


class StandardOutput(Muxed):
    name = "standard output"

    def __init__(self) -> None:
        super().__init__()
        if os.isatty(1):
            raise EndostreamError("--output - sends raw video, so pipe it into another program")

    def send(self, image: np.ndarray, time: float, rate: Fraction) -> None:
        try:
            super().send(image, time, rate)
        except OSError as error:  # a second header would spoil the stream
            raise ReaderGoneError(error.strerror) from None

    def open(self, opened: ExitStack) -> OutputContainer:
        return _y4m(1)


class NamedPipe(Muxed):
    """Each new reader gets a stream of its own, which starts at the present."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        if not os.access(path, os.W_OK):
            raise EndostreamError(f"{path}: {os.strerror(errno.EACCES)}")
        self.name = str(path)

    def open(self, opened: ExitStack) -> OutputContainer:
        try:
            descriptor = os.open(self.name, os.O_WRONLY | os.O_NONBLOCK)
        except OSError as error:
            cause = "nothing reads it" if error.errno == errno.ENXIO else error.strerror
            raise OutletError(cause) from None
        opened.callback(os.close, descriptor)
        os.set_blocking(descriptor, True)
        return _y4m(descriptor)


def _y4m(descriptor: int) -> OutputContainer:
    return av.open(f"pipe:{descriptor}", "w", "yuv4mpegpipe", {"flush_packets": "1"})

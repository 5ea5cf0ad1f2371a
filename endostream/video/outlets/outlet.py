"""What every outlet offers, and what several have in common."""

import socket
from abc import ABC, abstractmethod
from contextlib import ExitStack, suppress
from fractions import Fraction
from typing import Protocol
from urllib.parse import urlsplit

import av
import numpy as np
from av.container import OutputContainer

from endostream.errors import EndostreamError
from endostream.video.capture import without_secrets
from endostream.video.colour import AS_TAGGED, from_rgb


class OutletError(EndostreamError):
    """Frames cannot be handed over now. Trying again may help."""


class ReaderGoneError(OutletError):
    """Trying again will not help."""


class Outlet(Protocol):
    """One thread uses it. That thread may be kept waiting by a slow reader."""

    name: str

    def send(self, image: np.ndarray, time: float, rate: Fraction) -> None:
        """Every image has the same, even, sides. After a failure, the next starts afresh."""

    def close(self) -> None: ...


class Muxed(ABC):
    """An outlet that FFmpeg writes to: by default, as plain 4:2:0 frames."""

    name: str
    colour = AS_TAGGED

    def __init__(self) -> None:
        self._opened = ExitStack()
        self._container: OutputContainer | None = None

    def send(self, image: np.ndarray, time: float, rate: Fraction) -> None:
        frame = from_rgb(image, colour=self.colour)
        try:
            if self._container is None:
                self._container = self._opened.enter_context(self.open(self._opened))
                self.begin(self._container, frame, rate)
            self.write(self._container, frame, time)
        except Exception:
            self.close()
            raise

    def close(self) -> None:
        self._container = None
        with suppress(av.FFmpegError, OSError):  # the reader may have gone
            self._opened.close()

    @abstractmethod
    def open(self, opened: ExitStack) -> OutputContainer:
        """`opened` takes whatever else must be closed with the container."""

    def begin(self, container: OutputContainer, first: av.VideoFrame, rate: Fraction) -> None:
        context = container.add_stream("rawvideo", rate).codec_context
        context.width, context.height = first.width, first.height
        context.pix_fmt, context.color_range = first.format.name, first.color_range
        container.start_encoding()

    def write(self, container: OutputContainer, frame: av.VideoFrame, time: float) -> None:
        container.mux(container.streams.video[0].encode(frame))


def endpoint(url: str, usual_port: int | None = None) -> tuple[socket.AddressFamily, str, int]:
    """The numeric host and the port that `url` names. With no host, it is this machine's own."""
    name = without_secrets(url)
    try:
        parts = urlsplit(url)
        port = usual_port if parts.port is None else parts.port
        if not port or parts.path.strip("/") or parts.query or "@" in parts.netloc:
            raise ValueError
        found = socket.getaddrinfo(parts.hostname or "127.0.0.1", port)
    except ValueError:
        raise EndostreamError(f"{name}: give only a host and port, like 127.0.0.1:5000") from None
    except OSError as error:
        raise EndostreamError(f"{name}: {error.strerror}") from None
    family, *_, address = min(found, key=lambda each: each[0])  # readers mostly use IPv4
    return family, str(address[0]), port

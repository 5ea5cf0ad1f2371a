"""What every live source delivers."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from threading import Event
from typing import Protocol

import numpy as np
from av import VideoFrame

from endostream.errors import EndostreamError

OPEN_SECONDS = 5.0  # for a source to give its first data
STALL_SECONDS = 2.0  # of silence, before it is opened anew


class SourceError(EndostreamError):
    """The source gives no picture now. Opening it again may help."""


class HopelessSourceError(SourceError):
    """Opening it again will not help."""


@dataclass(frozen=True)
class Captured:
    image: np.ndarray  # H×W×3 uint8 RGB, upright and progressive; nobody writes to it
    time: float  # on time.monotonic(): when it reached this machine, or fell due in a file
    interval: float = 1 / 30  # the source's usual seconds between frames
    aspect: Fraction = Fraction(1)  # a pixel's width over its height
    live: bool = True  # False when a recording is played
    skipped: int = 0  # frames since the last that came too late to show
    native: VideoFrame | None = None  # as decoded, before turning and deinterlacing
    altered: bool = False  # whether it was turned or deinterlaced

    @property
    def rate(self) -> Fraction:
        return Fraction(1 / self.interval).limit_denominator(1001)


class Source(Protocol):
    @property
    def name(self) -> str:
        """Safe to show and to save: it holds no password."""

    def frames(self, stop: Event) -> Iterator[Captured]:
        """Open, and yield frames as they happen. Return at the end; raise SourceError if lost."""


def without_secrets(address: str) -> str:
    """Only the host of a URL: cameras take passwords in the path and the query too."""
    scheme, is_url, rest = address.partition("://")
    if not is_url:
        return "the source" if re.search(r":.*@|pass\w*=|pwd=", address, re.I) else address
    authority = re.split(r"[/?#]", rest, maxsplit=1)[0]
    host = authority.rpartition("@")[2]
    is_plain = "@" not in rest[len(authority) :] and re.fullmatch(r"(\[.*]|[\w.-]*)(:\d+)?", host)
    return f"{scheme}://{host if is_plain else '…'}"

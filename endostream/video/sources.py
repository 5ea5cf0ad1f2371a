"""`--source`: the demo, files, pipes and network streams. Cameras have their own module."""

import itertools
import os
import select
import stat
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from threading import Event
from urllib.parse import urlsplit

from endostream.profiles import DEFAULT, Mode, Profile
from endostream.video.camera_source import CameraSource
from endostream.video.capture import (
    OPEN_SECONDS,
    STALL_SECONDS,
    Captured,
    HopelessSourceError,
    Source,
    SourceError,
    without_secrets,
)
from endostream.video.colour import Colour
from endostream.video.demo import Demo
from endostream.video.streaming import Arrival, Reading, Stream, explained, open_container
from endostream.video.timing import Pacer

# Not "nobuffer": it throws away the first keyframe. LiveClock passes over what probing queued.
_QUICK_PROBE = {"analyzeduration": "200000", "fpsprobesize": "0"}
_LOCAL_ONLY = {"protocol_whitelist": "file"}  # a playlist must not make us open a connection
_SCHEMES = ("rtsp", "rtsps", "rtmp", "rtp", "udp", "tcp", "http", "https")


def open_source(address: str, profile: Profile = DEFAULT) -> Source:
    """The source that `address` names. Nothing is opened until its frames are asked for."""
    colour = Colour.named(profile.colour.matrix, profile.colour.range)
    aspect = Fraction(profile.pixel_aspect).limit_denominator(255) if profile.pixel_aspect else None
    reading = Reading(colour, profile.scan, aspect=aspect)
    if address == "demo":
        return DemoSource(profile.mode)
    if address in ("-", "pipe:", "pipe:0"):
        return LocalSource(Path("/dev/stdin"), reading, "standard input")
    if "://" in address:
        return NetworkSource(address, reading)
    path = Path(f"/dev/video{address}" if address.isdecimal() else address)
    if str(path).startswith(("/dev/video", "/dev/v4l/")) or path.is_char_device():
        return CameraSource(path, profile.mode, reading)
    return LocalSource(path, reading, without_secrets(address))


@dataclass
class DemoSource:
    mode: Mode = DEFAULT.mode
    name: str = "demo"

    def frames(self, stop: Event) -> Iterator[Captured]:
        demo = Demo(self.mode.width or 1280, self.mode.height or 720)
        interval = 1 / (self.mode.fps or 30)
        pacer, skipped = Pacer(interval, stop), 0
        for stamp in itertools.count(0, interval):
            if (due := pacer.wait_for(stamp)) is None:
                skipped += 1
            else:
                yield Captured(demo.frame(stamp), due, interval, skipped=skipped)
                skipped = 0


@dataclass
class LocalSource:
    """A file, which plays once; a named pipe, which waits for each new writer; or a plain pipe."""

    path: Path
    reading: Reading
    name: str

    def frames(self, stop: Event) -> Iterator[Captured]:
        with explained(self.name):
            status = self.path.stat()
        if stat.S_ISREG(status.st_mode) and not status.st_size:
            raise SourceError(f"{self.name} is empty")
        if stat.S_ISCHR(status.st_mode):
            raise HopelessSourceError(f"{self.name} is not a pipe or a file")
        if stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode):
            yield from self._file_frames(stop)
        elif self.path.resolve().exists() and self.path != Path("/dev/stdin"):
            yield from self._pipe_frames(stop, SourceError)
            raise SourceError(f"{self.name}: the writer has gone")
        else:
            yield from self._pipe_frames(stop, HopelessSourceError)

    def _file_frames(self, stop: Event) -> Iterator[Captured]:
        options = {**_LOCAL_ONLY, "pattern_type": "none"}
        with (
            explained(self.name, HopelessSourceError),
            open_container(f"file:{self.path}", options=options) as container,
        ):
            stream = Stream(self.name, container, self.reading)
            yield from stream.played(stream.packets(), stop)

    def _pipe_frames(self, stop: Event, failure: type[SourceError]) -> Iterator[Captured]:
        with explained(self.name, failure), _Pipe(self.path, stop) as pipe:
            if not pipe.has_data_within(OPEN_SECONDS):
                raise SourceError(f"{self.name}: nothing is being written to it")
            with open_container(pipe, options={**_QUICK_PROBE, **_LOCAL_ONLY}) as container:
                stream = Stream(self.name, container, self.reading)
                arrivals = stream.arrivals(stream.packets())
                start = _read_until_live(arrivals)
                is_live = bool(start) and start[-1].is_live
                arrivals, start = itertools.chain(iter(start), arrivals), []  # frees it once read
                if is_live:
                    yield from stream.live(arrivals)
                else:
                    yield from stream.played((arrival.packet for arrival in arrivals), stop)


def _read_until_live(arrivals: Iterator[Arrival]) -> list[Arrival]:
    """A pipe that pours out this much without making us wait carries a recording."""
    start, size = [], 0
    for arrival in arrivals:
        start.append(arrival)
        size += arrival.packet.size
        if arrival.is_live or len(start) * arrival.interval > 20 or size > 256e6:
            break
    return start


class _Pipe:
    """A file for PyAV whose reads give up when we stop, as FFmpeg's own do not."""

    def __init__(self, path: Path, stop: Event) -> None:
        self._stop = stop
        is_stdin = path == Path("/dev/stdin")  # it may be a socket, which cannot be opened by name
        self._fd = os.dup(0) if is_stdin else os.open(path, os.O_RDONLY | os.O_NONBLOCK)

    def __enter__(self) -> "_Pipe":
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self._fd)

    def has_data_within(self, seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not self._stop.is_set() and time.monotonic() < deadline:
            if select.select([self._fd], [], [], 0.05)[0]:
                return True
        return False

    def read(self, size: int) -> bytes:
        return os.read(self._fd, size) if self.has_data_within(float("inf")) else b""


class NetworkSource:
    def __init__(self, url: str, reading: Reading) -> None:
        self.name = without_secrets(url)
        scheme, _, rest = url.partition("://")
        if scheme.lower() not in _SCHEMES:
            raise HopelessSourceError(f"{self.name}: a URL must be one of {', '.join(_SCHEMES)}")
        self._url, self._reading = f"{scheme.lower()}://{rest}", reading

    def frames(self, stop: Event) -> Iterator[Captured]:
        timeouts = OPEN_SECONDS, STALL_SECONDS
        with (
            explained(self.name),
            open_container(self._url, options=self._options(), timeout=timeouts) as container,
        ):
            try:
                stream = Stream(self.name, container, self._reading)
                if container.duration and container.size:  # a file on a web server
                    yield from stream.played(stream.packets(), stop)
                    return
            except HopelessSourceError as error:
                raise SourceError(str(error)) from None  # the server may mend
            yield from stream.live(self._current(stream.arrivals(stream.packets(), strict=True)))
        raise SourceError(f"{self.name}: the stream ended")

    def _options(self) -> dict[str, str]:
        options = {
            **_QUICK_PROBE,
            "rtsp_flags": "prefer_tcp",  # lost UDP packets leave old picture in the frame
            "allowed_media_types": "video",
            "max_delay": "50000",
            "tcp_nodelay": "1",
            "tls_verify": "1",
            "overrun_nonfatal": "1",
            "buffer_size": str(4 << 20),
        }
        if self.name.startswith(("udp://127.", "rtp://127.", "udp://localhost")):
            options["localaddr"] = urlsplit(self.name).hostname or ""  # else it listens everywhere
        return options

    def _current(self, arrivals: Iterable[Arrival]) -> Iterator[Arrival]:
        """Give up a connection that stays behind; a new one starts at the present."""
        last_live = time.monotonic()
        for arrival in arrivals:
            if arrival.is_live:
                last_live = time.monotonic()
            elif time.monotonic() - last_live > max(STALL_SECONDS, 5 * arrival.interval):
                raise SourceError(f"{self.name}: the stream is running behind")
            yield arrival

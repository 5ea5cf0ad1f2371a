"""From an open PyAV container to frames as they happen."""

import errno
import itertools
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from fractions import Fraction
from threading import Event
from typing import Any

import av
import numpy as np
from av.container import InputContainer

from endostream.limits import LONGEST_SIDE
from endostream.video.capture import Captured, HopelessSourceError, SourceError
from endostream.video.colour import AS_TAGGED, Colour, tag, to_rgb
from endostream.video.deinterlace import Deinterlacer, Scan, is_top_first
from endostream.video.timing import LiveClock, Pacer

_BOUNDED = {"max_pixels": str((LONGEST_SIDE + 64) ** 2)}  # decoders pad their frames
_WAITED_SECONDS = 0.002  # reading a packet that is already here takes less
_LONGEST_CATCH_UP = 1.0  # further behind, decoding resumes at a keyframe
_TEXT_CODECS = ("ansi", "bintext", "xbin", "idf")  # FFmpeg draws text files as video
_INVENTED_TIMESTAMPS = ("mpjpeg", "mjpeg", "jpeg_pipe", "png_pipe", "h264", "hevc", "mpegvideo")
_CAUSES: dict[object, str] = {
    av.InvalidDataError: "not video, or damaged",
    av.EOFError: "ended before any video",
    av.ExitError: "no answer",
    errno.EBUSY: "busy: another program is using it",
    errno.ENODEV: "unplugged",
}


@dataclass(frozen=True)
class Reading:
    """How to read a stream's pictures, where it does not say or says wrongly."""

    colour: Colour = AS_TAGGED
    scan: Scan = "auto"
    top_first: bool | None = None
    aspect: Fraction | None = None


@dataclass(frozen=True)
class Arrival:
    packet: av.Packet
    time: float
    queued: float
    is_live: bool
    interval: float


def open_container(what: Any, **arguments: Any) -> InputContainer:
    options = {**_BOUNDED, **arguments.pop("options", {})}
    return av.open(what, "r", options=options, metadata_errors="replace", **arguments)


@contextmanager
def explained(name: str, failure: type[SourceError] = SourceError) -> Iterator[None]:
    """Turn an error into one line. Only its cause is kept: the rest may hold a password."""
    try:
        yield
    except (av.FFmpegError, OSError) as error:
        cause = _CAUSES.get(type(error)) or _CAUSES.get(error.errno) or error.strerror
        raise failure(f"{name}: {cause}") from None


class Stream:
    """The video of one container. Everything here runs on the grabber's thread."""

    def __init__(self, name: str, container: InputContainer, reading: Reading) -> None:
        self._name, self._container, self._reading = name, container, reading
        video = container.streams.best("video")
        if not isinstance(video, av.VideoStream) or video.codec_context is None:
            raise HopelessSourceError(f"{name} holds no video that can be decoded")
        if video.codec_context.name in _TEXT_CODECS:
            raise HopelessSourceError(f"{name} is text, not video")
        self._video, self._decoder = video, video.codec_context
        self._refuse_huge(self._decoder.width, self._decoder.height)
        self._decoder.options = dict(_BOUNDED)
        rate = video.average_rate or video.guessed_rate
        self.interval = 1 / float(rate) if rate and 0.1 <= rate <= 500 else 1 / 30
        self._deinterlace = Deinterlacer(reading.scan)
        self._first_aspect = self._decoder.sample_aspect_ratio
        self._skipped = 0

    def packets(self) -> Iterator[av.Packet]:
        return (packet for packet in self._container.demux(self._video) if packet.size)

    def played(self, packets: Iterable[av.Packet], stop: Event) -> Iterator[Captured]:
        """A recording, at its own pace."""
        self._decoder.thread_type = "AUTO"
        pacer, stamp, shown = Pacer(self.interval, stop), 0.0, False
        for packet in itertools.chain(packets, [None]):
            for frame in self._decode(packet):
                stamp = stamp + self.interval if frame.pts is None else self._seconds(frame.pts)
                if (due := pacer.wait_for(stamp)) is None:
                    self._skipped += 1
                else:
                    shown = True
                    yield replace(self._captured(frame, due, self.interval), live=False)
        if not shown:
            raise HopelessSourceError(f"{self._name} holds no frame that can be decoded")

    def arrivals(self, packets: Iterable[av.Packet], strict: bool = False) -> Iterator[Arrival]:
        clock = LiveClock(self.interval, strict)
        timed = self._container.format.name not in _INVENTED_TIMESTAMPS
        asked = time.monotonic()
        for packet in packets:
            now = time.monotonic()
            ticks = packet.pts if packet.dts is None else packet.dts
            stamp = self._seconds(ticks) if timed and ticks is not None else None
            clock.arrive(now, now - asked > _WAITED_SECONDS, stamp)
            yield Arrival(packet, now - clock.queued, clock.queued, clock.is_live, clock.interval)
            asked = time.monotonic()

    def live(self, arrivals: Iterable[Arrival]) -> Iterator[Captured]:
        """Only the present: a backlog is passed over, undecoded where the codec allows."""
        self._decoder.thread_type = "SLICE"  # frame threads add delay
        independent, skipping, started = self._decoder.codec.intra_only, False, False
        for arrival in arrivals:
            if independent:
                skipping = not arrival.is_live or arrival.queued > arrival.interval
            elif arrival.queued > _LONGEST_CATCH_UP:
                skipping = True
            elif arrival.is_live and arrival.packet.is_keyframe:
                skipping = False
            frames = [] if skipping else self._decode(arrival.packet)
            if frames and arrival.is_live and not frames[-1].is_corrupt:
                started = True
                yield self._captured(frames[-1], arrival.time, arrival.interval)
            elif started:
                self._skipped += 1

    def _seconds(self, ticks: int) -> float:
        return float(ticks * (self._video.time_base or 0))

    def _decode(self, packet: av.Packet | None) -> list[av.VideoFrame]:
        try:
            return self._decoder.decode(packet)
        except av.FFmpegError:
            return []  # a damaged packet costs its frame; if all are, the watchdog says so

    def _captured(self, frame: av.VideoFrame, when: float, interval: float) -> Captured:
        self._refuse_huge(frame.width, frame.height)
        reading = self._reading
        tag(frame, reading.colour)
        top_first = is_top_first(self._decoder) if reading.top_first is None else reading.top_first
        decoded = to_rgb(frame)
        image = self._deinterlace(decoded, frame.interlaced_frame, top_first)
        aspect = reading.aspect or self._pixel_aspect()
        if turns := round(frame.rotation / 90) % 4:
            image, aspect = np.rot90(image, turns), 1 / aspect if turns % 2 else aspect
        skipped, self._skipped = self._skipped, 0
        altered, image = image is not decoded, np.ascontiguousarray(image)
        return Captured(image, when, interval, aspect, True, skipped, frame, altered)

    def _pixel_aspect(self) -> Fraction:
        """The container's word wins, unless the stream has changed its own since."""
        in_stream, in_container = self._decoder.sample_aspect_ratio, self._video.sample_aspect_ratio
        ratio = (in_container or in_stream) if in_stream == self._first_aspect else in_stream
        return Fraction(ratio.numerator, ratio.denominator) if ratio else Fraction(1)

    def _refuse_huge(self, width: int, height: int) -> None:
        if max(width, height) > LONGEST_SIDE:
            raise SourceError(f"{self._name} is {width}×{height}: over {LONGEST_SIDE} a side")

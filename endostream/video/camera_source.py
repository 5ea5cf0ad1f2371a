"""Capture from a V4L2 camera or card."""

import select
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from threading import Event
from typing import Any

import av
from av.container import Flags, InputContainer
from linuxpy.video import device as v4l2
from linuxpy.video import raw

from endostream.profiles import Mode
from endostream.video import cameras
from endostream.video.capture import OPEN_SECONDS, STALL_SECONDS, Captured, SourceError
from endostream.video.colour import Colour, Matrix
from endostream.video.streaming import Reading, Stream, explained, open_container

_POLL_SECONDS = 0.002
_Space, _Encoding, _Field = raw.Colorspace, raw.YcbcrEncoding, raw.Field
_MATRIX_BY_ENCODING: dict[int, Matrix] = {
    _Encoding._601: "bt601",
    _Encoding._709: "bt709",
    _Encoding.BT2020: "bt2020",
    _Encoding.SMPTE240M: "smpte240m",
}
_MATRIX_BY_SPACE: dict[int, Matrix | None] = {
    _Space.DEFAULT: None,
    _Space.REC709: "bt709",
    _Space.DCI_P3: "bt709",
    _Space.BT2020: "bt2020",
    _Space.SMPTE240M: "smpte240m",
}
# PAL and NTSC pixels are never square, though USB cards say that they are.
_TELEVISION_ASPECTS = {(720, 576): Fraction(59, 54), (720, 480): Fraction(10, 11)}


class CameraSource:
    def __init__(self, path: Path, wanted: Mode, reading: Reading) -> None:
        self.name = str(path)
        self.offer: cameras.Offer | None = None  # the mode last opened
        self._path, self._wanted, self._reading = path, wanted, reading

    def frames(self, stop: Event) -> Iterator[Captured]:
        with explained(self.name), cameras.open_node(self._path) as node:
            self.offer = offer = self._negotiate(node)
            self._path = cameras.lasting_name(self._path)
            with self._open(offer) as container:
                stream = Stream(self.name, container, _as_driver_says(node, offer, self._reading))
                yield from stream.live(stream.arrivals(self._packets(container, node, stop)))

    def _negotiate(self, node: Any) -> cameras.Offer:
        if not cameras.is_camera(node):
            raise SourceError(f"{self.name} is not a camera; `endostream devices` lists them")
        if not cameras.has_signal(node):
            raise SourceError(f"{self.name}: no signal at its input")
        cameras.follow_signal(node)
        return cameras.choose(cameras.offers_of(node), self._wanted, self.name)

    def _open(self, offer: cameras.Offer) -> InputContainer:
        options = {
            "input_format": cameras.FORMATS[offer.format][1],
            "video_size": f"{offer.width}x{offer.height}",
            "fflags": str(Flags.non_block.value),  # nothing interrupts a blocking read
            "probesize": "32",
            **({"framerate": f"{offer.fps:.3f}"} if offer.fps else {}),
        }
        timeouts = OPEN_SECONDS, None
        return open_container(str(self._path), format="v4l2", options=options, timeout=timeouts)

    def _packets(self, container: InputContainer, node: Any, stop: Event) -> Iterator[av.Packet]:
        with suppress(OSError):  # only cards with a video input have this event
            v4l2.subscribe_event(node, v4l2.EventType.SOURCE_CHANGE, v4l2.get_input(node))
        last = time.monotonic()
        while not stop.is_set():
            packet = _take_packet(container)
            if select.select([], [], [node], _POLL_SECONDS if packet is None else 0)[2]:
                raise SourceError(f"{self.name}: the signal changed")
            if packet is not None:
                yield packet
                last = time.monotonic()
            elif time.monotonic() - last > STALL_SECONDS:
                raise SourceError(f"{self.name} sends no frames")


def _take_packet(container: InputContainer) -> av.Packet | None:
    """A copy, since the driver's buffer dangles once the device is closed."""
    try:
        lent = next(container.demux())
    except av.error.BlockingIOError:
        return None
    if lent.is_corrupt or not lent.size:
        return None
    packet = av.Packet(lent.size)
    packet.update(lent)  # type: ignore[arg-type]
    packet.pts, packet.dts, packet.is_keyframe = lent.pts, lent.dts, lent.is_keyframe
    return packet


def _as_driver_says(node: Any, offer: cameras.Offer, reading: Reading) -> Reading:
    """PyAV passes on none of what the driver knows about colour and fields."""
    layout = v4l2.get_raw_format(node, cameras.CAPTURE).fmt.pix
    if offer.format not in ("mjpeg", "h264"):  # those carry their own tags
        told = _colour_of(layout)
        colour = Colour(reading.colour.matrix or told.matrix, reading.colour.range or told.range)
        reading = replace(reading, colour=colour)
    if layout.field in (_Field.INTERLACED, _Field.INTERLACED_TB, _Field.INTERLACED_BT):
        is_ntsc = layout.field == _Field.INTERLACED and layout.height in (480, 486)
        top_first = not is_ntsc and layout.field != _Field.INTERLACED_BT
        scan = "interlaced" if reading.scan == "auto" else reading.scan
        reading = replace(reading, scan=scan, top_first=top_first)
    fields = 2 if layout.field in (_Field.TOP, _Field.BOTTOM, _Field.ALTERNATE) else 1
    aspect = _TELEVISION_ASPECTS.get((layout.width, layout.height * fields), Fraction(1))
    return replace(reading, aspect=reading.aspect or aspect / fields)


def _colour_of(layout: Any) -> Colour:
    """With the defaults that videodev2.h gives for each colour space."""
    by_space = _MATRIX_BY_SPACE.get(layout.colorspace, "bt601")
    is_full = layout.quantization == raw.Quantization.FULL_RANGE or (
        layout.quantization == raw.Quantization.DEFAULT and layout.colorspace == _Space.JPEG
    )
    matrix = _MATRIX_BY_ENCODING.get(layout.m1.ycbcr_enc, by_space)
    return Colour(matrix, "full" if is_full else "limited")

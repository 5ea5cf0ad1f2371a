"""A v4l2loopback device, which other programs take for a webcam."""

import errno
from contextlib import ExitStack, suppress
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
from av.container import OutputContainer
from linuxpy.video import device as v4l2

from endostream.errors import EndostreamError
from endostream.video import cameras
from endostream.video.colour import Colour
from endostream.video.outlets.outlet import Muxed, OutletError

MAKING = "sudo modprobe v4l2loopback video_nr=10 exclusive_caps=1 card_label=endostream"

_OUTPUT = v4l2.BufferType.VIDEO_OUTPUT
_TIMEOUT_CONTROL = 0x0098F902  # v4l2loopback's CID_TIMEOUT
_BLANK_AFTER_SECONDS = 0.5


class VirtualCamera(Muxed):
    colour = Colour("bt601", "limited")  # what the driver tells its readers, at any size

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.name, self._path = str(path), path
        try:
            with cameras.open_node(path) as node:
                takes_frames = cameras.can(node, v4l2.Capability.VIDEO_OUTPUT)
        except OSError as error:
            error.filename = str(path)
            advice = f"; make one with: {MAKING}" if error.errno == errno.ENOENT else ""
            raise EndostreamError(cameras.trouble(error) + advice) from None
        if not takes_frames:
            raise EndostreamError(f"{path} is not a virtual camera, or another program feeds it")

    def open(self, opened: ExitStack) -> OutputContainer:
        self._node = opened.enter_context(cameras.open_node(self._path))
        return av.open(self.name, "w", "v4l2")

    def begin(self, container: OutputContainer, first: av.VideoFrame, rate: Fraction) -> None:
        super().begin(container, first, rate)
        held = v4l2.get_raw_format(self._node, _OUTPUT).fmt.pix
        wanted = first.width, first.height, v4l2.PixelFormat.YUV420
        if (held.width, held.height, held.pixelformat) != wanted:
            size = f"{held.width}x{held.height}"
            raise OutletError(f"a reader holds it at {size}; close that, or use --output-size")
        _set_up(self._node, rate)


def _set_up(node: Any, rate: Fraction) -> None:
    """Versions of the driver differ in which of these they take."""
    with suppress(OSError):  # if this program is killed, readers get a blank, not its last frame
        patience = max(_BLANK_AFTER_SECONDS, 3 / float(rate))
        v4l2.set_control(node, _TIMEOUT_CONTROL, round(1000 * patience))
    with suppress(OSError):
        v4l2.set_fps(node, _OUTPUT, rate)
    with suppress(OSError):  # or 0.12 refuses every later writer, until it is loaded again
        v4l2.stream_on(node, _OUTPUT)

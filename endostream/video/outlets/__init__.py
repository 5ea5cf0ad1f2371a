"""`--output`: ways to hand live video to another program."""

from pathlib import Path

from endostream.errors import EndostreamError
from endostream.video.capture import without_secrets
from endostream.video.outlets.outlet import Outlet
from endostream.video.outlets.pipe import NamedPipe, StandardOutput
from endostream.video.outlets.udp import TransportStream
from endostream.video.outlets.virtual_camera import VirtualCamera

_CHOICES = "a virtual camera, udp://HOST:PORT, igtl://[HOST][:PORT], a named pipe, or -"


def open_outlet(address: str) -> Outlet:
    """The outlet that `address` names. What can be checked before the first frame is checked."""
    scheme, is_url, _ = address.lower().partition("://")
    if address == "-":
        return StandardOutput()
    if is_url and scheme == "udp":
        return TransportStream(address)
    if is_url and scheme == "igtl":
        from endostream.video.outlets.openigtlink import ImageServer

        return ImageServer(address)
    if Path(address).is_fifo():
        return NamedPipe(Path(address))
    if address.startswith(("/dev/video", "/dev/v4l/")) or Path(address).is_char_device():
        return VirtualCamera(Path(address))
    advice = "" if is_url else "; --record-cleaned writes a file"
    raise EndostreamError(f"--output takes {_CHOICES}, not {without_secrets(address)}{advice}")

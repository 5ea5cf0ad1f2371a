"""H.264 in MPEG-TS over UDP, with no frame held back."""

import ipaddress
import socket
from contextlib import ExitStack
from fractions import Fraction

import av
from av.container import OutputContainer

from endostream.video.capture import without_secrets
from endostream.video.encoding import Encoder, Presentation
from endostream.video.outlets.outlet import Muxed, endpoint

_OPTIONS = {
    "pkt_size": "1316",  # seven TS packets, which fit an Ethernet frame
    "flush_packets": "1",
    "max_delay": "0",
    "omit_video_pes_length": "0",  # or a reader cannot tell that a frame is whole until the next
    "ttl": "1",  # multicast stays on the local network
}


class TransportStream(Muxed):
    def __init__(self, url: str) -> None:
        super().__init__()
        family, host, port = endpoint(url)
        self.name = without_secrets(url)
        self._url = (
            f"udp://[{host}]:{port}" if family == socket.AF_INET6 else f"udp://{host}:{port}"
        )
        # FFmpeg binds the socket that it sends from, by default to every interface.
        self._local = {"localaddr": host} if ipaddress.ip_address(host).is_loopback else {}

    def open(self, opened: ExitStack) -> OutputContainer:
        return av.open(self._url, "w", "mpegts", container_options=_OPTIONS | self._local)

    def begin(self, container: OutputContainer, first: av.VideoFrame, rate: Fraction) -> None:
        self._encoder = Encoder(container, first, "stream", Presentation(rate=rate))
        self._began: float | None = None

    def write(self, container: OutputContainer, frame: av.VideoFrame, time: float) -> None:
        self._began = self._began or time
        self._encoder.write(frame, time - self._began)

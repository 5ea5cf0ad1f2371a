"""An OpenIGTLink server of IMAGE messages, for 3D Slicer and PLUS.

pyigtl packs the messages. Its own server queues 100 frames, serves one client and takes over the
signals, so the sockets are the standard library's.
"""

import select
import socket
import socketserver
import time as clock
from contextlib import suppress
from fractions import Fraction
from threading import Thread, current_thread

import fastcrc
import numpy as np
import pyigtl

from endostream.errors import EndostreamError
from endostream.video.newest import Newest
from endostream.video.outlets.outlet import endpoint

PORT, DEVICE_NAME = 18944, "endostream"
_PATIENCE_SECONDS = 2  # for a client to take one frame, before it is dropped
_MOST_CLIENTS = 8

# pyigtl's own checksum holds the GIL, and so the display, for 14 ms a frame at 1080p.
pyigtl.messages.CRC64 = fastcrc.crc64.ecma_182


class ImageServer(socketserver.ThreadingTCPServer):
    """Each client has a thread and gets the newest frame, so a slow one delays no other."""

    allow_reuse_address = daemon_threads = True

    def __init__(self, url: str) -> None:
        self.address_family, host, port = endpoint(url, PORT)
        self.name = f"igtl://{host}:{port}"
        self.clients: dict[Newest[bytes], Thread] = {}
        try:
            super().__init__((host, port), socketserver.BaseRequestHandler)
        except OSError as error:
            raise EndostreamError(f"{self.name}: {error.strerror}") from None
        Thread(target=self.serve_forever, args=(0.05,), name=self.name, daemon=True).start()

    def send(self, image: np.ndarray, time: float, rate: Fraction) -> None:
        if clients := list(self.clients):
            captured = clock.time() - (clock.monotonic() - time)
            message = pyigtl.ImageMessage(image[None], timestamp=captured, device_name=DEVICE_NAME)
            packed = message.pack()
            for client in clients:
                client.put(packed)

    def close(self) -> None:
        self.shutdown()
        self.server_close()
        for client, thread in list(self.clients.items()):
            client.close()
            thread.join(0.1)  # for the last card

    def verify_request(self, request: object, client_address: object) -> bool:
        return len(self.clients) < _MOST_CLIENTS

    def finish_request(self, request: socket.socket, client_address: object) -> None:  # type: ignore[override]
        request.settimeout(_PATIENCE_SECONDS)
        request.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        # Or the kernel queues megabytes of old frames for a slow client.
        request.setsockopt(socket.IPPROTO_TCP, socket.TCP_NOTSENT_LOWAT, 1 << 16)
        waiting: Newest[bytes] = Newest()
        self.clients[waiting] = current_thread()
        try:
            with suppress(OSError):
                while message := waiting.take():
                    request.sendall(message)
                    if select.select([request], [], [], 0)[0]:
                        request.recv(1 << 16)  # or closing would reset the connection
        finally:
            del self.clients[waiting]

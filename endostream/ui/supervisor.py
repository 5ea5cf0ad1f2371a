"""Tells systemd that the window still paints, so that one that hangs is taken down."""

import os
import socket
from collections.abc import Callable
from contextlib import suppress

from PyQt6.QtCore import QObject, QTimer

_PERIOD_MS = 250
_HUNG_USEC = 2_000_000  # the unit's longer limit holds while libraries load, which stalls painting


def report_to_systemd(owner: QObject, is_starting: Callable[[], bool]) -> None:
    """As sd_notify(3) describes: a datagram to a local socket, from the thread that paints."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        timer = QTimer(owner)
        timer.timeout.connect(lambda: _notify(address, is_starting()))
        timer.start(_PERIOD_MS)


def _notify(address: str, is_starting: bool) -> None:
    name = f"\0{address[1:]}" if address.startswith("@") else address
    message = "READY=1\nWATCHDOG=1" + ("" if is_starting else f"\nWATCHDOG_USEC={_HUNG_USEC}")
    with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as line:
        line.sendto(message.encode(), socket.MSG_DONTWAIT, name)

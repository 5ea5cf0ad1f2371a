"""Keeps the screen from blanking, though nobody touches a key for hours."""

import ctypes

from PyQt6.QtCore import QObject, QTimer
from PyQt6.QtDBus import QDBusConnection, QDBusMessage
from PyQt6.QtGui import QGuiApplication

_SAVER = "org.freedesktop.ScreenSaver"
_NUDGE_MS = 5000


def keep_awake(owner: QObject) -> None:
    """A desktop's own saver listens on D-Bus; a bare X server has a timer to reset."""
    if QGuiApplication.platformName() == "offscreen":
        return
    request = QDBusMessage.createMethodCall(
        _SAVER, "/org/freedesktop/ScreenSaver", _SAVER, "Inhibit"
    )
    request.setArguments(["endostream", "Live video"])
    QDBusConnection.sessionBus().asyncCall(request)  # it lasts until this process ends
    if QGuiApplication.platformName() == "xcb":
        _nudge_x_server(owner)


def _nudge_x_server(owner: QObject) -> None:
    xlib = ctypes.CDLL("libX11.so.6")
    xlib.XOpenDisplay.restype = ctypes.c_void_p
    display = ctypes.c_void_p(xlib.XOpenDisplay(None))

    def nudge() -> None:
        xlib.XResetScreenSaver(display)
        xlib.XFlush(display)

    if display:
        nudge()
        timer = QTimer(owner)
        timer.timeout.connect(nudge)
        timer.start(_NUDGE_MS)

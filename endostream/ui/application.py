"""Starting Qt: dark, and with one clear line where it would abort."""

import functools
import os
import sys

from PyQt6.QtCore import QMessageLogContext, QtMsgType, qInstallMessageHandler
from PyQt6.QtGui import QColor, QPalette, QScreen
from PyQt6.QtWidgets import QApplication

from endostream.desktop import has_screen
from endostream.errors import EndostreamError

BACKGROUND, PANEL, TEXT = QColor(0, 0, 0), QColor(20, 22, 26), QColor(232, 234, 238)
PROCESSED, WARNING, ALARM = QColor(90, 220, 255), QColor(255, 196, 0), QColor(200, 24, 24)


@functools.cache
def application() -> QApplication:
    if not (has_screen() or os.environ.get("QT_QPA_PLATFORM")):
        raise EndostreamError("there is no screen (DISPLAY is not set); live video has --headless")
    qInstallMessageHandler(_leave_if_fatal)
    app = QApplication(["endostream"])  # not sys.argv, which may hold a password
    qInstallMessageHandler(None)
    app.setStyle("Fusion")
    app.setPalette(QPalette(PANEL.lighter(200), PANEL))
    return app


def _leave_if_fatal(kind: QtMsgType, _: QMessageLogContext, __: str | None) -> None:
    if kind == QtMsgType.QtFatalMsg:
        causes = "the screen does not answer, or Qt's system libraries are missing"
        print(f"endostream: cannot open a window: {causes}", file=sys.stderr, flush=True)
        os._exit(1)


def find_screen(number_or_name: str) -> QScreen:
    screens = dict(enumerate(application().screens(), 1))
    for number, screen in screens.items():
        if number_or_name in (str(number), screen.name()):
            return screen
    known = ", ".join(f"{number} ({screen.name()})" for number, screen in screens.items())
    raise EndostreamError(f"there is no monitor {number_or_name}; there is {known}")

"""One picture in a window, until it is closed."""

import signal

import numpy as np
from PyQt6.QtGui import QKeySequence, QShortcut

from endostream.ui.application import application
from endostream.ui.picture import Picture, PictureView, View


def show_still(image: np.ndarray, legend: str) -> None:
    app, window = application(), PictureView(View.CLEANED)
    window.display(Picture(image, why_raw=f"a still; {legend}"))
    window.setWindowTitle("endostream: Esc closes")
    QShortcut(QKeySequence("Esc"), window).activated.connect(window.close)
    window.resize(1100, 700)
    window.show()
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python's handler cannot run inside Qt's loop
    app.exec()

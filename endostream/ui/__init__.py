"""The windows. Nothing else imports Qt."""

from endostream.desktop import INSTALL_QT_LIBRARIES
from endostream.errors import EndostreamError

try:
    import PyQt6.QtWidgets  # noqa: F401
except ImportError as error:
    raise EndostreamError(f"cannot open a window: {error}; run: {INSTALL_QT_LIBRARIES}") from None

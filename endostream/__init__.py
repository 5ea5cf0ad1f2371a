"""Live glare removal for endoscope and microscope video."""

from endostream.cleaning import Cleaner, Result
from endostream.errors import BackendError, EndostreamError, FrameError, WeightsError

__all__ = ["BackendError", "Cleaner", "EndostreamError", "FrameError", "Result", "WeightsError"]

"""Faults that a user can mend. The command prints one as a single line."""


class EndostreamError(Exception):
    """The message names the cause, in one line."""


class FrameError(EndostreamError, ValueError):
    """An array is not a frame that can be cleaned."""


class WeightsError(EndostreamError):
    """A weights file is missing, damaged or not ours."""


class BackendError(EndostreamError):
    """A back end is unavailable, or its engine failed."""

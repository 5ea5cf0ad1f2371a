"""Faults that a user can mend. The command prints one as a single line."""


class EndostreamError(Exception):
    """The message names the cause, in one line."""


class FrameError(EndostreamError, ValueError):
    """An array is not a frame that can be cleaned."""


class WeightsError(EndostreamError):
    """A weights file is missing, damaged or not ours."""


class BackendError(EndostreamError):
    """A back end is unavailable, or its engine failed."""


def cause_of(error: BaseException) -> str:
    """One line for the user, without the paths that libraries add."""
    if isinstance(error, MemoryError):
        return "there is not enough memory"
    text = getattr(error, "strerror", None) or str(error) or type(error).__name__
    return " ".join(text.split())

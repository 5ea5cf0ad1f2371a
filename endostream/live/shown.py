"""What the pipeline hands over for display."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum

from endostream.cleaning import Result
from endostream.video.capture import Captured


class State(Enum):
    CLEANED = "PROCESSED"
    RAW = "RAW"
    FROZEN = "FROZEN"
    NO_SIGNAL = "NO SIGNAL"


@dataclass(frozen=True)
class Shown:
    state: State
    time: float  # of the hand-over, on time.monotonic()
    expires: float  # if nothing newer has come by then, this must not stay on a screen
    frame: Captured | None = None  # None with NO_SIGNAL
    result: Result | None = None  # of that same frame; only with CLEANED
    reason: str = ""  # why it is not CLEANED

    @property
    def picture(self) -> Captured | None:
        """The frame, unless a card stands in for it."""
        return None if self.state is State.FROZEN else self.frame


# Called on the pipeline's threads, one call at a time. It must return at once.
Sink = Callable[[Shown], None]
